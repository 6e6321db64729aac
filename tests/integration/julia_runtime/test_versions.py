"""Only a tested Julia version is installed, and any other must pass a parity check."""

import re
from dataclasses import replace

import pytest
from juliapkg.compat import Compat, Version
from juliapkg.deps import find_requirements

from pybandit.backends.julia import runtime
from pybandit.backends.julia.runtime import installation, verification

# Shortens the check, in the subprocess that runs it.
SITE_CUSTOMIZE = """
import dataclasses, os, numpy as np, pybandit as pb
from pybandit.testing import backends
backends.get_classes = lambda category: {"Greedy": pb.Greedy, "UCB1": pb.UCB1}
backends._HORIZON = 8
"""
PERTURB_LANES = """
def simulate(policy, *arguments, **options):
    result = pb.simulate(policy, *arguments, **options)
    if result.backend == "julia" and result.runs > 3 and type(policy) is pb.UCB1:
        return dataclasses.replace(result, regret=np.nextafter(result.regret, np.inf))
    return result
backends.simulate = simulate
"""


@pytest.mark.parametrize("minor", range(9, 16))
def test_installers_accept_exactly_the_tested_versions(minor, monkeypatch):
    monkeypatch.setattr("ssl.OPENSSL_VERSION_INFO", (3, 5, 0, 0, 0))
    version, expected = f"1.{minor}.4", minor in (10, 12)
    assert installation.Julia(version, "", "").is_tested == expected
    assert (Version.parse(version) in find_requirements()[0]) == expected
    rattler = pytest.importorskip("rattler")
    conda_spec = rattler.VersionSpec(installation.CONDA_SPEC.removeprefix("julia "))
    assert conda_spec.matches(rattler.Version(version)) == expected


def test_juliapkg_has_a_version_beside_pysr_and_an_old_openssl(monkeypatch):
    monkeypatch.setattr("ssl.OPENSSL_VERSION_INFO", (3, 0, 0, 0, 0))  # It rules out Julia 1.12.
    assert Version.parse("1.10.10") in find_requirements()[0] & Compat.parse("=1.10.0, 1.10.3")


@pytest.fixture
def start_untested(runner, tmp_path):
    """Starts the real Julia as an untested version, after `code` has run in its parity check."""
    prelude = f"""
        import pathlib, sys
        sys.path.insert(0, {str(tmp_path)!a})
        runtime.installation.TESTED_VERSIONS = ()
        runtime.verification._get_manifest_path = lambda build: pathlib.Path(sys.path[0], "pass")

        def print_status():
            print(runtime.estimate_start_seconds() is not None, not runtime.diagnose()["problems"])

        print_status()
        try:
            assert simulate() == simulate("numpy")
        except pb.JuliaError as error:
            print(error, file=sys.stderr)
        print_status()
    """

    def start(code=""):
        (tmp_path / "sitecustomize.py").write_text(SITE_CUSTOMIZE + code)
        return runner.run(prelude)

    return start


def test_untested_version_is_accepted_after_one_check(start_untested):
    statuses, stderr = start_untested()
    assert statuses == ["False", "False", "True", "True"]
    assert "is untested; comparing" in stderr
    assert start_untested("os._exit(1)") == (["True"] * 4, "")


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (PERTURB_LANES, "the backends differ for UCB1"),
        ("backends.simulate = lambda *arguments, **options: os._exit(0)", "it did not finish"),
    ],
    ids=["difference", "crash"],
)
def test_failed_check_raises_julia_error(start_untested, code, cause):
    statuses, stderr = start_untested(code)
    assert statuses == ["False"] * 4
    assert re.search(f"failed the parity check: {cause}. Use Julia 1.10 or 1.12", stderr)


def test_pass_does_not_cover_a_rebuilt_kernel(tmp_path, monkeypatch):
    monkeypatch.setattr(runtime.cache, "run_python", lambda *arguments: "")
    julia = installation.Julia("1.99.0", "", "")
    build = runtime.builds.Build(tmp_path, {"ucb1.jl": tmp_path / "first"})
    verification.verify(julia, build)
    assert verification.is_verified(julia, build)
    assert not verification.is_verified(julia, replace(build, units={"ucb1.jl": tmp_path / "next"}))

"""The parity check that an untested Julia version must pass, once for each build, before use."""

from pathlib import Path

from pybandit.backends.julia.runtime import cache
from pybandit.backends.julia.runtime.builds import Build
from pybandit.backends.julia.runtime.installation import TESTED_VERSIONS, Julia
from pybandit.core.version import __version__

# A subprocess, since kernels that this Julia compiles wrongly may crash.
_CHECK = """
from pybandit.backends.julia import runtime
from pybandit.testing.backends import find_differing_policies
runtime.start_unverified(runtime.Julia(*sys.argv[1:4], tuple(sys.argv[4:])))
result = ", ".join(find_differing_policies())
"""


def is_verified(julia: Julia, build: Build) -> bool:
    """Whether `julia` is a tested version, or `build` has passed the check."""
    return julia.is_tested or cache.read_manifest(_get_manifest_path(build)) is not None


def verify(julia: Julia, build: Build) -> None:
    """Run the check unless `is_verified`. Only a pass is cached. Needs the cache's lock."""
    if is_verified(julia, build):
        return
    cache.print_status(f"Julia {julia.version} is untested; comparing the backends (once)")
    policy_names = cache.run_python(
        _CHECK, julia.version, julia.bindir, julia.library, *julia.options
    )
    if policy_names != "":
        cause = f"the backends differ for {policy_names}" if policy_names else "it did not finish"
        raise cache.create_error(
            f"Julia {julia.version} in {julia.bindir} is an untested version, and failed the "
            f"parity check: {cause}. Use Julia {' or '.join(TESTED_VERSIONS)}, by setting "
            'PYBANDIT_JULIA or, for juliacall, PYTHON_JULIAPKG_EXE. Or use backend="numpy".'
        )
    cache.write_manifest(_get_manifest_path(build), {})


def _get_manifest_path(build: Build) -> Path:
    return build.core / "checks" / f"{cache.compute_key(__version__, build.units)}.json"

"""Installing and precompiling, each time in fresh processes."""

import json
import os
import time
from importlib.util import find_spec

import pytest

from pybandit.backends.julia import runtime

PRINT_START_SECONDS = "print(runtime.estimate_start_seconds())"
PRINT_DIAGNOSIS = "import json; print(json.dumps(runtime.diagnose()))"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX system")


def get_modification_times(directory):
    return {path: path.stat().st_mtime_ns for path in [directory, *directory.rglob("*")]}


@posix_only
def test_concurrent_first_starts_build_once_in_a_path_with_special_characters(
    empty_cache_runner, tmp_path
):
    cache = tmp_path / """a b 'c' "d" $(exit(3)) \\ éü"""
    installed = get_modification_times(empty_cache_runner.sources)
    code = "print(runtime.start().handshake)"
    processes = [empty_cache_runner.launch(code, PYBANDIT_CACHE=cache) for _ in range(2)]
    stdouts, stderrs = zip(*map(empty_cache_runner.finish, processes), strict=True)
    assert stdouts == (["hello"], ["hello"])
    assert "".join(stderrs).count("precompiling") == 1
    assert get_modification_times(empty_cache_runner.sources) == installed, (
        "a read-only install must work"
    )


def test_start_with_warm_cache_is_silent_and_offline(warm_cache_runner):
    stdout, stderr = warm_cache_runner.run(
        f"{PRINT_START_SECONDS}; print(runtime.start().host); {PRINT_START_SECONDS}"
    )
    assert (stdout[1:], stderr) == (["embedded", "0.0"], "")
    assert float(stdout[0]) > 0


def test_diagnose_does_not_create_cache(empty_cache_runner):
    start_seconds, *report = empty_cache_runner.run(
        f"{PRINT_START_SECONDS}; {PRINT_DIAGNOSIS}", PYBANDIT_JULIA=None
    )[0]
    assert start_seconds == "None"
    assert "pybandit setup" in json.loads(" ".join(report))["problems"][0]
    assert not empty_cache_runner.cache.exists()


def test_diagnose_reports_no_problems_after_setup(warm_cache_runner, julia_executable):
    report = json.loads(" ".join(warm_cache_runner.run(PRINT_DIAGNOSIS)[0]))
    assert (report["host"], report["problems"]) == ("embedded", [])
    assert os.path.samefile(report["paths"]["julia"], julia_executable)


def test_core_edits_and_options_get_separate_builds(warm_cache_runner):
    warm_cache_runner.write_core(
        "const CHECKED = Base.JLOptions().check_bounds\n"
        "greet() = string(CHECKED, Base.JLOptions().check_bounds)"
    )
    try:
        assert warm_cache_runner.run(PRINT_START_SECONDS)[0] == ["None"]
        assert warm_cache_runner.start(PYBANDIT_JULIA_OPTIONS="--check-bounds=yes")[0] == "11"
        assert warm_cache_runner.run(PRINT_START_SECONDS)[0] == ["None"]
    finally:
        warm_cache_runner.write_core()
    assert warm_cache_runner.start() == ("hello", "")


@pytest.fixture
def kernel_runner(warm_cache_runner):
    """`warm_cache_runner`, whose kernels are removed after the test."""
    yield warm_cache_runner
    for path in warm_cache_runner.sources.glob("src/k_*"):
        path.unlink()


def test_editing_one_kernel_rebuilds_only_that_kernel(kernel_runner):
    kernel_runner.write_kernel("a", "-a")
    kernel_runner.write_kernel("b", "-b")
    handshake, stderr = kernel_runner.start()
    assert handshake == "hello-a-b"
    assert "2 of 2 kernels" in stderr

    kernel_runner.write_kernel("b", "-edited")
    assert kernel_runner.run(PRINT_START_SECONDS)[0] == ["None"]
    assert kernel_runner.start() == (
        "hello-a-edited",
        "pybandit: precompiling 1 of 2 kernels (once)\n",
    )

    kernel_runner.write_kernel("b", "-b")
    assert kernel_runner.start() == ("hello-a-b", "")

    (image,) = kernel_runner.cache.rglob("PyBandit_k_a.ji")
    image.write_bytes(b"corrupt")
    assert kernel_runner.start() == (
        "hello-a-b",
        "pybandit: precompiling 1 of 2 kernels (once)\n",
    )

    kernel_runner.write_kernel("a", '"; error("a broken kernel"); "')
    assert "could not precompile PyBandit_k_a" in kernel_runner.get_start_error()


def test_another_cpu_does_not_reuse_the_build(warm_cache_runner):
    assert warm_cache_runner.run(
        f"runtime.builds.describe_cpu = lambda: ['another']; {PRINT_START_SECONDS}"
    )[0] == ["None"]


@pytest.mark.parametrize("pattern", ["builds/*/compiled/**/*.*", "*/*.json"])
def test_start_rebuilds_corrupt_cache(warm_cache_runner, pattern):
    for file in warm_cache_runner.cache.glob(f"*/{pattern}"):
        if file.is_file():
            file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    handshake, stderr = warm_cache_runner.start()
    assert handshake == "hello"
    assert "precompiling" in stderr


def test_start_succeeds_after_a_killed_setup(empty_cache_runner, tmp_path):
    started, release = tmp_path / "started", tmp_path / "release"
    empty_cache_runner.write_core("""
        if haskey(ENV, "STARTED")
            touch(ENV["STARTED"])
            timedwait(() -> isfile(ENV["RELEASE"]), 120)
        end
        greet() = "hello" """)
    with empty_cache_runner.launch("runtime.start()", STARTED=started, RELEASE=release) as process:
        while not started.exists():
            assert process.poll() is None
            time.sleep(0.05)
        process.kill()
    try:
        # The killed process has left an orphaned Julia, which is still precompiling.
        assert empty_cache_runner.start()[0] == "hello"
    finally:
        release.touch()


def test_fallback_to_embedded_host_is_cached(empty_cache_runner, julia_executable, tmp_path):
    settings = {
        "PYBANDIT_JULIA": None,
        "PATH": f"{julia_executable.parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHON_JULIAPKG_PROJECT": tmp_path / "project",
        "PYTHON_JULIAPKG_EXE": tmp_path / "missing",
        "PYTHON_JULIACALL_EXE": None,
    }
    handshake, stderr = empty_cache_runner.start(**settings)
    assert handshake == "hello"
    assert "using the embedded host" in stderr
    assert "Traceback" not in stderr
    assert empty_cache_runner.start(**settings) == ("hello", "")
    assert "juliacall could not" in empty_cache_runner.get_start_error(
        PYBANDIT_JULIA_HOST="juliacall", **settings
    )


@posix_only
def test_old_julia_without_network_raises_julia_error(empty_cache_runner, tmp_path):
    old = tmp_path / "julia"
    old.write_text("#!/bin/sh\nprintf '1.6.7\\n/old/bin\\n/old/lib/libjulia.so' > \"$4\"\n")
    old.chmod(0o755)
    assert "not a working Julia 1.10" in empty_cache_runner.get_start_error(PYBANDIT_JULIA=old)
    assert "result: 1.6.7" in next(empty_cache_runner.cache.glob("*/setup.log")).read_text()
    message = empty_cache_runner.get_start_error(
        PYBANDIT_JULIA=None, PYBANDIT_JULIA_HOST="embedded", PATH=tmp_path
    )
    assert "Install Julia 1.10 or later" in message
    assert ("conda-forge failed" in message) == (find_spec("rattler") is not None)


def test_compile_error_is_written_to_the_log(warm_cache_runner):
    warm_cache_runner.write_core('error("a broken kernel")')
    try:
        message = warm_cache_runner.get_start_error()
    finally:
        warm_cache_runner.write_core()
    (log,) = warm_cache_runner.cache.glob("*/setup.log")
    assert str(log) in message
    assert "a broken kernel" in log.read_text()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"PYBANDIT_JULIA_HOST": "embeded"}, "'embeded'"),
        ({"PYBANDIT_JULIA_HOST": "juliacall"}, "for the embedded host"),
        ({"PYBANDIT_JULIA": "no-such-julia"}, "'no-such-julia'"),
        ({"PYBANDIT_JULIA_OPTIONS": "--no-such-flag"}, "PYBANDIT_JULIA_OPTIONS"),
        ({"PYBANDIT_JULIA_OPTIONS": "--version"}, "PYBANDIT_JULIA_OPTIONS"),
        ({"PYBANDIT_JULIA_OPTIONS": "'"}, "PYBANDIT_JULIA_OPTIONS"),
        ({"PYBANDIT_CACHE": os.path.join(__file__, "cache")}, "Set PYBANDIT_CACHE"),
        ({"PYBANDIT_CACHE": f"a{os.pathsep}b"}, "in its name"),
    ],
)
def test_invalid_setting_raises_julia_error(warm_cache_runner, settings, cause):
    assert cause in warm_cache_runner.get_start_error(**settings)


def test_prune_keeps_only_recent_finished_builds(tmp_path):
    kept = runtime.builds.MAX_CORES
    for age in range(kept + 2):
        (tmp_path / str(age)).mkdir()
        runtime.cache.write_manifest(
            tmp_path / f"{age}.json", {runtime.cache.DIRECTORY_KEY: str(age)}
        )
        os.utime(tmp_path / f"{age}.json", (1e9 - age, 1e9 - age))
    (tmp_path / "unfinished").mkdir()
    runtime.builds._prune(tmp_path, kept)
    assert {path.stem for path in tmp_path.iterdir()} == set(map(str, range(kept)))

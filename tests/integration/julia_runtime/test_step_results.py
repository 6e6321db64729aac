"""What a setup step prints must not affect its result."""

import os
import shlex

import pytest

from pybandit.backends.julia.runtime import cache, juliacall_host
from pybandit.backends.julia.runtime.installation import Julia

# Stands in for juliacall only in what it prints. `TestJuliacall` has the real package.
JULIACALL_STUB = r"""
import atexit, types
print("[juliapkg] Found dependencies")
atexit.register(print, "at exit")
Main = types.SimpleNamespace(seval=lambda code: "1.12.5\n/é/bin\n/é/libjulia.so\n-g1")
"""


@pytest.fixture
def log_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PYBANDIT_CACHE", str(tmp_path / "cache"))
    with cache.lock_cache():
        yield cache.get_log_path()


def test_juliacall_probe_ignores_buffered_output(log_path, tmp_path, monkeypatch):
    assert "PYTHONUNBUFFERED" not in os.environ
    (tmp_path / "juliacall.py").write_text(JULIACALL_STUB, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    library = os.path.normpath("/é/libjulia.so")
    assert juliacall_host.install() == Julia("1.12.5", "/é/bin", library, ("-g1",))
    assert b"[juliapkg] Found dependencies" in log_path.read_bytes()


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("result = sys.argv[-1]; print('output')", "argument"),
        ("print('output')", ""),
        ("result = 'unwritten'; sys.exit(0)", None),
        ("import atexit, os; atexit.register(os._exit, 1); result = 'written'", None),
    ],
)
def test_python_step_has_a_result_only_after_running_to_a_clean_exit(log_path, code, expected):
    assert cache.run_python(code, "argument") == expected
    assert not any(path.is_dir() for path in log_path.parent.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="runs a shell script")
def test_setup_ignores_output_of_launcher_and_exit_hook(
    empty_cache_runner, julia_executable, tmp_path
):
    launcher = tmp_path / "julia"
    command = f'{shlex.quote(str(julia_executable))} "$@"'
    launcher.write_text(f"#!/bin/sh\necho Loading module julia\n{command}\necho Done\n")
    launcher.chmod(0o755)
    empty_cache_runner.write_core('greet() = "hello"; __init__() = atexit(() -> print("bye"))')
    assert empty_cache_runner.start(PYBANDIT_JULIA=launcher)[0] == "hello"

"""Writing to the cache: one process at a time, with a log, and safe to kill at any moment.

Output goes to a directory with a new name, and a manifest that is written last points to it. So an
incomplete directory is never used, even while the child of a killed setup still writes to it.
Releases share a cache and its Julia, so the keys in a manifest never change.
"""

import hashlib
import json
import os
import shlex
import shutil
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pybandit.backends.julia.runtime import settings
from pybandit.errors import JuliaError
from pybandit.serialization.archive import open_atomic

_MAX_LOG_BYTES = 1_000_000
DIRECTORY_KEY = "folder"
_PYTHON_STEP = """
import pathlib, sys
result, result_path = "", pathlib.Path(sys.argv.pop())
{}
result_path.write_bytes(result.encode(errors="surrogateescape"))
"""


def get_log_path() -> Path:
    return settings.get_cache_directory() / "setup.log"


def print_status(message: str) -> None:
    if sys.stderr is not None:
        print(f"pybandit: {message}", file=sys.stderr, flush=True)


def create_error(message: str, details: str = "") -> JuliaError:
    """Append `details` to the log, and return an error with `message` and the log's path."""
    if details:
        with suppress(OSError), get_log_path().open("a", encoding="utf-8", errors="replace") as log:
            print(details, file=log)
    return JuliaError(f"{message} The details are in {get_log_path()}")


@contextmanager
def lock_cache() -> Iterator[None]:
    """Hold the lock that every change to the cache needs."""
    from filelock import FileLock, Timeout

    directory = settings.get_cache_directory()
    if os.pathsep in str(directory):
        raise JuliaError(
            f"Julia cannot load code from {directory}, because of the {os.pathsep!r} in its name. "
            "Set PYBANDIT_CACHE to another directory."
        )
    try:
        directory.mkdir(parents=True, exist_ok=True)
        lock = FileLock(directory / "setup.lock")
        try:
            lock_proxy = lock.acquire(timeout=1)
        except Timeout:
            print_status("waiting for another process that is setting Julia up")
            lock_proxy = lock.acquire()
        with lock_proxy:
            if get_log_path().exists() and get_log_path().stat().st_size > _MAX_LOG_BYTES:
                get_log_path().unlink()
            yield
    except OSError as error:
        raise JuliaError(
            f"Julia cannot be set up in {directory}: {error}. "
            "Set PYBANDIT_CACHE to a writable directory with 2 GB free."
        ) from None


def run(command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> str | None:
    """Run and log a setup step. Return its result, or None if it failed or wrote none.

    The step writes its result, in UTF-8, to the file named by an argument appended to `command`.
    Its output is only logged, since launchers, startup files and installers print there too.
    """
    import subprocess
    from tempfile import TemporaryDirectory

    log_path = get_log_path()
    with log_path.open("ab", buffering=0) as log, TemporaryDirectory(dir=log_path.parent) as parent:
        result_path = Path(parent, "result")
        command = [*command, result_path]
        heading = f"\n[{time.ctime()}] {shlex.join(map(str, command))}\n"
        log.write(heading.encode(errors="replace"))
        try:
            status = subprocess.call(
                command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
            log.write(f"\nexit status {status}\n".encode())
            result = result_path.read_bytes() if status == 0 else None
        except OSError as error:
            log.write(f"{error}\n".encode(errors="replace"))
            return None
        if result:
            log.write(b"result: " + result + b"\n")
    return None if result is None else result.decode(errors="surrogateescape")


def run_python(code: str, *arguments: str | Path) -> str | None:
    """`run` for Python code, whose result is the str that it assigns to `result`, if any.

    The interpreter has the import path and the -X options of this one.
    """
    xoptions = [f"-X{k}" if v is True else f"-X{k}={v}" for k, v in sys._xoptions.items()]
    command = [sys.executable, "-P", *xoptions, "-c", _PYTHON_STEP.format(code), *arguments]
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    return run(command, os.environ | {"PYTHONPATH": path})


def compute_key(*values: object) -> str:
    """Return a short digest of `values`, for a file name."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]


def write_manifest(path: Path, manifest: Mapping[str, Any]) -> None:
    path.parent.mkdir(exist_ok=True)
    stored = {"note": manifest, "check": compute_key(json.dumps(manifest))}
    with open_atomic(path) as file:
        file.write(json.dumps(stored).encode())


def read_manifest(path: Path) -> dict[str, Any] | None:
    """Return what `write_manifest` wrote, or None if it is missing or corrupt."""
    try:
        stored = json.loads(path.read_bytes())
        manifest = dict(stored["note"])
        return manifest if stored["check"] == compute_key(json.dumps(manifest)) else None
    except OSError, ValueError, LookupError, TypeError:
        return None


def create_unique_directory(parent: Path) -> Path:
    directory = parent / compute_key(time.time_ns())[:8]
    directory.mkdir(parents=True)
    return directory


def remove_directories(parent: Path, keep: set[str]) -> None:
    for directory in parent.iterdir():
        if directory.is_dir() and directory.name not in keep:
            shutil.rmtree(directory, ignore_errors=True)

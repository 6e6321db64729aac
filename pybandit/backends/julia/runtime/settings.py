"""The environment variables that control how Julia is found and started."""

import os
import shlex
import sys
import sysconfig
from pathlib import Path

from pybandit.errors import JuliaError


def get_cache_directory() -> Path:
    """The directory for all that setup writes, one for each platform that shares a home."""
    from platformdirs import user_cache_path

    root = os.environ.get("PYBANDIT_CACHE") or user_cache_path("pybandit", appauthor=False)
    return Path(root).expanduser().absolute() / sysconfig.get_platform()


def get_julia_path() -> str | None:
    return os.environ.get("PYBANDIT_JULIA") or None


def get_julia_options() -> tuple[str, ...]:
    lexer = shlex.shlex(os.environ.get("PYBANDIT_JULIA_OPTIONS", ""), posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":  # Backslashes and apostrophes are part of a path there.
        lexer.escape, lexer.quotes = "", '"'
    try:
        return tuple(lexer)
    except ValueError as error:
        raise JuliaError(f"PYBANDIT_JULIA_OPTIONS cannot be parsed: {error}.") from None


def get_conda_channel() -> str:
    return os.environ.get("PYBANDIT_CONDA_CHANNEL") or "conda-forge"


def get_forced_host() -> str | None:
    """The host that the user requested, by name or through a setting that only it reads."""
    host = os.environ.get("PYBANDIT_JULIA_HOST") or None
    if host not in (None, "juliacall", "embedded"):
        raise JuliaError(f"PYBANDIT_JULIA_HOST must be 'juliacall' or 'embedded', not {host!r}.")
    if not (get_julia_path() or get_julia_options()):
        return host
    if host == "juliacall":
        raise JuliaError(
            "PYBANDIT_JULIA and PYBANDIT_JULIA_OPTIONS are for the embedded host, but "
            "PYBANDIT_JULIA_HOST is 'juliacall'. Unset them and use juliacall's own settings."
        )
    return "embedded"

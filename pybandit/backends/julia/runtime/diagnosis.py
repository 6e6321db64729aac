"""What `pybandit doctor` reports."""

import platform
from typing import Any

from pybandit.backends.julia.runtime import builds, cache, host_config, settings, verification
from pybandit.core.version import __version__
from pybandit.errors import JuliaError


def diagnose() -> dict[str, Any]:
    """The host, versions, paths and problems, ready for JSON. Installs and starts nothing."""
    problems = []
    try:
        config = host_config.load_host_config()
        build = builds.find_build(config.julia) if config else None
        if config is None:
            problems.append("Julia is not set up. Run `pybandit setup`.")
        elif build is None:
            problems.append("The kernels are not precompiled. Run `pybandit setup`.")
        elif not verification.is_verified(config.julia, build):
            problems.append(
                f"Julia {config.julia.version} is an untested version, and has not passed the "
                "parity check. Run `pybandit setup`."
            )
    except JuliaError as error:
        config = build = None
        problems.append(str(error))
    return {
        "host": config.host if config else None,
        "versions": {
            "pybandit": __version__,
            "python": platform.python_version(),
            "julia": config.julia.version if config else None,
            **{name: _get_version(name) for name in ("numpy", "juliacall", "py-rattler")},
        },
        "paths": {
            "julia": str(config.julia.executable) if config else None,
            "sources": str(builds.SOURCES),
            "build": str(build.core) if build else None,
            "cache": str(settings.get_cache_directory()),
            "log": str(cache.get_log_path()),
        },
        "problems": problems,
    }


def _get_version(distribution: str) -> str | None:
    from importlib import metadata  # It is slow to import.

    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None

"""Selecting a host and a Julia, and caching the selection for this Python environment."""

import os
import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from pybandit.backends.julia.runtime import cache, installation, juliacall_host, settings
from pybandit.backends.julia.runtime.installation import Julia


@dataclass(frozen=True)
class HostConfig:
    host: str
    julia: Julia


def load_host_config() -> HostConfig | None:
    """Return the configuration cached for the current settings, if it is still valid."""
    if (manifest := cache.read_manifest(_get_manifest_path())) is None:
        return None
    julia = Julia(**manifest["julia"] | {"options": tuple(manifest["julia"]["options"])})
    if julia.compute_fingerprint() != manifest["fingerprint"]:
        return None
    if manifest["host"] == "embedded":
        return HostConfig("embedded", replace(julia, options=settings.get_julia_options()))
    return HostConfig("juliacall", julia) if juliacall_host.is_resolved() else None


def select_host() -> HostConfig:
    """Install what is missing and cache the configuration. Needs the cache's lock."""
    forced_host = settings.get_forced_host()
    if forced_host != "embedded":
        if julia := juliacall_host.install():
            return _save(HostConfig("juliacall", julia))
        if forced_host:
            raise cache.create_error(
                "juliacall could not install Julia or PythonCall.jl. Check the network, or unset "
                "PYBANDIT_JULIA_HOST to fall back on the embedded host."
            )
        cache.print_status("juliacall could not be set up; using the embedded host")
    julia = replace(installation.find_or_install(), options=settings.get_julia_options())
    return _save(HostConfig("embedded", julia))


def _save(config: HostConfig) -> HostConfig:
    manifest = asdict(config) | {"fingerprint": config.julia.compute_fingerprint()}
    cache.write_manifest(_get_manifest_path(), manifest)
    return config


def _get_manifest_path() -> Path:
    # Whether a Julia starts can depend on the libraries that are preloaded.
    inputs = settings.get_forced_host(), settings.get_julia_path(), os.environ.get("LD_PRELOAD")
    name = cache.compute_key(sys.prefix, inputs)
    return settings.get_cache_directory() / "configs" / f"{name}.json"

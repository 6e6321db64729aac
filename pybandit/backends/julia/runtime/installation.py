"""A Julia installation: its description, and finding or installing one."""

import os
import re
import shutil
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from pybandit.backends.julia.runtime import cache, settings
from pybandit.errors import JuliaError

MIN_VERSION = (1, 10)
# Only these are installed. pybandit/juliapkg.json has the same list, for juliacall.
TESTED_VERSIONS = ("1.10", "1.12")
CONDA_SPEC = "julia " + "|".join(f"{version}.*" for version in TESTED_VERSIONS)

# A Julia expression for the fields of `Julia`. Sys.BINDIR resolves launchers such as juliaup.
DESCRIBE = r"""string(VERSION, "\n", Sys.BINDIR, "\n", Base.Libc.Libdl.dlpath("libjulia"))"""

# A Julia that conflicts with Python's shared libraries aborts, so a subprocess probes it first.
_PROBE = """
import numpy.random
from pybandit.backends.julia.runtime import embedded_host, installation
embedded_host.start(installation.Julia(*sys.argv[1:]))
"""
_INSTALL = """
import runpy
runpy.run_module("pybandit.backends.julia.runtime.conda", run_name="__main__")
"""
_INSTALL_HINT = (
    "Install Julia 1.10 or later from https://julialang.org and put it on PATH, or set "
    'PYBANDIT_JULIA to its executable. backend="numpy" gives the same results without Julia.'
)


@dataclass(frozen=True)
class Julia:
    version: str
    bindir: str
    library: str
    options: tuple[str, ...] = ()

    @classmethod
    def parse(cls, description: str) -> Julia:
        version, bindir, library, *options = description.splitlines()
        return cls(version, bindir, os.path.normpath(library), tuple(options))

    @property
    def is_tested(self) -> bool:
        return ".".join(self.version.split(".")[:2]) in TESTED_VERSIONS

    @property
    def executable(self) -> Path:
        return Path(self.bindir, "julia.exe" if os.name == "nt" else "julia")

    @property
    def command(self) -> list[str]:
        return [str(self.executable), "--startup-file=no", "--threads=1", *self.options]

    def compute_fingerprint(self) -> str:
        """Changes when this Julia is upgraded, removed or missing a file."""
        private = Path(self.bindir).parent / "lib" / "julia"
        files = [self.executable, Path(self.library), *sorted(private.glob("*"))]
        return cache.compute_key([(f.name, f.stat().st_size) for f in files if f.is_file()])


def parse_if_supported(description: str | None) -> Julia | None:
    """Parse the value of `DESCRIBE`. None if it is invalid, or the version is too old."""
    match = re.fullmatch(r"(\d+)\.(\d+).*(?:\n.+){2,}", description or "")
    if match is None or tuple(map(int, match.groups())) < MIN_VERSION:
        return None
    return Julia.parse(match.group())


def find_or_install() -> Julia:
    """The embedded host's Julia: `PYBANDIT_JULIA`, the one on PATH, or conda-forge's."""
    if configured := settings.get_julia_path():
        julia = _inspect(os.path.expanduser(configured))
        if julia is None:
            raise cache.create_error(
                f"PYBANDIT_JULIA is {configured!r}, which is not a working Julia 1.10 or later. "
                "Correct it or unset it."
            )
    else:
        if on_path := shutil.which("julia"):
            if (julia := _inspect(on_path)) and _can_embed(julia):
                return julia
            cache.print_status(f"skipping {on_path}: it is older than 1.10 or fails to embed")
        julia = _install_from_conda_forge()
    if not _can_embed(julia):
        raise cache.create_error(
            f"Julia {julia.version} in {julia.bindir} does not start inside Python. Most often it "
            "needs a newer libcrypto or libstdc++ than Python has loaded: name Julia's own copy "
            f"in LD_PRELOAD. Or: {_INSTALL_HINT}"
        )
    return julia


def _can_embed(julia: Julia) -> bool:
    return cache.run_python(_PROBE, julia.version, julia.bindir, julia.library) is not None


def _inspect(executable: str | Path) -> Julia | None:
    command = [executable, "--startup-file=no", "-e", f"write(ARGS[1], {DESCRIBE})"]
    return parse_if_supported(cache.run(command))


def _install_from_conda_forge() -> Julia:
    parent = settings.get_cache_directory() / "julia"
    if manifest := cache.read_manifest(parent / "installed.json"):
        julia = _inspect(parent / manifest[cache.DIRECTORY_KEY] / "bin" / "julia")
        if julia and julia.compute_fingerprint() == manifest["fingerprint"]:
            return julia
    if find_spec("rattler") is None:
        raise JuliaError(f"No Julia was found, and none can be installed here. {_INSTALL_HINT}")
    cache.print_status(f"installing Julia from conda-forge into {parent} (1.3 GB)")
    prefix = cache.create_unique_directory(parent)
    result = cache.run_python(_INSTALL, settings.get_conda_channel(), CONDA_SPEC, prefix)
    julia = None if result is None else _inspect(prefix / "bin" / "julia")
    if julia is None:
        shutil.rmtree(prefix, ignore_errors=True)
        raise cache.create_error(
            "No Julia was found, and installing it from conda-forge failed. Check the network "
            f"and run `pybandit setup`. Or: {_INSTALL_HINT}"
        )
    manifest = {cache.DIRECTORY_KEY: prefix.name, "fingerprint": julia.compute_fingerprint()}
    cache.write_manifest(parent / "installed.json", manifest)
    cache.remove_directories(parent, keep={prefix.name})
    return julia

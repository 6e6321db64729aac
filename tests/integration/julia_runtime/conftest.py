import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import pybandit
from pybandit.backends.julia import runtime

from support.paths import ROOT_DIRECTORY

# A stand-in for the core, whose handshake is its greeting followed by each kernel's.
TINY_CORE = """
module PyBanditCore
{code}
macro compile_kernel(file)
    return esc(:(include($file)))
end
function load_units(units)
    entries, handshake = split(units, ":"; keepempty = false), greet()
    for (name, depot) in Iterators.partition(entries, 2)
        pushfirst!(DEPOT_PATH, depot), pushfirst!(LOAD_PATH, joinpath(depot, "src"))
        handshake *= Base.invokelatest(getglobal, Base.require(Base.PkgId(name)), :GREETING)
    end
    return handshake
end
end
"""
NO_NETWORK = {"PYTHON_JULIAPKG_OFFLINE": "yes", "PYBANDIT_CONDA_CHANNEL": "http://127.0.0.1:9/none"}


class SubprocessRunner:
    """Runs code in fresh Python processes."""

    def __init__(self, env, prelude=""):
        import_paths = Path(pybandit.__file__).parents[1], ROOT_DIRECTORY / "tests"
        self.env = env | {"PYTHONPATH": os.pathsep.join(map(str, import_paths))}
        self.prelude = prelude

    def launch(self, *scripts, **settings):
        env = {name: str(value) for name, value in (self.env | settings).items() if value}
        return subprocess.Popen(
            [sys.executable, "-c", "".join(map(textwrap.dedent, [self.prelude, *scripts]))],
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def finish(self, process):
        """The words on standard output and the text on standard error, after a clean exit."""
        with process:
            try:
                stdout, stderr = process.communicate(timeout=90)
            finally:
                process.kill()
        assert process.returncode == 0, stderr
        return stdout.split(), stderr

    def run(self, *scripts, **settings):
        return self.finish(self.launch(*scripts, **settings))


class EmptyCacheRunner(SubprocessRunner):
    """Has an empty cache, no network, and tiny Julia sources that precompile in a second."""

    def __init__(self, directory, julia):
        self.cache, self.sources = directory / "cache", directory / "sources"
        (self.sources / "src").mkdir(parents=True)
        self.write_core()
        env = {name: value for name, value in os.environ.items() if "PYBANDIT" not in name}
        env |= NO_NETWORK | {"PYBANDIT_CACHE": self.cache, "PYBANDIT_JULIA": julia}
        prelude = f"""
            import pathlib
            from pybandit.backends.julia import runtime
            from pybandit.errors import JuliaError
            runtime.builds.SOURCES = sources = pathlib.Path({str(self.sources)!a})
            runtime.builds.list_kernels = lambda: sorted(p.name for p in sources.glob('src/k_*'))
            runtime.Julia.is_tested = True  # These sources have no kernels to verify.
        """
        super().__init__(env, prelude.rstrip(" "))

    def write_core(self, code='greet() = "hello"'):
        (self.sources / "src" / "PyBanditCore.jl").write_text(TINY_CORE.format(code=code))

    def write_kernel(self, name, greeting):
        (self.sources / "src" / f"k_{name}.jl").write_text(f'const GREETING = "{greeting}"')

    def start(self, **settings):
        (handshake,), stderr = self.run("print(runtime.start().handshake)", **settings)
        return handshake, stderr

    def get_start_error(self, **settings):
        """The message of the JuliaError that a start raises, which must have no stack trace."""
        code = "try: runtime.start()\nexcept JuliaError as error: print(error)"
        words, stderr = self.run(code, **settings)
        assert words
        assert "Stacktrace" not in " ".join([*words, stderr])
        return " ".join(words)


@pytest.fixture(scope="session")
def julia_executable():
    """The executable of the Julia that is set up here."""
    runtime.start()
    return Path(runtime.diagnose()["paths"]["julia"])


@pytest.fixture(scope="session")
def runner(julia_executable):
    """The real kernels, on the host that is set up here."""
    prelude = """
        import pybandit as pb
        from pybandit.backends.julia import runtime

        def simulate(backend="julia", seed=0):
            arms = pb.BernoulliBandit([0.2, 0.8])
            result = pb.simulate(pb.UCB1(), arms, horizon=100, runs=20, seed=seed, backend=backend)
            return result.pulls.tolist()
    """
    return SubprocessRunner(dict(os.environ), prelude.rstrip(" "))


@pytest.fixture
def empty_cache_runner(tmp_path, julia_executable):
    return EmptyCacheRunner(tmp_path, julia_executable)


@pytest.fixture(scope="session")
def warm_cache_runner(tmp_path_factory, julia_executable):
    """An `EmptyCacheRunner` after its first start. A test must leave it working."""
    runner = EmptyCacheRunner(tmp_path_factory.mktemp("warm"), julia_executable)
    runner.start()
    return runner

"""The juliacall host, which shares its Julia with every other user of juliacall."""

import functools
import os
import sys
import traceback
from importlib import import_module

from pybandit.backends.julia.runtime import cache
from pybandit.backends.julia.runtime.installation import DESCRIBE, Julia, parse_if_supported
from pybandit.backends.julia.runtime.library import Library, preserve_process_state

# The user's juliacall settings decide Julia's options, and a build must be made with the same.
_DESCRIBE = rf"""string({DESCRIBE}, "\n", join(Base.julia_cmd().exec[2:end], "\n"))"""
_PROBE = """
import socket, numpy
socket.setdefaulttimeout(20)  # A firewall may drop packets without rejecting them.
import juliacall
result = juliacall.Main.seval(sys.argv[1])
"""


def is_imported() -> bool:
    return "juliacall" in sys.modules


def is_resolved() -> bool:
    """Whether `import juliacall` would install nothing."""
    if "PYTHON_JULIACALL_PROJECT" in os.environ or "juliacall-project" in sys._xoptions:
        return True
    try:
        return bool(import_module("juliapkg").resolve(dry_run=True))
    except Exception:  # juliapkg raises no narrower type.
        return False


def install() -> Julia | None:
    """Let juliacall install what it needs, in a subprocess, so that a failure is harmless."""
    cache.print_status("letting juliacall install any missing Julia or PythonCall.jl (minutes)")
    return parse_if_supported(cache.run_python(_PROBE, _DESCRIBE))


@functools.cache
def start() -> tuple[Library, Julia]:
    os.environ.setdefault("PYTHON_JULIACALL_AUTOLOAD_IPYTHON_EXTENSION", "no")
    try:
        with preserve_process_state():
            juliacall = import_module("juliacall")
    except Exception:  # juliacall raises no narrower type.
        raise cache.create_error(
            "juliacall did not start. Run `pybandit setup`, or set PYBANDIT_JULIA_HOST=embedded.",
            traceback.format_exc(),
        ) from None
    # There is no path when Julia is the program and has started Python.
    library = Library(juliacall.CONFIG.get("libpath"))
    julia = Julia.parse(library.evaluate(_DESCRIBE))
    if "lib" in juliacall.CONFIG and hasattr(os, "register_at_fork"):
        # juliacall shuts Julia down at exit, which crashes a forked child.
        skip = vars(juliacall.CONFIG["lib"]).update
        os.register_at_fork(after_in_child=lambda: skip(jl_atexit_hook=lambda status: None))
    return library, julia

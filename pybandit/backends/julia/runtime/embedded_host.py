"""The embedded host: libjulia started with ctypes, which needs no Julia package but ours."""

import ctypes
import os
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

from pybandit.backends.julia.runtime.installation import Julia
from pybandit.backends.julia.runtime.library import Library, preserve_process_state

_arguments: list[object] = []  # Julia keeps pointers into its command line.


def start(julia: Julia) -> Library:
    if sys.platform == "win32":  # Julia loads DLLs by name, and they are not beside python.exe.
        os.environ["PATH"] = os.pathsep.join(filter(None, [julia.bindir, os.environ.get("PATH")]))
    library = Library(julia.library)
    if library.c.jl_is_initialized():  # By an attempt that was interrupted.
        return library
    sys.meta_path.insert(0, _NoSecondJulia())
    arguments = [os.fsencode(word) for word in (*julia.command, "--handle-signals=no")]
    argv = (ctypes.c_char_p * len(arguments))(*arguments)
    _arguments.append(argv)
    count, pointer = ctypes.c_int(len(arguments)), ctypes.pointer(argv)
    library.c.jl_parse_opts(ctypes.byref(count), ctypes.byref(pointer))
    # Julia 1.12 renamed it.
    init = getattr(library.c, "jl_init_with_image_file", None) or library.c.jl_init_with_image
    with preserve_process_state():
        init(os.fsencode(julia.bindir), None)
    # Kernels allocate nothing, and a collection would deadlock on threads that run Python.
    library.c.jl_gc_enable(0)
    return library


class _NoSecondJulia(MetaPathFinder, Loader):
    """Turns a later `import juliacall`, which would crash the process, into an ImportError."""

    def find_spec(self, fullname: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(fullname, self) if fullname == "juliacall" else None

    def exec_module(self, module: ModuleType) -> None:
        raise ImportError(
            "pybandit has already started Julia without juliacall, and a process can hold only "
            "one Julia. Import juliacall before pybandit first uses Julia.",
            name="juliacall",
        )

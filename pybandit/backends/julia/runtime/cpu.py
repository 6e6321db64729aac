"""The identity of the CPU, which keys a build, so that different machines can share a cache."""

import platform
from functools import cache
from itertools import takewhile

import numpy as np

_CPUINFO_KEYS = ("model", "flags", "Features", "CPU part")
_SYSCTL_COMMAND = ("/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string")


@cache
def describe_cpu() -> list[str]:
    """Return the CPU's model and features. A virtual machine may hide some of a model's."""
    if platform.system() == "Linux":
        with open("/proc/cpuinfo") as info:
            return [row for row in takewhile(str.strip, info) if row.startswith(_CPUINFO_KEYS)]
    features = np.show_config(mode="dicts").get("SIMD Extensions", {})
    return [_read_model_name(), *features.get("baseline", []), *features.get("found", [])]


def _read_model_name() -> str:
    if platform.system() != "Darwin":
        return platform.processor()  # On macOS this is only "arm" or "i386".
    import subprocess

    return subprocess.run(_SYSCTL_COMMAND, capture_output=True, text=True).stdout

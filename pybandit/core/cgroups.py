"""The CPU and memory limits of this process's Linux control groups, versions 1 and 2.

Containers, systemd and Slurm set them, and `os` and psutil still report the whole machine. A
cgroup is also bound by each of its ancestors' limits, which joblib's `cpu_count` does not read.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_PROCESS_DIRECTORY = Path("/proc/self")


@cache
def get_cpu_limit() -> int | None:
    """Return the lowest CPU quota in cores, rounded up, or None if there is none."""
    limits = []
    for directory in _find_directories("cpu"):
        match _read(directory, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us").split():
            case [quota, period] if quota.isdigit():  # "max" and "-1" mean no quota
                limits.append(-(-int(quota) // int(period)))
    return min(limits, default=None)


@cache
def get_memory_limit() -> int | None:
    """Return the lowest memory limit in bytes. Without one it is None, or about 2^63."""
    values = []
    for directory in _find_directories("memory"):
        values += _read(directory, "memory.max", "memory.high", "memory.limit_in_bytes").split()
        # In version 1 this includes the ancestors that a container cannot see.
        values += re.findall(r"hierarchical_memory_limit (\d+)", _read(directory, "memory.stat"))
    return min((int(value) for value in values if value.isdigit()), default=None)


def _find_directories(controller: str) -> Iterator[Path]:
    """Yield the directories of this process's cgroups for `controller`, and of their ancestors."""
    cgroups: dict[str, Path] = {}  # by controller, which is "" for the one cgroup of version 2
    for names, path in re.findall(r"(?m)^\d+:(.*?):(.*)", _read(_PROCESS_DIRECTORY, "cgroup")):
        cgroups |= dict.fromkeys(names.split(","), Path(path))
    pattern = r"(?m)^\S+ \S+ \S+ (\S+) (\S+) .* - (cgroup2?) \S* (\S+)"
    mounts = re.findall(pattern, _read(_PROCESS_DIRECTORY, "mountinfo"))
    for root, mount_point, kind, options in mounts:
        if kind == "cgroup" and controller not in options.split(","):
            continue
        cgroup = cgroups.get(controller if kind == "cgroup" else "")
        # A mount shows only the cgroups under its root, and ".." leads out of the namespace.
        if cgroup and cgroup.is_relative_to(_unescape(root)) and ".." not in cgroup.parts:
            relative = cgroup.relative_to(_unescape(root))
            yield from (_unescape(mount_point) / path for path in (relative, *relative.parents))


def _unescape(field: str) -> Path:
    """Decode a path in `mountinfo`, which has octal escapes for whitespace and backslashes."""
    return Path(re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), field))


def _read(directory: Path, *names: str) -> str:
    """Return the concatenated text of those files in `names` that can be read."""
    text = ""
    for name in names:
        with suppress(OSError):
            text += os.fsdecode((directory / name).read_bytes())
    return text

"""Limits on the size of a job. docs/limits.md documents them."""

from functools import cache

from pybandit.core import cgroups
from pybandit.errors import InputError

MAX_ARMS = 100_000
MAX_FEATURES = 100_000
MAX_EXPERTS = 100_000
MAX_RUNS = 100_000_000
MAX_HORIZON = 10**12
MAX_CHECKPOINTS = 10_000
MAX_WORKERS = 1024
# Far above a nanosecond timestamp, and low enough that no product in an update overflows.
MAX_MAGNITUDE = 1e30
# Allocations up to this size skip the memory check, and with it the import of psutil.
_MAX_UNCHECKED_BYTES = 2**26


@cache
def _get_total_memory() -> int:
    import psutil

    total: int = psutil.virtual_memory().total
    total = min(total, cgroups.get_memory_limit() or total)
    if hasattr(psutil, "RLIMIT_AS"):
        soft_limit, _ = psutil.Process().rlimit(psutil.RLIMIT_AS)
        if soft_limit != psutil.RLIM_INFINITY:
            return min(total, int(soft_limit))
    return total


def check_memory(size: int, description: str, remedy: str) -> None:
    """Raise `InputError` if `size` bytes exceed half of the memory that the process may use."""
    if size > _MAX_UNCHECKED_BYTES and size > _get_total_memory() // 2:
        raise InputError(
            f"{description} would take {size / 1e9:,.1f} GB, over the limit of half the memory "
            f"({_get_total_memory() / 2e9:,.1f} GB): {remedy}"
        )

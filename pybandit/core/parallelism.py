"""Threads for kernels, which release the GIL."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field

from pybandit.core import cgroups
from pybandit.core.limits import MAX_WORKERS
from pybandit.core.validation import validate_int


@dataclass
class _TaskGroup:
    caller: int = field(default_factory=threading.get_ident)
    is_cancelled: bool = False


_current_group: ContextVar[_TaskGroup | None] = ContextVar("task_group", default=None)
# Julia keeps a record of every thread that ever ran a kernel, so threads are reused.
_pools: dict[int, ThreadPoolExecutor] = {}


def resolve_worker_count(workers: object) -> int:
    """Validate `workers`. None means the number of cores that this process may use."""
    if workers is not None:
        return validate_int("workers", workers, 1, MAX_WORKERS)
    return min(os.process_cpu_count() or 1, cgroups.get_cpu_limit() or MAX_WORKERS)


def get_calling_thread() -> int:
    """Return the identifier of the thread that waits for the current task."""
    group = _current_group.get()
    return group.caller if group else threading.get_ident()


def raise_if_cancelled() -> None:
    """End a long task, between its slices, once another task has failed or the user interrupts."""
    group = _current_group.get()
    if group and group.is_cancelled:
        raise CancelledError


def run_threads(tasks: Sequence[Callable[[], object]], count: int) -> None:
    """Run the tasks on up to `count` threads, this one among them. None outlives the call."""
    if count == 1 or len(tasks) == 1:
        for task in tasks:
            task()
        return
    group = _TaskGroup(get_calling_thread())
    pending = [None] * count + list(reversed(tasks))  # each thread stops at one sentinel
    errors: list[BaseException] = []

    def run_tasks() -> None:
        _current_group.set(group)
        try:
            while not group.is_cancelled and (task := pending.pop()):
                task()
        except BaseException as error:
            errors.append(error)
            group.is_cancelled = True

    if (pool := _pools.get(os.getpid())) is None:  # a forked child has none of its parent's threads
        pool = _pools.setdefault(os.getpid(), ThreadPoolExecutor(MAX_WORKERS, "pybandit"))
    futures = []
    try:
        for _ in range(min(count, len(tasks)) - 1):
            futures.append(pool.submit(copy_context().run, run_tasks))
        copy_context().run(run_tasks)
        wait([future for future in futures if not future.cancel()])
    except BaseException:
        group.is_cancelled = True
        wait([future for future in futures if not future.cancel()])
        raise
    if errors:
        raise errors[0]

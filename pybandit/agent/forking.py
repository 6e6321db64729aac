"""Give each agent in a forked child a consistent state, a free lock and its own random streams."""

import os
import threading
import time
from typing import Protocol
from weakref import WeakSet

# How long a fork waits for other threads' calls. One of them might be waiting for the fork.
_LOCK_TIMEOUT_SECONDS = 1.0


class Forkable(Protocol):
    _lock: threading.RLock

    def _reset_in_child(self, was_interrupted: bool) -> None: ...


_agents: WeakSet[Forkable] = WeakSet()
_forking_thread = threading.local()
track_agent = _agents.add


def _acquire_locks() -> None:
    deadline = time.monotonic() + _LOCK_TIMEOUT_SECONDS
    _forking_thread.locks = locks = set()
    for agent in list(_agents):
        if agent._lock.acquire(timeout=max(deadline - time.monotonic(), 0)):
            locks.add(agent._lock)


def _release_locks() -> None:
    for lock in vars(_forking_thread).pop("locks", ()):
        lock.release()


def _reset_agents() -> None:
    locks = vars(_forking_thread).pop("locks", ())
    for agent in list(_agents):
        was_interrupted, agent._lock = agent._lock not in locks, threading.RLock()
        agent._reset_in_child(was_interrupted)


if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(
        before=_acquire_locks, after_in_parent=_release_locks, after_in_child=_reset_agents
    )

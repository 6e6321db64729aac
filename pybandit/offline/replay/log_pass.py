"""One pass over a log, shared by every run of every policy."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from functools import partial
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from pybandit.core.arrays import IntArray
from pybandit.core.events import EventBatch
from pybandit.core.parallelism import run_threads
from pybandit.core.progress import ProgressCallback
from pybandit.offline.replay.accumulator import ChunkConsumer, Matches
from pybandit.offline.replay.run import Run

_MAX_EXECUTOR_TASKS = 32


class _ChunkReplay:
    """The replay of one chunk by one policy's `runs`, with a thread-safe match count per row."""

    def __init__(self, runs: list[Run], chunk: EventBatch, advance: ProgressCallback) -> None:
        self.runs, self.chunk, self._advance = runs, chunk, advance
        self._counts = np.zeros(len(chunk)) if len(runs) > 1 else None
        self._single_run_rows, self._lock = np.empty(0, dtype=np.int64), Lock()

    def replay_run(self, run: Run) -> None:
        self.add_matches(run.replay_chunk(self.chunk))

    def add_matches(self, rows: IntArray) -> None:
        """Count the `rows` that one run matched, and report that run's progress."""
        with self._lock:
            if self._counts is None:
                self._single_run_rows = rows
            else:
                self._counts[rows] += 1
        self._advance(len(self.chunk))

    def get_matches(self) -> Matches:
        if self._counts is None:
            return self._single_run_rows, np.ones(len(self._single_run_rows))
        rows = np.flatnonzero(self._counts > 0)
        return rows, self._counts[rows]


def run_pass(
    runs_by_policy: list[list[Run]],
    workers: int | Executor,
    advance: ProgressCallback,
    chunks: Iterator[EventBatch],
    add_chunk: ChunkConsumer,
) -> None:
    """Replay every chunk, while the next is read and `add_chunk` receives the previous one."""

    def accumulate_chunk(chunk: EventBatch, groups: list[_ChunkReplay]) -> None:
        add_chunk(chunk, [group.get_matches() for group in groups])

    prefetched = [next(chunks, None)]
    pending: list[Callable[[], None]] = []
    while (chunk := prefetched.pop()) is not None:
        groups = [_ChunkReplay(runs, chunk, advance) for runs in runs_by_policy]
        background_tasks = [lambda: prefetched.append(next(chunks, None)), *pending]
        if isinstance(workers, Executor):
            _replay_on_executor(groups, background_tasks, workers)
        else:
            tasks = [partial(group.replay_run, run) for group in groups for run in group.runs]
            run_threads([*tasks, *background_tasks], workers)
        pending = [partial(accumulate_chunk, chunk, groups)]
    for task in pending:
        task()


def _replay_on_executor(
    groups: list[_ChunkReplay], background_tasks: list[Callable[[], None]], executor: Executor
) -> None:
    """Submit blocks of runs together with their chunk, so that no worker needs the log's file."""
    run_count = len(groups[0].runs)
    block_size = -(-len(groups) * run_count // _MAX_EXECUTOR_TASKS)
    blocks = [slice(start, start + block_size) for start in range(0, run_count, block_size)]
    submitted = [
        (group, block, executor.submit(_replay_block, group.runs[block], group.chunk))
        for group in groups
        for block in blocks
    ]
    try:
        for task in background_tasks:
            task()
        for group, block, future in submitted:
            group.runs[block], match_bitmaps = future.result()
            for bitmap in match_bitmaps:
                group.add_matches(np.flatnonzero(np.unpackbits(bitmap)))
    except BaseException:
        for *_, future in submitted:
            future.cancel()
        raise


def _replay_block(runs: list[Run], chunk: EventBatch) -> tuple[list[Run], list[NDArray[np.uint8]]]:
    """Return the updated `runs`, and a bitmap of the rows that each one matched."""
    return runs, [np.packbits(np.bincount(run.replay_chunk(chunk))) for run in runs]

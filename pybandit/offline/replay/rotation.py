"""Runs that start at different rows, so that a learner's path varies as it does between logs.

The early rows decide which arm a learner converges to. So each run replays a different cyclic
rotation of the log's first rows, the window, and then the other rows in order. Every run sees each
row once. Unlike a bootstrap, this shows no reward twice, and unlike a permutation, it keeps
consecutive rows together, so that a non-stationary log keeps its dynamics.

A first pass replays each run from its start row to the end of the window. The main pass over the
whole log then skips those rows.
"""

from collections.abc import Callable, Iterator

import numpy as np

from pybandit.core.events import EventBatch
from pybandit.logs import Log
from pybandit.logs.storage.spool import RecordArray
from pybandit.offline.replay.accumulator import ChunkConsumer, Matches, ReplayAccumulator
from pybandit.offline.replay.rejection_sampling import RejectionSampler
from pybandit.offline.replay.run import Run

_WINDOW_FRACTION = 0.25


def get_window_size(log: Log) -> int:
    """Return the number of rows that the runs rotate."""
    return int(_WINDOW_FRACTION * len(log))


class RotatedPasses:
    """The two passes of `runs_by_policy`, of which the policies at indices `rotated` rotate.

    The variance over rows needs each row's match count over all runs, so the counts of the first
    pass are spooled until the main pass reaches their rows.
    """

    def __init__(
        self,
        runs_by_policy: list[list[Run]],
        rotated: list[int],
        sampler: RejectionSampler,
        accumulator: ReplayAccumulator,
    ) -> None:
        self._runs_by_policy, self._rotated = runs_by_policy, set(rotated)
        self._sampler, self._accumulator = sampler, accumulator
        self._window_size, self._run_count = get_window_size(sampler.log), len(runs_by_policy[0])
        self._counts = RecordArray((np.min_scalar_type(self._run_count), (len(runs_by_policy),)))
        self._rows_merged = 0

    def replay_log(
        self,
        replay_pass: Callable[[Iterator[EventBatch], ChunkConsumer], None],
        chunk_rows: int | None,
    ) -> None:
        """Run both passes, and add every match to the accumulator."""
        for run, start_row in self._iter_start_rows():
            run.start_pass(range(start_row))
        replay_pass(self._iter_window_chunks(chunk_rows), self._store_matches)
        for run, start_row in self._iter_start_rows():
            run.start_pass(range(start_row, self._window_size))
        replay_pass(self._sampler.iter_chunks(chunk_rows), self._merge_matches)

    def _iter_start_rows(self) -> Iterator[tuple[Run, int]]:
        """Yield each run with its start row. A start at the window's end keeps the logged order."""
        for policy_index, runs in enumerate(self._runs_by_policy):
            span = self._window_size if policy_index in self._rotated else 0
            for index, run in enumerate(runs):
                yield run, self._window_size - index * span // self._run_count

    def _iter_window_chunks(self, chunk_rows: int | None) -> Iterator[EventBatch]:
        chunks, remaining = self._sampler.log.iter_chunks(chunk_rows), self._window_size
        while remaining:
            yield (chunk := next(chunks)[:remaining])
            remaining -= len(chunk)

    def _store_matches(self, chunk: EventBatch, matches: list[Matches]) -> None:
        counts = np.zeros(len(chunk), self._counts.dtype)
        for column, (rows, weights) in zip(counts.T, matches, strict=True):
            column[rows] = weights
        self._counts.append(counts)

    def _merge_matches(self, chunk: EventBatch, matches: list[Matches]) -> None:
        first_row, self._rows_merged = self._rows_merged, self._rows_merged + len(chunk)
        if first_row < self._window_size:
            for index, stored in enumerate(self._counts[first_row : self._rows_merged].T):
                counts, (rows, weights) = np.zeros(len(chunk)), matches[index]
                counts[: len(stored)] = stored
                counts[rows] += weights
                matches[index] = np.flatnonzero(counts), counts[counts > 0]
        self._accumulator.add_chunk(chunk, matches)

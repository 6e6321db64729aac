"""A stable external merge sort of spooled records."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pybandit.core.progress import ProgressCallback
from pybandit.logs.storage.spool import RecordArray

RUN_BYTES = 2**25
# Sorted keys and their records.
Chunk = tuple[NDArray[Any], NDArray[Any]]


def is_sorted(key_chunks: Iterable[NDArray[Any]]) -> bool:
    previous = np.empty(0)
    for chunk in key_chunks:
        keys = np.concatenate([previous, chunk])
        if (keys[1:] < keys[:-1]).any():
            return False
        previous = keys[-1:]
    return True


def sort_records(keys: RecordArray, records: RecordArray, advance: ProgressCallback) -> RecordArray:
    """Sort runs that fit in memory, then merge them. Each row is reported to `advance` twice."""
    run_rows = max(1, RUN_BYTES // (keys.dtype.itemsize + records.dtype.itemsize))
    starts = range(0, len(records), run_rows)
    # NumPy copies a void type in one piece, but a structured type field by field.
    opaque = np.dtype((np.void, records.dtype.itemsize))
    run_keys, run_records = RecordArray(keys.dtype), RecordArray(opaque)
    for start in starts:
        rows = slice(start, start + run_rows)
        unsorted_keys = keys[rows]
        order = np.argsort(unsorted_keys, stable=True)
        run_keys.append(unsorted_keys.take(order))
        run_records.append(records[rows].view(opaque).take(order))
        advance(len(order))

    def iter_run(start: int) -> Iterator[Chunk]:
        step, stop = max(1, run_rows // len(starts)), min(start + run_rows, len(records))
        for row in range(start, stop, step):
            rows = slice(row, min(row + step, stop))
            yield run_keys[rows], run_records[rows]

    merged = RecordArray(records.dtype)
    for chunk in _merge_runs([iter_run(start) for start in starts]):
        merged.append(chunk)
        advance(len(chunk))
    return merged


def _merge_runs(runs: list[Iterator[Chunk]]) -> Iterator[NDArray[Any]]:
    heads = {index: next(run) for index, run in enumerate(runs)}
    while heads:
        # No unread row sorts before the smallest last key of the buffered chunks.
        last_keys = np.array([keys[-1] for keys, _ in heads.values()])
        bounding_run = list(heads)[np.argsort(last_keys, stable=True)[0]]
        bound, ready = heads[bounding_run][0][-1], []
        for index, (keys, records) in list(heads.items()):
            end = np.searchsorted(keys, bound, side="right" if index <= bounding_run else "left")
            ready.append((keys[:end], records[:end]))
            if head := (keys[end:], records[end:]) if end < len(keys) else next(runs[index], None):
                heads[index] = head
            else:
                del heads[index]
        keys, records = (np.concatenate(parts) for parts in zip(*ready, strict=True))
        yield records.take(np.argsort(keys, stable=True))

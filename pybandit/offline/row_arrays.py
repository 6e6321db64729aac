"""Match an argument of `evaluate` to a log: its columns to the arms, and its rows to the rows."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pybandit.core.arrays import FloatArray, IntArray
from pybandit.core.events import EventBatch
from pybandit.core.labels import align_labels
from pybandit.core.limits import MAX_MAGNITUDE
from pybandit.core.validation import validate_array
from pybandit.errors import InputError
from pybandit.logs import Log

RowIndices = slice | IntArray
RowArrayProvider = Callable[[EventBatch, RowIndices], FloatArray]
"""Returns a (rows, arms) array, given a batch of a log and its row indices in the log."""


def create_array_provider(
    name: str, values: object, log: Log, low: float = -MAX_MAGNITUDE, high: float = MAX_MAGNITUDE
) -> RowArrayProvider:
    """Validate the argument `name` one chunk at a time, so that a large array is not copied."""
    shape, aligned = (len(log), len(log.arms)), align_labels(name, values, log.arms)
    is_plain = hasattr(aligned, "__array__") and not isinstance(aligned, np.ma.MaskedArray)
    array = np.asarray(aligned) if is_plain else None
    if array is None or array.dtype.kind not in "biuf":
        array = validate_array(name, aligned, (1, 2), low, high)
    if array.shape not in (shape, shape[1:]):
        dropped = ", including rows of dropped arms" if log.dropped_rows else ""
        raise InputError(
            f"{name} must have shape {shape}, with a column for each of log.arms{dropped}, or "
            f"{shape[1:]} for all rows, not {array.shape}"
        )
    if array.ndim == 2:
        _check_row_order(name, values, array, log)
    broadcast = np.broadcast_to(array, shape)

    def read_rows(_: EventBatch, indices: RowIndices) -> FloatArray:
        chunk = np.ascontiguousarray(broadcast[indices], dtype=np.float64)
        if not (low <= chunk.min() and chunk.max() <= high):
            validate_array(name, array, (1, 2), low, high)  # raises with the entry's index
        return chunk

    return read_rows


def _check_row_order(name: str, values: Any, array: NDArray[Any], log: Log) -> None:
    """Raise if the rows differ and could be in either of two orders. A log has no row labels."""
    columns = values.values() if isinstance(values, Mapping) else [values]
    if log.is_reordered:
        message = (
            f"order_by reordered the rows of log, so the rows of {name} could follow either the "
            f"source or the log. Sort the source and compute {name} from the sorted rows, or "
            "read the source without order_by"
        )
    elif any(hasattr(x, "iloc") and not x.index.is_monotonic_increasing for x in columns):
        message = (
            f"the row index of {name} is not sorted, and log has no index to match it to. Pass "
            ".loc[source.index].reset_index(drop=True), where source is the frame of log's rows, "
            "or only .reset_index(drop=True) if the rows are in that order already"
        )
    else:
        return
    if (array.min(axis=0) < array.max(axis=0)).any():
        raise InputError(message)

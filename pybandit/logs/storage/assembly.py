"""Assemble the spooled columns into a log's records, or into a dense context matrix."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pybandit.core.arrays import FloatArray
from pybandit.core.labels import Column
from pybandit.core.limits import MAX_MAGNITUDE, check_memory
from pybandit.core.progress import open_progress_bar
from pybandit.logs.formats.table import TOTALS_MESSAGE, normalize_column_name
from pybandit.logs.parsing.column_spec import ColumnSpec
from pybandit.logs.parsing.label_parser import MAX_PYTHON_LABELS, fold_case
from pybandit.logs.storage.actions import ActionEncoder
from pybandit.logs.storage.column_store import ColumnStore, StoredBlock
from pybandit.logs.storage.external_sort import is_sorted, sort_records
from pybandit.logs.storage.features import FeatureLayout, find_feature
from pybandit.logs.storage.records import PropensitySource, StoredRows, decode_contexts
from pybandit.logs.storage.row_range import Digest, RowRange
from pybandit.logs.storage.spool import RecordArray
from pybandit.logs.storage.uniformity import check_uniform

# In a shorter log, one reward can equal the sum of the others by coincidence.
_MIN_ROWS_FOR_TOTALS = 10


def get_context_columns(layout: FeatureLayout) -> tuple[tuple[Column, ...], ...]:
    """Return the `context`, `categorical` and `numeric` fields of the layout's `ColumnSpec`."""
    numeric_count = len(layout.numeric)
    return layout.columns, layout.columns[numeric_count:], layout.columns[:numeric_count]


def assemble_contexts(source: object, layout: FeatureLayout, decimal: str | None) -> FloatArray:
    """Read a source's context columns as a dense (rows, features) array."""
    context, categorical, numeric = get_context_columns(layout)
    spec = ColumnSpec(context, categorical, numeric, decimal=decimal)
    store = ColumnStore(source, spec, progress=False)
    check_memory(8 * store.row_count * layout.features, "the encoded rows", "pass fewer rows")
    contexts, start = np.zeros((store.row_count, layout.features)), 0
    for block in store.blocks:
        records = np.empty(block.row_count, _get_context_fields(store, layout))
        _fill_contexts(records, store, block, layout)
        values, indices = decode_contexts(records, layout)
        columns = np.arange(layout.features) if indices is None else indices
        contexts[np.arange(start, start + block.row_count)[:, None], columns] = values
        start += block.row_count
    return contexts


def assemble_rows(
    store: ColumnStore,
    actions: ActionEncoder,
    layout: FeatureLayout | None,
    source: PropensitySource,
    constant_propensity: float,
    progress: bool,
) -> tuple[StoredRows, RowRange]:
    """Write one record per row, sorted by `order_by`. The layout is None without a context."""
    _check_totals_row(store)
    context_layout, order_by = layout or FeatureLayout((), ()), store.spec.order_by
    available_bytes = 0 if store.spec.available is None else -(-len(actions.arms) // 8)
    has_row_propensities = source == "column" or (source == "uniform" and available_bytes > 0)
    fields = [
        ("action", np.min_scalar_type(-len(actions.arms))),
        ("reward", store.dtypes["reward"]),
        *[("propensity", np.float64)] * has_row_propensities,
        ("available", np.uint8, (available_bytes,)),
    ]
    records = RecordArray(fields + _get_context_fields(store, context_layout))
    block_bytes = max(block.row_count for block in store.blocks) * records.dtype.itemsize
    check_memory(3 * block_bytes, "a block of rows", "keep fewer arms with arms= or top_arms=")
    digest, order = Digest(actions.labels), None
    pass_count = 1 if order_by is None else 3
    with open_progress_bar("Encoding", pass_count * store.row_count, progress) as advance:
        for block in store.blocks:
            batch = np.empty(block.row_count, records.dtype)
            label_indices = actions.encode_labels(store.read_chunk(block, "action"))
            rewards = store.read_chunk(block, "reward")
            digest.update(label_indices, rewards)
            batch["action"], batch["reward"] = actions.arm_indices.take(label_indices), rewards
            if available_bytes:
                batch["available"], uniform = actions.encode_available(block, label_indices)
            if source == "column":
                batch["propensity"] = store.read_chunk(block, "propensity")
            elif has_row_propensities:
                batch["propensity"] = uniform
            _fill_contexts(batch, store, block, context_layout)
            records.append(batch)
            advance(block.row_count)
        if source == "uniform":
            check_uniform(actions.labels, actions.counts, actions.expected_counts)
            constant_propensity = 1 / len(actions.labels)
        if order_by is not None and not is_sorted(store.iter_chunks("time")):
            times = RecordArray(store.dtypes["time"])
            for chunk in store.iter_chunks("time"):
                times.append(chunk.astype(times.dtype))
            records = sort_records(times, records, advance)
            order = normalize_column_name(str(order_by))

    propensity = None if has_row_propensities else constant_propensity
    rows = StoredRows(records, layout, len(actions.arms), propensity)
    return rows, digest.make_row_range(store.row_count, order)


def _get_context_fields(store: ColumnStore, layout: FeatureLayout) -> list[Any]:
    dtypes = {store.dtypes["context", spec.column] for spec in layout.numeric}
    return [
        ("numbers", np.result_type(np.int8, *dtypes), (len(layout.numeric),)),
        ("categories", np.min_scalar_type(layout.features), (len(layout.categorical),)),
    ]


def _fill_contexts(
    records: NDArray[Any], store: ColumnStore, block: StoredBlock, layout: FeatureLayout
) -> None:
    for index, spec in enumerate(layout.numeric):
        numbers = records["numbers"][:, index] = store.read_chunk(block, ("context", spec.column))
        for row in int(numbers.argmin()), int(numbers.argmax()):
            if abs(float(numbers[row]) - spec.mean) / spec.scale > MAX_MAGNITUDE:
                cause = f"the value {numbers[row]:g} exceeds {MAX_MAGNITUDE:g} once standardized"
                raise store.make_error(block, row, spec.column, cause)
    for index, (column, index_of, _, default) in enumerate(layout.one_hot_indices):
        chunk, folded = store.read_chunk(block, ("context", column)), layout.folded_indices[column]
        lookup = np.full(len(chunk.labels), default, records["categories"].dtype)
        if len(lookup) <= MAX_PYTHON_LABELS:
            lookup[:] = [find_feature(layout, index, label) for label in chunk.labels.to_list()]
        else:
            _set_features(lookup, fold_case(chunk.labels), folded)
            if len(folded) < len(index_of):
                _set_features(lookup, chunk.labels, index_of)
        records["categories"][:, index] = lookup.take(chunk.codes)


def _set_features(lookup: NDArray[Any], labels: pl.Series, index_of: dict[str, int]) -> None:
    """Set the entry of `lookup` for each of `labels` that is in `index_of`."""
    codes = labels.cast(pl.Enum(list(index_of)), strict=False).to_physical()
    features = np.array(list(index_of.values())).take(codes.drop_nulls().to_numpy())
    lookup[codes.is_not_null().to_numpy()] = features


def _check_totals_row(store: ColumnStore) -> None:
    """Raise if the last row has a unique action, and the sum of the other rewards as its reward."""
    block = store.blocks[-1]
    actions = store.read_chunk(block, "action")
    action_count = store.parser.action_counts[actions.labels[int(actions.codes[-1])]]
    if store.row_count < _MIN_ROWS_FOR_TOTALS or action_count > 1:
        return
    last, total, as_large_count = float(store.read_chunk(block, "reward")[-1]), 0.0, 0
    for rewards in store.iter_chunks("reward"):
        total += float(rewards.sum())
        as_large_count += int(np.count_nonzero(np.abs(rewards.astype(np.float64)) >= abs(last)))
    if as_large_count == 1 and abs(total - 2 * last) <= 1e-9 * abs(last):
        cause = f"the reward {last:g} is the sum of all the others, so {TOTALS_MESSAGE}"
        raise store.make_error(block, block.row_count - 1, store.spec.reward, cause)

"""Fit the scaling of numeric columns and the categories of categorical columns, or check them."""

import math
from collections.abc import Iterator, Set
from functools import partial

import numpy as np
import polars as pl

from pybandit.core.arrays import FloatArray
from pybandit.core.labels import MISSING, Column
from pybandit.core.limits import MAX_MAGNITUDE
from pybandit.errors import InputError
from pybandit.logs.parsing.label_inference import REMEDY, classify_labels, find_suspect_categories
from pybandit.logs.parsing.label_parser import fold_case
from pybandit.logs.parsing.top_categories import count_categories
from pybandit.logs.storage.column_store import ColumnStore
from pybandit.logs.storage.features import Categorical, FeatureLayout, Numeric

_GROUP_ROWS = 2**14
# A column whose frequent values fill a smaller share of its non-empty cells holds identifiers.
_MIN_REPEATED_SHARE = 0.02
# In a shorter log, every category can be new by coincidence.
_MIN_ROWS_TO_MATCH = 20


def fit_features(
    store: ColumnStore, standardize_all: bool, max_categories: int
) -> tuple[tuple[Numeric, ...], tuple[Categorical, ...]]:
    """Return the fields of a `FeatureLayout` for the store's context columns."""
    parser = store.parser
    scaled = parser.numeric if standardize_all else parser.declared_numeric
    numeric = tuple(_fit_scaling(store, c) if c in scaled else Numeric(c) for c in parser.numeric)
    return numeric, tuple(_fit_categories(store, c, max_categories) for c in parser.categorical)


def check_known_categories(store: ColumnStore, layout: FeatureLayout, exempt: Set[Column]) -> None:
    """Raise if a column has none of its categories, and a later period cannot explain that."""
    for spec in layout.categorical if store.row_count >= _MIN_ROWS_TO_MATCH else ():
        known = {label.casefold() for label in spec.categories} - {MISSING}
        if spec.column in exempt or not known:
            continue
        found = pl.Series(dtype=pl.String)
        for chunk in store.iter_chunks(("context", spec.column)):
            labels = fold_case(chunk.labels)
            if labels.is_in(known).any():
                break
            found = found.append(labels.filter(labels != MISSING)).unique().bottom_k(len(known))
        else:
            if _is_other_vocabulary(spec, sorted(found), sorted(known)):
                cause = f"column {spec.column!r} has none of the encoding's categories, such as "
                cause += f"{spec.categories[-3:]}, but {sorted(found)[:3] or 'only empty cells'}"
                raise InputError(f"{store.parser.table.name}: {cause}. {REMEDY}")


def _is_other_vocabulary(spec: Categorical, found: list[str], known: list[str]) -> bool:
    """A few new labels, such as a weekend after weekdays, or new IDs in a pooled column, pass."""
    if not found:
        return MISSING not in spec.categories
    are_numbers = [classify_labels(pl.Series(labels))[0].all() for labels in (found, known)]
    return bool(are_numbers[0] != are_numbers[1]) or (len(found) >= len(known) and not spec.pooled)


def _fit_categories(store: ColumnStore, column: Column, max_categories: int) -> Categorical:
    iter_chunks = partial(store.iter_chunks, ("context", column))
    counts, pooled = count_categories(iter_chunks, store.row_count, max_categories)
    is_declared, kept = column in store.parser.declared_categorical, counts.head(max_categories)
    if not is_declared:
        store.reject_labels(("context", column), column, find_suspect_categories(kept, pooled))
    subject = f"{store.parser.table.name}: context column {column!r}"
    if not pooled and kept["label"].to_list() == [MISSING]:
        raise InputError(f"{subject} is empty in every row: remove it from context")
    missing_count = int(counts.filter(pl.col("label") == MISSING)["count"].sum())
    min_count = 0 if is_declared else _MIN_REPEATED_SHARE * (store.row_count - missing_count)
    if pooled and int(counts["count"].sum()) - missing_count <= min_count:
        raise InputError(
            f"{subject} has too few repeated values, as IDs or lists do, so its rows would share "
            "the one feature (other): remove it from context, or extract features with derive="
        )
    return Categorical(column, tuple(kept["label"].sort()), pooled)


def _fit_scaling(store: ColumnStore, column: Column) -> Numeric:
    iter_groups, row_count = partial(_iter_groups, store, column), store.row_count
    # Shifting by the first value gives a constant column a variance of exactly 0.
    shift = float(next(iter_groups())[0])
    mean = shift + math.fsum((group - shift).sum() for group in iter_groups()) / row_count
    variance = math.fsum(np.square(group - mean).sum() for group in iter_groups()) / row_count
    scale = math.sqrt(variance)
    return Numeric(column, mean, scale if scale >= 1 / MAX_MAGNITUDE else 1.0)


def _iter_groups(store: ColumnStore, column: Column) -> Iterator[FloatArray]:
    """Yield groups of a fixed size, so that rounding does not depend on the block boundaries."""
    pending = np.empty(0)
    for chunk in store.iter_chunks(("context", column)):
        pending = np.concatenate([pending, chunk])
        while len(pending) > _GROUP_ROWS:
            yield pending[:_GROUP_ROWS]
            pending = pending[_GROUP_ROWS:]
    yield pending

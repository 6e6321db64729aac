"""Parse cells as labels: actions, categories, or lists of available arms."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pybandit.core.arrays import IntArray
from pybandit.core.labels import MISSING, Column, normalize_category, normalize_text
from pybandit.logs.formats.table import CATEGORICAL_DTYPES, RowError

# Normalization can change only labels that match, so a million IDs need no Python call.
_UNNORMALIZED = r"[^ -~]|^ | $|\.0+$|,[0-9]+$|^(?i:true|false)$"
# Up to this many labels, a Python loop is faster than a regex queued on Polars' thread pool.
MAX_PYTHON_LABELS = 200


@dataclass(frozen=True)
class DictionaryArray:
    """Dictionary-encoded cells: `codes` index `labels`, which may contain duplicates."""

    labels: pl.Series
    codes: NDArray[np.unsignedinteger[Any]]

    def count_labels(self) -> IntArray:
        return np.bincount(self.codes, minlength=len(self.labels))

    def find_first_row(self, label_mask: pl.Series) -> int | None:
        """Return the index of the first cell whose label is selected by `label_mask`."""
        if not (mask := label_mask.to_numpy()).any():
            return None
        return next(map(int, np.flatnonzero(mask[self.codes])), None)


def normalize_action(value: object) -> str:
    return MISSING if value is None or value != value else normalize_text(str(value))


def parse_labels(
    cells: pl.Series, column: Column, normalize: Callable[[object], str] = normalize_category
) -> DictionaryArray:
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary):
        raise RowError(0, column, f"a label must be a string or number, not of type {cells.dtype}")
    if cells.dtype in (pl.String, pl.Null, *CATEGORICAL_DTYPES) or cells.dtype.is_integer():
        # A private Categories object keeps the labels from accumulating in Polars' global one.
        categories, text = pl.Categories.random(), cells.cast(pl.String)
        text = text.fill_null(MISSING) if text.has_nulls() else text
        encoded = text.cast(pl.Categorical(categories))
        labels, codes = categories.to_series(), encoded.to_physical().to_numpy()
        if len(labels) <= MAX_PYTHON_LABELS:
            labels = pl.Series([normalize(label) for label in labels.to_list()], dtype=pl.String)
        elif len(indices := labels.str.contains(_UNNORMALIZED).arg_true()):
            labels.scatter(indices, [normalize(label) for label in labels.gather(indices)])
    else:
        distinct = cells.drop_nulls().unique().sort()
        labels = pl.Series([normalize(value) for value in (None, *distinct)], dtype=pl.String)
        codes = cells.rank("dense").fill_null(0).to_numpy()
    return DictionaryArray(labels.alias("label"), codes.astype(np.min_scalar_type(len(labels))))


def fold_case(labels: pl.Series) -> pl.Series:
    """Apply `str.casefold`, which Polars' lowercasing equals for ASCII."""
    folded = labels.str.to_lowercase()
    indices = (labels.str.len_bytes() != labels.str.len_chars()).arg_true()
    if len(indices):
        folded.scatter(indices, [label.casefold() for label in labels.gather(indices)])
    return folded


def parse_arm_lists(cells: pl.Series, column: Column) -> tuple[NDArray[np.int32], DictionaryArray]:
    """Flatten lists of arms to row indices and labels. Text may be a|b, a,b or ["a", "b"]."""
    if isinstance(cells.dtype, pl.Array):
        cells = cells.arr.to_list()
    elif not isinstance(cells.dtype, pl.List):
        text = cells.cast(pl.String).str.strip_chars()
        item = r"""(?:"[^"]*"|'[^']*'|[^,;|\s][^,;|]*)"""
        cells = text.str.replace(r"(?s)^\[(.*)\]$", "$1").str.extract_all(item)
        cells = cells.list.eval(pl.element().str.replace(r"""^"(.*)"$|^'(.*)'$""", "${1}${2}"))
    lengths = cells.list.len().fill_null(0).to_numpy()
    rows = np.repeat(np.arange(len(cells), dtype=np.int32), lengths)
    return rows, parse_labels(cells.filter(lengths > 0).explode(), column, normalize_action)

"""`Encoding`: convert context columns to feature vectors."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self, cast

import numpy as np

from pybandit.core.arrays import FloatArray
from pybandit.core.labels import Column, normalize_category
from pybandit.core.limits import MAX_MAGNITUDE
from pybandit.core.registry import register
from pybandit.core.validation import validate_float
from pybandit.errors import InputError
from pybandit.logs.storage.features import FeatureLayout, find_feature
from pybandit.serialization.archive import FilePath, read_archive, write_archive
from pybandit.serialization.codec import Codec, convert_errors


@register("struct", keys="numeric categorical", version=1)
@dataclass(frozen=True, repr=False)
class Encoding(FeatureLayout):
    """An immutable feature encoding: an intercept, the numeric columns, then one-hot categories.

    Get one from `log.encoding`, `Encoding.load` or `Encoding.from_dict`, and apply it to new rows
    with `encode`, `encode_rows` or `read_log(..., encoding=)`. Case and padding do not distinguish
    categories. A category that has no feature sets its column's "(other)" feature if there is one,
    and otherwise sets none.

    Args:
        numeric: A tuple with the `column`, `mean` and positive `scale` of each numeric column.
        categorical: A tuple with the `column`, distinct `categories` and `pooled` flag of each
            categorical column.

    Attributes:
        numeric: The numeric columns, whose features are (value - mean) / scale.
        categorical: The categorical columns. A pooled one has an "(other)" feature.

    Raises:
        InputError: A column occurs twice, or there are more than 100,000 features.

    Examples:
        >>> import pybandit as pb
        >>> import polars as pl
        >>> frame = pl.DataFrame({"item": 0, "click": 1, "age": [20, 40], "city": ["Hue", "Vinh"]})
        >>> encoding = pb.read_log(
        ...     frame, action="item", reward="click", propensity=0.5,
        ...     context=["age", "city"], standardize=True,
        ... ).encoding
        >>> encoding.names
        ('intercept', 'age', 'city=Hue', 'city=Vinh')
        >>> encoding.encode({"age": 35, "city": "Vinh"}).tolist()
        [1.0, 0.5, 0.0, 1.0]
    """

    def encode(self, context: Mapping[Any, Any]) -> FloatArray:
        """Encode one row.

        Args:
            context: A value for each of `columns`, such as {"age": 31, "city": "Hue"}, as a
                mapping, a pandas Series or a frame with one row. Other keys are ignored. None or
                NaN in a categorical column is the category "(missing)".

        Returns:
            The (features,) vector.

        Raises:
            InputError: A column is missing, a category is a collection, or a numeric value is not a
                number of at most 1e30 in magnitude, before and after scaling.
        """
        if type(context) is not dict:
            context = _convert_frame(context)
        features = np.zeros(self.features)
        for index, spec in enumerate(self.numeric, start=1):
            value = _get_value(context, spec.column)
            if type(value) not in (float, int) or not abs(value) <= MAX_MAGNITUDE:
                value = float(value) if isinstance(value, Decimal) else value
                value = validate_float(f"context[{spec.column!r}]", value)
            features[index] = scaled = (float(value) - spec.mean) / spec.scale
            if abs(scaled) > MAX_MAGNITUDE:
                validate_float(f"context[{spec.column!r}], once standardized,", scaled)
        for position, (column, index_of, _, _) in enumerate(self.one_hot_indices):
            if type(value := _get_value(context, column)) is str and value in index_of:
                features[index_of[value]] = 1.0
            else:
                features[find_feature(self, position, validate_category(column, value))] = 1.0
        features[0] = 1.0
        return features

    def encode_rows(self, source: object, decimal: str | None = None) -> FloatArray:
        """Encode every row of a file or a frame, with the same bits as `encode`.

        Args:
            source: Any source that `read_log` accepts, or a list of rows that `encode` accepts, or
                one such row. It must contain all of `columns`.
            decimal: The decimal mark of a text file, "." or ",". By default it is inferred.

        Returns:
            The dense (rows, features) array.

        Raises:
            InputError: The source cannot be read, a column is missing, a cell is invalid, or the
                result would take over half of the process's memory limit.
        """
        is_series = hasattr(source, "iloc") and not hasattr(source, "columns")
        if is_series or isinstance(source, Mapping):
            source = [source]
        if isinstance(source, list | tuple):
            return np.reshape([self.encode(row) for row in source], (-1, self.features))
        # This module imports Polars, which `import pybandit` must not.
        from pybandit.logs.storage.assembly import assemble_contexts

        return assemble_contexts(source, self, decimal)

    def to_dict(self) -> dict[str, Any]:
        """Convert the encoding to JSON-compatible values.

        Returns:
            A dict with the keys "version", "numeric" and "categorical", for `from_dict`.
        """
        return cast(dict[str, Any], Codec().encode(self))

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """Rebuild an encoding from JSON-compatible values.

        Args:
            record: A result of `to_dict`.

        Returns:
            An encoding equal to the original.

        Raises:
            InputError: `record` is malformed, or has a newer version.
        """
        with convert_errors("cannot use this encoding"):
            return cast(Self, Codec().decode(record, cls))

    def save(self, path: FilePath) -> None:
        """Write the encoding to a file, atomically.

        Args:
            path: The file to create or replace.

        Raises:
            InputError: The parent directory does not exist.
        """
        write_archive(path, "encoding", self.to_dict(), {})

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read an encoding from a file.

        Args:
            path: A file written by `save`.

        Returns:
            An encoding equal to the saved one.

        Raises:
            InputError: The file is corrupt, has a newer version, or is not a saved encoding.
            OSError: The file cannot be opened.
        """
        return cls.from_dict(read_archive(path, "encoding")[0])

    def __repr__(self) -> str:
        return f"Encoding({self.features:,} features from {list(self.columns)})"


def _get_value(context: Mapping[Any, Any], column: Column) -> Any:
    try:
        return context[column]
    except LookupError, TypeError:
        raise InputError(f"context={context!r:.80} must be a mapping with key {column!r}") from None


def _convert_frame(context: Any) -> Any:
    """Return the row of a pandas or Polars frame as a dict, and any other value as it is."""
    if not hasattr(context, "columns") or len(getattr(context, "shape", ())) != 2:
        return context
    if len(context) != 1:
        raise InputError(f"context must be one row, not {len(context):,}: use encode_rows")
    if len(set(context.columns)) < len(context.columns):
        raise InputError(
            f"the columns of context, {list(context.columns)!r:.200}, must be distinct"
        )
    return {name: next(iter(context[name])) for name in context.columns}


def validate_category(column: Column, value: object) -> str:
    is_scalar = isinstance(value, str) or getattr(value, "ndim", None) == 0
    if not is_scalar and isinstance(value, Collection):
        raise InputError(f"context[{column!r}] must be one category, not {value!r:.80}")
    return normalize_category(value)

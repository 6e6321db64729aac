"""Match the labelled arguments of an agent (mappings, Series, frames, records) by label."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pybandit.core.arrays import FloatArray
from pybandit.core.labels import (
    Label,
    align_labels,
    align_rows,
    get_labels,
    has_default_labels,
    normalize_category,
)
from pybandit.core.validation import validate_array
from pybandit.errors import InputError

# The names of the entries of "context", "arm_features" and "costs", where they are known.
Names = dict[str, tuple[str, ...]]


@dataclass(slots=True)
class Row:
    """A labelled vector. The order of a mapping's keys is not taken as a declaration."""

    labels: Sequence[Any]
    values: Sequence[Any]
    is_ordered: bool = True

    def to_dict(self, name: str) -> dict[Any, Any]:
        by_label = dict(zip(self.labels, self.values, strict=True))
        if len(by_label) < len(self.labels):
            raise InputError(f"the labels of {name} must be distinct, not {self.labels!r:.200}")
        return by_label


def _is_frame(values: object) -> bool:
    return hasattr(type(values), "columns")


def list_rows(name: str, values: Any) -> list[Any]:
    """List the entries of an iterable, or the rows of a frame, which iterates over columns."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list, not {values!r:.80}")
    if not _is_frame(values):
        return list(values)
    frame: Any = values
    labels = list(frame.columns)
    rows = frame.itertuples(index=False, name=None) if hasattr(frame, "iloc") else frame.rows()
    return [Row(labels, row) for row in rows]


def to_row(name: str, values: Any) -> Row | None:
    """Convert a mapping, a Series, a one-row frame or a record. Other input has no labels."""
    if type(values) in (list, tuple):
        return None
    if isinstance(values, np.ndarray | np.void):
        fields = values.dtype.names
        return Row(fields, values.item()) if fields and values.size == 1 else None
    if _is_frame(values):
        if len(values) != 1:
            raise InputError(f"{name} must be a frame of one row, not {len(values):,} rows")
        values = list_rows(name, values)[0]
    if isinstance(values, Row):
        return values
    if isinstance(values, Mapping):
        return Row(list(values), list(values.values()), is_ordered=False)
    labels = values.keys() if hasattr(values, "keys") else getattr(values, "_fields", None)
    return None if labels is None else Row(list(labels), list(values))


def read_vector(name: str, values: Any, size: int, names: Names, key: str) -> FloatArray:
    """Validate a vector, and put a labelled one in the order of `names[key]`.

    If there are no such names, the first ordered row with `size` names sets them. Labels that are
    not names are indices if they are 0 to size - 1, and else only the row numbers of some table.
    """
    if (row := to_row(name, values)) is None:
        return validate_array(name, values, 1)
    if not any(isinstance(label, str) for label in row.labels):
        if set(row.labels) == set(range(len(row.labels))):
            return validate_array(name, row.values, 1)[np.argsort(row.labels)]
        if row.is_ordered:
            return validate_array(name, row.values, 1)
    by_name = Row([str(label) for label in row.labels], row.values).to_dict(name)
    if key in names:
        if key == "context":  # other columns are ignored, as an encoding ignores them
            by_name = {label: by_name[label] for label in names[key] if label in by_name}
        return validate_array(name, align_labels(name, by_name, names[key], 0, "names"), 1)
    if not row.is_ordered:
        cause = "an agent with an encoding" if key == "context" else "names for its entries"
        raise InputError(f"{name} must be a vector: a mapping needs {cause}")
    vector = validate_array(name, row.values, 1)
    if len(vector) == size:
        names[key] = tuple(by_name)
    return vector


def index_by_arm(name: str, values: Any, arms: Sequence[Label]) -> Mapping[Any, Any] | None:
    """Return the entries or rows of labelled input by arm, or None if it has no arm labels."""
    if isinstance(values, Mapping):
        return values
    if isinstance(values, Row):
        return values.to_dict(name)
    labels = get_labels(values, 0)
    if labels is not None and (not has_default_labels(values, 0) or set(arms) <= set(labels)):
        return Row(labels, list_rows(name, values)).to_dict(name)
    if _is_frame(values) and not has_default_labels(values):
        columns = {normalize_category(column): column for column in values.columns}
        if all(normalize_category(arm) in columns for arm in arms):
            return {arm: list(values[columns[normalize_category(arm)]]) for arm in arms}
    return None


def list_per_decision(**arguments: Any) -> list[list[Any]]:
    """List arguments that are None or have one entry for each decision, in the first one's order.

    Labelled arguments are matched to the first one's labels, or else to the ids of its decisions.
    """
    first_name, *names = arguments
    first, *others = align_rows(arguments)
    rows = list(first.values()) if isinstance(first, Mapping) else list_rows(first_name, first)
    columns, first_labels = [rows], get_labels(first, 0)
    for name, values in zip(names, others, strict=True):
        column = [None] * len(rows) if values is None else list_rows(name, values)
        if (labels := get_labels(values, 0)) is not None and not has_default_labels(values, 0):
            is_mapping = isinstance(values, Mapping)
            keys = first_labels or [getattr(row, "id", None) for row in rows]
            is_keyed = is_mapping or isinstance(first, Mapping) or not set(keys).isdisjoint(labels)
            if is_keyed and labels != keys:
                by_key = values if is_mapping else Row(labels, column).to_dict(name)
                for index in (i for i, key in enumerate(keys) if key not in by_key):
                    raise InputError(
                        f"{name} has no label {keys[index]!r}, of {first_name}[{index}]"
                    )
                column = [by_key[key] for key in keys]
            elif is_mapping:
                column = list(values.values())
        if len(column) != len(rows):
            raise InputError(f"{name} has {len(column)} entries for {len(rows)} decisions")
        columns.append(column)
    return columns

"""Validate and normalize the labels of arms and categories, and match input to them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from pybandit.core.arrays import IntArray
from pybandit.core.limits import MAX_ARMS
from pybandit.errors import InputError

Label = str | int | float
# A column's name or zero-based position.
Column = str | int
# The arm index of an action that is not in the log's `arms`.
DROPPED = -1
# The normalized text of an empty cell.
MISSING = ""
_MISSING_TYPES = frozenset({"NoneType", "NAType", "NaTType"})
_INTEGRAL_DECIMAL = re.compile(r"(-?[0-9]+)(?:\.0+|,00?)")
_DECIMAL_COMMA = re.compile(r"-?[0-9]+,[0-9]+")
_INVISIBLE_CHARACTERS = " \0\u200b\ufeff"


def normalize_text(text: str) -> str:
    """Apply NFC, replace no-break spaces, and strip whitespace and zero-width characters."""
    spaced = text.replace("\N{NO-BREAK SPACE}", " ")
    return unicodedata.normalize("NFC", spaced.strip().strip(_INVISIBLE_CHARACTERS))


def normalize_category(value: object) -> str:
    """Return a category's canonical text, whatever its type: 3, 3.0 and " 3" all give "3"."""
    if isinstance(value, np.generic):
        value = value.item()
    # pandas is optional, so its missing values are recognized by name.
    if type(value).__name__ in _MISSING_TYPES or (isinstance(value, float) and value != value):
        return MISSING
    text = normalize_text(str(value))
    if text.lower() in ("true", "false"):
        return text.lower()
    if "." in text or "," in text:
        if match := _INTEGRAL_DECIMAL.fullmatch(text):
            return match[1]
        if _DECIMAL_COMMA.fullmatch(text):
            return text.replace(",", ".")
    return text


def validate_label(name: str, value: object) -> Label:
    label = value.item() if isinstance(value, np.generic) else value
    if not isinstance(label, Label) or label != label:
        raise InputError(f"{name} must be a string or a number, not {label!r}")
    return label


def check_arm_count(arm_count: int) -> None:
    if arm_count > MAX_ARMS:
        raise InputError(f"found {arm_count:,} arm labels, over the limit of {MAX_ARMS:,} arms")


def sort_labels(labels: Iterable[Label]) -> list[Label]:
    """Sort labels of mixed types, numbers before strings."""
    return sorted(labels, key=lambda label: (isinstance(label, str), label))


def validate_arm_labels(arms: Iterable[object]) -> tuple[Label, ...]:
    """Validate the `arms` argument: an ordered, non-empty collection of distinct labels."""
    if isinstance(arms, str | set | frozenset) or not isinstance(arms, Iterable):
        raise InputError(f"arms must be a list of labels, not {arms!r}")
    labels = tuple(validate_label("each entry of arms", arm) for arm in arms)
    check_arm_count(len(labels))
    if not labels or len(set(labels)) < len(labels):
        raise InputError(f"arms={labels!r:.200} must be non-empty and have no duplicates")
    return labels


def factorize_actions(actions: Any) -> tuple[list[Label], IntArray]:
    """Return the sorted distinct labels, and each action's index into them."""
    # Without dtype=object, NumPy would convert a list of numbers and strings to strings.
    array = np.asarray(actions, dtype=None if hasattr(actions, "dtype") else object)
    if array.ndim != 1:
        raise InputError(f"actions must be 1-dimensional, but has shape {array.shape}")
    if array.dtype.kind in "biuU":
        distinct, indices = np.unique(array, return_inverse=True)
        check_arm_count(len(distinct))
        return distinct.tolist(), indices
    labels = [validate_label(f"actions[{row}]", value) for row, value in enumerate(array)]
    index_of = {label: index for index, label in enumerate(sort_labels(set(labels)))}
    check_arm_count(len(index_of))
    return list(index_of), np.array([index_of[label] for label in labels], dtype=np.int64)


def get_arm_indices(labels: Sequence[Label], arms: Sequence[Label]) -> IntArray:
    """Return each label's index in `arms`, or DROPPED. Raise if `arms` misspells a label."""
    index_of = {arm: index for index, arm in enumerate(arms)}
    unmatched = {str(arm).strip().casefold(): arm for arm in index_of.keys() - set(labels)}
    for label in labels:
        if label not in index_of and (key := str(label).strip().casefold()) in unmatched:
            raise InputError(f"arms lists {unmatched[key]!r}, but the log spells it {label!r}")
    if not any(label in index_of for label in labels):
        raise InputError(f"arms={arms!r:.200} matches no logged action, such as {labels[:10]}")
    return np.array([index_of.get(label, DROPPED) for label in labels], dtype=np.int64)


def get_labels(values: Any, axis: int = -1) -> list[Any] | None:
    """Return a mapping's keys, a pandas Series' index or a frame's columns, or else None.

    With `axis=0` a frame's labels are its row index, which only pandas has.
    """
    if isinstance(values, Mapping):
        return list(values)
    if hasattr(values, "iloc"):
        return list(values.axes[axis])
    columns = getattr(values, "column_names", None) or getattr(values, "columns", None)
    return None if columns is None or axis == 0 else list(columns)


def has_default_labels(values: Any, axis: int = -1) -> bool:
    """Return whether pandas (0, 1, ...) or Polars (column_0, ...) generated the labels."""
    if hasattr(values, "iloc"):
        index = values.axes[axis]
        return type(index).__name__ == "RangeIndex" and (index.start, index.step) == (0, 1)
    labels = None if isinstance(values, Mapping) else get_labels(values, axis)
    return labels is not None and all(x == f"column_{i}" for i, x in enumerate(labels))


def align_labels(
    name: str, values: Any, labels: Sequence[Any], axis: int = -1, description: str = "arms"
) -> Any:
    """Put labelled input in the order of `labels`, so that it can be read as an array.

    Labelled input is a mapping, a pandas Series, a pandas, Polars or Arrow frame, or a list of
    mappings or Series, one for each row. A label matches by value, or else by its text, so the
    column "1" is the arm 1. Default labels count only if `labels` are those integers. Unlabelled
    input, and a frame that is already in order, is returned as it is.

    Args:
        name: The argument's name, for error messages.
        values: The argument.
        labels: The expected labels.
        axis: The axis that `labels` name: -1 as in (rows, arms), or 0 as in (arms, features).
        description: What `labels` are, for error messages.

    Raises:
        InputError: A label is missing, unknown or repeated.
    """
    if axis and isinstance(values, list | tuple) and values and get_labels(values[0]) is not None:
        rows = enumerate(values)
        return [align_labels(f"{name}[{i}]", row, labels, axis, description) for i, row in rows]
    if (given := get_labels(values, axis)) is None:
        return values
    if has_default_labels(values, axis):
        given = list(range(len(given)))
        if set(map(str, given)) != set(map(normalize_category, labels)):
            return values
    positions = _match_labels(name, given, labels, description)
    if isinstance(values, Mapping):
        entries = {f"{name}[{given[i]!r}]": values[given[i]] for i in positions}
        return _stack_columns(name, entries) if axis else list(entries.values())
    if positions == list(range(len(given))):
        return values
    if hasattr(values, "iloc"):
        return values.take(positions, axis=axis % values.ndim)
    return values.select(positions) if hasattr(values, "column_names") else values[:, positions]


def align_rows(arguments: Mapping[str, Any]) -> list[Any]:
    """Put the pandas objects among per-row `arguments`, keyed by name, in the first one's order.

    Other values are returned as they are. A default index that does not hold the other's labels
    is no index.

    Raises:
        InputError: Two indexes differ, and neither is a reordering of the other.
    """
    aligned = dict(arguments)
    indexed = [name for name, values in arguments.items() if hasattr(values, "iloc")]
    for position, name in enumerate(indexed):
        for reference_name in indexed[:position]:
            values, reference = aligned[name], aligned[reference_name]
            if values.index.equals(reference.index):
                break
            if values.index.is_unique and reference.index.is_unique:
                rows = values.index.get_indexer(reference.index)
                if len(rows) == len(values) and (rows >= 0).all():
                    aligned[name] = values.take(rows)
                    break
            if not (has_default_labels(values, 0) or has_default_labels(reference, 0)):
                raise InputError(
                    f"the row index of {name} differs from that of {reference_name}: select the "
                    "same rows of both, or pass .to_numpy() to match the rows by position"
                )
    return list(aligned.values())


def _match_labels(
    name: str, given: Sequence[Any], labels: Sequence[Any], description: str
) -> list[int]:
    """Return the position in `given` of each of `labels`."""
    position_of = {label: position for position, label in enumerate(given)}
    positions = [position_of.get(label, -1) for label in labels]
    unused = set(range(len(given))).difference(positions)
    if -1 in positions:
        by_text = {normalize_category(given[position]): position for position in sorted(unused)}
        for i, label in enumerate(labels):
            if positions[i] < 0:
                positions[i] = by_text.pop(normalize_category(label), -1)
        unused.difference_update(positions)
    if not unused and -1 not in positions:
        return positions
    extra, expected = [given[position] for position in sorted(unused)], set(labels)
    faults = {
        "missing": [label for label, i in zip(labels, positions, strict=True) if i < 0],
        "unknown": [label for label in extra if label not in expected],
        "repeated": [label for label in extra if label in expected],
    }
    causes = ", ".join(f"{kind} {found!r:.200}" for kind, found in faults.items() if found)
    raise InputError(
        f"the labels of {name} must be the {description} {tuple(labels)!r:.200}: {causes}. "
        "Correct them, or pass a NumPy array in that order"
    )


def _stack_columns(name: str, columns: Mapping[str, Any]) -> Any:
    """Stack numbers or per-row arrays along a last axis. A number applies to every row."""
    if all(np.isscalar(column) for column in columns.values()):
        return list(columns.values())
    aligned = align_rows(columns)
    try:
        return np.stack(np.broadcast_arrays(*aligned), axis=-1)
    except ValueError as error:
        raise InputError(f"the values of {name} must have the same shape: {error}") from None

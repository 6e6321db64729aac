"""Validate the arguments of `Log`, and match labelled ones by label."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pybandit.core.arrays import BoolArray, FloatArray, IntArray
from pybandit.core.labels import (
    Label,
    align_labels,
    align_rows,
    get_arm_indices,
    get_labels,
    has_default_labels,
)
from pybandit.core.limits import MAX_FEATURES
from pybandit.core.validation import validate_array, validate_int, validate_positive
from pybandit.errors import InputError
from pybandit.logs.parsing.spellings import describe_missing_action, is_missing_marker
from pybandit.logs.storage.uniformity import check_uniform


def align_arguments(**arguments: Any) -> list[Any]:
    """Put pandas `arguments`, and the columns of a dict of them, in the first one's row order."""
    columns = {}
    for name, values in arguments.items():
        if not isinstance(values, Mapping):
            columns[name] = values
        elif name in ("contexts", "available"):
            columns |= {f"{name}[{key!r}]": column for key, column in values.items()}
        else:
            raise InputError(f"{name} must be an array with an entry for each row, not a mapping")
    aligned = dict(zip(columns, align_rows(columns), strict=True))
    moved = [name for name in columns if aligned[name] is not columns[name]]
    for name, values in columns.items() if moved else ():
        if not (values is None or np.isscalar(values) or hasattr(values, "iloc")):
            raise InputError(
                f"the row index of {moved[0]} has another order than the other indexes, so the "
                f"order of {name}, which has no index, is ambiguous: sort them all alike"
            )
    return [
        aligned[name] if name in aligned else {key: aligned[f"{name}[{key!r}]"] for key in values}
        for name, values in arguments.items()
    ]


def check_missing_actions(labels: list[Label], codes: IntArray, arms: tuple[Label, ...]) -> None:
    """Raise if an action marks a missing value, unless the user listed it in `arms`."""
    for code, label in enumerate(labels):
        if is_missing_marker(label) and label not in arms:
            raise InputError(
                f"actions[{np.argmax(codes == code)}]: {describe_missing_action(label)}"
            )


def validate_contexts(contexts: Any, row_count: int) -> tuple[FloatArray, tuple[str, ...] | None]:
    """Return the (rows, features) array, and the names of its columns if they are labelled."""
    if contexts is None:
        return np.empty((row_count, 0)), None
    first = contexts[0] if isinstance(contexts, list | tuple) and contexts else contexts
    names = None if has_default_labels(first) else get_labels(first)
    if names is not None and isinstance(contexts, list | tuple | Mapping):
        contexts = align_labels("contexts", contexts, names, description="columns")
    values = validate_shape("contexts", contexts, row_count, 0)
    return values, None if names is None else tuple(map(str, names))


def validate_arm_features(arm_features: Any, row_count: int, arms: tuple[Label, ...]) -> FloatArray:
    """Return the (rows, arms, k) array. A row may be a mapping or a frame indexed by arm."""
    if isinstance(arm_features, list | tuple) and arm_features and get_labels(arm_features[0]):
        first, rows = arm_features[0], []
        names = None if isinstance(first, Mapping) else get_labels(first)
        for index, row in enumerate(arm_features):
            name = f"arm_features[{index}]"
            if names is not None:
                row = align_labels(name, row, names, description="columns")
            rows.append(align_labels(name, row, arms, axis=0))
        arm_features = rows
    return validate_shape("arm_features", arm_features, row_count, len(arms), 0)


def validate_shape(name: str, values: object, *shape: int) -> FloatArray:
    """Return a validated array of `shape`, in which 0 allows any number of features."""
    array = validate_array(name, values, len(shape))
    for actual, expected, axis in zip(array.shape, shape, ("rows", "arms", ""), strict=False):
        if not expected:
            validate_int(f"the number of features in {name}", actual, 0, MAX_FEATURES)
        elif actual != expected:
            raise InputError(f"{name} has {actual:,} {axis}, but the log has {expected:,}")
    return array


def validate_available(available: object, actions: IntArray, arms: tuple[Label, ...]) -> BoolArray:
    values = validate_shape(
        "available", align_labels("available", available, arms), len(actions), len(arms)
    )
    mask: BoolArray = values == 1
    if (mask != values).any():
        raise InputError(f"available must be True or False, not {values[mask != values][0]:g}")
    for row in np.flatnonzero((actions >= 0) & ~mask[np.arange(len(actions)), actions])[:1]:
        label = arms[actions[row]]
        raise InputError(f"actions[{row}] is {label!r}, which available[{row}] excludes")
    mask.flags.writeable = False
    return mask


def validate_propensities(values: object, row_count: int) -> FloatArray:
    propensities = validate_shape("propensity", values, row_count)
    for row in (int(propensities.argmin()), int(propensities.argmax())):
        validate_positive(f"propensity[{row}]", float(propensities[row]), 1)
    return propensities


def compute_uniform_propensities(
    labels: list[Label], codes: IntArray, arms: tuple[Label, ...], mask: BoolArray | None
) -> FloatArray | float:
    """Return a uniform logging policy's propensities, after testing the counts against it."""
    all_arms = list(dict.fromkeys([*arms, *labels]))
    counts = np.bincount(get_arm_indices(labels, all_arms)[codes], minlength=len(all_arms))
    if mask is None:
        check_uniform(all_arms, counts, None)
        return 1 / len(all_arms)
    if len(all_arms) > len(arms):
        raise InputError(
            f'propensity="uniform" is undefined, because available omits the dropped arm '
            f"{all_arms[-1]!r}: add it to arms and available, or pass the propensities"
        )
    propensities: FloatArray = 1 / mask.sum(axis=1)
    check_uniform(all_arms, counts, propensities @ mask)
    return propensities

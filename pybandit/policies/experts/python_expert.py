"""Experts that are Python functions or models, whose output may name the arms by label."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pybandit.core.arrays import FloatArray, IntArray
from pybandit.core.labels import (
    DROPPED,
    Label,
    get_labels,
    has_default_labels,
    normalize_category,
    validate_label,
)
from pybandit.core.validation import validate_array
from pybandit.errors import InputError
from pybandit.policies.experts.definitions import PythonExpert, convert_advice


@dataclass(frozen=True)
class BoundExpert:
    """A function or a model, with the label of each arm. Shuffled arms have no labels."""

    expert: PythonExpert
    labels: tuple[Label, ...]

    def compute_advice(
        self, name: str, contexts: FloatArray, arms: int, initial_arms: int
    ) -> FloatArray:
        """Return (rows, arms) advice. A class that is not an arm is treated as unavailable.

        Args:
            name: What an error calls the expert's output.
            contexts: (rows, features)
            arms: The number of arms.
            initial_arms: The number of arms before any was added.
        """
        predict: Any = getattr(self.expert, "predict", self.expert)
        output, classes = predict(contexts.copy()), _get_classes(self.expert)
        if (columns := self._get_column_labels(output)) is not None:
            classes = columns
            output = np.transpose([output[key] for key in get_labels(output) or ()])
        elif (values := _get_predicted_labels(name, output, classes is not None)) is not None:
            if classes is None:
                classes = list(dict.fromkeys(values))
                self._reject_unknown(name, classes, self._find_arms(name, classes))
            position_of = {label: position for position, label in enumerate(classes)}
            if unknown := [value for value in values if value not in position_of]:
                raise InputError(f"{name} has {unknown[0]!r}, which is not in classes_={classes}")
            output = [position_of[value] for value in values]
        output = validate_array(name, output, (1, 2), 0)
        if classes is None:
            if output.ndim == 2 and initial_arms <= output.shape[1] < arms:
                output = np.pad(output, [(0, 0), (0, arms - output.shape[1])])
            return convert_advice(name, output, (len(contexts),), arms)
        indices = self._match_classes(name, classes, initial_arms)
        by_class = convert_advice(name, output, (len(contexts),), len(classes))
        advice, is_arm = np.zeros((len(contexts), arms)), indices != DROPPED
        np.add.at(advice.T, indices[is_arm], by_class.T[is_arm])
        return advice

    @cached_property
    def _index_by_label(self) -> dict[Label, int]:
        """Each arm's index by its label and by its text, since a Polars column name is a string."""
        by_label = {label: index for index, label in enumerate(self.labels)}
        return {normalize_category(label): index for label, index in by_label.items()} | by_label

    def _get_column_labels(self, output: Any) -> list[Any] | None:
        """Return the labels of a frame's columns. Default ones count if they are the arms."""
        if getattr(output, "ndim", 2) != 2 or (columns := get_labels(output)) is None:
            return None
        if not has_default_labels(output):
            return columns
        return list(positions) if set(positions := range(len(columns))) == {*self.labels} else None

    def _find_arms(self, name: str, classes: Sequence[Label]) -> IntArray:
        """Return the arm index of each of `classes`, or DROPPED."""
        if not self.labels:
            raise InputError(
                f"{name} names arms by label, but shuffle=True hides the labels from the policy: "
                "use an environment with shuffle=False"
            )
        index_of = self._index_by_label
        keys = (label if label in index_of else normalize_category(label) for label in classes)
        return np.array([index_of.get(key, DROPPED) for key in keys], np.int64)

    def _match_classes(self, name: str, classes: Sequence[Label], initial_arms: int) -> IntArray:
        """`_find_arms`, for classes that may include retired arms, or arms yet to be added."""
        indices = self._find_arms(name, [validate_label(f"a label of {name}", c) for c in classes])
        unknown = [label for label, index in zip(classes, indices, strict=True) if index == DROPPED]
        if unknown:
            uncovered = [self.labels[i] for i in set(range(initial_arms)).difference(indices)]
            spellings = {normalize_category(label).casefold() for label in uncovered}
            # Beside an arm with no class, an unknown number suggests indices taken for labels.
            if len(unknown) == len(classes) or any(
                normalize_category(label).casefold() in spellings
                or (uncovered and not isinstance(label, str))
                for label in unknown
            ):
                self._reject_unknown(name, classes, indices)
        return indices

    def _reject_unknown(self, name: str, classes: Sequence[Label], indices: IntArray) -> None:
        for position in np.flatnonzero(indices == DROPPED)[:1]:
            raise InputError(
                f"{name} has the label {classes[position]!r}, which is not one of the arms "
                f"{self.labels!r:.200}. To identify arms by index, pass a plain function that "
                "returns a NumPy array, such as lambda contexts: model.predict(contexts)"
            )


def bind_expert(expert: Any, labels: Sequence[Label]) -> Any:
    """Bind a function or a model to `labels`, and return any other expert as it is."""
    if isinstance(expert, BoundExpert):
        return BoundExpert(expert.expert, tuple(labels))
    is_python = (callable(expert) or hasattr(expert, "predict")) and not isinstance(expert, type)
    return BoundExpert(expert, tuple(labels)) if is_python else expert


def _get_classes(expert: object) -> list[Any] | None:
    """Return the `classes_` of a classifier, given it or its `predict` or `predict_proba`."""
    if getattr(expert, "__name__", None) in ("predict", "predict_proba"):
        expert = getattr(expert, "__self__", None)
    classes = getattr(expert, "classes_", None)
    return None if classes is None else np.asarray(classes, dtype=object).tolist()


def _get_predicted_labels(name: str, output: Any, has_classes: bool) -> list[Any] | None:
    """Return `output` as a list if it holds one label a row: a classifier's, or any strings."""
    if isinstance(output, np.ndarray) and output.dtype.kind in "biuf" and not has_classes:
        return None
    array = np.asarray(output, dtype=object)
    is_labels = array.ndim == 1 and (has_classes or any(isinstance(x, str) for x in array))
    return [validate_label(name, x) for x in array] if is_labels else None

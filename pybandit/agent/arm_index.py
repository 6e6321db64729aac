"""The mapping between an agent's arm labels and the arm indices of its state."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from pybandit.agent.decision import Decision
from pybandit.agent.labelled import index_by_arm
from pybandit.core.labels import Label
from pybandit.core.validation import make_unknown_name_error
from pybandit.errors import InputError


class ArmIndex:
    """A removed arm keeps its index, so that its delayed rewards can still be learned.

    Attributes:
        labels: Every arm, in the order of the state.
        active: The arms that are not removed. If none is, it is the same object as `labels`.
    """

    def __init__(self, labels: tuple[Label, ...], removed_indices: Iterable[int]) -> None:
        self._indices = {label: index for index, label in enumerate(labels)}
        self._removed = {labels[index] for index in removed_indices}
        self.labels = self.active = labels
        if self._removed:
            self.active = tuple(label for label in labels if label not in self._removed)

    def get_indices(self, labels: Iterable[Label]) -> list[int]:
        return [self.get_index(label) for label in labels]

    def get_index(self, label: Label) -> int:
        try:
            return self._indices[label]
        except KeyError, TypeError:
            raise make_unknown_name_error("arm", label, self.active) from None

    def filter_available(self, available: Iterable[Label]) -> tuple[Label, ...]:
        """Return the active arms among `available`, in the order of `labels`."""
        if isinstance(available, str) or not isinstance(available, Iterable):
            raise InputError(f"available must be a list of arm labels, not {available!r}")
        available = self._list_labels(available)
        if any(map(_is_boolean, available)) and not isinstance(self.labels[0], bool):
            raise InputError(f"available must list arm labels, not a Boolean mask: {available}")
        labels = [self.labels[index] for index in sorted(set(self.get_indices(available)))]
        if not (offered := tuple(label for label in labels if label not in self._removed)):
            raise InputError(f"no arm is available: available={available} lists none of agent.arms")
        return offered

    def _list_labels(self, available: Iterable[Label]) -> list[Label]:
        """List the labels, or those that a mapping or a Series maps to True."""
        entries = list(available.values() if isinstance(available, Mapping) else available)
        if not isinstance(self.labels[0], bool) and all(map(_is_boolean, entries)):
            if mask := index_by_arm("available", available, self.active):
                return [label for label in mask if mask[label]]
        elif isinstance(available, Mapping):
            if all(np.isscalar(entry) and entry in (0, 1) for entry in entries):
                return [label for label in available if available[label]]
            return list(available)
        return entries

    def align_decision(self, decision: Decision) -> Decision:
        """Put another agent's `offered` in the order of `labels`, without its unknown arms."""
        offered, index_of = decision.offered, self._indices
        self.get_index(decision.arm)
        if len(set(offered)) < len(offered) or decision.arm not in offered:
            raise InputError(f"decision.offered={offered} must be distinct, and include its arm")
        known = (position for position, label in enumerate(offered) if label in index_of)
        positions = sorted(known, key=lambda position: index_of[offered[position]])
        fields: dict[str, Any] = {}
        for name in "offered", "arm_features", "probabilities":
            if values := getattr(decision, name):
                if len(values) != len(offered):
                    raise InputError(f"decision.{name}={values} needs one entry for each arm")
                fields[name] = tuple([values[position] for position in positions])
        return decision._replace(**fields)


def _is_boolean(value: object) -> bool:
    return isinstance(value, bool | np.bool_)

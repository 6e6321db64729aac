"""A batch of logged events, in the form that both backends consume."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pybandit.core.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class EventBatch:
    """Consecutive events. The caller validates the values before constructing a batch.

    Attributes:
        features: The length of a context.
        values: (rows, width) context entries. Without `indices`, width equals `features`.
        indices: (rows, width) the feature index of each entry, strictly increasing along a row.
        actions: (rows,) the logged action, or -1 for an arm that the log excludes.
        rewards: (rows,)
        propensities: (rows,) the logging policy's probability of the logged action.
        available: (rows, arms) the availability mask, or None if every arm is available.
        arm_features: (rows, arms, k)
    """

    features: int
    values: FloatArray
    actions: IntArray
    rewards: FloatArray
    propensities: FloatArray
    indices: NDArray[np.int32] | None = None
    available: BoolArray | None = None
    arm_features: FloatArray | None = None

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | BoolArray | IntArray) -> Self:
        arrays = {name: item[rows] for name, item in vars(self).items() if hasattr(item, "shape")}
        return replace(self, **arrays)

    def to_dense_contexts(self) -> FloatArray:
        """Return the contexts as a dense (rows, features) array."""
        if self.indices is None:
            return self.values
        dense = np.zeros((len(self), self.features))
        np.put_along_axis(dense, self.indices, self.values, axis=1)
        return dense

"""A log's rows as compact records, which are decoded to an `EventBatch` on demand."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pybandit.core.arrays import FloatArray
from pybandit.core.events import EventBatch
from pybandit.logs.storage.features import UNSEEN, FeatureLayout
from pybandit.logs.storage.spool import RecordArray

PropensitySource = Literal["column", "number", "uniform", "estimate"]


@dataclass(frozen=True)
class StoredRows:
    """Spooled rows, sliced like an `EventBatch`.

    Attributes:
        records: For each row, the action, the reward, the available arms as packed bits, the
            unscaled numbers, and the feature index of each category.
        layout: The feature layout, or None to decode no contexts.
        arm_count: The number of kept arms.
        propensity: The propensity of every row, or None if each record has its own.
    """

    records: RecordArray
    layout: FeatureLayout | None
    arm_count: int
    propensity: float | None

    def __getitem__(self, rows: slice) -> EventBatch:
        records = self.records[rows]
        values, indices = decode_contexts(records, self.layout)
        actions, rewards = records["action"].astype(np.int64), records["reward"].astype(np.float64)
        if self.propensity is None:
            propensities = records["propensity"].astype(np.float64)
        else:
            propensities = np.broadcast_to(self.propensity, len(records))
        available = None
        if (bits := records["available"]).shape[1]:
            available = np.unpackbits(bits, axis=1, count=self.arm_count).view(bool)
        features = 0 if self.layout is None else self.layout.features
        return EventBatch(features, values, actions, rewards, propensities, indices, available)


def decode_contexts(
    records: NDArray[Any], layout: FeatureLayout | None
) -> tuple[FloatArray, NDArray[np.int32] | None]:
    """Return `EventBatch.values` and `.indices`. Without categorical columns, values are dense."""
    if layout is None:
        return np.empty((len(records), 0)), None
    dense_count = 1 + len(layout.numeric)
    values = np.ones((len(records), 1 + len(layout.columns)))
    if layout.numeric:
        means, scales = np.array([(spec.mean, spec.scale) for spec in layout.numeric]).T
        np.divide(records["numbers"] - means, scales, out=values[:, 1:dense_count])
    if not layout.categorical:
        return values, None
    indices = np.empty(values.shape, dtype=np.int32)
    indices[:, :dense_count] = np.arange(dense_count)
    for entry, (_, _, first, _) in enumerate(layout.one_hot_indices, start=dense_count):
        indices[:, entry] = features = records["categories"][:, entry - dense_count]
        # An explicit zero at the column's first feature keeps the indices ascending.
        if len(unseen := np.flatnonzero(features == UNSEEN)):
            indices[unseen, entry], values[unseen, entry] = first, 0.0
    return values, indices

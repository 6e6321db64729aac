from pybandit.core.arrays import FloatArray
from pybandit.offline.estimators.base import Estimator, WeightedRows


class IPS(Estimator):
    """Inverse propensity scoring: mean(w r). It is unbiased if the propensities are correct."""

    name = "ips"

    def compute_row_values(self, rows: WeightedRows) -> FloatArray:
        return rows.weights * rows.rewards

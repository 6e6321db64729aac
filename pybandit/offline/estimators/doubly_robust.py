from pybandit.core.arrays import FloatArray
from pybandit.offline.estimators.base import Estimator, WeightedRows


class DoublyRobust(Estimator):
    """mean(q_pi + w (r - q)). It is unbiased if the propensities or the model are correct."""

    name = "dr"

    def compute_row_values(self, rows: WeightedRows) -> FloatArray:
        return rows.policy_predictions + rows.weights * (rows.rewards - rows.action_predictions)

import numpy as np

from pybandit.core.arrays import FloatArray
from pybandit.offline.estimators.base import Estimator, RowMeans, WeightedRows
from pybandit.offline.estimators.doubly_robust import DoublyRobust
from pybandit.offline.intervals import WeightedMean


class DirectMethod(Estimator):
    """The reward model's expectation under the target policy: mean(q_pi).

    Its error is the model's bias, which only the doubly robust estimator measures. So its
    confidence interval is the doubly robust one, extended to contain its value.
    """

    name = "dm"

    def compute_row_values(self, rows: WeightedRows) -> FloatArray:
        return rows.policy_predictions

    def compute_estimate(self, means: RowMeans, reward_mean: WeightedMean) -> FloatArray:
        value, _ = means[self.name]
        _, low, high = DoublyRobust().compute_estimate(means, reward_mean)
        return np.array([value, np.fmin(value, low), np.fmax(value, high)])

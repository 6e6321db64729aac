from pybandit.core.arrays import FloatArray
from pybandit.offline.estimators.base import Estimator, RowMeans
from pybandit.offline.intervals import WeightedMean


class SNIPS(Estimator):
    """Self-normalized inverse propensity scoring: sum(w r) / sum(w)."""

    name = "snips"

    def compute_estimate(self, means: RowMeans, reward_mean: WeightedMean) -> FloatArray:
        return reward_mean.attach_interval(reward_mean.value, reward_mean.variance)

"""The interface between `evaluate` and an estimator."""

from dataclasses import dataclass
from typing import Protocol

from pybandit.core.arrays import FloatArray
from pybandit.offline.intervals import WeightedMean

RowMeans = dict[str, tuple[FloatArray, FloatArray]]
"""By estimator name, the mean of its row values and the variance of that mean."""


@dataclass(frozen=True)
class WeightedRows:
    """A chunk of a log under the target policy. Each array is (rows,).

    Attributes:
        weights: The importance weight w: the target policy's probability of the logged action,
            divided by its propensity.
        rewards: The logged reward r.
        action_predictions: The reward model's prediction q for the logged action.
        policy_predictions: Its expectation q_pi under the target policy.
    """

    weights: FloatArray
    rewards: FloatArray
    action_predictions: FloatArray
    policy_predictions: FloatArray


class Estimator(Protocol):
    """A stateless estimator of a policy's value. `name` is its key in `Estimates`.

    A subclass whose estimate is a mean over rows defines only `name` and `compute_row_values`.
    """

    name: str

    def compute_row_values(self, rows: WeightedRows) -> FloatArray | None:
        """Return the values to average over the log, or None if the estimator needs none."""
        return None

    def compute_estimate(self, means: RowMeans, reward_mean: WeightedMean) -> FloatArray:
        """Return the estimate and the bounds of its 95% confidence interval, as (3, 1).

        `reward_mean` is the importance-weighted mean reward, which gives an interval its skew.
        """
        return reward_mean.attach_interval(*means[self.name])

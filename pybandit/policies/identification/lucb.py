from math import inf

import numpy as np

from pybandit.core.fields import validated_dataclass, validated_field
from pybandit.core.registry import register
from pybandit.policies.base import FloatArray, IndexPolicy, Problem, State, Step
from pybandit.policies.identification.base import (
    DEFAULT_DELTA,
    FixedConfidencePolicy,
    validate_open_probability,
)


@register("policy", kernel="policies/identification/lucb.jl")
@validated_dataclass
class LUCB(FixedConfidencePolicy, IndexPolicy):
    """LUCB: alternate between the arm with the highest mean and its strongest challenger.

        challenger = the other arm with the highest mean + radius

    It has the radii and the stopping rule of `SuccessiveElimination`, in place of the paper's
    Hoeffding bounds, and after stopping selects only the recommended arm. The paper pulls both
    arms at once. Here a step selects the leader, unless the latest reward was the leader's.

    Args:
        delta: The probability of recommending a suboptimal arm, at most, in (0, 1).

    References:
        Kalyanakrishnan, Tewari, Auer and Stone 2012.

    Raises:
        InputError: If a parameter is out of range.

    Examples:
        >>> import pybandit as pb
        >>> environment = pb.BernoulliBandit([0.2, 0.5, 0.8])
        >>> result = pb.identify_best_arm(pb.LUCB(), environment, seed=0)
        >>> result.pulls.tolist()
        [[29, 48, 76]]
    """

    delta: float = validated_field(validate_open_probability, default=DEFAULT_DELTA)

    def start(self, problem: Problem) -> State:
        return FixedConfidencePolicy.start(self, problem) | {"latest_arm": np.full(1, -1.0)}

    def scores(self, state: State, step: Step) -> FloatArray:
        mean = state["mean"]
        leader_scores = np.where(state["pulls"] == 0, inf, mean)
        leader = step.best(leader_scores)
        if self.has_stopped(state) or leader != state["latest_arm"].item(0):
            return leader_scores
        # Subtracting first keeps a tiny radius from being lost in the rounding of a large mean.
        upper_bounds: FloatArray = (mean - mean[0]) + state["radius"]
        upper_bounds[leader] = -inf
        return upper_bounds

    def _update_sampling_rule(self, state: State, step: Step, arm: int) -> None:
        state["radius"][arm] = self._compute_radius(state, step, arm)
        state["latest_arm"][0] = arm

import numpy as np

from pybandit.core.fields import validated_dataclass, validated_field
from pybandit.core.registry import register
from pybandit.policies.base import FloatArray, IndexPolicy, Problem, State, Step
from pybandit.policies.identification.base import (
    DEFAULT_DELTA,
    FixedConfidencePolicy,
    validate_open_probability,
)
from pybandit.policies.identification.round_robin import (
    advance_round_robin,
    compute_round_robin_scores,
    skip_inactive_arms,
)


@register("policy", kernel="policies/identification/successive_elimination.jl")
@validated_dataclass
class SuccessiveElimination(FixedConfidencePolicy, IndexPolicy):
    """Successive elimination: pull the active arms in turn, and drop those that are clearly worse.

        drop an arm if  leader's mean - its mean > sqrt(leader's radius^2 + its radius^2)

    It stops when one arm is left, and then selects only that arm. The paper uses Hoeffding radii
    for rewards in [0, 1], and their sum. These radii follow each arm's variance, for rewards of
    any scale, and the test runs after every K rewards, for K arms.

    Args:
        delta: The probability of recommending a suboptimal arm, at most, in (0, 1).

    References:
        Even-Dar, Mannor and Mansour 2006.

    Raises:
        InputError: If a parameter is out of range.

    Examples:
        >>> import pybandit as pb
        >>> environment = pb.BernoulliBandit([0.2, 0.5, 0.8])
        >>> result = pb.identify_best_arm(pb.SuccessiveElimination(), environment, seed=0)
        >>> result.pulls.tolist()
        [[48, 119, 118]]
    """

    delta: float = validated_field(validate_open_probability, default=DEFAULT_DELTA)
    eliminates_arms = True

    def start(self, problem: Problem) -> State:
        return FixedConfidencePolicy.start(self, problem) | {"next_arm": np.zeros(1)}

    def scores(self, state: State, step: Step) -> FloatArray:
        return compute_round_robin_scores(state, step)

    def _update_sampling_rule(self, state: State, step: Step, arm: int) -> None:
        advance_round_robin(state, step, arm)

    def _test_arms(self, state: State, step: Step) -> None:
        FixedConfidencePolicy._test_arms(self, state, step)
        skip_inactive_arms(state, step)

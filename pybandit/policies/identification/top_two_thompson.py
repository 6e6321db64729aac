from math import inf, sqrt

import numpy as np
from numpy.random import Generator

from pybandit.core.fields import validated_dataclass, validated_field
from pybandit.core.registry import register
from pybandit.policies.base import Problem, State, Step
from pybandit.policies.identification.base import (
    DEFAULT_DELTA,
    FixedConfidencePolicy,
    validate_open_probability,
)


@register("policy", kernel="policies/identification/top_two_thompson.jl")
@validated_dataclass
class TopTwoThompson(FixedConfidencePolicy):
    """Top-two Thompson sampling: select a sampled leader with probability beta, or its challenger.

        leader = the arm with the highest mean + z standard error,  z ~ N(0, 1)
        challenger = the other arm with the highest gap |gap| / (leader's radius^2 + its radius^2)

    where gap is its mean minus the leader's. It has the radii and the stopping rule of
    `SuccessiveElimination`, and after stopping selects only the recommended arm. A step draws one
    `standard_normal()` for each arm, and then one `random()`.

    Russo resamples until another arm leads, which takes ever longer as the posteriors narrow. This
    challenger is that of Shang et al. (T3C), with the stopping rule's statistic as its cost. The
    posteriors are normal with a learned variance, for rewards of any scale.

    Args:
        delta: The probability of recommending a suboptimal arm, at most, in (0, 1).
        beta: The probability of selecting the leader, in (0, 1).

    References:
        Russo 2016. Shang, de Heide, Kaufmann, Ménard and Valko 2020.

    Raises:
        InputError: If a parameter is out of range.

    Examples:
        >>> import pybandit as pb
        >>> environment = pb.BernoulliBandit([0.2, 0.5, 0.8])
        >>> result = pb.identify_best_arm(pb.TopTwoThompson(), environment, seed=0)
        >>> result.pulls.tolist()
        [[29, 90, 109]]
    """

    delta: float = validated_field(validate_open_probability, default=DEFAULT_DELTA)
    beta: float = validated_field(validate_open_probability, default=0.5)

    def start(self, problem: Problem) -> State:
        state = FixedConfidencePolicy.start(self, problem)
        return state | {"standard_error": np.zeros(problem.arms)}

    def select(self, state: State, step: Step, rng: Generator) -> int:
        mean, radius = state["mean"], state["radius"]
        is_stopped = self.has_stopped(state)
        noise = state["standard_error"] * rng.standard_normal(step.arms) * (not is_stopped)
        # Subtracting first keeps a tiny noise from being lost in the rounding of a large mean.
        leader = step.best(np.where(state["pulls"] == 0, inf, (mean - mean[0]) + noise))
        if rng.random() < self.beta or is_stopped:
            return leader
        gaps = mean - mean[leader]
        scores = gaps * np.abs(gaps) / (radius[leader] * radius[leader] + radius * radius)
        scores[leader] = -inf
        return step.best(scores)

    def _update_sampling_rule(self, state: State, step: Step, arm: int) -> None:
        state["radius"][arm] = self._compute_radius(state, step, arm)
        # One more deviation of the largest size keeps an arm of equal rewards uncertain.
        deviation = state["max_deviation"].item(0)
        squares = state["squared_deviations"].item(arm) + deviation * deviation
        state["standard_error"][arm] = sqrt(squares) / state["pulls"].item(arm)

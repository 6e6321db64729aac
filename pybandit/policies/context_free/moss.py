from dataclasses import replace
from math import inf
from typing import Self

import numpy as np

from pybandit.core.fields import int_field, positive_field, validated_dataclass
from pybandit.core.limits import MAX_HORIZON
from pybandit.core.registry import register
from pybandit.numerics.elementary import log
from pybandit.policies.base import FloatArray, Problem, State, Step
from pybandit.policies.context_free.bounded_ucb import BoundedUCB, update_mean_and_scale


@register("policy", kernel="policies/context_free/moss.jl")
@validated_dataclass
class MOSS(BoundedUCB):
    """MOSS: an upper confidence bound whose worst-case regret is of the optimal order, sqrt(K T).

        score = mean + b sqrt(max(0, ln(T / (K pulls))) / pulls)

    It tries every arm first. K counts the arms that were available for the latest reward. If the
    horizon T is unknown or has passed, the step t replaces it, which is the anytime version.

    Args:
        horizon: T, at least 1. By default the horizon of the job. 1 gives the anytime version.
        reward_range: b, the largest possible reward minus the smallest, above 0. By default the
            scale of the rewards so far, which is the paper's 1 for rewards in [0, 1].

    References:
        Audibert and Bubeck 2009. The anytime version is Degenne and Perchet's (2016), at alpha = 1.

    Raises:
        InputError: If a parameter is out of range.

    Examples:
        >>> import pybandit as pb
        >>> environment = pb.BernoulliBandit([0.2, 0.5, 0.8])
        >>> result = pb.simulate(pb.MOSS(), environment, horizon=200, seed=0)
        >>> result.pulls.tolist()
        [[8, 17, 175]]
    """

    horizon: int | None = int_field(None, 1, MAX_HORIZON)
    reward_range: float | None = positive_field(None)

    def tune(self, problem: Problem) -> Self:
        return replace(self, horizon=self.horizon or problem.horizon)

    def start(self, problem: Problem) -> State:
        # `level` is ln(`steps_per_arm`), or ln(T / K). While it stays, a kernel updates one width.
        state = self._create_state(problem, "width", "log_count", "inverse_count")
        return state | {"steps_per_arm": np.zeros(1), "level": np.zeros(1)}

    def scores(self, state: State, step: Step) -> FloatArray:
        scores = state["mean"] + self._get_reward_range(state, step) * state["width"]
        return np.where(state["pulls"], scores, inf)

    def update(self, state: State, step: Step, arm: int, reward: float) -> None:
        n, _ = update_mean_and_scale(state, arm, reward)
        state["log_count"][arm], state["inverse_count"][arm] = log(n), 1 / n
        steps_per_arm = max(self.horizon or 1, step.t + 1) / len(step.offered)
        state["steps_per_arm"][0], state["level"][0] = steps_per_arm, log(steps_per_arm)
        excess = np.maximum(state["level"].item(0) - state["log_count"], 0.0)
        state["width"][:] = np.sqrt(excess * state["inverse_count"])

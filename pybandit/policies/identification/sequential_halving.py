from dataclasses import replace
from typing import Self

import numpy as np

from pybandit.core.fields import int_field, validated_dataclass
from pybandit.core.limits import MAX_HORIZON, MAX_MAGNITUDE
from pybandit.core.registry import register
from pybandit.policies.base import ASSUMED_HORIZON, FloatArray, IndexPolicy, Problem, State, Step
from pybandit.policies.context_free.running_mean import update_running_mean
from pybandit.policies.identification.base import IdentificationPolicy, set_active_arms
from pybandit.policies.identification.round_robin import (
    advance_round_robin,
    compute_round_robin_scores,
    skip_inactive_arms,
)

_UNTRIED_KEY, _INACTIVE_KEY = -2 * MAX_MAGNITUDE, -4 * MAX_MAGNITUDE  # below every mean


@register("policy", kernel="policies/identification/sequential_halving.jl")
@validated_dataclass
class SequentialHalving(IdentificationPolicy, IndexPolicy):
    """Sequential halving: spend a fixed budget in rounds, each of which drops half of the arms.

        rounds = ceil(log2 K);  round r ends after ceil(r budget / rounds) rewards

    A round pulls the active arms in turn, and keeps the half with the highest means, rounded up.
    After the last round it selects only the remaining arm. The paper discards each round's rewards
    and leaves the remainder of the budget unspent. Here the means cover all rounds, and the whole
    budget is spent. No round ends before every available arm has its share of the first round, or
    one reward, so a delay or an added arm can extend the budget.

    Args:
        budget: The number of rewards to spend, from 1 to 10^12. By default the horizon, or 10,000
            if that is unknown.

    References:
        Karnin, Koren and Somekh 2013.

    Raises:
        InputError: If a parameter is out of range.

    Examples:
        >>> import pybandit as pb
        >>> environment = pb.BernoulliBandit([0.2, 0.5, 0.8])
        >>> result = pb.identify_best_arm(pb.SequentialHalving(120), environment, seed=0)
        >>> result.pulls.tolist()
        [[20, 50, 50]]
    """

    budget: int | None = int_field(None, 1, MAX_HORIZON)

    def tune(self, problem: Problem) -> Self:
        return replace(self, budget=self.budget or problem.horizon or ASSUMED_HORIZON)

    def start(self, problem: Problem) -> State:
        state = IdentificationPolicy.start(self, problem)
        return state | {name: np.zeros(1) for name in ("next_arm", "spent", "completed_rounds")}

    def extend_state(self, state: State, problem: Problem) -> State:
        """A new arm joins the first round, or else restarts the rounds with a new budget."""
        extended = IdentificationPolicy.extend_state(self, state, problem)
        spent = np.where(state["completed_rounds"] > 0, 0.0, state["spent"])
        return extended | {"spent": spent, "completed_rounds": np.zeros(1)}

    def scores(self, state: State, step: Step) -> FloatArray:
        return compute_round_robin_scores(state, step)

    def _update_running(self, state: State, step: Step, arm: int, reward: float) -> None:
        assert self.budget
        update_running_mean(state, arm, reward)
        advance_round_robin(state, step, arm)
        state["spent"][0] += 1
        round_count = max((step.arms - 1).bit_length(), 1)
        round_number = state["completed_rounds"].item(0) + 1
        if state["spent"].item(0) * round_count < round_number * self.budget:
            return
        is_active, is_untried = state["is_active"] > 0, state["pulls"] == 0
        first_round_pulls = max(self.budget // (step.arms * round_count), 1)
        if (is_active & (state["pulls"] < first_round_pulls))[step.offered].any():
            return
        keys = np.where(is_active, np.where(is_untried, _UNTRIED_KEY, state["mean"]), _INACTIVE_KEY)
        keep_count = (int(np.count_nonzero(is_active)) + 1) // 2
        cutoff = _find_kth_largest(keys, keep_count)
        tie_count = keep_count - np.count_nonzero(keys > cutoff)
        is_kept = (keys > cutoff) | ((keys == cutoff) & (np.cumsum(keys == cutoff) <= tie_count))
        state["completed_rounds"][0] = round_number
        set_active_arms(state, step, 1.0 * is_kept)
        skip_inactive_arms(state, step)


def _find_kth_largest(keys: FloatArray, k: int) -> float:
    """Bisect on the values, which unlike a sort can be traced and run in lanes."""
    low, high = keys.min(), keys.max()
    while low < high:
        middle = 0.5 * (low + high)
        is_above = keys > (middle if middle < high else low)
        if np.count_nonzero(is_above) >= k:
            low = np.where(is_above, keys, high).min()
        else:
            high = np.where(is_above, low, keys).max()
    return float(low)

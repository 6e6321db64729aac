from dataclasses import replace
from typing import Self

import numpy as np
from numpy.random import Generator

from pybandit.core.arrays import IntArray
from pybandit.core.fields import int_field, validated_dataclass
from pybandit.core.limits import MAX_HORIZON
from pybandit.core.registry import register
from pybandit.numerics.elementary import exp, log
from pybandit.policies.base import FloatArray, Policy, Problem, State, Step
from pybandit.policies.context_free.running_mean import update_running_mean


def _compute_default_pulls(horizon: float, arms: int) -> float:
    return exp(2 / 3 * log(horizon / arms))


@register("policy", kernel="policies/context_free/explore_then_commit.jl")
@validated_dataclass
class ExploreThenCommit(Policy):
    """Explore-then-commit: collect m rewards of each arm, then always select the highest mean.

        p = uniform over the arms with pulls < m,  or if there are none, 1 for the highest mean

    An arm's later rewards are ignored, so only an added arm, which is explored too, can change the
    commitment. Departure from the textbook: it explores in random order, so that decisions whose
    rewards are delayed still cover the arms evenly. Such a step draws one `random()`.

    Args:
        pulls_per_arm: m, at least 1. By default (T / K)^(2/3), rounded, which gives a regret of
            order T^(2/3). If the horizon T is unknown there is no final commitment: m grows as
            (t / K)^(2/3), and every reward counts.

    References:
        Lattimore and Szepesvári 2020, chapter 6.

    Raises:
        InputError: If a parameter is out of range.

    Examples:
        >>> import pybandit as pb
        >>> environment = pb.BernoulliBandit([0.2, 0.5, 0.8])
        >>> result = pb.simulate(pb.ExploreThenCommit(20), environment, horizon=200, seed=0)
        >>> result.pulls.tolist()
        [[20, 20, 160]]
    """

    pulls_per_arm: int | None = int_field(None, 1, MAX_HORIZON)

    def tune(self, problem: Problem) -> Self:
        if self.pulls_per_arm or problem.horizon is None:
            return self
        pulls = round(_compute_default_pulls(problem.horizon, problem.arms))
        return replace(self, pulls_per_arm=max(pulls, 1))

    def start(self, problem: Problem) -> State:
        return {"pulls": np.zeros(problem.arms), "mean": np.zeros(problem.arms)}

    def select(self, state: State, step: Step, rng: Generator) -> int:
        unexplored = self._find_unexplored_arms(state, step)
        if len(unexplored):
            return int(unexplored[int(rng.random() * len(unexplored))])
        return step.best(state["mean"])

    def probabilities(self, state: State, step: Step) -> FloatArray:
        probabilities, unexplored = np.zeros(step.arms), self._find_unexplored_arms(state, step)
        if len(unexplored):
            probabilities[unexplored] = 1 / len(unexplored)
        else:
            probabilities[step.best(state["mean"])] = 1.0
        return probabilities

    def estimates(self, state: State, step: Step) -> FloatArray:
        return state["mean"]

    def update(self, state: State, step: Step, arm: int, reward: float) -> None:
        if self.pulls_per_arm is None or state["pulls"][arm] < self.pulls_per_arm:
            update_running_mean(state, arm, reward)

    def _find_unexplored_arms(self, state: State, step: Step) -> IntArray:
        min_pulls = self.pulls_per_arm or _compute_default_pulls(step.t, step.arms)
        return step.offered[state["pulls"][step.offered] < min_pulls]

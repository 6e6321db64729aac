"""The running mean of each arm's rewards, which many policies share."""

import numpy as np

from pybandit.policies.base import FloatArray, Policy, Problem, State, Step


def update_running_mean(
    state: State, arm: int, reward: float, step_size: float | None = None
) -> float:
    """Move the arm's mean toward the reward, and return its new pull count."""
    pulls, mean = state["pulls"], state["mean"]
    n = pulls[arm] = pulls.item(arm) + 1
    error = reward - mean.item(arm)
    mean[arm] += step_size * error if step_size else error / n
    return n


class RunningMeanPolicy(Policy):
    """Keeps a mean for each arm, which starts at `initial` and moves by 1/n or `step_size`."""

    initial: float
    step_size: float | None

    def start(self, problem: Problem) -> State:
        return {"pulls": np.zeros(problem.arms), "mean": np.full(problem.arms, self.initial)}

    def estimates(self, state: State, step: Step) -> FloatArray:
        return state["mean"]

    def update(self, state: State, step: Step, arm: int, reward: float) -> None:
        update_running_mean(state, arm, reward, self.step_size)

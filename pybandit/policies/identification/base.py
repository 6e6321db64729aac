"""What best-arm identification policies share: active arms, a stopping time and a stopping rule."""

from abc import abstractmethod
from dataclasses import replace
from math import inf
from typing import Any, ClassVar, Self

import numpy as np

from pybandit.core.validation import validate_positive
from pybandit.errors import InputError
from pybandit.numerics.confidence_sequence import compute_radius, is_separated
from pybandit.policies.base import FloatArray, Policy, Problem, State, Step
from pybandit.policies.context_free.running_mean import update_running_mean

DEFAULT_DELTA = 0.05
_MIN_PROBABILITY = 1e-100  # keeps (K / delta)^2 finite
# Keeps the radii of constant rewards above 0, so that they order the arms by their pull counts.
_MIN_DEVIATION = 1e-80
_MAX_RADIUS = 1e100  # stands for an infinite radius, since a state must be finite


def validate_open_probability(name: str, value: object) -> float:
    """Return `value` as a float in (0, 1)."""
    if (probability := validate_positive(name, value)) >= 1:
        raise InputError(f"{name} must be below 1, not {value}")
    if probability < _MIN_PROBABILITY:
        raise InputError(f"{name} must be at least {_MIN_PROBABILITY}, not {value}")
    return probability


class IdentificationPolicy(Policy):
    """A policy that stops when one arm is left in `is_active`, and then selects only that arm.

    `stopping_time` is 0 until then, and the state does not change afterwards.
    """

    fixed_arms_reason = "it identifies the best of a fixed set of arms"

    def start(self, problem: Problem) -> State:
        return {
            "pulls": np.zeros(problem.arms),
            "mean": np.zeros(problem.arms),
            "is_active": np.ones(problem.arms),
            "stopping_time": np.zeros(1),
        }

    def replace_delta(self, delta: float) -> Self:
        """Return this policy with another `delta`, if it has that parameter.

        Args:
            delta: The error probability, in (0, 1).
        """
        return self

    def extend_state(self, state: State, problem: Problem) -> State:
        """A new arm reopens the identification, which keeps its rewards."""
        return {"is_active": np.ones(problem.arms), "stopping_time": np.zeros(1)}

    def has_stopped(self, state: State) -> bool:
        return state["stopping_time"].item(0) > 0

    def estimates(self, state: State, step: Step) -> FloatArray:
        return state["mean"]

    def update(self, state: State, step: Step, arm: int, reward: float) -> None:
        if not self.has_stopped(state):
            self._update_running(state, step, arm, reward)

    @abstractmethod
    def _update_running(self, state: State, step: Step, arm: int, reward: float) -> None:
        """Update a state that has not stopped."""


def set_active_arms(state: State, step: Step, is_active: FloatArray) -> None:
    """Set the arms that may still be the best, and stop if there is only one."""
    state["is_active"][:] = is_active
    if np.count_nonzero(is_active) == 1:
        state["stopping_time"][0] = step.t


class FixedConfidencePolicy(IdentificationPolicy):
    """Keeps a confidence sequence for each arm, and tests the stopping rule every K rewards.

    Attributes:
        eliminates_arms: Whether an arm that is once separated from the leader stays inactive.
    """

    delta: float
    eliminates_arms: ClassVar[bool] = False

    def replace_delta(self, delta: float) -> Self:
        return replace(self, delta=delta)  # type: ignore[type-var]

    def start(self, problem: Problem) -> State:
        return IdentificationPolicy.start(self, problem) | {
            "squared_deviations": np.zeros(problem.arms),
            "max_deviation": np.full(1, _MIN_DEVIATION),
            # `max_deviation` and K at the latest test. While they stay, a kernel keeps the radii.
            "tested_inputs": np.zeros(2),
            "radius": np.full(problem.arms, _MAX_RADIUS),
        }

    def _update_running(self, state: State, step: Step, arm: int, reward: float) -> None:
        residual = reward - state["mean"].item(arm)
        n = update_running_mean(state, arm, reward)
        state["squared_deviations"][arm] += residual * (reward - state["mean"].item(arm))
        if n > 1:
            state["max_deviation"][0] = max(state["max_deviation"].item(0), abs(residual))
        self._update_sampling_rule(state, step, arm)
        if step.t % step.arms == 0:
            self._test_arms(state, step)

    def _update_sampling_rule(self, state: State, step: Step, arm: int) -> None:
        """Update what only `select` reads, after a reward of `arm`."""

    def _compute_radius(self, state: State, step: Step, arms: int | slice) -> Any:
        # For clicks, half of the largest deviation is the exact bound of an arm that has none.
        deviation, odds = 0.5 * state["max_deviation"].item(0), step.arms / self.delta
        statistics = state["pulls"][arms], state["squared_deviations"][arms]
        return np.minimum(compute_radius(*statistics, deviation, odds), _MAX_RADIUS)

    def _test_arms(self, state: State, step: Step) -> None:
        mean, radius = state["mean"], state["radius"]
        is_candidate = state["is_active"] if self.eliminates_arms else np.ones(step.arms)
        updated = self._compute_radius(state, step, slice(None))
        radius[:] = np.where(is_candidate > 0, updated, radius)
        state["tested_inputs"][0] = state["max_deviation"].item(0)
        state["tested_inputs"][1] = step.arms
        leader = np.argmax(np.where(is_candidate > 0, mean, -inf))
        is_worse = is_separated(mean[leader] - mean, radius[leader], radius)
        set_active_arms(state, step, np.where(is_worse, 0.0, is_candidate))

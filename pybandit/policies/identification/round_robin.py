"""Pull the active arms in turn. The state has `is_active`, and `next_arm`, which is one of them."""

from math import inf

import numpy as np

from pybandit.policies.base import FloatArray, State, Step


def compute_round_robin_scores(state: State, step: Step) -> FloatArray:
    """Rank `next_arm` first, and then the active arms by fewest pulls.

    If no active arm is available, rank all arms by mean.
    """
    is_active = state["is_active"] > 0
    if not is_active[step.offered].any():
        return state["mean"]
    is_next = np.arange(step.arms) == state["next_arm"].item(0)
    return np.where(is_next, inf, np.where(is_active, -state["pulls"], -inf))


def advance_round_robin(state: State, step: Step, arm: int) -> None:
    """Move `next_arm` on, if `arm`, whose reward has arrived, is that arm."""
    if arm == state["next_arm"].item(0):
        _move_to_active_arm(state, step, arm + 1)


def skip_inactive_arms(state: State, step: Step) -> None:
    """Move `next_arm` on, if it has become inactive."""
    _move_to_active_arm(state, step, state["next_arm"].item(0))


def _move_to_active_arm(state: State, step: Step, first: float) -> None:
    """Set `next_arm` to the first active arm from `first` on, wrapping around at the end."""
    is_wrapped = np.arange(step.arms) < first
    state["next_arm"][0] = np.argmax(state["is_active"] * np.where(is_wrapped, 1.0, 2.0))

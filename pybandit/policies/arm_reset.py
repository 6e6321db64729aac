"""Resetting one arm to the prior, when an environment replaces it with a new arm.

An arm's entries are those along the axes that grow when `start` gets one more arm. The rest of the
state is shared by the arms and is kept, which is sound only if it does not identify an arm.
"""

from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pybandit.core.arrays import FloatArray, IntArray
from pybandit.core.state_layout import StateLayout
from pybandit.errors import InputError
from pybandit.policies.arm_extension import find_layout_change
from pybandit.policies.base import Policy, Problem, State, create_initial_state
from pybandit.policies.step import create_initial_step

RETIRED_ARM = -1.0
_PROBE_UPDATE_COUNT = 1000


class ResetTables(NamedTuple):
    """The `ArmReset` of julia/src/drivers/replacement.jl."""

    offsets: IntArray
    initial_values: FloatArray
    index_offsets: IntArray


class ArmReset:
    """The entries of a policy's state that belong to each arm.

    Raises:
        InputError: If the state cannot be separated into those and entries that the arms share.
    """

    def __init__(self, policy: Policy, problem: Problem) -> None:
        self._policy, self._problem = policy, problem
        if policy.reads_context:
            raise self._make_error("only context-free policies without experts support it")
        if cause := (policy.inner_policy or policy).fixed_arms_reason:
            raise self._make_error(cause)
        self._initial = create_initial_state(policy, problem)
        self._index_keys = _list_arm_index_keys(policy)
        for key in self._index_keys:
            if key not in self._initial:
                raise self._make_error(f"arm_index_keys has {key!r}, which start does not return")
        self._arm_axes = self._find_arm_axes()
        self._check_shared_entries()

    def reset_arm(self, state: State, arm: int) -> None:
        for key, axis in self._arm_axes:
            index: tuple[Any, ...] = (*[slice(None)] * axis, arm)
            state[key][index] = self._initial[key][index]
        for key in self._index_keys:
            state[key][state[key] == arm] = RETIRED_ARM

    def create_tables(self, layout: StateLayout) -> ResetTables:
        """Describe `reset_arm` by offsets in a flat state."""
        offsets, arms = layout.get_views(np.arange(float(layout.size))), self._problem.arms

        def group_by_arm(state: State) -> FloatArray:
            parts = (np.moveaxis(state[k], axis, 0).reshape(arms, -1) for k, axis in self._arm_axes)
            return np.ascontiguousarray(np.hstack([np.empty((arms, 0)), *parts]))

        references = np.hstack([[], *(offsets[key].ravel() for key in self._index_keys)])
        entries = group_by_arm(offsets).astype(np.int64)
        return ResetTables(entries, group_by_arm(self._initial), references.astype(np.int64))

    def _find_arm_axes(self) -> list[tuple[str, int]]:
        arms = self._problem.arms
        extended_problem = replace(self._problem, arms=arms + 1)
        try:
            policy = self._policy.extend_by_one_arm().resolve(extended_problem)
            extended = create_initial_state(policy, extended_problem)
        except Exception as error:
            cause = f"it cannot start with {arms + 1} arms ({error!r}): define extend_by_one_arm"
            raise self._make_error(cause) from error
        axes: list[tuple[str, int]] = []
        for key, array in self._initial.items():
            lengths = zip(array.shape, np.shape(extended.get(key, ())), strict=False)
            key_axes = [(key, axis) for axis, (old, new) in enumerate(lengths) if old != new]
            if key_axes and (change := find_layout_change(array, extended[key], arms)):
                raise self._make_error(f"state[{key!r}] has no prior for one arm, since {change}")
            axes += key_axes
        return axes

    def _check_shared_entries(self) -> None:
        """Check that renumbering the arms in a series of updates only moves their entries."""
        expected = self._rotate_arms(self._run_updates(deepcopy(self._initial), shift=0))
        actual = self._run_updates(self._rotate_arms(self._initial), shift=1)
        for key in expected:
            is_checked = key not in self._index_keys
            if is_checked and not np.allclose(expected[key], actual[key], equal_nan=True):
                raise self._make_error(
                    f"state[{key!r}] depends on the numbering of the arms. Give it an axis of "
                    "length problem.arms, or list it in arm_index_keys if it holds arm indices"
                )

    def _rotate_arms(self, state: State) -> dict[str, NDArray[Any]]:
        rotated = deepcopy(state)
        for key, axis in self._arm_axes:
            rotated[key] = np.roll(rotated[key], 1, axis)
        return rotated

    def _run_updates(self, state: State, shift: int) -> State:
        problem, rng = self._problem, np.random.default_rng(0)
        step, arms = create_initial_step(problem.arms), problem.arms
        step.context, step.probabilities = np.ones(problem.features), np.full(arms, 1 / arms)
        step.arm_features = np.ones((arms, problem.arm_features))
        step.costs = np.zeros(problem.resources)
        count = min(problem.horizon or _PROBE_UPDATE_COUNT, _PROBE_UPDATE_COUNT)
        actions = rng.integers(arms, size=count)
        rewards = (rng.random(count) * arms < actions + 0.5).astype(np.float64).tolist()
        for index, arm in enumerate(((actions + shift) % arms).tolist()):
            step.t = index + 1.0
            self._policy.update(state, step, arm, rewards[index])
        return state

    def _make_error(self, cause: str) -> InputError:
        name = type(self._policy).__name__
        return InputError(f"{name} cannot run in an environment that replaces arms: {cause}")


def _list_arm_index_keys(policy: Policy) -> tuple[str, ...]:
    inner = policy.inner_policy
    return (*policy.arm_index_keys, *(_list_arm_index_keys(inner) if inner else ()))

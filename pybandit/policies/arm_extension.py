"""Extending a run that is under way to one more arm.

An array's learned entries are copied into the leading block of its initial value for the new arm
count. For a user-defined policy, two calls of `start` first show whether that is sound.
"""

from copy import deepcopy
from dataclasses import replace

import numpy as np

from pybandit.core.state_layout import get_shapes
from pybandit.core.values import deep_equal
from pybandit.errors import InputError
from pybandit.policies.base import FloatArray, Policy, Problem, State, create_initial_state
from pybandit.policies.experts.base import query_python_experts
from pybandit.policies.step import create_initial_step


def extend_run(policy: Policy, problem: Problem, state: State) -> tuple[Policy, Problem, State]:
    """Return the arguments with one more arm, which starts from the prior.

    Raises:
        InputError: If a user-defined policy's state or parameters cannot be extended.
    """
    new_problem = replace(problem, arms=problem.arms + 1)
    new_policy = policy.extend_by_one_arm().resolve(new_problem)
    new_state = create_initial_state(new_policy, new_problem)
    if not policy.is_user_defined:
        extended = new_policy.extend_state(state, new_problem)
        if _wraps_policy_with_extend_state(policy):
            initial = create_initial_state(policy, problem)
            extended |= _extend_inner_states(new_policy, new_problem, state, initial, new_state)
        for name, array in (state | extended).items():
            new_state[name][_get_leading_block(array)] = array
        return new_policy, new_problem, new_state
    initial = create_initial_state(policy, problem)
    new_state = _extend_user_state(new_policy, new_problem, state, initial, new_state)
    error = find_selection_error(new_policy, new_problem, new_state)
    if error and not find_selection_error(policy, problem, state):
        raise InputError(
            f"{type(policy).__name__} cannot select among {new_problem.arms} arms ({error!r}): "
            "define extend_by_one_arm to extend its per-arm parameters"
        ) from error
    return new_policy, new_problem, new_state


def _wraps_policy_with_extend_state(policy: Policy) -> bool:
    if (inner := policy.inner_policy) is None:
        return False
    has_method = type(inner).extend_state is not Policy.extend_state
    return has_method or _wraps_policy_with_extend_state(inner)


def _get_leading_block(array: FloatArray) -> tuple[slice, ...]:
    """Return the index that selects the shape of `array` from a larger array."""
    return tuple(map(slice, np.shape(array)))


def _extend_user_state(
    policy: Policy, problem: Problem, state: State, initial: State, new_initial: State
) -> State:
    """Extend `state` to `problem`, given the results of `start` without and with the new arm."""
    name = type(policy).__name__
    if (shapes := get_shapes(state)) != (expected := get_shapes(initial)):
        raise InputError(f"the state of {name} must keep the shapes {expected}, not {shapes}")
    extended = _extend_inner_states(policy, problem, state, initial, new_initial)
    for key, array in policy.extend_state(state, problem).items():
        if key not in new_initial or np.shape(array) != new_initial[key].shape:
            rule = f"the names and shapes that start returns, {get_shapes(new_initial)}"
            raise InputError(f"{name}.extend_state must use {rule}, not {key!r}: {np.shape(array)}")
        extended[key] = np.array(array, np.float64)
    for key, array in state.items():
        if key in extended or deep_equal(array, initial[key]):  # nothing learned, nothing to keep
            continue
        if cause := find_layout_change(initial[key], new_initial.get(key), problem.arms - 1):
            raise InputError(
                f"cannot extend state[{key!r}] of {name} from {problem.arms - 1} to {problem.arms} "
                f"arms, since {cause}. Return the extended array from extend_state(state, problem)"
            )
        extended[key] = new_initial[key].copy()  # `start` may return one array under two keys
        extended[key][_get_leading_block(array)] = array
    return new_initial | extended


def _extend_inner_states(
    policy: Policy, problem: Problem, state: State, initial: State, new_initial: State
) -> State:
    """Extend a wrapper's arrays whose rows are the states of its inner policy, row by row."""
    if (inner := policy.inner_policy) is None:
        return {}
    inner_new_initial = create_initial_state(inner, problem)
    keys = [key for key in state if key in inner_new_initial]
    inner_initial = {key: initial[key][0, ...] for key in keys}
    extended = {key: new_initial[key] for key in inner_new_initial}
    is_learned = [(state[k] != initial[k]).any(tuple(range(1, state[k].ndim))) for k in keys]
    for row in np.flatnonzero(np.any(is_learned, axis=0)):
        inner_state = {key: state[key][row, ...] for key in keys}
        arrays = _extend_user_state(inner, problem, inner_state, inner_initial, inner_new_initial)
        for key, array in arrays.items():
            extended[key][row] = array
    return extended


def find_layout_change(old: FloatArray, new: FloatArray | None, arms: int) -> str | None:
    """Describe why initial value `old`, for `arms` arms, is not the leading block of `new`."""
    if new is None:
        return "start no longer returns it"
    lengths = zip(old.shape, new.shape, strict=False)
    if old.ndim != new.ndim or any(m != n and (m, n) != (arms, arms + 1) for m, n in lengths):
        return f"its shape goes from {old.shape} to {new.shape}, which is not one entry an arm"
    if not deep_equal(old, new[_get_leading_block(old)]):
        return "its initial values depend on the number of arms"
    return None


def find_selection_error(policy: Policy, problem: Problem, state: State) -> Exception | None:
    """Return the exception that `select` raises on a copy of `state`, with placeholder features."""
    step = create_initial_step(problem.arms)
    step.context = np.ones(problem.features)
    step.arm_features = np.ones((problem.arms, problem.arm_features))
    try:
        step.advice = query_python_experts(policy, step.context[None])[0]
        with np.errstate(all="ignore"):
            policy.select(deepcopy(state), step, np.random.default_rng(0))
    except Exception as error:
        return error
    return None

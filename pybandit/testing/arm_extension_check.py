"""The check that a policy keeps what it has learned when an agent adds an arm."""

from copy import deepcopy
from dataclasses import replace
from itertools import product

import numpy as np

from pybandit.errors import InputError
from pybandit.policies.arm_extension import extend_run
from pybandit.policies.base import Policy, State
from pybandit.policies.experts.base import query_python_experts
from pybandit.testing.harness import Harness, can_select


def check_arm_extension(harness: Harness) -> None:
    problem, (policy, initial) = harness.problem, harness.start_policy()
    if not can_select(policy.extend_by_one_arm(), replace(problem, arms=problem.arms + 1)):
        return  # its parameters fix the number of arms, and `add_arm` says so
    *_, (_, trained, _) = harness.run_steps()
    extend_run(policy, problem, trained)
    # An update must change the same entries whether it precedes or follows the new arm.
    new_policy, _, new_initial = extend_run(policy, problem, deepcopy(initial))
    for arm, reward in product({0, problem.arms - 1}, (0.0, 1.0)):
        updated = _apply_update(harness, policy, initial, problem.arms, arm, reward)
        _, _, before = extend_run(policy, problem, updated)
        after = _apply_update(harness, new_policy, new_initial, problem.arms + 1, arm, reward)
        for key, array in new_initial.items():
            kept, written = before[key] != array, after[key] != array
            if kept.any() and written.any() and not (kept & written).any():
                raise InputError(
                    f"add_arm leaves a reward of arm index {arm} at state[{key!r}]"
                    f"{np.argwhere(kept)[0].tolist()}, but update then writes it to "
                    f"{np.argwhere(written)[0].tolist()}: move it in extend_state(state, problem)"
                )


def _apply_update(
    harness: Harness, policy: Policy, state: State, arms: int, arm: int, reward: float
) -> State:
    """Return a copy of `state` after one update, with only the harness's arms available."""
    step, _, costs = next(harness.generate_steps())
    if step.arm_features.size:
        step.arm_features = np.pad(step.arm_features, [(0, arms - step.arms), (0, 0)])
    step.arms, step.costs = arms, costs[arm]
    step.probabilities = step.spread(1 / len(step.offered))
    step.advice = query_python_experts(policy, step.context[None])[0]
    policy.update(state := deepcopy(state), step, arm, reward)
    return state

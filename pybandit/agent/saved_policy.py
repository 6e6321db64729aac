"""Rebuild the policy of a saved agent if it has user-defined code, which a file never holds."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from pybandit.core.labels import Label
from pybandit.core.registry import REGISTRY
from pybandit.core.values import set_frozen_fields
from pybandit.policies.base import Policy, Problem
from pybandit.policies.experts.base import ExpertPolicy
from pybandit.serialization.migrations import VERSION_1_DEFAULTS


def rebuild_policy(
    policy: Policy,
    problem: Problem,
    labels: Sequence[Label],
    added_count: int,
    version_1_added_count: int | None,
) -> Policy:
    """Resolve `policy` for the initial arms, and extend it as each added arm did."""
    problem = replace(problem, arms=len(labels) - added_count)
    policy = policy.bind_arm_labels(labels[: problem.arms]).resolve(problem)
    if version_1_added_count is not None:
        policy = restore_version_1_defaults(policy)
    for index in range(added_count):
        problem = replace(problem, arms=problem.arms + 1)
        if index >= (version_1_added_count or 0):
            policy = policy.extend_by_one_arm().resolve(problem)
        elif isinstance(policy, ExpertPolicy):  # in version 1 an added arm got no expert
            table = np.pad(policy.pool.advice_table, [(0, 0), (0, 1), (0, 0)])
            policy = replace(policy, experts=replace(policy.pool, advice_table=table))
        else:
            policy = policy.extend_by_one_arm()
    return policy


def restore_version_1_defaults(policy: Policy) -> Policy:
    """Give a resolved policy the defaults that a file of format version 1 assumes."""
    policy = copy(policy)
    for name, value in list(vars(policy).items()):
        if isinstance(value, Policy) and value is policy.inner_policy:
            set_frozen_fields(policy, **{name: restore_version_1_defaults(value)})
    for cls in filter(REGISTRY.__contains__, type(policy).__mro__):
        for name, default in VERSION_1_DEFAULTS.get(REGISTRY[cls].name, {}).items():
            if getattr(policy, name) is None:
                set_frozen_fields(
                    policy, **{name: default(policy) if callable(default) else default}
                )
    return policy

"""Invariants of every built-in policy, which other bandit libraries have violated."""

import numpy as np
import pytest

import pybandit as pb
from pybandit.core.limits import MAX_MAGNITUDE
from pybandit.core.values import deep_equal

from support.cases import DEFAULTS, get_test_id
from support.policy_harness import PolicyHarness

for_each_policy = pytest.mark.parametrize("policy", DEFAULTS, ids=get_test_id)
BOUNDED_REWARD_POLICIES = [policy for policy in DEFAULTS if policy.rewards != "real"]


def create_log(contexts, rewards, arm_features=None):
    rows = len(rewards)
    if arm_features is None:
        arm_features = np.arange(rows * 2.0).reshape(rows, 2, 1)
    actions = np.arange(rows) % 2
    return pb.Log(
        contexts, actions=actions, rewards=rewards, propensity=0.5, arm_features=arm_features
    )


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e200])
def test_non_finite_or_huge_reward_or_feature_is_rejected(value):
    for build in (
        lambda: create_log([[1], [1]], [0, value]),
        lambda: create_log([[1], [value]], [0, 1]),
        lambda: create_log([[1], [1]], [0, 1], [[[0], [0]], [[0], [value]]]),
        lambda: pb.TableBandit([[0, value]]),
        lambda: pb.DiscreteBandit([[0, 1]], contexts=[[value]]),
    ):
        with pytest.raises(pb.InputError, match=str(value).replace("+", r"\+")):
            build()


@for_each_policy
def test_state_stays_finite_at_max_magnitude(policy, backend):
    rng = np.random.default_rng(0)
    magnitudes = MAX_MAGNITUDE * np.array([1, -1, 1e-30, 1e-60, 0])
    contexts, arm_features = rng.choice(magnitudes, (60, 3)), rng.choice(magnitudes, (60, 2, 2))
    rewards = rng.choice(magnitudes if policy.rewards == "real" else [0, 1], 60)
    harness = PolicyHarness(policy, backend, 2, features=3, arm_features=2)
    harness.update(np.arange(60) % 2, rewards, contexts, arm_features)
    assert all(np.isfinite(array).all() for array in harness.state.values())


@pytest.mark.parametrize("policy", BOUNDED_REWARD_POLICIES, ids=get_test_id)
def test_reward_outside_supported_range_is_rejected(policy, backend):
    message = (
        f"needs rewards that are {'0 or 1' if policy.rewards == 'binary' else 'between 0 and 1'}"
    )
    with pytest.raises(pb.InputError, match=message):
        pb.simulate(policy, pb.DiscreteBandit([[0, 5]], sd=0), 10, backend=backend)
    with pytest.raises(pb.InputError, match=message):
        pb.replay(policy, create_log([[1], [1]], [0, 5]), backend=backend)


@for_each_policy
def test_update_is_independent_of_batch_size(policy, backend):
    rng = np.random.default_rng(0)
    actions = np.concatenate([rng.integers(3, size=20), np.zeros(20, int)])
    rows = actions, rng.integers(2, size=40), rng.integers(2, size=(40, 2)), rng.random((40, 3, 2))
    single_batch, split_batches = (
        PolicyHarness(policy, backend, 3, features=2, arm_features=2) for _ in range(2)
    )
    single_batch.update(*rows)
    for start in range(0, 40, 7):
        split_batches.update(*(column[start : start + 7] for column in rows))
    assert deep_equal(single_batch.state, split_batches.state)
    assert (single_batch.select(40, *rows[2:])[0] == split_batches.select(40, *rows[2:])[0]).all()

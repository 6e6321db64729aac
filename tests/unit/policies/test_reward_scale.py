"""Default exploration follows the scale of the rewards, and is the textbook's in [0, 1]."""

from math import log, sqrt

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import pybandit as pb

from support.cases import UNIT_SCALE_POLICIES, get_test_id
from support.policy_harness import PolicyHarness

LEARNS_MORE_THAN_SCALE = pb.GaussianThompson, pb.LogisticThompson
SCALED = [policy for policy in UNIT_SCALE_POLICIES if type(policy) not in LEARNS_MORE_THAN_SCALE]


def create_log(rewards):
    rng, count = np.random.default_rng(0), len(rewards)
    contexts, arm_features = rng.normal(size=(count, 2)), rng.normal(size=(count, 3, 2))
    actions = rng.integers(3, size=count)
    return pb.Log(
        contexts, actions=actions, rewards=rewards, propensity=1 / 3, arm_features=arm_features
    )


@pytest.mark.parametrize("explicit", SCALED, ids=get_test_id)
def test_default_equals_textbook_value_for_unit_rewards(explicit, backend):
    rewards = np.random.default_rng(1).choice([0, 1, 1, 0.3], 300)
    default, expected = (
        pb.replay(policy, create_log(rewards), seed=0, backend=backend)
        for policy in (type(explicit)(), explicit)
    )
    assert (default.matched, default.reward) == (expected.matched, expected.reward)


def test_default_ucb1_equals_textbook_value_on_lab_arms():
    environment = pb.GaussianBandit([0.30, 0.55, 0.10, 0.80, 0.45], sd=0.25)
    default, expected = (
        pb.simulate(pb.UCB1(c), environment, 1000, 1000, 0, "julia") for c in (None, sqrt(2))
    )
    assert (default.pulls == expected.pulls).all()


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("explicit", [*SCALED, pb.GaussianThompson()], ids=get_test_id)
def test_default_decisions_do_not_depend_on_reward_unit(explicit, sign, backend):
    rewards = sign * np.random.default_rng(1).uniform(20, 90, 300)
    dollars, cents = (
        pb.replay(type(explicit)(), create_log(rewards * unit), seed=0, backend=backend)
        for unit in (1, 128)
    )
    assert (dollars.matched, 128 * dollars.reward) == (cents.matched, cents.reward)


@pytest.mark.parametrize(("policy", "factor"), [(pb.UCB1(), sqrt(2)), (pb.SlidingWindowUCB(), 1)])
@pytest.mark.parametrize(("reward", "scale"), [(25, 2 * sqrt(200 / 3)), (-20, 40)])
def test_ucb_scale_is_twice_noise_or_range_of_means(policy, factor, reward, scale, backend):
    harness = PolicyHarness(policy, backend, 3).update([0, 1, 0], [10, reward, 30])
    bonus = factor * scale * sqrt(log(4))
    assert harness.get_scores() == approx([20 + bonus / sqrt(2), reward + bonus, np.inf])


def test_softmax_scale_covers_distance_from_initial_mean(backend):
    harness = PolicyHarness(pb.Softmax(), backend, 2).update([0], [50])
    odds = np.exp(50 / (0.1 * sqrt(2) * 50))
    assert harness.get_probabilities() == approx([odds / (1 + odds), 1 / (1 + odds)])


def test_linucb_scale_adds_residual_and_prior_distance(backend):
    harness = PolicyHarness(pb.LinUCB(), backend, 2, features=2).update([0], [60], [2, 0.5])
    scale = 2 * sqrt(60**2 / (1 + 4.25) + 60**2 / (1 + 1))
    assert harness.get_scores([1, 0])[1] == approx(scale)


def test_explicit_parameter_ignores_reward_scale(backend):
    harness = PolicyHarness(pb.LinUCB(alpha=2), backend, 2, features=1).update([0], [60], [1])
    assert harness.get_scores([1]) == approx([30 + 2 / sqrt(2), 2])


@pytest.mark.parametrize(
    ("policy", "context", "reward"),
    [
        (pb.GaussianThompson(), 1.0, 500.0),
        (pb.PerContext(pb.GaussianThompson(), 3), 1.0, 500.0),
        (pb.LogisticThompson(), 1e-4, 1.0),
    ],
)
def test_added_arm_has_the_learned_prior(policy, context, reward, backend):
    grown, expected = (pb.Agent(policy, arms, 1, 0, backend) for arms in (2, 3))
    for agent in grown, expected:
        for _ in range(3):
            agent.update(agent.select([context], available=[0]), reward)
    grown.add_arm(2)
    for name, array in expected.state.items():
        assert grown.state[name] == approx(array), name

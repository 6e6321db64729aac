"""EXP4 and EXP4.P against manually computed updates."""

from math import log, sqrt

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.special import softmax

import pybandit as pb

from support.cases import get_test_id
from support.policy_harness import PolicyHarness

# Two experts, three arms and four features, so that swapped axes fail.
CONTEXT = [0.0, 1.0, 2.0, 3.0]
ADVICE = np.array([[0.5, 0.5, 0.0], [0.1, 0.2, 0.7]])
TWO_EXPERTS = pb.TableExperts(ADVICE[:, None], [CONTEXT])
LOGGED_PROBABILITIES = np.array([0.3, 0.25, 0.45])


def test_exp4_update_weights_reward_by_advice(backend):
    harness = PolicyHarness(pb.EXP4(TWO_EXPERTS, 0.3), backend, 3, features=4)
    harness.update([1], [0.5], CONTEXT, probabilities=LOGGED_PROBABILITIES)
    assert harness.state["log_weight"] == approx([0.1, 0.04])  # 0.1 * advice * 0.5 / 0.25
    assert harness.get_probabilities(CONTEXT) == approx(0.7 * softmax([0.1, 0.04]) @ ADVICE + 0.1)


def test_exp4_with_constant_experts_equals_exp3(backend):
    exp4, exp3 = (
        pb.simulate(policy, pb.BernoulliBandit([0.2, 0.7, 0.5]), 500, 1, 0, backend, trace=True)
        for policy in (pb.EXP4(pb.ConstantExperts()), pb.EXP3())
    )
    assert (exp4.actions == exp3.actions).all()
    assert exp4.state["log_weight"] == approx(exp3.state["log_weight"])


@pytest.mark.parametrize(
    "policy", [pb.EXP3(0.5), pb.EXP4(pb.ConstantExperts(), 0.5)], ids=get_test_id
)
def test_delayed_reward_is_weighted_by_probability_at_decision(policy, backend):
    harness = PolicyHarness(policy, backend, 2)
    early_probabilities = harness.get_probabilities()
    harness.update([0] * 10, [1] * 10)
    assert harness.get_probabilities()[1] < 0.3
    harness.update([1], [1], probabilities=early_probabilities)
    assert harness.state["log_weight"][1] == approx(0.25 / 0.5)


@pytest.mark.parametrize("reward", [0, 0.5])
def test_exp4p_update_and_selection_follow_algorithm_1(reward, backend):
    harness = PolicyHarness(pb.EXP4P(TWO_EXPERTS, delta=0.1), backend, 3, features=4, horizon=25)
    harness.update([1], [reward], CONTEXT, probabilities=LOGGED_PROBABILITIES)
    p_min, bonus = sqrt(log(2) / 75), sqrt(log(20) / 75)
    gain = np.array([0.5, 0.2]) * reward / 0.25
    variances = np.array([0.5 / 0.3 + 0.5 / 0.25, 0.1 / 0.3 + 0.2 / 0.25 + 0.7 / 0.45])
    log_weight = p_min / 2 * (gain + bonus * variances)
    probabilities = (1 - 3 * p_min) * softmax(log_weight) @ ADVICE + p_min
    assert harness.state["log_weight"] == approx(log_weight)
    assert harness.get_probabilities(CONTEXT) == approx(probabilities)
    assert harness.sample_frequencies(1000, CONTEXT) == approx(probabilities, abs=0.05)


def test_exp4p_with_short_horizon_is_uniform(backend):
    harness = PolicyHarness(pb.EXP4P(pb.ConstantExperts([0] * 50)), backend, 3, horizon=2)
    assert harness.get_probabilities() == approx([1 / 3] * 3)

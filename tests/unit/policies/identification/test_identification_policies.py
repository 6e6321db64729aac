"""The sampling and stopping rules, on rewards that can be followed by hand."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import pybandit as pb
from pybandit.core.values import deep_equal

from support.cases import get_test_id
from support.policy_harness import PolicyHarness

FIXED_CONFIDENCE = [pb.SuccessiveElimination(), pb.LUCB(), pb.TopTwoThompson()]
for_each_policy = pytest.mark.parametrize(
    "policy", [*FIXED_CONFIDENCE, pb.SequentialHalving(30)], ids=get_test_id
)


def update_in_turn(harness, means, noise, rounds):
    """Give each arm `rounds` rewards, which alternate between its mean plus and minus its noise."""
    signs = np.resize([1.0, -1.0], rounds)[:, None]
    actions = np.tile(np.arange(len(means)), rounds)
    return harness.update(actions, (np.array(means) + signs * noise).ravel())


def step_agent(agent, step_count):
    """Return the selected arms. The reward of an arm is its label."""
    arms = []
    for _ in range(step_count):
        arms.append((decision := agent.select()).arm)
        agent.update(decision, decision.arm)
    return arms


def test_radius_matches_hand_worked_case(backend):
    harness = update_in_turn(PolicyHarness(pb.LUCB(0.05), backend, 2), [0, 0], [1, 3], 100)
    threshold = 1.1 * np.log(11 * 40**2)
    weight = threshold / (100 - threshold)
    # The largest residual is 6, at the second reward of the second arm.
    assert harness.state["radius"] == approx(np.sqrt(weight * (np.array([1, 9]) + weight * 9)))


def test_elimination_drops_only_separated_arm(backend):
    harness = PolicyHarness(pb.SuccessiveElimination(), backend, 3)
    update_in_turn(harness, [10, 0, 9.9], 1, 40)
    assert harness.state["is_active"].tolist() == [1, 0, 1]
    assert harness.select()[0] == [0]
    assert harness.update([0], [10]).select()[0] == [2]
    assert harness.select(available=[0, 1, 0])[0] == [1]


@pytest.mark.parametrize("policy", [pb.SuccessiveElimination(), pb.SequentialHalving(900)])
def test_turn_passes_only_with_reward_of_its_arm(policy, backend):
    harness = PolicyHarness(policy, backend, 4)
    assert harness.update([0, 2, 2, 3], [1] * 4).select()[0] == [1]
    assert harness.select(available=[0, 0, 1, 1])[0] == [3]
    assert harness.update([1], [1]).select()[0] == [2]
    assert harness.update([2, 3], [1, 1]).select()[0] == [0]


def test_lucb_alternates_between_leader_and_highest_upper_bound(backend):
    harness = PolicyHarness(pb.LUCB(), backend, 3)
    update_in_turn(harness, [0.5, 1, 0.9], [2, 1, 0.1], 100)
    assert harness.select()[0] == [1]
    assert harness.update([1], [1]).select()[0] == [0]
    assert harness.select(available=[0, 1, 1])[0] == [2]
    assert harness.update([0], [0.5]).select()[0] == [1]


def test_top_two_selects_leader_with_probability_beta(backend):
    harness = PolicyHarness(pb.TopTwoThompson(beta=0.7), backend, 3)
    update_in_turn(harness, [-1, 0.45, 0], 1, 100)
    assert not harness.policy.has_stopped(harness.state)
    assert harness.state["standard_error"] == approx(np.sqrt(100 + 4) / 100)
    assert harness.sample_frequencies(2000) == approx([0, 0.7, 0.3], abs=0.03)


@pytest.mark.parametrize(
    ("means", "budget", "pulls"),
    [
        (range(8), 96, [4, 4, 4, 4, 12, 12, 28, 28]),
        ([3, 1, 4, 0, 2], 90, [31, 6, 31, 6, 16]),
        ([1, 1, 1, 1], 16, [6, 6, 2, 2]),
        (range(5), 1, [1, 1, 2, 2, 1]),  # each arm is tried, and each later round has one pull
    ],
)
def test_halving_follows_schedule(means, budget, pulls, backend):
    environment, policy = pb.GaussianBandit(list(means), sd=0), pb.SequentialHalving(budget)
    result = pb.identify_best_arm(policy, environment, runs=4, seed=0, backend=backend)
    assert result.pulls.tolist() == [pulls] * 4
    assert result.recommended_arms.tolist() == [np.argmax(means)] * 4


def test_halving_drops_no_arm_that_a_batch_has_kept_untried(backend):
    environment = pb.GaussianBandit(np.arange(8.0), sd=0)
    result = pb.simulate(pb.SequentialHalving(96), environment, 400, 4, 0, backend, batch_size=20)
    assert result.state["is_active"].tolist() == [[0] * 7 + [1]] * 4


@for_each_policy
def test_stopped_policy_keeps_state_and_selects_recommended_arm(policy, backend):
    agent = pb.Agent(policy, [-3, -1, -2], seed=0, backend=backend)
    step_agent(agent, 150)
    state = agent.state
    assert state["pulls"].sum() == state["stopping_time"] > 0
    assert step_agent(agent, 10) == [-1] * 10
    assert deep_equal(agent.state, state)
    assert agent.select(available=[-3, -2]).arm == -2


@for_each_policy
def test_added_arm_reopens_identification(policy, backend):
    agent = pb.Agent(policy, [1, 2], seed=0, backend=backend)
    assert step_agent(agent, 100)[-5:] == [2] * 5
    agent.add_arm(3)
    assert step_agent(agent, 150)[-5:] == [3] * 5
    assert agent.state["is_active"].tolist() == [0, 0, 1]


@pytest.mark.parametrize("policy", FIXED_CONFIDENCE, ids=get_test_id)
@pytest.mark.parametrize("reward", [0, 1])
def test_equal_constant_rewards_do_not_starve_an_arm(policy, reward, backend):
    environment = pb.BernoulliBandit([reward] * 3)
    result = pb.identify_best_arm(policy, environment, max_horizon=300, seed=0, backend=backend)
    assert result.unfinished_count == 1
    assert result.pulls.min() > 40


@pytest.mark.parametrize("value", [0, 1e-200, 1, -0.1, np.nan, "0.05"])
def test_probability_outside_open_interval_is_rejected(value):
    for policy in FIXED_CONFIDENCE:
        with pytest.raises(pb.InputError, match="delta must be"):
            type(policy)(delta=value)
    with pytest.raises(pb.InputError, match="beta must be"):
        pb.TopTwoThompson(beta=value)

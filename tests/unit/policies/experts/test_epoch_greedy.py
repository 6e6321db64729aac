"""The schedule of Epoch-Greedy."""

from math import floor, log, sqrt

import numpy as np
from pytest import approx  # noqa: PT013

import pybandit as pb

from support.policy_harness import PolicyHarness, simulate_on_julia


def test_epoch_greedy_follows_schedule_and_updates_only_when_exploring(backend):
    harness = PolicyHarness(pb.EpochGreedy(pb.ConstantExperts(), c=2), backend, 3)
    credit = np.zeros(3)
    for epoch in range(1, 20):
        assert harness.get_probabilities() == approx([1 / 3] * 3)
        harness.update([epoch % 3], [epoch / 20])
        credit[epoch % 3] += 3 * epoch / 20
        for _ in range(floor(2 * sqrt(epoch / (3 * log(3))))):
            probabilities = harness.get_probabilities()
            assert probabilities[credit.argmax()] == 1
            harness.update([credit.argmax()], [1], probabilities=probabilities)
    assert harness.state["credit"] == approx(credit)


def test_epoch_greedy_epoch_count_grows_as_t_to_two_thirds():
    policy, environment = pb.EpochGreedy(pb.ConstantExperts()), pb.BernoulliBandit([0.2, 0.8])
    short_run, long_run = (
        simulate_on_julia(policy, environment, T, 1).state["epoch"].item() for T in (1e5, 8e5)
    )
    assert long_run / short_run == approx(4, rel=0.03)


def test_leader_that_is_soft_in_one_context_does_not_bias_estimates():
    # The first expert is better in context 0, where both are soft, and far worse in context 1.
    experts = pb.TableExperts([[[0.8, 0.1, 0.1], [1, 0, 0]], [[0.1, 0.1, 0.8], [0, 0, 1]]])
    environment = pb.DiscreteBandit([[0.6, 0.4, 0.4], [0, 0, 1]])
    result = simulate_on_julia(pb.EpochGreedy(experts), environment, 50_000)
    values = result.state["credit"] / result.state["epoch"]
    assert values.mean(axis=0) == approx([0.28, 0.71], abs=0.02)
    assert result.reward.min() / 50_000 > 0.65


def test_soft_step_counts_only_after_counted_step_or_when_overdue(backend):
    experts = pb.TableExperts([[[0.75, 0.25], [1, 0]]])
    harness = PolicyHarness(pb.EpochGreedy(experts, c=3), backend, 2, features=2)
    soft, hard = np.eye(2)

    def count_epochs(*contexts):
        for context in contexts:
            harness.update([0], [1], context, probabilities=harness.get_probabilities(context))
        return harness.state["epoch"].item()

    assert count_epochs(hard, soft, soft) == 3
    assert harness.get_probabilities(soft).tolist() == [0.75, 0.25]
    assert count_epochs(hard, *[soft] * 104) == 3  # the epoch has floor(3 sqrt(3 / (2 ln 2))) = 4
    assert count_epochs(soft, soft) == 5


def test_removed_leader_is_replaced():
    agent, rng = pb.Agent(pb.EpochGreedy(), 3, seed=0, backend="julia"), np.random.default_rng(0)
    arms = []
    for step in range(4000):
        if step == 2000:
            agent.remove_arm(0)
        arms.append((decision := agent.select()).arm)
        agent.update(decision, float(rng.random() < [0.9, 0.6, 0.1][decision.arm]))
    assert arms[-500:].count(1) > 450

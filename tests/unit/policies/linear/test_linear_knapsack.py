"""LinearKnapsack against a manually computed update, and against LinUCB."""

import numpy as np
from pytest import approx  # noqa: PT013

import pybandit as pb

from support.policy_harness import PolicyHarness

MEANS = np.random.default_rng(1).random((4, 5))


def test_linear_knapsack_update_matches_formula(backend):
    policy = pb.LinearKnapsack(alpha=0.5, eta=2)
    harness = PolicyHarness(policy, backend, 2, features=1, horizon=100, budgets=(20, 40))
    harness.update([0], [1], [1], costs=[0.7, 0.2])
    # The second cost is halved, as its budget is double. One row at ridge 1 halves each estimate.
    log_prices = 2 * (np.array([0.7, 0.1]) - 0.2)
    price = 5 * np.exp(log_prices) / (1 + np.exp(log_prices).sum())
    width = 0.5 * np.sqrt([0.5, 1])
    costs = np.array([[0.35, 0.05], [0, 0]])
    assert harness.state["log_prices"] == approx(log_prices)
    assert harness.get_scores([1]) == approx(
        width + np.array([0.5, 0]) - (costs - width[:, None]) @ price
    )


def test_linear_knapsack_without_budgets_equals_linucb(backend):
    knapsack, linucb = (
        pb.simulate(policy, pb.DiscreteBandit(MEANS), 200, 1, 0, backend, trace=True).actions
        for policy in (pb.LinearKnapsack(), pb.LinUCB())
    )
    assert (knapsack == linucb).all()

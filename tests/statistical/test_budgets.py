"""LinearKnapsack against the linear program, over long runs."""

import numpy as np
import pytest

import pybandit as pb

from support.policy_harness import simulate_on_julia

HORIZON = 100_000
_rng = np.random.default_rng(1)
MEANS, COSTS = _rng.random((4, 5)), _rng.random((4, 5, 3))
ENVIRONMENTS = {
    "one resource per arm": pb.BudgetedBandit([1, 1], np.eye(2), [HORIZON / 4] * 2),
    "low cost is optimal": pb.BudgetedBandit([0.9, 0.5], [[1], [0.2]], [HORIZON / 10]),
    "tight budget": pb.BudgetedBandit([0.9, 0.5], [[1], [0.2]], [HORIZON / 100]),
    "small costs": pb.BudgetedBandit([0.9, 0.5], [[0.1], [0.02]], [HORIZON / 100]),
    "unequal budgets": pb.BudgetedBandit([0.9, 0.5], np.eye(2), [HORIZON / 100, HORIZON / 2]),
    "contexts": pb.BudgetedBandit(MEANS, COSTS, HORIZON * np.array([0.2, 0.3, 0.1]), shuffle=True),
}


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_linear_knapsack_reaches_90_percent_of_lp_value_within_budgets(name):
    environment = ENVIRONMENTS[name]
    result, unconstrained = (
        simulate_on_julia(p, environment, HORIZON, 4) for p in (pb.LinearKnapsack(), pb.LinUCB())
    )
    assert (result.spent <= environment.budgets).all()
    assert result.reward.mean() > 0.9 * environment.lp_value(HORIZON) > unconstrained.reward.mean()

"""The linear program and the stopping rule of BudgetedBandit."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import pybandit as pb

from support.environment_harness import create_constant_policy, run_traced


@pytest.mark.parametrize(
    ("environment", "value"),
    [
        (pb.BudgetedBandit([1, 1], np.eye(2), [10, 10]), 20),  # either arm alone gives 10
        (pb.BudgetedBandit([0.9, 0.5], [[1], [0.2]], [10]), 25),  # 50 low-cost, 50 null
        (pb.BudgetedBandit([0.9, 0.5], [[1], [0.2]], [60]), 70),  # 50 of each
        (pb.BudgetedBandit([0.9, 0.5], [[1], [0.2]], [500]), 90),
        (pb.BudgetedBandit([[0.9], [0.2]], np.ones((2, 1, 1)), [60]), 47),  # 50 high, 10 low
        (pb.BudgetedBandit([-1], [[0]], [1], sd=1), 0),
    ],
)
def test_lp_value_matches_manual_solution(environment, value):
    assert environment.lp_value(100) == approx(value)


@pytest.mark.parametrize(("reward_scale", "cost_scale"), [(1, 1e-10), (1e-12, 1), (1e25, 1)])
def test_lp_value_is_invariant_to_units(reward_scale, cost_scale):
    means, costs = reward_scale * np.array([0.9, 0.5]), cost_scale * np.array([[1], [0.2]])
    environment = pb.BudgetedBandit(means, costs, [cost_scale * 1e5], sd=1)
    assert environment.lp_value(10**6) / reward_scale == approx(250_000)


def test_simulate_stops_when_budget_is_below_max_cost(backend):
    environment = pb.BudgetedBandit([1, 1], [[0.5, 0], [1, 0.25]], [2.25, 9])
    result = run_traced(create_constant_policy(0), environment, 5, backend)
    assert result.actions.tolist() == [[0, 0, 0, -1, -1]]
    assert result.rewards.tolist() == [[1, 1, 1, 0, 0]]
    assert (result.spent.tolist(), result.pulls.tolist()) == ([[1.5, 0]], [[3, 0, 0]])
    assert (result.regret[0], result.benchmark) == (approx(4.5 - 3), "linear program")


def test_null_arm_is_last_and_has_no_cost(backend):
    result = run_traced(create_constant_policy(1), pb.BudgetedBandit([1], [[1]], [3]), 10, backend)
    assert (result.pulls.tolist(), result.reward[0], result.spent[0, 0]) == ([[0, 10]], 0, 0)


def test_spending_never_exceeds_budgets(backend):
    rng = np.random.default_rng(0)
    environment = pb.BudgetedBandit(rng.random((3, 4)), rng.random((3, 4, 2)), [7.3, 9.1])
    result = run_traced(pb.Uniform(), environment, 60, backend, 40)
    assert (result.actions[:, -1] == -1).all()
    assert (result.spent <= [7.3, 9.1]).all()

"""What all environments share: metrics, common random numbers, shuffling and validation."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats

import pybandit as pb

from support.cases import create_environments
from support.environment_harness import SIGNIFICANCE_LEVEL, run_traced


def test_totals_and_curves_match_trace(backend):
    means = np.array([0.3, 1.0, 0.6])
    result = run_traced(
        pb.UCB1(), pb.GaussianBandit(means), 60, backend, 20, checkpoints=3, discount=0.9
    )
    curves, gaps = result.curves, 1 - means[result.actions]
    assert result.reward == approx(result.rewards.sum(axis=1))
    assert result.discounted_reward == approx(result.rewards @ 0.9 ** np.arange(60))
    assert (result.pulls == np.eye(3)[result.actions].sum(axis=1)).all()
    assert curves.steps.tolist() == [20, 40, 60]
    for name, values in {
        "regret": gaps.cumsum(axis=1)[:, 19::20],
        "reward": result.rewards.reshape(20, 3, 20).mean(axis=2),
        "best_share": (gaps == 0).reshape(20, 3, 20).mean(axis=2),
    }.items():
        assert getattr(curves, name) == approx(values.mean(axis=0))
        assert getattr(curves, f"{name}_se") == approx(stats.sem(values))


@pytest.mark.parametrize(
    "environment", create_environments(), ids=lambda environment: type(environment).__name__
)
def test_rewards_are_independent_of_earlier_actions(environment):
    first, second = (
        run_traced(p, environment, 100, "numpy", 2) for p in (pb.Uniform(), pb.EpsilonGreedy(0.9))
    )
    same_action = first.actions == second.actions
    assert same_action.any()
    assert (first.rewards[same_action] == second.rewards[same_action]).all()


def test_shuffle_permutes_arms_and_reports_original_order(backend):
    result = run_traced(pb.Greedy(), pb.GaussianBandit([1, 2, 3], 0, shuffle=True), 4, backend, 300)
    assert stats.chisquare(np.bincount(result.actions[:, 0]))[1] > SIGNIFICANCE_LEVEL
    assert (result.actions == result.order[:, :1]).all()
    assert (result.rewards == result.actions + 1).all()
    assert (np.take_along_axis(result.pulls, result.order, 1) == result.state["pulls"]).all()


def test_environment_copies_its_means():
    means = np.array([0.2, 0.8])
    environment = pb.BernoulliBandit(means)
    means[0] = 1
    assert environment == pb.BernoulliBandit([0.2, 0.8])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: pb.BernoulliBandit([]), "number of arms must be between 1"),
        (lambda: pb.BernoulliBandit([0.5, 1.5]), r"means\[1\] must be between 0 and 1, not 1.5"),
        (lambda: pb.BernoulliBandit(pb.NormalPrior(3)), "UniformPrior between 0 and 1"),
        (lambda: pb.BernoulliBandit([0.5], shuffle="no"), "shuffle must be True or False"),
        (lambda: pb.GaussianBandit([0, np.nan]), r"means\[1\].*nan"),
        (lambda: pb.GaussianBandit(["a"]), "array of numbers"),
        (lambda: pb.GaussianBandit(5), "must be 1-dimensional"),
        (lambda: pb.GaussianBandit([0], sd=-1), "sd must be between 0"),
        (lambda: pb.GaussianBandit([0], drift=-1), "drift must be between 0"),
        (lambda: pb.UniformPrior(3, 1, 0), "high must be between 1"),
        (lambda: pb.NormalPrior(0), "number of arms"),
        (lambda: pb.SwitchingBandit([[0, 1]], 0), "every must be between 1"),
        (lambda: pb.SwitchingBandit([[0, 1], [0]], 5), "rectangular"),
        (lambda: pb.TableBandit(np.empty((0, 2))), "rewards has no rows"),
        (lambda: pb.LinearBandit([1, 2]), r"theta \(arms, features\) must be 2-dimensional"),
        (lambda: pb.LinearBandit([[], []]), "number of features"),
        (lambda: pb.LogisticBandit([[1]], shared=[np.inf]), r"shared\[0\]"),
        (lambda: pb.DiscreteBandit([[0, 1]], [[1], [2]]), "contexts must have 1 rows, not 2"),
        (lambda: pb.DatasetBandit([[1], [2]], ["a", None]), "none missing"),
        (lambda: pb.DatasetBandit([[1], [2]], [1, np.nan]), "none missing"),
        (lambda: pb.DatasetBandit([[1], [2]], [[1], [1, 2]]), "labels must"),
        (lambda: pb.DatasetBandit([[1], [2]], [0, 1, 1]), "contexts must have 3 rows, not 2"),
        (lambda: pb.BudgetedBandit([1, 1], [[1], [1]], [5, 5]), r"\(2, 2\), not \(2, 1\)"),
        (lambda: pb.BudgetedBandit([1], [[2]], [5]), r"costs\[0, 0\] must be between 0 and 1"),
        (lambda: pb.BudgetedBandit([1], [[1]], [5]).lp_value(0), "horizon must be between 1"),
        (lambda: pb.BudgetedBandit([1], [[1]], [0]), r"budgets\[0\]"),
    ],
)
def test_invalid_environment_argument_raises_input_error(build, message):
    with pytest.raises(pb.InputError, match=message):
        build()

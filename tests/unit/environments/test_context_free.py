"""Gaussian and Bernoulli bandits: rewards, priors and drift."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats

import pybandit as pb

from support.environment_harness import SIGNIFICANCE_LEVEL, run_on_stream, run_traced


def test_gaussian_reward_is_mean_plus_one_normal_draw(backend):
    means = np.array([0.3, -1.0, 2.0])
    result = run_on_stream(pb.GaussianBandit(means, 0.5), backend)
    selected_means = means[result.actions[0]]
    assert (
        result.rewards[0] == selected_means + 0.5 * np.random.default_rng(7).standard_normal(200)
    ).all()
    assert result.regret[0] == approx((2 - selected_means).sum())
    assert result.benchmark == "best arm of each step"


def test_bernoulli_reward_compares_one_uniform_draw_with_mean(backend):
    means = np.array([0.0, 0.3, 1.0])
    result = run_on_stream(pb.BernoulliBandit(means), backend)
    expected = np.random.default_rng(7).random(200) < means[result.actions[0]]
    assert (result.rewards[0] == expected).all()


@pytest.mark.parametrize(
    ("prior", "distribution"),
    [
        (pb.NormalPrior(2, 3, 0.5), stats.norm(3, 0.5)),
        (pb.UniformPrior(2, 1, 4), stats.uniform(1, 3)),
    ],
)
def test_prior_is_sampled_for_each_run(prior, distribution, backend):
    result = run_traced(pb.UCB1(), pb.GaussianBandit(prior, sd=0), 2, backend, 400)
    means = result.rewards
    assert stats.kstest(means.ravel(), distribution.cdf)[1] > SIGNIFICANCE_LEVEL
    assert result.regret == approx(abs(means[:, 0] - means[:, 1]))


def test_drift_has_normal_increments(backend):
    path = run_traced(pb.Uniform(), pb.GaussianBandit([5], sd=0, drift=0.1), 2000, backend).rewards[
        0
    ]
    assert path[0] == 5
    assert stats.kstest(np.diff(path), stats.norm(0, 0.1).cdf)[1] > SIGNIFICANCE_LEVEL


def test_benchmark_under_drift_is_best_arm_of_each_step(backend):
    result = run_on_stream(pb.GaussianBandit([0, 0], sd=0, drift=1), backend)
    # Each step draws the noise first.
    increments = np.random.default_rng(7).standard_normal((200, 3))[:, 1:]
    means = increments.cumsum(axis=0) - increments
    assert result.rewards[0] == approx(means[np.arange(200), result.actions[0]])
    assert result.regret[0] == approx(means.max(axis=1).sum() - result.reward[0])


def test_bernoulli_drift_is_clipped_to_unit_interval(backend):
    result = run_traced(pb.Uniform(), pb.BernoulliBandit([0.5, 0.5], drift=1e6), 2000, backend)
    assert result.regret[0] == approx(2000 / 4, rel=0.15)  # the gap is 1 on half of the steps

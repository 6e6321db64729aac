"""Linear and logistic bandits."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import special, stats

import pybandit as pb

from support.environment_harness import SIGNIFICANCE_LEVEL, record_updates


@pytest.mark.parametrize("shuffle", [False, True])
def test_linear_bandit_reward_is_linear_in_observed_features(shuffle):
    theta, shared = np.arange(10.0).reshape(5, 2) / 5 - 1, np.array([1, -2, 0.5])
    result, x, z, arms, rewards = record_updates(pb.LinearBandit(theta, 0.3, shared, shuffle), 1500)
    means = x @ theta[result.order[0] if shuffle else slice(None)].T + z @ shared
    selected_means = means[np.arange(1500), arms]
    for draws in (x.ravel(), z.ravel(), (rewards - selected_means) / 0.3):
        assert stats.kstest(draws, stats.norm.cdf)[1] > SIGNIFICANCE_LEVEL
    assert result.regret[0] == approx((means.max(axis=1) - selected_means).sum())


def test_logistic_bandit_reward_rate_is_sigmoid():
    theta = np.array([[2.0, 0], [-1, 1]])
    result, x, _, arms, clicks = record_updates(pb.LogisticBandit(theta), 3000)
    means = special.expit(x @ theta.T)
    selected_means = means[np.arange(3000), arms]
    for band in (selected_means < 0.3, selected_means > 0.7):
        assert clicks[band].mean() == approx(selected_means[band].mean(), abs=0.04)
    assert result.regret[0] == approx((means.max(axis=1) - selected_means).sum())

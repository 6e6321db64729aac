"""Estimated propensities against logging policies whose true propensities are known."""

import numpy as np
import pytest
from scipy.special import softmax

from pybandit.logs import Log

ROW_COUNT = 6000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def sample_categorical(rng, probabilities):
    return (probabilities.cumsum(axis=1) < rng.random((len(probabilities), 1))).sum(axis=1)


def fit_log(rng, contexts, probabilities, **options):
    """Return a log, and the ratio of each row's estimated propensity to its true one."""
    actions = sample_categorical(rng, probabilities)
    log = Log(contexts, actions=actions, rewards=0.0 * actions, propensity="estimate", **options)
    return log, next(log.iter_chunks()).propensities / probabilities[
        np.arange(len(actions)), actions
    ]


def test_estimate_recovers_softmax_policy_from_raw_features(rng):
    contexts = rng.normal(size=(ROW_COUNT, 3))
    probabilities = softmax(contexts @ rng.normal(size=(3, 4)) / 2, axis=1)
    log, ratios = fit_log(rng, contexts * [1e-6, 1, 1e5] + [0, 5, 1.7e9], probabilities)
    assert np.abs(ratios - 1).mean() < 0.05
    assert log.propensity_source == "estimate"
    assert 0 < log.smallest_propensity <= log.propensity_range[0]


def test_estimate_recovers_epsilon_greedy_exploration_rate(rng):
    contexts = rng.normal(size=(ROW_COUNT, 2))
    probabilities = (
        0.05 + 0.8 * np.eye(4)[np.argmax(contexts @ [[1, -1, 0, 0], [0, 0, 1, -1]], axis=1)]
    )
    log, ratios = fit_log(rng, contexts, probabilities)
    assert log.smallest_propensity == pytest.approx(0.05, rel=0.15)
    assert np.median(np.abs(ratios - 1)) < 0.03


def test_estimate_does_not_overfit_irrelevant_features(rng):
    _, ratios = fit_log(rng, rng.normal(size=(600, 200)), np.full((600, 3), 1 / 3))
    assert ratios.mean() == pytest.approx(1, abs=0.03)


def test_estimate_of_deterministic_policy_is_near_one(rng):
    groups = np.eye(2)[rng.integers(2, size=ROW_COUNT)]
    log, ratios = fit_log(rng, groups, groups)
    assert ratios.min() > 0.999
    assert 0 < log.smallest_propensity < 1e-3


def test_estimate_accounts_for_availability_and_dropped_arms(rng):
    available = rng.random((ROW_COUNT, 4)) < [1, 0.5, 0.2, 1]
    probabilities = available * [1, 2, 3, 4.0]
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    log, ratios = fit_log(rng, None, probabilities, arms=[0, 1, 2], available=available[:, :3])
    assert np.abs(ratios - 1).max() < 0.1
    assert log.smallest_propensity == pytest.approx(0.1, rel=0.1)

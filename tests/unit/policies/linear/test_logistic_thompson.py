"""Logistic Thompson sampling against the Laplace approximation."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import optimize, special, stats

import pybandit as pb

from support.policy_harness import PolicyHarness

FEATURES = 4
X = np.random.default_rng(0).standard_normal((8, FEATURES))


@pytest.mark.parametrize("scale", [1, 1e3])
def test_logistic_thompson_update_is_laplace_approximation(scale, backend):
    harness = PolicyHarness(pb.LogisticThompson(ridge=2), backend, 2, features=FEATURES)
    mean, precision = np.zeros(FEATURES), np.full(FEATURES, 2.0)
    for row, click in zip(scale * X, [1, 0, 0, 1, 1, 0, 1, 0], strict=True):
        harness.update([1], [click], row)
        mode = harness.state["weights"][:, 1].copy()
        p = special.expit(row @ mode)
        assert precision * (mode - mean) == approx((click - p) * row, rel=1e-6, abs=1e-12)
        mean, precision = mode, precision + row * row * p * (1 - p)
        assert 1 / harness.state["variances"][:, 1] == approx(precision, rel=1e-6)
    assert not harness.state["weights"][:, 0].any()


def test_logistic_thompson_samples_logits_from_posterior(backend):
    harness = PolicyHarness(pb.LogisticThompson(alpha=0.5, ridge=1), backend, 2, features=1)
    harness.update([1], [1], [2])
    mode = optimize.brentq(lambda w: w - 2 * special.expit(-2 * w), 0, 2)
    p = special.expit(2 * mode)
    win_probability = stats.norm.cdf(mode / (0.5 * np.sqrt(1 + 1 / (1 + 4 * p * (1 - p)))))
    assert harness.get_estimates([2]) == approx([0.5, p])
    assert harness.sample_frequencies(4000, [3])[1] == approx(win_probability, abs=0.025)


def test_default_prior_precision_is_clipped_mean_square_of_nonzero_values(backend):
    harness = PolicyHarness(pb.LogisticThompson(), backend, 2, features=3)
    harness.update([0, 0, 0], [1, 0, 1], [[1, 2, 0], [1, 0, 0], [0, 1000, 0]])
    expected = np.array([1, (4 + 16 * 4) / 2, 1])
    assert harness.state["prior_precisions"] == approx(expected)
    assert harness.state["variances"][:, 1] == approx(1 / expected)


def test_default_decisions_do_not_depend_on_feature_units(backend):
    rng = np.random.default_rng(1)
    contexts, units = rng.standard_normal((200, FEATURES)), 2.0 ** np.array([-20, 0, 7, 30])
    actions, clicks = rng.integers(3, size=200), rng.random(200) < special.expit(contexts[:, 0])
    raw, scaled = (
        PolicyHarness(pb.LogisticThompson(), backend, 3, features=FEATURES)
        .update(actions, clicks, x)
        .select(200, x)[0]
        for x in (contexts, contexts * units)
    )
    assert (raw == scaled).all()


def test_default_equals_unit_ridge_on_one_hot_contexts(backend):
    environment = pb.DiscreteBandit([[0.9, 0.1], [0.1, 0.9], [0.5, 0.4]])
    default, explicit = (
        pb.simulate(pb.LogisticThompson(ridge=ridge), environment, 100, 1, 0, backend).state
        for ridge in (None, 1)
    )
    assert (default["weights"] == explicit["weights"]).all()

"""Context-free Thompson sampling against the exact posteriors."""

from math import sqrt

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from scipy import integrate, stats

import pybandit as pb

from support.policy_harness import PolicyHarness, create_updated_harness


def test_beta_thompson_selects_arm_with_its_probability_of_being_optimal(backend):
    harness = create_updated_harness(pb.BetaThompson(alpha=[1, 2, 0.5], beta=1), backend)
    assert harness.state["shapes"].tolist() == [[3, 2.5, 0.75], [2, 1.5, 1.75]]
    posteriors = [stats.beta(*shapes) for shapes in harness.state["shapes"].T]
    x = np.linspace(0, 1, 2001)[1:-1]
    all_below = np.prod([posterior.cdf(x) for posterior in posteriors], axis=0)
    expected = [integrate.trapezoid(p.pdf(x) * all_below / p.cdf(x), x) for p in posteriors]
    assert harness.sample_frequencies(6000) == approx(expected, abs=0.02)


def test_gaussian_thompson_samples_from_conjugate_posterior(backend):
    policy = pb.GaussianThompson(sd=2, prior_mean=1, prior_sd=0.5)
    harness = PolicyHarness(policy, backend, 2).update([0, 0], [3, 8])
    precision = 4 + 2 / 4
    mean = (4 * 1 + 11 / 4) / precision
    assert harness.state["mean"] == approx([mean, 1])
    assert harness.state["spread"] == approx([precision**-0.5, 0.5])
    win_probability = stats.norm.cdf((mean - 1) / sqrt(1 / precision + 0.25))
    assert harness.sample_frequencies(10_000)[0] == approx(win_probability, abs=0.015)


def test_gaussian_thompson_learns_noise_of_each_arm(backend):
    harness = PolicyHarness(pb.GaussianThompson(), backend, 3)
    harness.update([0, 0, 1, 1], [10, 30, 20, 20])
    prior_variance = 2 * (100 + 900 + 400 + 400) / 4
    # The first arm's own variance is 100, the pooled one is 50, and the range is 20.
    noise_variances = np.array([100, 50, np.inf]) + 10**2 / 2
    precisions = 1 / prior_variance + 2 / noise_variances
    assert harness.state["spread"] == approx(precisions**-0.5)
    assert harness.state["mean"] == approx(2 * 20 / noise_variances / precisions)


def test_gaussian_thompson_with_known_noise_scales_its_prior(backend):
    harness = PolicyHarness(pb.GaussianThompson(sd=30), backend, 2).update([0], [50])
    precision = 1 / 5000 + 1 / 900
    assert harness.state["spread"] == approx([precision**-0.5, sqrt(5000)])
    assert harness.state["mean"] == approx([50 / 900 / precision, 0])


@pytest.mark.parametrize("container", [dict, pd.Series])
def test_beta_prior_is_matched_to_arms_by_label(container):
    policy = pb.BetaThompson(alpha=container({"b": 9, "a": 1}))
    assert pb.Agent(policy, ["a", "b"]).estimates() == {"a": 0.5, "b": 0.9}
    wrapped = pb.Agent(pb.PerContext(policy, 2), ["a", "b"], features=1)
    assert wrapped.estimates([1]) == {"a": 0.5, "b": 0.9}
    environment = pb.BernoulliBandit({"a": 0.1, "b": 0.2})
    assert pb.simulate(policy, environment, 1).policy.alpha == (1, 9)
    with pytest.raises(pb.InputError, match=r"missing \['c'\], unknown \['b'\]"):
        pb.Agent(policy, ["a", "c"])
    with pytest.raises(pb.InputError, match="needs shuffle=False"):
        pb.simulate(policy, pb.BernoulliBandit({"a": 0.1, "b": 0.2}, shuffle=True), 1)

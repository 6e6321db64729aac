"""The propensities of Thompson sampling, against closed forms and quadrature with SciPy."""

from math import hypot, inf

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.special import ndtr

from pybandit.numerics.posteriors import BetaPosteriors, NormalPosteriors

from support import known_posteriors as known

pytestmark = pytest.mark.filterwarnings("error")


def compute_propensity(family, first, second, arm=0):
    posteriors = family(np.array(first, float), np.array(second, float))
    return posteriors.compute_propensity(np.arange(len(first)), arm)


def compute_propensities(family, first, second):
    return [compute_propensity(family, first, second, arm) for arm in range(len(first))]


@pytest.mark.parametrize("other_sd", [0, 1e-200, 1e-6, 0.03, 1, 7, 1e6, 1e200])
def test_two_normals_match_the_closed_form(other_sd):
    for z in np.arange(-5, 5.1, 0.25):
        means = [0, z * hypot(1, other_sd)]
        assert compute_propensity(NormalPosteriors, means, [1, other_sd]) == approx(ndtr(-z), 0.015)
        assert compute_propensity(NormalPosteriors, means, [1, other_sd], 1) == approx(
            ndtr(z), 0.015
        )


@pytest.mark.parametrize("arm_count", [2, 10, 30, 1000])
@pytest.mark.parametrize(
    ("family", "first", "second"),
    [
        (NormalPosteriors, -3e9, 1e-3),
        (BetaPosteriors, 1, 1),
        (BetaPosteriors, 0.01, 0.01),
        (BetaPosteriors, 0.01, 1e15),
        (BetaPosteriors, 1e15, 1),
        (BetaPosteriors, 1e5, 1e9),
        (BetaPosteriors, 1e15, 1e15),
    ],
)
def test_equal_arms_have_equal_propensities(family, first, second, arm_count):
    parameters = np.full(arm_count, first), np.full(arm_count, second)
    assert compute_propensity(family, *parameters, arm_count - 1) == approx(1 / arm_count, 0.01)


@pytest.mark.parametrize("alphas", [[0.01, 0.03], [0.01, 1, 5], [1, 10, 100, 1000], [1e9, 3e9]])
def test_power_distributions_match_the_closed_form(alphas):
    """Beta(a, 1) has the CDF x^a, so the propensities are proportional to a."""
    propensities = compute_propensities(BetaPosteriors, alphas, np.ones(len(alphas)))
    assert propensities == approx(np.divide(alphas, sum(alphas)), 0.01)


@pytest.mark.parametrize("pulls", [1e2, 1e5, 1e9, 1e15])
@pytest.mark.parametrize("rate", [1e-4, 0.3, 0.999])
def test_arm_beats_a_uniform_arm_with_the_probability_of_its_mean(pulls, rate):
    propensities = compute_propensities(BetaPosteriors, [pulls * rate, 1], [pulls * (1 - rate), 1])
    assert propensities == approx([rate, 1 - rate], 0.015)


@pytest.mark.parametrize("shape", [1e7, 9e9, 2e10, 1e15])
def test_large_shapes_match_the_normal_limit(shape):
    """The difference of the logits has the standard deviation 2 / sqrt(shape)."""
    alphas = [shape, shape + 4 * shape**0.5]
    assert compute_propensity(BetaPosteriors, alphas, [shape, shape]) == approx(ndtr(-2), 0.005)


@pytest.mark.parametrize(
    ("family", "sample_parameters", "integrate"),
    [
        (NormalPosteriors, known.sample_normal_posteriors, known.integrate_normal),
        (BetaPosteriors, known.sample_beta_posteriors, known.integrate_beta),
        (BetaPosteriors, known.sample_arbitrary_shapes, known.integrate_beta),
    ],
)
def test_random_posteriors_match_scipy(family, sample_parameters, integrate):
    rng = np.random.default_rng(0)
    cases = [(*sample_parameters(rng, count), 0) for count in rng.choice([2, 3, 5, 10], 200)]
    expected = np.array([integrate(*case) for case in cases])
    actual = np.array([compute_propensity(family, *case) for case in cases])
    assert ((actual > 0) & (actual <= 1)).all()
    is_common, is_rare = expected > 1e-3, (expected <= 1e-3) & (expected > 1e-9)
    assert actual[is_common] == approx(expected[is_common], 0.02)
    assert np.median(abs(actual[is_common] / expected[is_common] - 1)) < 2e-4
    assert is_rare.sum() > 5
    assert actual[is_rare] == approx(expected[is_rare], 0.2)
    assert (actual[expected <= 1e-9] < 2e-9).all()


@pytest.mark.parametrize(
    ("family", "first", "second"),
    [
        (NormalPosteriors, [0, 50, 0], [1, 1, 1e9]),
        (BetaPosteriors, [1e6, 2e6, 0.01], [1e9, 1e9, 0.01]),
    ],
)
def test_dominated_arm_has_a_negligible_propensity_beside_a_wide_arm(family, first, second):
    assert 0 < compute_propensity(family, first, second) < 1e-15


@pytest.mark.parametrize("sd", [1e-3, 0.1, 0.3, 1, 10])
def test_arm_against_many_equal_arms_matches_scipy(sd):
    for mean in np.arange(-4, 3.1, 0.5):
        means, sds = np.array([0, *[mean] * 40]), np.array([1, *[sd] * 40])
        expected = known.integrate_normal(means, sds, 0)
        assert compute_propensity(NormalPosteriors, means, sds) == approx(expected, 0.025)


@pytest.mark.parametrize(
    ("means", "sds", "expected"),
    [
        ([1, 2, 2, 0], [0, 0, 0, 0], [0, 1, 0, 0]),
        ([1, 1, 1], [0, 0, 1], [1 / 2, 0, 1 / 2]),
        ([1e30, 1e30], [1, 1], [1, 0]),  # the noise is lost in rounding
        ([0, 5, 0], [inf, 1, inf], [1 / 2, 1 / 4, 1 / 4]),
        ([0, 0], [inf, inf], [3 / 4, 1 / 4]),
        ([0, 0, inf, inf], [1, inf, 0, 0], [0, 1 / 2, 1 / 2, 0]),
    ],
)
def test_tied_samples_go_to_the_lowest_arm(means, sds, expected):
    propensities = compute_propensities(NormalPosteriors, means, sds)
    assert propensities == approx(expected, 0.005)
    assert min(propensities) > 0


@pytest.mark.parametrize("family", [NormalPosteriors, BetaPosteriors])
def test_unavailable_arms_are_ignored(family):
    posteriors = family(np.array([1.0, 900.0, 1.0]), np.ones(3))
    assert posteriors.compute_propensity(np.array([0, 2]), 2) == approx(0.5, 1e-3)
    assert posteriors.compute_propensity(np.array([2]), 2) == 1

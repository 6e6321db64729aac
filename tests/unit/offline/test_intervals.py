import math

import numpy as np
import pytest
from scipy import stats

from pybandit.offline.intervals import (
    RewardScale,
    WeightedMean,
    compute_difference_interval,
    compute_terms,
    format_estimate,
)


def compute_interval(rewards, kind):
    rewards = np.asarray(rewards, dtype=float)
    scale = RewardScale(kind, (rewards.min(), rewards.max()))
    terms = compute_terms(np.ones(len(rewards)), rewards - scale.origin)
    mean = WeightedMean(np.array([[term.sum()] for term in terms]), scale)
    return tuple(mean.attach_interval(mean.value, mean.variance)[1:, 0].tolist())


@pytest.mark.parametrize(
    ("success_count", "row_count"), [(81, 263), (0, 20), (1, 29), (20, 20), (1, 1), (3, 10**5)]
)
def test_interval_of_binary_rewards_equals_wilson(success_count, row_count):
    wilson = stats.binomtest(success_count, row_count).proportion_ci(method="wilson")
    interval = compute_interval(np.arange(row_count) < success_count, "binary")
    assert interval == pytest.approx((wilson.low, wilson.high), rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("row_count", [10, 30, 1000])
def test_interval_of_symmetric_rewards_approximates_student(row_count):
    rewards = stats.norm.ppf((np.arange(row_count) + 0.5) / row_count)
    student = stats.t.interval(0.95, row_count - 1, scale=stats.sem(rewards))
    assert compute_interval(rewards, "real") == pytest.approx(student, rel=0.06)


def test_interval_of_two_real_rewards_is_unbounded():
    assert compute_interval([3.0, 4.0], "real") == (-math.inf, math.inf)


def test_interval_is_shift_equivariant_at_large_offset():
    rewards = np.random.default_rng(0).exponential(size=200)
    shifted = np.array(compute_interval(rewards + 1e9, "real")) - 1e9
    assert shifted == pytest.approx(compute_interval(rewards, "real"), abs=1e-5)


@pytest.mark.parametrize(
    ("sample", "is_extended"), [([0] * 90 + [2] * 10, True), ([0, 2] * 50, False)]
)
def test_population_tail_extends_upper_bound_of_skewed_rewards_only(sample, is_extended):
    scale = RewardScale("real", (0, 100))
    sums, all_sums = (
        np.sum(compute_terms(np.ones(len(rewards)), np.array(rewards)), axis=1, keepdims=True)
        for rewards in (sample, sample * 9 + [100])
    )
    plain, extended = (WeightedMean(sums, scale, p) for p in (None, WeightedMean(all_sums, scale)))
    (_, low, high), bounds = (m.attach_interval(m.value, m.variance) for m in (plain, extended))
    assert (bounds[1] == low, bounds[2] > high) == (True, is_extended)


def test_difference_interval_narrows_with_correlation():
    estimates = 0.5, (0.47, 0.53), 0.4, (0.36, 0.44)
    assert compute_difference_interval(*estimates, 0.0) == pytest.approx((0.05, 0.15))
    assert compute_difference_interval(*estimates, 1.0) == pytest.approx((0.09, 0.11))


def test_difference_interval_keeps_width_when_skewed_margins_cancel():
    # The first's upper margin equals the second's lower one. The symmetric margins are 2 and 8.
    assert compute_difference_interval(0.0, (-1.0, 4.0), 1.0, (-3.0, 17.0), 1.0) == (-16.0, 5.0)


def test_format_estimate_derives_decimals_from_interval_width():
    assert (
        format_estimate(0.123456, (0.1, 0.15))
        == "0.1235 (95% confidence interval 0.1000 to 0.1500)"
    )
    assert format_estimate(math.nan, (math.nan, math.nan)) == "no estimate"

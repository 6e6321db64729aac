"""The test of the actions against their propensities, and the change points."""

import numpy as np
import polars as pl
import pytest

from pybandit.logs import Log, read_log
from pybandit.logs.storage.drift import BinnedCounts, find_change_points


def make_log(actions, propensity=0.5, **options):
    return Log(actions=actions, rewards=np.zeros(len(actions)), propensity=propensity, **options)


def shuffle(values):
    return np.random.default_rng(0).permutation(values)


@pytest.mark.parametrize("propensity", [1 / 3, 0.333, np.full(1000, 1 / 3)])
def test_constant_is_tested_against_arm_counts(propensity):
    log = make_log(shuffle(np.repeat(["a", "b", "c"], [800, 100, 100])), propensity)
    assert "arm 'a' has 80% of the rows where 33.3% is expected" in log.propensity_mismatch


def test_rounded_constant_is_accepted_in_long_log():
    actions = np.arange(3_000_000) % 3
    assert make_log(actions, 0.332).propensity_mismatch is None
    assert make_log(actions, 0.33).propensity_mismatch


def test_constant_over_a_subset_of_arms_bounds_counts_from_above():
    assert make_log(np.tile([0, 1, 0, 2], 500)).propensity_mismatch is None
    assert make_log(np.zeros(2000, int), 1.0, arms=[0, 1]).propensity_mismatch is None
    assert "arm 0 has 60%" in make_log(np.tile([0, 1, 0, 2, 0], 500)).propensity_mismatch


def test_varying_propensities_are_not_tested():
    actions = np.arange(2000) % 10 == 0
    assert make_log(actions, np.where(actions, 0.1, 0.9)).propensity_mismatch is None


@pytest.mark.parametrize("propensity", ["uniform", "estimate"])
def test_late_arm_is_accepted_if_marked_unavailable(propensity):
    actions = np.r_[np.tile([0, 1], 600), np.tile([0, 1, 2], 400)]
    available = np.arange(3) < np.repeat([2, 3], 1200)[:, None]
    assert make_log(actions, propensity, available=available).propensity_mismatch is None


def test_deviation_names_rows_whatever_the_chunks():
    actions = np.arange(4096) % 2
    actions[1024:1152] = 1
    assert "rows 1,024 to 1,151" in make_log(actions).propensity_mismatch
    whole, chunked = BinnedCounts(4096, 2), BinnedCounts(4096, 2)
    whole.add(actions, np.full((4096, 2), 0.5))
    for chunk in np.array_split(actions, 585):
        chunked.add(chunk, np.full((len(chunk), 1), 0.5))
    assert whole.find_deviation() == chunked.find_deviation()


def test_split_parts_are_tested_on_their_own_rows():
    log = make_log(np.r_[np.arange(1000) % 10 == 0, np.arange(1000) % 2 == 0])
    assert log.propensity_mismatch
    first, second = log.split(0.5)
    assert "of the rows where 50% is expected" in first.propensity_mismatch
    assert second.propensity_mismatch is None


@pytest.mark.parametrize("propensity", ["uniform", "estimate", 0.5])
def test_rows_sorted_by_action_keep_propensities_until_ordered(propensity):
    frame = pl.DataFrame({"a": np.repeat([0, 1], 500), "r": 0, "t": shuffle(1000)})
    options = {"action": "a", "reward": "r", "propensity": propensity}
    log = read_log(frame, **options)
    assert log.propensity_range == pytest.approx((0.5, 0.5), abs=1e-3)
    assert "grouped by action" in log.propensity_mismatch
    ordered = read_log(frame, **options, order_by="t")
    assert (ordered.propensity_mismatch, ordered.is_grouped_by_action) == (None, False)


def test_nearly_deterministic_logging_policy_is_not_grouped():
    assert not make_log(np.repeat([0, 1], 500), np.full(1000, 0.999)).is_grouped_by_action


def test_change_points_are_exact_inside_a_bin():
    actions = np.repeat([0, 1, 0], [3333, 1234, 5433])
    assert find_change_points(actions, np.full((10_000, 2), 0.5), 1.0) == [3333, 4567]

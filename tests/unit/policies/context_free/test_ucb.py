"""UCB1 and its sliding-window variant against manually computed updates."""

from math import log, sqrt

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import pybandit as pb

from support.cases import get_test_id
from support.policy_harness import PolicyHarness, create_updated_harness


def test_ucb1_score_is_mean_plus_bonus(backend):
    harness, bonus = create_updated_harness(pb.UCB1(), backend), sqrt(2 * log(6))
    assert harness.get_scores() == approx([2 / 3 + bonus / sqrt(3), 1 / 2 + bonus, 1 / 4 + bonus])
    assert harness.select()[0] == 1


def test_sliding_window_ucb_uses_only_recent_rewards(backend):
    harness, bonus = (
        create_updated_harness(pb.SlidingWindowUCB(window=3, c=2), backend),
        2 * sqrt(log(3)),
    )
    assert harness.get_scores() == approx([1 / 2 + bonus / sqrt(2), np.inf, 1 / 4 + bonus])
    assert harness.select()[0] == 1


@pytest.mark.parametrize("window", [1, 7, 10])
@pytest.mark.parametrize("outlier", [1e17, -1e30, 55.1])
def test_sliding_window_ucb_forgets_outlier_exactly(window, outlier, backend):
    rng = np.random.default_rng(0)
    actions, rewards = rng.integers(3, size=60), rng.normal(5, 3, 60)
    clean, dirty = (PolicyHarness(pb.SlidingWindowUCB(window), backend, 3) for _ in range(2))
    for t, (action, reward) in enumerate(zip(actions, rewards, strict=True)):
        clean.update([action], [reward])
        dirty.update([action], [outlier if t == 12 else reward])
        if t >= 12 + window:
            assert clean.get_scores().tolist() == dirty.get_scores().tolist()
        recent = slice(max(t + 1 - window, 0), t + 1)
        expected = rewards[recent][actions[recent] == action].mean()
        assert clean.get_estimates()[action] == approx(expected)


def test_sliding_window_ucb_with_full_window_equals_ucb1(backend):
    environment = pb.GaussianBandit([0.1, 0.5, 0.3])
    windowed, plain = (
        pb.simulate(policy, environment, 500, 1, 0, backend, trace=True).actions
        for policy in (pb.SlidingWindowUCB(500, c=2), pb.UCB1(2))
    )
    assert (windowed == plain).all()


@pytest.mark.parametrize("policy", [pb.UCB1(), pb.KLUCB(), pb.SlidingWindowUCB()], ids=get_test_id)
def test_ucb_policy_selects_untried_arms_first(policy, backend):
    result = pb.simulate(policy, pb.BernoulliBandit([1, 1, 0, 0]), 4, backend=backend)
    assert result.pulls.tolist() == [[1, 1, 1, 1]]
    assert PolicyHarness(policy, backend, 4).update([0, 1, 3] * 5, [1] * 15).select()[0] == 2

"""The coverage, false positive rate and power of `compare` on a log."""

import numpy as np
import pytest

import pybandit as pb

from support.known_logs import GENERATORS, UNIFORM, LogGenerator


def compare_quickly(policies, log, seed, runs=None):
    return pb.compare(policies, log, None, runs, seed, "julia", 1, checkpoints=1)


@pytest.mark.parametrize(
    ("generator", "better", "worse"),
    [
        (
            LogGenerator(np.array([[0.1, 0.2, 0.3, 0.5]]), UNIFORM[:1]),
            pb.UCB1(0.5),
            pb.EpsilonGreedy(0.01),
        ),
        (
            LogGenerator(np.array([[0.1, 0.2, 0.3, 0.5]]), UNIFORM[:1]),
            pb.UCB1(0.5),
            pb.Greedy(initial=1),
        ),
        (GENERATORS["skewed"], pb.LinUCB(), pb.LinUCB(alpha=0)),
        (LogGenerator(np.array([[0.2, 0.8]]), np.full((1, 2), 0.5)), pb.UCB1(0.25), pb.Uniform()),
    ],
    ids=["stochastic", "deterministic", "contextual", "rare lock-in"],
)
def test_compare_covers_gap_of_expected_values_and_separates_better_learner(
    generator, better, worse
):
    environment = pb.DiscreteBandit(generator.means)
    horizon = round(4000 * generator.logging_policy.min())
    policies = {"better": better, "worse": worse}
    simulated = pb.compare(policies, environment, horizon, 1000, 0, "julia", 1)
    expected = simulated.gap("worse", "better").value / horizon
    logs = (generator.sample_log(4000, seed)[0] for seed in range(50))
    gaps = [compare_quickly(policies, log, seed).gap(*policies) for seed, log in enumerate(logs)]
    assert sum(gap.interval[0] <= expected <= gap.interval[1] for gap in gaps) >= 45
    assert sum(gap.interval[0] > 0 for gap in gaps) >= 25


def test_compare_keeps_dynamics_of_non_stationary_log():
    rng = np.random.default_rng(0)
    actions, best_arms = rng.integers(2, size=40_000), np.arange(40_000) // 1500 % 2
    clicks = rng.random(40_000) < np.where(actions == best_arms, 0.7, 0.2)
    log = pb.Log(actions=actions, rewards=clicks, propensity=0.5)
    policies = {"window": pb.SlidingWindowUCB(50), "thompson": pb.BetaThompson()}
    comparison = compare_quickly(policies, log, 0)
    assert comparison.contenders == ("window",)
    in_order = pb.replay(policies["window"], log, backend="julia")
    assert comparison["window"].mean == pytest.approx(in_order.mean, abs=0.005)


@pytest.mark.parametrize(("learns", "arm_count"), [(True, 3), (False, 3), (False, 30)])
def test_compare_on_heavy_tailed_revenue_controls_false_positive_rate(
    learns, arm_count, monkeypatch
):
    # Greedy never leaves the first arm, so it also serves as a fixed policy.
    monkeypatch.setattr(pb.Greedy, "learns", learns)
    rng, log_count, rejection_count = np.random.default_rng(0), 100, 0
    for seed in range(log_count):
        revenues = (rng.random(3000) < 0.1) * rng.lognormal(3.8, 2, 3000)
        actions = rng.integers(arm_count, size=3000)
        log = pb.Log(actions=actions, rewards=revenues, propensity=1 / arm_count)
        comparison = compare_quickly([pb.Greedy(), pb.Uniform()], log, seed, runs=16)
        rejection_count += len(comparison.contenders) == 1
    assert rejection_count <= 0.08 * log_count


@pytest.mark.parametrize(("policy_count", "runs", "log_count"), [(2, 2, 200), (10, None, 25)])
def test_compare_on_equal_arms_controls_familywise_error_rate(policy_count, runs, log_count):
    rng, rejection_count = np.random.default_rng(0), 0
    policies = pb.grid(pb.EpsilonGreedy(), epsilon=np.linspace(0.1, 1, policy_count))
    for seed in range(log_count):
        log = pb.Log(actions=rng.integers(5, size=900), rewards=rng.random(900), propensity=0.2)
        rejection_count += len(compare_quickly(policies, log, seed, runs).contenders) < policy_count
    assert rejection_count <= 0.08 * log_count

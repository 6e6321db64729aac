"""The coverage and error rates of replay, on synthetic and real logs."""

import numpy as np
import pytest

import pybandit as pb
from pybandit.offline.replay.replay import replay_many

from support.known_logs import GENERATORS, SKEWED, UNIFORM, LogGenerator, assert_no_replay_estimate


@pytest.mark.parametrize(("name", "runs"), [("uniform", 1), ("skewed", 1), ("dropped", 3)])
def test_replay_interval_has_nominal_coverage(name, runs):
    generator, log_count, covered_count = GENERATORS[name], 2000, 0
    arm_count = generator.arm_count
    true_value = generator.compute_value(np.full((3, arm_count), 1 / arm_count))
    for seed in range(log_count):
        log, _ = generator.sample_log(1500, seed)
        result = pb.replay(pb.Uniform(), log, runs=runs, seed=seed, backend="julia", workers=1)
        covered_count += result.interval[0] <= true_value <= result.interval[1]
    assert 0.93 <= covered_count / log_count <= 0.97


@pytest.mark.parametrize(("logging_policy", "runs"), [(UNIFORM, 1), (SKEWED, 5)])
def test_gap_of_equal_fixed_policies_has_nominal_false_positive_rate(
    logging_policy, runs, monkeypatch
):
    # Contexts differ in their click rate, and arms do not. Greedy never leaves the first arm.
    monkeypatch.setattr(pb.Greedy, "learns", False)
    generator = LogGenerator(np.repeat([[0.05], [0.2], [0.5]], 4, axis=1), logging_policy)
    policies, rejection_count = {"first": pb.Greedy(), "uniform": pb.Uniform()}, 0
    for seed in range(1000):
        log, _ = generator.sample_log(1500, seed)
        replays = replay_many(policies, log, runs=runs, seed=seed, backend="julia", workers=1)
        rejection_count += replays.compute_gap("first", "uniform").separated
    assert 20 <= rejection_count <= 80


def test_replay_interval_of_learner_covers_mean_of_selected_actions():
    means, covered_count = np.array([0.1, 0.15, 0.2, 0.3]), 0
    for seed in range(500):
        log, _ = LogGenerator(means[None], UNIFORM[:1]).sample_log(3000, seed)
        result = pb.replay(pb.EpsilonGreedy(0.02), log, seed=seed, backend="julia", workers=1)
        true_mean = np.average(means, weights=result.state["pulls"][0])
        covered_count += result.interval[0] <= true_mean <= result.interval[1]
    assert 0.92 <= covered_count / 500 <= 0.98


def test_replay_of_open_bandit_log_requires_floor(data, backend):
    path = data / "obd" / "men-bts.csv"
    log = pb.read_log(path, action="item_id", reward="click", propensity="propensity_score")
    assert_no_replay_estimate(pb.replay(pb.UCB1(), log, seed=0, backend=backend), "floor=")
    floored = pb.replay(pb.Uniform(), log, floor=0.02, seed=0, backend=backend)
    assert floored.biased
    assert floored.interval[0] <= floored.mean < floored.interval[1]

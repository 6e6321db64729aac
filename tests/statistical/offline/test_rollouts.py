"""Logs whose logging policy changes over time, and the false alarms on logs where it does not."""

import numpy as np
import pytest

import pybandit as pb

ROW_COUNT = 12_000
TIME = np.arange(ROW_COUNT) / ROW_COUNT
# The probability of arm 1. Each schedule has a mean of 0.5, so the total counts look uniform.
SCHEDULES = {
    "step": np.where(TIME < 0.5, 0.1, 0.9),
    "ramp": 0.1 + 0.8 * TIME,
    "short": np.where(np.abs(TIME - 0.3) < 0.02, 0.95, 0.481),
    "periodic": np.where(7 * TIME % 1 < 0.5, 0.2, 0.8),
}


def make_log(probabilities, propensity, contexts=None):
    """Return a log in which both arms have the reward `probabilities`, which confounds them."""
    actions = (np.random.default_rng(0).random(ROW_COUNT) < probabilities).astype(int)
    return pb.Log(contexts, actions=actions, rewards=probabilities, propensity=propensity)


@pytest.mark.parametrize("propensity", ["uniform", 0.5, np.full(ROW_COUNT, 0.5)])
@pytest.mark.parametrize("name", SCHEDULES)
def test_rollout_is_reported_by_every_estimator(name, propensity):
    log = make_log(SCHEDULES[name], propensity)
    estimates = pb.evaluate([0, 1], log, predictions=[0, 0])
    assert not any(estimate.reliable for estimate in estimates.values())
    assert "rollout" in estimates.notes[-1]


def test_rollout_is_reported_by_replay_and_compare(backend):
    log = make_log(SCHEDULES["step"], "uniform")
    result = pb.replay(pb.Uniform(), log, seed=0, backend=backend)
    assert result.biased
    assert "rollout" in result.notes[0]
    assert "rollout" in str(pb.compare([pb.Uniform()], log, runs=1, seed=0, backend=backend))


@pytest.mark.parametrize("has_context", [False, True])
@pytest.mark.parametrize("name", SCHEDULES)
def test_estimate_follows_rollout(name, has_context):
    probabilities, contexts = SCHEDULES[name], None
    if has_context:
        contexts = np.random.default_rng(1).normal(size=(ROW_COUNT, 2)) + TIME[:, None] - 0.5
        probabilities = 1 / (1 + (1 / probabilities - 1) * np.exp(contexts[:, 0] / 2))
    estimates = pb.evaluate(
        [0, 1], make_log(probabilities, "estimate", contexts), predictions=[0, 0]
    )
    assert estimates.reliable
    assert estimates["snips"].value == pytest.approx(probabilities.mean(), abs=0.007)


def test_late_arm_has_an_estimate_only_after_its_start():
    log = make_log(np.where(TIME < 0.3, 0.0, 0.5), "estimate")
    assert np.isnan(pb.evaluate([0, 1], log)["snips"].value)
    assert pb.evaluate([1, 0], log)["snips"].value == pytest.approx(0.35, abs=0.002)
    assert log.smallest_propensity < 1e-3
    assert log.split(0.5)[1].smallest_propensity == pytest.approx(0.5, abs=0.03)


def test_replay_of_rows_sorted_by_action_is_biased():
    actions = np.repeat([0, 1], [300, 100])
    log = pb.Log(actions=actions, rewards=actions, propensity=np.where(actions, 0.25, 0.75))
    assert "grouped by action" in pb.replay(pb.UCB1(), log, seed=0, backend="numpy").notes[0]
    assert pb.evaluate([0.5, 0.5], log).reliable


@pytest.mark.parametrize(
    ("row_count", "session_rows"), [(10, 1), (100, 1), (1000, 1), (20_000, 1), (20_000, 10)]
)
@pytest.mark.parametrize("arm_count", [2, 30])
def test_uniform_log_has_no_false_alarm(arm_count, row_count, session_rows):
    rng = np.random.default_rng(0)
    for _ in range(15):
        lengths = rng.geometric(1 / session_rows, row_count)
        actions = np.repeat(rng.integers(arm_count, size=row_count), lengths)[:row_count]
        log = pb.Log(actions=actions, rewards=0 * actions, propensity=1 / arm_count)
        assert log.propensity_mismatch is None

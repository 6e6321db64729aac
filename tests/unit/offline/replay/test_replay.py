import math
import tracemalloc
from dataclasses import dataclass

import numpy as np
import pytest

import pybandit as pb
from pybandit.core.seeds import ENVIRONMENT_STREAM, create_rng
from pybandit.offline.replay.replay import replay_many

from support.known_logs import (
    DETERMINISTIC,
    GENERATORS,
    MEANS,
    PARTIAL_SUPPORT,
    LogGenerator,
    assert_no_replay_estimate,
    extract_replay_values,
)


@dataclass(frozen=True)
class LookupPolicy(pb.Policy):
    """Selects a fixed arm in each one-hot context."""

    arms: tuple
    learns = False

    def start(self, problem):
        return {"last_step": np.zeros(1)}

    def select(self, state, step, rng):
        return self.arms[step.context.argmax()]

    def update(self, state, step, arm, reward):
        state["last_step"][0] = step.t


def test_replay_matches_hand_computed_values(backend):
    # UCB1 matches arm 0, then arm 1, then arm 0 twice, and then arm 1 again.
    log = pb.Log(
        actions=[1, 0, 0, 1, 1, 0, 0, 0, 1], rewards=[1, 1, 1, 0, 1, 1, 0, 1, 1], propensity=0.5
    )
    result = pb.replay(pb.UCB1(), log, backend=backend)
    assert result.curve.events.tolist() == [0, 1, 1, 2, 2, 3, 4, 4, 5]
    assert (result.matched.tolist(), result.value.tolist()) == ([5], [0.6])
    np.testing.assert_array_equal(result.curve.value[:6], [np.nan, 1, 1, 0.5, 0.5, 2 / 3])
    assert result.state["pulls"].tolist() == [[3, 2]]
    assert (result.backend, result.biased, result.log.propensity) == (backend, False, "number")


def test_rejection_sampling_uses_environment_stream():
    log, contexts = GENERATORS["dropped"].sample_log(3000, 0)
    (batch,) = log.iter_chunks()
    result = pb.replay(LookupPolicy((1, 0, 2)), log, runs=2, seed=5)
    for run in range(2):
        accepted = create_rng(5, run, ENVIRONMENT_STREAM).random(3000) < 0.1 / batch.propensities
        matched = accepted & (batch.actions == np.array([1, 0, 2])[contexts])
        assert result.matched[run] == result.state["last_step"][run, 0] == matched.sum()
        assert result.value[run] == batch.rewards[matched].mean()
        assert result.rejected[run] == (~accepted & (batch.actions >= 0)).sum()
    assert result.log.dropped_rows == (batch.actions < 0).sum() > 0


def test_replay_of_fixed_policy_on_uniform_log_equals_snips():
    log, contexts = GENERATORS["uniform"].sample_log(2000, 0)
    result = pb.replay(LookupPolicy((1, 3, 2)), log, runs=3)
    snips = pb.evaluate(np.eye(4)[[1, 3, 2]][contexts], log)["snips"]
    # Identical runs do not narrow the confidence interval.
    assert (result.mean, *result.interval) == pytest.approx((snips.value, *snips.interval))


@pytest.mark.parametrize("name", ["skewed", "gaussian"])
def test_replay_is_bit_identical_across_backends_workers_and_chunk_sizes(name):
    log, _ = GENERATORS[name].sample_log(1200, 0)
    policies = {"lin": pb.LinUCB(), "eps": pb.EpsilonGreedy(0.2), "uniform": pb.Uniform()}

    def run_replay(**options):
        return extract_replay_values(replay_many(policies, log, runs=3, seed=1, **options))

    expected = run_replay(backend="numpy", workers=1)
    for workers, chunk_rows in [(1, None), (2, 7), (3, 501)]:
        np.testing.assert_equal(
            run_replay(backend="julia", workers=workers, chunk_rows=chunk_rows), expected
        )


def test_replay_run_is_independent_of_other_runs_and_policies(backend):
    log, _ = GENERATORS["skewed"].sample_log(1000, 0)
    single = pb.replay(pb.EXP3(), log, runs=2, seed=3, backend=backend)
    policies = {"other": pb.UCB1(), "exp3": pb.EXP3()}
    batched = replay_many(policies, log, runs=4, seed=3, backend=backend, rotate=False)
    batched = batched.results["exp3"]
    assert batched.value[:2].tolist() == single.value.tolist()
    assert len(set(batched.value)) == 4


def test_replay_tunes_defaults_to_expected_match_count():
    log, _ = GENERATORS["skewed"].sample_log(2000, 0)
    assert pb.replay(pb.EXP3(), log).policy == pb.EXP3().resolve(pb.Problem(arms=4, horizon=200))


def test_paired_gap_separates_policies_with_overlapping_intervals():
    means = np.vstack([np.full((19, 2), 0.5), [[0.0, 1.0]]])
    log, _ = LogGenerator(means, np.full((20, 2), 0.5)).sample_log(2000, 0)
    policies = {"better": LookupPolicy((0,) * 19 + (1,)), "worse": LookupPolicy((0,) * 20)}
    replays = replay_many(policies, log)
    assert replays.results["better"].interval[0] < replays.results["worse"].interval[1]
    low, high = replays.compute_gap("better", "worse").interval
    assert 0 < low < 0.05 < high
    assert replays.compute_gap("worse", "better").interval == (-high, -low)


def test_replay_interval_of_learner_is_conditional():
    log, _ = GENERATORS["uniform"].sample_log(200, 0)
    for runs in (1, 2):
        learner, fixed = (pb.replay(p, log, runs=runs, seed=0) for p in (pb.UCB1(), pb.Uniform()))
        assert (learner.conditional, fixed.conditional) == (True, False)
        assert ("pb.compare" in repr(learner), "pb.compare" in repr(fixed)) == (True, False)


def test_between_run_variance_widens_interval():
    log, _ = LogGenerator(np.array([[0.5, 0.9]]), np.array([[0.5, 0.5]])).sample_log(20_000, 0)
    result = pb.replay(pb.Softmax(0.02), log, runs=8, seed=0, backend="julia")
    assert result.value.std() > 0.1
    assert result.interval[1] - result.interval[0] > 0.1


@pytest.mark.parametrize("propensity", [None, "estimate"])
def test_rejection_sampling_corrects_ranking_on_confounded_log(propensity):
    # Arm 1 is better in each context, but the logging policy prefers arm 0 where rates are high.
    generator = LogGenerator(np.array([[0.6, 0.7], [0.1, 0.2]]), np.array([[0.9, 0.1], [0.1, 0.9]]))
    policies = {"worse": LookupPolicy((0, 0)), "better": LookupPolicy((1, 1))}
    plain = replay_many(policies, generator.sample_log(20_000, 0, propensity=0.5)[0], seed=0)
    assert plain.compute_gap("better", "worse").interval[1] < 0
    low, high = (
        replay_many(policies, generator.sample_log(20_000, 0, propensity)[0], seed=0)
        .compute_gap("better", "worse")
        .interval
    )
    assert 0 < low < 0.1 < high


def test_replay_without_matches_gives_no_estimate():
    log = pb.Log(np.ones((4, 1)), actions=[0] * 4, rewards=[1] * 4, propensity=0.5, arms=[0, 1])
    result = pb.replay(LookupPolicy((1,)), log)
    assert result.matched.tolist() == [0]
    assert_no_replay_estimate(result, "never selected")
    gap = replay_many({"a": LookupPolicy((0,)), "b": LookupPolicy((1,))}, log).compute_gap("a", "b")
    assert math.isnan(gap.value)
    assert not gap.separated


def test_replay_with_few_matches_reports_count_and_interval():
    rng = np.random.default_rng(0)
    log = pb.Log(
        actions=rng.integers(500, size=300_000),
        rewards=rng.random(300_000) < 0.1,
        propensity="uniform",
    )
    result = pb.replay(pb.Uniform(), log, seed=0, backend="julia")
    assert 500 < result.matched[0] < 700
    assert result.interval[1] - result.interval[0] == pytest.approx(0.048, abs=0.008)
    assert f"{result.matched[0]} events" in repr(result)


def test_replay_without_support_gives_no_estimate():
    log, _ = LogGenerator(MEANS, PARTIAL_SUPPORT).sample_log(3000, 0)
    assert_no_replay_estimate(pb.replay(pb.Uniform(), log, seed=0), "never selects")


def test_replay_with_wrong_constant_propensity_is_marked_biased():
    log, _ = GENERATORS["skewed"].sample_log(3000, 0, propensity=0.25)
    result = pb.replay(LookupPolicy((1, 0, 2)), log)
    assert result.biased
    assert "biased" in repr(result)


def test_replay_rejects_deterministic_log():
    generator = LogGenerator(MEANS, DETERMINISTIC)
    with pytest.raises(pb.InputError, match=r"Agent\(explore=0.05\)"):
        pb.replay(pb.UCB1(), generator.sample_log(500, 0)[0])
    assert_no_replay_estimate(
        pb.replay(pb.UCB1(), generator.sample_log(3000, 0, "estimate")[0]), "No estimate"
    )


def test_replay_with_floor_reports_clipped_fraction():
    log, _ = GENERATORS["skewed"].sample_log(3000, 0)
    result = pb.replay(pb.Uniform(), log, floor=0.2, seed=0)
    fraction = (next(log.iter_chunks()).propensities < 0.2).mean()
    assert (result.floor, result.clipped, result.biased) == (0.2, fraction, True)
    assert f"floor of 0.2 clips the propensities of {fraction:.1%}" in repr(result)
    inactive, exact = (pb.replay(pb.Uniform(), log, floor=floor, seed=0) for floor in (0.05, None))
    assert (inactive.mean, inactive.biased) == (exact.mean, False)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"policy": pb.UCB1}, "policy must be a Policy"),
        ({"log": "clicks.csv"}, "read_log"),
        (
            {"policy": pb.BetaThompson(), "log": GENERATORS["gaussian"].sample_log(50, 0)[0]},
            "needs rewards",
        ),
        ({"runs": 0}, "runs"),
        ({"runs": 10**8}, "fewer runs"),
        ({"floor": 0}, "floor"),
        ({"floor": 1.5}, "floor"),
        ({"checkpoints": 0}, "checkpoints"),
        ({"workers": 0}, "workers"),
    ],
)
def test_replay_invalid_argument_raises_input_error(overrides, message):
    with pytest.raises(pb.InputError, match=message):
        pb.replay(
            **{"policy": pb.UCB1(), "log": GENERATORS["skewed"].sample_log(50, 0)[0]} | overrides
        )


@pytest.mark.slow
def test_replay_peak_memory_is_independent_of_row_count():
    def measure_peak(row_count):
        log, _ = GENERATORS["skewed"].sample_log(row_count, 0)
        tracemalloc.start()
        policies = {"lin": pb.LinUCB(), "uniform": pb.Uniform()}
        replay_many(policies, log, runs=2, seed=0, backend="julia", workers=1)
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak_bytes

    assert measure_peak(1_400_000) < 1.2 * measure_peak(140_000)

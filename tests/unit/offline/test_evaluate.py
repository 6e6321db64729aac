import math
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import pybandit as pb

from support.known_logs import (
    DETERMINISTIC,
    GENERATORS,
    MEANS,
    PARTIAL_SUPPORT,
    UNIFORM,
    LogGenerator,
)


def assert_no_estimate(estimates, expected_note):
    assert all(math.isnan(x) for item in estimates.values() for x in (item.value, *item.interval))
    assert not estimates.reliable
    assert expected_note in estimates.notes[0]
    assert "no estimate" in repr(estimates)


def test_evaluate_without_support_gives_no_estimate():
    log, _ = LogGenerator(MEANS, PARTIAL_SUPPORT).sample_log(3000, 0)
    assert_no_estimate(pb.evaluate(pb.Uniform(), log), "never selects")


def test_evaluate_with_tiny_effective_sample_size_gives_no_estimate():
    log, _ = LogGenerator(MEANS, np.tile([0.333, 0.333, 0.333, 0.001], (3, 1))).sample_log(5000, 0)
    assert_no_estimate(pb.evaluate([0, 0, 0, 1], log), "effective sample size")


def test_evaluate_deterministic_log_accepts_only_logging_policy():
    generator = LogGenerator(MEANS, DETERMINISTIC)
    log, contexts = generator.sample_log(3000, 0)
    with pytest.raises(pb.InputError, match=r"Agent\(explore=0.05\)"):
        pb.evaluate(pb.Uniform(), log)
    low, high = pb.evaluate(generator.logging_policy[contexts], log)["snips"].interval
    assert low < generator.compute_value(generator.logging_policy) < high
    estimated, _ = generator.sample_log(3000, 0, "estimate")
    assert_no_estimate(pb.evaluate(pb.Uniform(), estimated), "never selects")


def test_evaluate_warns_on_wrong_propensities():
    log, _ = LogGenerator(MEANS, UNIFORM).sample_log(3000, 0, propensity=0.1)
    estimates = pb.evaluate(pb.Uniform(), log)
    assert not estimates["ips"].reliable
    assert "mean importance weight is 2.5" in estimates.notes[0]


@pytest.mark.parametrize(
    ("shares", "note"), [((0.8, 0.8), "of the rows where 50%"), ((0.1, 0.9), "as in a rollout")]
)
def test_evaluate_reports_actions_that_contradict_propensities(shares, note):
    actions, rewards = np.random.default_rng(0).random((2, 4000)) < [
        np.repeat(shares, 2000),
        [0.3] * 4000,
    ]
    estimates = pb.evaluate(pb.Uniform(), pb.Log(actions=actions, rewards=rewards, propensity=0.5))
    assert not any(estimate.reliable for estimate in estimates.values())
    assert note in estimates.notes[-1]


def test_repr_aligns_values_after_longest_name():
    estimates = pb.evaluate(pb.Uniform(), GENERATORS["uniform"].sample_log(300, 0)[0])
    renamed = replace(estimates, by_name={"shrinkage_dr": estimates["dr"], "dm": estimates["dm"]})
    names = [line[:16] for line in repr(renamed).splitlines()[1:5]]
    assert names == [f"  {name:14}" for name in ("shrinkage_dr", "dm", "weights", "log")]


def test_evaluate_restricts_policy_to_available_arms():
    available = np.tile([[1, 1], [0, 1], [0, 0]], (100, 1))
    log = pb.Log(
        actions=list("abz" + "bbz") * 50,
        rewards=[1, 0, 1, 0, 0, 1] * 50,
        propensity=[0.5, 1, 1] * 100,
        arms=["a", "b"],
        available=available,
    )
    estimates = pb.evaluate(pb.Uniform(), log)
    assert estimates["ips"].value == 0.25
    assert estimates.log.offerless_rows == 100
    with pytest.raises(
        pb.InputError, match=r"probabilities\[1\] must be 0 for the unavailable arm 'a'"
    ):
        pb.evaluate([0.5, 0.5], log)


def create_array_with_entry(value):
    array = np.full((9000, 4), 0.25)
    array[8500, 2] = value
    return array


@pytest.mark.parametrize(
    ("policy", "predictions", "message"),
    [
        (pb.LinUCB(), None, "pb.replay"),
        ("uniform", None, "array of numbers"),
        (np.full((10, 4), 0.25), None, r"shape \(9000, 4\)"),
        (create_array_with_entry(0.3), None, r"probabilities\[8500\] sums to 1.05"),
        (create_array_with_entry(-0.25), None, r"probabilities\[8500, 2\]"),
        (create_array_with_entry(np.nan), None, r"probabilities\[8500, 2\]"),
        (pb.Uniform(), create_array_with_entry(np.inf), r"predictions\[8500, 2\]"),
        (pb.Uniform(), np.zeros(9000), "predictions must have shape"),
    ],
)
def test_evaluate_invalid_argument_raises_input_error(policy, predictions, message):
    log, _ = GENERATORS["uniform"].sample_log(9000, 0)
    with pytest.raises(pb.InputError, match=message):
        pb.evaluate(policy, log, predictions=predictions)


def test_evaluate_peak_memory_is_independent_of_row_count():
    def measure_peak(row_count):
        log, _ = GENERATORS["skewed"].sample_log(row_count, 0)
        probabilities = np.full((row_count, 4), 0.25, dtype=np.float32)
        tracemalloc.start()
        pb.evaluate(probabilities, log, predictions=probabilities)
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak_bytes

    assert measure_peak(700_000) < 1.2 * measure_peak(70_000)

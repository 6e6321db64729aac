"""The accuracy and coverage of off-policy estimates, on synthetic and real logs."""

import numpy as np
import pytest

import pybandit as pb

from support.known_logs import GENERATORS, create_target_policy


def read_open_bandit_log(data, name):
    context = [f"user_feature_{index}" for index in range(4)]
    path = data / "obd" / f"men-{name}.csv"
    return pb.read_log(
        path, action="item_id", reward="click", context=context, propensity="propensity_score"
    )


@pytest.mark.parametrize("name", GENERATORS)
def test_evaluate_intervals_have_nominal_coverage(name):
    generator, log_count = GENERATORS[name], 2000
    policy = create_target_policy(generator.arm_count)
    true_value = generator.compute_value(policy)
    biased_model = generator.means[:, : generator.arm_count] + 0.05
    covered_count = dict.fromkeys(("ips", "snips", "dm", "dr"), 0)
    for seed in range(log_count):
        log, contexts = generator.sample_log(1500, seed)
        estimates = pb.evaluate(policy[contexts], log, predictions=biased_model[contexts])
        for key, estimate in estimates.items():
            covered_count[key] += estimate.interval[0] <= true_value <= estimate.interval[1]
    assert covered_count.pop("dm") / log_count >= 0.93
    assert all(0.93 <= count / log_count <= 0.97 for count in covered_count.values()), covered_count


@pytest.mark.parametrize("name", ["uniform", "skewed", "dropped", "gaussian"])
def test_evaluate_with_fitted_model_recovers_true_value(name):
    generator = GENERATORS[name]
    policy = create_target_policy(generator.arm_count)
    log, contexts = generator.sample_log(100_000, 1)
    estimates = pb.evaluate(policy[contexts], log)
    for key in ("snips", "dm", "dr"):
        assert estimates[key].value == pytest.approx(generator.compute_value(policy), abs=0.02)
    assert estimates["ips"].value == pytest.approx(generator.compute_value(policy), rel=0.03)
    assert estimates.reliable
    assert estimates.log.dropped_rows == log.dropped_rows


def test_evaluate_open_bandit_log_matches_reference_values(data):
    estimates = pb.evaluate(pb.Uniform(), read_open_bandit_log(data, "bts"))
    assert round(estimates["ips"].value, 6) == 0.003009
    assert round(estimates["snips"].value, 6) == 0.003189
    assert (round(estimates.mean_weight, 3), round(estimates.effective_rows)) == (0.943, 656)
    assert not estimates.reliable


def test_evaluate_heavy_weights_and_rare_clicks_keeps_coverage_and_warns(data):
    (batch,) = read_open_bandit_log(data, "bts").iter_chunks()
    rng, covered_count = np.random.default_rng(0), np.zeros(4)
    for _ in range(300):
        clicks = rng.random(len(batch)) < 0.005
        log = pb.Log(actions=batch.actions, rewards=clicks, propensity=batch.propensities)
        estimates = pb.evaluate(pb.Uniform(), log, predictions=np.full(34, 0.004))
        covered_count += [
            item.interval[0] <= 0.005 <= item.interval[1] for item in estimates.values()
        ]
        assert not estimates.reliable
    assert covered_count.min() >= 0.9 * 300


@pytest.mark.parametrize(("name", "sd"), [("skewed", None), ("dropped", None), ("gaussian", 1.0)])
def test_fit_simulator_recovers_means_from_confounded_log(name, sd):
    generator = GENERATORS[name]
    environment = pb.fit_simulator(generator.sample_log(100_000, 0)[0])
    expected = generator.means[environment.contexts.argmax(axis=1), : generator.arm_count]
    assert np.abs(environment.means - expected).max() < (0.05 if sd else 0.025)
    assert environment.sd == pytest.approx(sd, abs=0.02)
    assert environment.contexts.mean(axis=0) == pytest.approx(1 / 3, abs=0.02)
    assert len(environment.contexts) < 100_000

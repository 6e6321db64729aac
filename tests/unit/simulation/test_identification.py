import numpy as np
import pytest

import pybandit as pb
from pybandit.core.values import deep_equal

from support.cases import assert_same_result, get_test_id

POLICIES = [pb.SuccessiveElimination(), pb.LUCB(), pb.TopTwoThompson(), pb.SequentialHalving(200)]
EASY = pb.BernoulliBandit([0.1, 0.9])


class Uniforms(pb.Environment):
    def sample_rounds(self, state, steps, rng):
        return pb.Rounds([0.0, 1.0], noise=rng.random(len(steps)) - 0.5)


class LateChange(pb.Environment):
    def sample_rounds(self, state, steps, rng):
        return pb.Rounds(0.5 + 0.1 * np.outer(steps >= 20_000, [0, 1]))


@pytest.mark.parametrize("policy", POLICIES, ids=get_test_id)
def test_backends_match_each_other_and_simulate(policy):
    environment = pb.GaussianBandit(pb.NormalPrior(4), sd=0.5, shuffle=True)
    expected, actual = (
        pb.identify_best_arm(policy, environment, 0.1, 300, 5, 1, backend)
        for backend in ("numpy", "julia")
    )
    assert_same_result(actual, expected)
    assert actual.has_stopped.any()
    trace = pb.simulate(actual.policy, environment, 300, 5, 1, "julia", trace=True).actions
    for run, (actions, time) in enumerate(zip(trace, actual.stopping_times, strict=True)):
        assert np.bincount(actions[:time], minlength=4).tolist() == actual.pulls[run].tolist()
        assert (actions[time:] == actual.recommended_arms[run]).all()


@pytest.mark.parametrize("policy", POLICIES, ids=get_test_id)
@pytest.mark.parametrize("workers", [1, 2])
def test_runs_that_change_lanes_match_simulate(policy, workers):
    environment = pb.GaussianBandit(pb.NormalPrior(3), sd=0.5, shuffle=True)
    result = pb.identify_best_arm(policy, environment, 0.1, 700, 83, 1, "julia", workers)
    expected = pb.simulate(result.policy, environment, 700, 83, 1, "julia")
    assert deep_equal(result.state, expected.state)
    assert np.array_equal(result.order, expected.order)
    if not isinstance(policy, pb.SequentialHalving):
        assert 0 < result.unfinished_count < 40
        assert len(set(result.stopping_times // 64)) > 4


def test_simple_regret_uses_means_of_each_run(backend):
    environment = pb.GaussianBandit(pb.NormalPrior(3), shuffle=True)
    result = pb.identify_best_arm(pb.SequentialHalving(4), environment, None, 9, 20, 0, backend)
    before, after = (pb.simulate(result.policy, environment, t, 20, 0, backend) for t in (8, 9))
    assert result.simple_regret == pytest.approx(after.regret - before.regret)
    assert 0 < result.error_rate == np.mean(result.simple_regret > 0) < 1
    assert result.mean_simple_regret == pytest.approx(result.simple_regret.mean())


def test_unfinished_runs_are_neither_errors_nor_successes():
    result = pb.identify_best_arm(pb.LUCB(), EASY, max_horizon=48, runs=16, seed=0, backend="julia")
    is_unfinished = ~result.has_stopped
    assert 0 < result.unfinished_count == is_unfinished.sum() < 16
    assert (result.recommended_arms == np.where(is_unfinished, -1, 1)).all()
    assert (np.isnan(result.simple_regret) == is_unfinished).all()
    assert (result.stopping_times[is_unfinished] == 48).all()
    assert (result.error_rate, result.mean_simple_regret) == (0, 0)
    assert f"{result.unfinished_count} reached max_horizon=48 without" in repr(result)


def test_any_of_tied_best_arms_is_correct():
    environment = pb.BernoulliBandit([0.5, 0.5])
    result = pb.identify_best_arm(pb.SequentialHalving(), environment, None, 20, 8, 0, "numpy")
    assert (set(result.recommended_arms), result.error_rate) == ({0, 1}, 0)
    assert result.policy.budget == 20


def test_delta_defaults_to_that_of_policy():
    own, replaced = (
        pb.identify_best_arm(pb.LUCB(1e-6), EASY, delta, seed=0, backend="numpy")
        for delta in (None, 0.2)
    )
    assert (own.policy.delta, replaced.policy.delta) == (1e-6, 0.2)
    assert own.stopping_times > replaced.stopping_times


@pytest.mark.parametrize("max_horizon", [100, 10**12])
def test_user_defined_environment_stops_early(max_horizon, backend):
    result = pb.identify_best_arm(pb.LUCB(), Uniforms(), None, max_horizon, 5, 0, backend)
    assert result.recommended_arms.tolist() == [1] * 5
    assert result.error_rate == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"policy": pb.UCB1()}, "needs a policy with a stopping rule"),
        ({"environment": [0.1, 0.9]}, "needs an environment"),
        ({"environment": pb.BernoulliBandit([0.4, 0.6], drift=0.1)}, "change between steps"),
        ({"environment": pb.LinearBandit(np.eye(2))}, "change between steps"),
        ({"environment": pb.BudgetedBandit([1, 0], [[1], [1]], [5])}, "has budgets"),
        ({"environment": LateChange(), "policy": pb.SequentialHalving(30_000)}, "change between"),
        ({"delta": 1}, "delta must be below 1"),
        ({"max_horizon": 0}, "max_horizon must be between"),
        ({"runs": 10**8, "environment": pb.BernoulliBandit([0.5] * 1000)}, "over the limit"),
    ],
)
def test_invalid_argument_raises_input_error(arguments, message):
    defaults = {"policy": pb.LUCB(), "environment": EASY, "seed": 0, "backend": "julia"}
    with pytest.raises(pb.InputError, match=message):
        pb.identify_best_arm(**defaults | arguments)

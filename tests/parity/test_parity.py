"""One seed gives the same bits on both backends, for any number of workers."""

from itertools import cycle

import numpy as np
import pytest

import pybandit as pb
from pybandit.backends import job
from pybandit.core.values import deep_equal

from support.cases import (
    POLICIES,
    assert_same_result,
    create_environments,
    create_logs,
    get_test_id,
    is_compatible,
)

ENVIRONMENTS, LOGS = create_environments(), create_logs()


@pytest.mark.parametrize("policy", POLICIES, ids=get_test_id)
def test_simulate_matches_across_backends(policy, monkeypatch):
    monkeypatch.setattr(job, "_BLOCK_COST", 1)  # small jobs then have blocks for several workers
    compatible = [
        environment
        for environment in ENVIRONMENTS
        if is_compatible(policy, environment.get_problem(70))
    ]
    assert compatible
    for environment, workers, lane_runs in zip(
        compatible, cycle([1, 2, 3]), cycle([5, 1, 19, 3, 4]), strict=False
    ):
        runs = 2 if policy.reads_context or environment.get_problem(70).features else lane_runs
        settings = {"horizon": 70, "runs": runs, "seed": 3, "trace": True, "checkpoints": 9}
        reference = pb.simulate(
            policy, environment, backend="numpy", workers=1, discount=0.9, **settings
        )
        kernel = pb.simulate(
            policy, environment, backend="julia", workers=workers, discount=0.9, **settings
        )
        assert (reference.backend, kernel.backend) == ("numpy", "julia")
        assert_same_result(reference, kernel)


@pytest.mark.parametrize("policy", POLICIES, ids=get_test_id)
def test_replay_matches_across_backends(policy):
    problems = [pb.Problem(len(g.arms), g.features, g.arm_features, rewards="binary") for g in LOGS]
    compatible = [
        log for log, problem in zip(LOGS, problems, strict=True) if is_compatible(policy, problem)
    ]
    assert compatible
    for log, workers in zip(compatible, cycle([2, 3, 1]), strict=False):
        reference = pb.replay(policy, log, runs=2, seed=4, backend="numpy", workers=1)
        kernel = pb.replay(policy, log, runs=2, seed=4, backend="julia", workers=workers)
        assert deep_equal(reference.state, kernel.state)
        for name in ("matched", "reward", "value"):
            assert deep_equal(getattr(reference, name), getattr(kernel, name))
        assert deep_equal(vars(reference.curve), vars(kernel.curve))


def create_long_cases():
    rng = np.random.default_rng(8)
    theta = rng.standard_normal((9, 4))
    raw = 1.7e9 + rng.random((400, 3)) * [1e6, 1e6, 1]
    for policy in (pb.LinUCB(), pb.LinearThompson(), pb.LinearKnapsack(alpha=0.2)):
        yield policy, pb.LinearBandit(theta)
        yield policy, pb.LinearBandit(np.zeros((9, 4)))
        yield policy, pb.DiscreteBandit(rng.random((400, 3)), raw)
    for means in ([0.9, 0.9, 0.89], [1.0, 1.0, 0.999], [0.0, 0.0, 0.001]):
        yield pb.KLUCB(), pb.BernoulliBandit(means)
    yield pb.EXP3(0.5), pb.SwitchingBandit([[1, 0], [0, 1]], every=1000)
    yield pb.Gittins(), pb.BernoulliBandit([0.6, 0.6])


@pytest.mark.parametrize(("policy", "environment"), list(create_long_cases()))
def test_long_runs_match_across_backends(policy, environment):
    """Covers the variance bounds, KL-UCB's pruning, EXP3's shift and the end of Gittins's table."""
    reference, kernel = (
        pb.simulate(policy, environment, 2500, seed=1, backend=backend, trace=True)
        for backend in ("numpy", "julia")
    )
    assert_same_result(reference, kernel)


@pytest.mark.parametrize("policy", [p for p in POLICIES if not p.reads_context], ids=get_test_id)
def test_scalar_and_simd_runs_match(policy):
    environment = pb.BernoulliBandit(pb.UniformPrior(20))
    few, many = (pb.simulate(policy, environment, 3000, n, 9, "julia", trace=True) for n in (3, 40))
    assert (few.actions == many.actions[:3]).all()
    assert deep_equal(few.state, {name: array[:3] for name, array in many.state.items()})


def test_every_expert_type_matches_across_backends():
    rng = np.random.default_rng(2)
    experts = [
        pb.TableExperts(rng.integers(3, size=(4, 5))),
        lambda contexts: contexts.argmax(axis=1) % 3,
        pb.LinearExperts(rng.standard_normal((9, 3, 5))),
        pb.TableExperts(rng.dirichlet(np.ones(3), size=(2, 2)), contexts=np.eye(5)[[4, 1]]),
        pb.ConstantExperts([2]),
        pb.UniformExpert(),
    ]
    environment = pb.DiscreteBandit(rng.random((5, 3)))
    for cls in (pb.EXP4, pb.EXP4P, pb.EpochGreedy, pb.ILoveToConBandits):
        results = (
            pb.simulate(cls(experts), environment, 1100, 1, 0, b, trace=True)
            for b in ("numpy", "julia")
        )
        assert_same_result(*results)


@pytest.mark.parametrize("runs", [1, 5])
@pytest.mark.parametrize("delay", [0, 9])
@pytest.mark.parametrize(
    "environment",
    [
        pb.BernoulliBandit(pb.UniformPrior(3), shuffle=True),
        pb.GaussianBandit([0.0, 0.1, 0.2], sd=[1, 2, 3]),
        pb.GaussianBandit([0.0, 0.1, 0.2], drift=0.05),
    ],
    ids=["shuffled", "per-arm sd", "drifting"],
)
@pytest.mark.parametrize("policy", [pb.ExploreThenCommit(4), pb.SequentialHalving(30)], ids=str)
def test_blocks_after_commitment_match(policy, environment, delay, runs):
    expected, actual = (
        pb.simulate(policy, environment, 400, runs, 3, backend, delay=delay, trace=True)
        for backend in ("numpy", "julia")
    )
    assert (expected.actions[:, 128:] == expected.actions[:, -1:]).all()
    assert_same_result(actual, expected)

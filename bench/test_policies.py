"""Every policy, through `simulate`, `replay` and `Agent`, on Julia against its NumPy reference."""

from dataclasses import dataclass

import numpy as np
import pytest

import pybandit as pb
from bench.pybandit_calls import (
    POLICIES,
    create_agent_call,
    create_replay_call,
    create_simulate_call,
)
from bench.timing import TimedCall
from pybandit.core.registry import get_classes

POLICIES_WITH_BASELINE = {type(policy) for policy in POLICIES.values()}
DISTINCT_CONTEXTS = 20


@dataclass(frozen=True)
class ProblemSize:
    """Julia runs `multiplier` times the reference's `steps`, to amortize its fixed overhead."""

    arms: int
    features: int
    arm_features: int
    steps: int
    multiplier: int
    target: int


# For context-free policies, and for those that read a context.
SIZES = {
    "small": (ProblemSize(10, 0, 0, 1000, 256, 100), ProblemSize(10, 3, 3, 400, 128, 100)),
    "large": (ProblemSize(100, 0, 0, 500, 64, 10), ProblemSize(100, 64, 8, 100, 8, 10)),
}


class Case:
    def __init__(self, name, size):
        self.policy = get_classes("policy")[name]()
        self.size = SIZES[size][self.policy.reads_context]
        self.arm_feature_count = self.size.arm_features * self.policy.needs_arm_features
        self.name = f"{name}-{size}"
        self.target = None if type(self.policy) in POLICIES_WITH_BASELINE else self.size.target
        self.means = np.linspace(0.05, 0.95, self.size.arms)

    def create_environment(self):
        rng, arms, features = np.random.default_rng(0), self.size.arms, self.size.features
        if not features:
            return pb.BernoulliBandit(self.means)
        means = rng.random((DISTINCT_CONTEXTS, arms))
        contexts = rng.normal(size=(DISTINCT_CONTEXTS, features))
        if isinstance(self.policy, pb.PerContext):
            return pb.DiscreteBandit(means, contexts)
        if isinstance(self.policy, pb.LinearKnapsack):
            costs, budgets = rng.random((*means.shape, 2)), [self.size.steps] * 2
            return pb.BudgetedBandit(means, costs, budgets, contexts)
        theta = rng.normal(size=(arms, features)) / np.sqrt(features)
        return pb.LogisticBandit(theta, rng.normal(size=self.arm_feature_count))

    def sample_rows(self, row_count):
        """Return contexts, each arm's click and each arm's features."""
        rng, arms, features = np.random.default_rng(0), self.size.arms, self.size.features
        contexts = rng.normal(size=(row_count, features))
        if isinstance(self.policy, pb.PerContext):
            contexts = contexts[rng.integers(DISTINCT_CONTEXTS, size=row_count)]
        clicks = (rng.random((row_count, arms)) < self.means).astype(float)
        shape = row_count, arms, self.arm_feature_count
        arm_features = rng.normal(size=shape) if self.arm_feature_count else None
        return contexts if features else None, clicks, arm_features

    def create_log(self, row_count):
        contexts, clicks, arm_features = self.sample_rows(row_count)
        arms = self.size.arms
        actions = np.random.default_rng(1).integers(arms, size=row_count)
        rewards = clicks[np.arange(row_count), actions]
        options = {"propensity": 1 / arms, "arms": range(arms), "arm_features": arm_features}
        return pb.Log(contexts, actions=actions, rewards=rewards, **options)


@pytest.fixture(
    params=[(name, size) for size in SIZES for name in get_classes("policy")], ids="-".join
)
def case(request):
    return Case(*request.param)


@pytest.fixture
def compare_with_reference(case, compare_timings, record_row):
    def run(mode, create_call, target):
        julia, numpy = (create_call("julia", case.size.multiplier), create_call("numpy", 1))
        compare_timings(julia, numpy)
        ratio = numpy.unit_seconds / julia.unit_seconds
        record_row(f"{case.name}-{mode}", ratio, "x NumPy", julia, numpy, at_least=target)
        return julia.result, numpy.result

    return run


def test_simulate(case, compare_with_reference):
    env, steps = case.create_environment(), case.size.steps

    def create_call(backend, runs):
        call = create_simulate_call(case.policy, env, steps, runs, backend)
        return TimedCall(backend, call, steps * runs)

    julia, numpy = compare_with_reference("simulate", create_call, case.target)
    assert julia.regret[0] == numpy.regret[0]


def test_replay(case, compare_with_reference):
    def create_call(backend, multiplier):
        # One row in `arms` matches. With too few matches, only the setup would be timed.
        row_count = case.size.steps * multiplier * case.size.arms // 10
        return TimedCall(
            backend, create_replay_call(case.policy, case.create_log(row_count), backend), row_count
        )

    julia, _ = compare_with_reference("replay", create_call, case.target)
    assert julia.matched[0] > 0


def test_agent(case, compare_with_reference):
    size, steps = case.size, case.size.steps // 4

    def create_call(backend, _):
        agent = pb.Agent(
            case.policy, size.arms, size.features, 1, backend, arm_features=case.arm_feature_count
        )
        return TimedCall(backend, create_agent_call(agent, *case.sample_rows(steps)), steps)

    julia, numpy = compare_with_reference("agent", create_call, 1)
    assert julia == numpy

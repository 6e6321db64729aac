"""A pool with a constant expert for every arm gains one for an added arm."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import pybandit as pb
from pybandit.core.values import deep_equal

for_each_class = pytest.mark.parametrize(
    "policy_class", [pb.EXP4, pb.EXP4P, pb.EpochGreedy, pb.ILoveToConBandits]
)


def create_trained_agent(policy, rows, backend):
    rng = np.random.default_rng(0)
    actions = rng.integers(2, size=rows)
    rewards = rng.random(rows) < 0.1 + 0.3 * actions
    log = pb.Log(actions=actions, rewards=rewards, propensity="uniform")
    return pb.Agent.from_log(policy, log, seed=0, backend=backend)


def select_arms(agent, means, step_count):
    rng, arms = np.random.default_rng(1), []
    for _ in range(step_count):
        arms.append((decision := agent.select()).arm)
        agent.update(decision, float(rng.random() < means[decision.arm]))
    return np.array(arms)


@for_each_class
@pytest.mark.parametrize(("mean", "best_arm"), [(1.0, 2), (0.0, 1)])
def test_arm_added_late_wins_only_if_it_is_best(policy_class, mean, best_arm):
    # ILoveToConBandits has just solved for its weights, and its schedule's next solve is at 2^17.
    agent = create_trained_agent(policy_class(), 2**16 + 1, "julia")
    agent.add_arm(2)
    assert np.mean(select_arms(agent, [0.1, 0.4, mean], 3000)[-500:] == best_arm) > 0.8


@for_each_class
def test_loaded_agent_adds_same_expert(policy_class, tmp_path):
    agent = create_trained_agent(policy_class(), 70, "numpy")
    for arm in 2, 3:
        agent.save(tmp_path / "agent")
        loaded = pb.Agent.load(tmp_path / "agent", "numpy")
        for copy in agent, loaded:
            copy.add_arm(arm)
        assert (loaded.policy, len(loaded.policy.pool)) == (agent.policy, arm + 2)
        assert deep_equal(loaded.state, agent.state)


@for_each_class
def test_backends_agree_after_added_arms(policy_class):
    agents = [create_trained_agent(policy_class(), 70, b) for b in ("numpy", "julia")]
    for arm in 2, 3:
        for agent in agents:
            agent.add_arm(arm)
        assert deep_equal(*(select_arms(agent, [0.1, 0.4, 1, 0], 20) for agent in agents))
    assert deep_equal(*(agent.state for agent in agents))


@pytest.mark.parametrize(
    ("experts", "count"),
    [(None, 5), (pb.ConstantExperts(), 4), (pb.ConstantExperts([1]), 1), (pb.UniformExpert(), 1)],
)
def test_only_pool_that_covers_every_arm_grows(experts, count):
    agent = pb.Agent(pb.EXP4(experts), 2, backend="numpy")
    agent.add_arm(2)
    agent.add_arm(3)
    assert agent.state["log_weight"].tolist() == [0] * count


def test_added_expert_starts_at_mean_weight():
    agent = create_trained_agent(pb.EXP4(pb.ConstantExperts(), gamma=0.3), 500, "numpy")
    agent.add_arm(2)
    assert agent.probabilities()[2] == approx(0.7 / 3 + 0.1)


@pytest.mark.parametrize(
    "policy", [pb.EXP4(), pb.EXP4(gamma=0.2), pb.EXP4P(), pb.EXP4P(p_min=0.01), pb.EXP4P(bonus=0.1)]
)
def test_only_default_parameters_follow_arm_count(policy):
    agent, expected = (pb.Agent(policy, k, backend="numpy", horizon=10**4) for k in (2, 30))
    for arm in range(2, 30):
        agent.add_arm(arm)
    assert repr(agent.policy) == repr(expected.policy)

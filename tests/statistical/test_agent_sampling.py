import numpy as np
import pytest

import pybandit as pb
from pybandit.core.values import deep_equal

from support.agents import ARMS, create_agent, run_steps
from support.cases import DEFAULTS, get_test_id


@pytest.mark.parametrize("explore", [0, 0.3])
@pytest.mark.parametrize("policy", DEFAULTS, ids=get_test_id)
def test_decision_probability_matches_selection_frequency(policy, explore):
    agent, count, arm_features = create_agent(policy, "julia", explore=explore), 1500, np.eye(3, 2)
    run_steps(agent, 12)
    arms = [d.arm for d in agent.select_many([[1, 1]] * count, arm_features=[arm_features] * count)]
    decision = agent.select([1, 1], arm_features=arm_features, draws=3000)
    assert decision.estimated == ("Thompson" in get_test_id(policy))
    assert decision.probability == pytest.approx(arms.count(decision.arm) / count, abs=0.05)


@pytest.mark.parametrize("policy", [p for p in DEFAULTS if p != pb.Greedy()], ids=get_test_id)
def test_add_arm_keeps_state_and_new_arm_is_selected(policy):
    agent = create_agent(policy, "julia")
    run_steps(agent, 30)
    before = agent.state
    agent.add_arm("gold")
    for name, array in before.items():
        assert deep_equal(agent.state[name][tuple(map(slice, array.shape))], array)
    assert "gold" in {decision.arm for decision in run_steps(agent, 3000)}


def test_to_log_with_exploration_supports_off_policy_evaluation(backend):
    def collect_log(explore):
        agent = pb.Agent(pb.Greedy(), ARMS, seed=0, backend=backend, explore=explore)
        decisions = agent.select_many(3000)
        return agent.to_log(decisions, [decision.arm == "blue" for decision in decisions])

    with pytest.raises(pb.InputError, match="explore="):
        pb.evaluate(pb.Uniform(), collect_log(0))
    low, high = pb.evaluate(pb.Uniform(), log := collect_log(0.5))["snips"].interval
    assert low < 1 / 3 < high
    assert pb.replay(pb.Greedy(initial=1), log, seed=0, backend=backend).mean > 0.95

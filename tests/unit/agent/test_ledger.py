"""Decision ids, duplicate rewards, budget reservations and atomic batches."""

import copy
import json
import random

import numpy as np
import pytest

import pybandit as pb
from pybandit.agent.ledger import Ledger
from pybandit.core.values import deep_equal

from support.agents import create_agent, parametrize_policies, run_steps


def round_trip(decision):
    return pb.Decision.from_json(decision.to_json())


def to_version_1(decision):
    return pb.Decision.from_json(json.dumps(json.loads(decision.to_json()) | {"version": 1}))


def test_id_is_unique_across_equal_seeds_and_takes_no_part_in_equality():
    first, second = (pb.Agent(pb.Uniform(), 3, seed=0).select() for _ in range(2))
    assert first.id != second.id
    assert (first == second, first != second, len({first, second})) == (True, False, 1)
    assert round_trip(first).id == first.id
    assert isinstance(json.loads(first.to_json())["id"], str)


@parametrize_policies
def test_duplicate_reward_is_learned_once(policy, backend):
    agent = create_agent(policy, backend)
    decisions, state = run_steps(agent, 3), agent.state
    for decision in decisions[::-1]:
        agent.update(decision, 1)
        agent.update(round_trip(decision), 0)
    assert agent.updates == 3
    assert deep_equal(agent.state, state)


def test_duplicate_is_recognized_in_batch_after_saving_and_after_retraining(tmp_path):
    agent = pb.Agent(pb.Greedy(), 1, backend="numpy")
    first, second, third = agent.select_many(3)
    agent.update_many([third, first, third], [1, 3, 100])
    agent.add_arm(1)
    agent.save(tmp_path / "agent")
    log = agent.to_log([third, first, third], [1, 3, 100])
    retrained = pb.Agent.from_log(pb.Greedy(), log)
    for other in agent, pb.Agent.load(tmp_path / "agent"), copy.copy(agent), retrained:
        other.update_many([first, second, third], [100, 5, 100])
        assert (other.updates, other.estimates()[0]) == (3, 3)


def test_version_1_decisions_have_no_id_and_all_count():
    agent = pb.Agent(pb.Greedy(), 1, backend="numpy")
    decision = to_version_1(agent.select())
    agent.update_many([decision, round_trip(decision)], [1, 0])
    assert (decision.id, agent.updates) == (None, 2)


@pytest.mark.parametrize("order", ["consecutive", "shuffled", "distinct agents"])
def test_ledger_keeps_exactly_the_learned_ids_for_the_window_in_bounded_space(order, monkeypatch):
    monkeypatch.setattr("pybandit.agent.ledger.DUPLICATE_WINDOW", window := 700)
    ids = list(range(2**100, 2**100 + 6000))
    if order == "shuffled":
        random.Random(0).shuffle(ids)
    elif order == "distinct agents":
        ids = [decision_id << 10 for decision_id in ids]
    ledger = Ledger()
    for index, decision_id in enumerate(ids):
        assert not ledger.is_learned(decision_id)
        ledger.mark_learned(decision_id)
        if index % 2500 == 0:
            ledger = Ledger.from_record(ledger.to_record())
        assert ledger.is_learned(ids[max(index - window + 1, 0)])
    assert len(ledger.recent_pages) + len(ledger.older_pages) <= 2 * window


@pytest.fixture
def buyer(backend):
    options = {"budgets": [100, 2], "largest_costs": [1, 0.5], "horizon": 10}
    return pb.Agent(pb.LinearKnapsack(), 2, 1, backend=backend, **options)


def test_select_reserves_budget_until_update(buyer, tmp_path):
    decisions = [buyer.select([1]) for _ in range(4)]
    buyer.save(tmp_path / "agent")
    for agent in buyer, pb.Agent.load(tmp_path / "agent", buyer.backend):
        with pytest.raises(pb.BudgetSpentError, match=r"reserved=\[4.0, 2.0\], for 4 decisions"):
            agent.select([1])
        agent.update_many(decisions[:2] * 2, [1] * 4, [[1, 0.25]] * 4)
        assert (agent.spent, agent.reserved) == ([2, 0.5], [2, 1])
        agent.select([1])
        with pytest.raises(pb.BudgetSpentError):
            agent.select([1])


def test_select_many_reserves_all_or_nothing(buyer):
    with pytest.raises(pb.BudgetSpentError):
        buyer.select_many([[1]] * 5)
    assert buyer.reserved == [0, 0]
    buyer.select_many([[1]] * 4)
    assert buyer.reserved == [4, 2]


def test_decision_of_copy_or_version_1_is_charged_and_releases_nothing(buyer):
    own, foreign = buyer.select([1]), copy.copy(buyer).select([1])
    buyer.update_many([foreign, to_version_1(own)], [1, 1], [[1, 0.5]] * 2)
    assert (buyer.spent, buyer.reserved) == ([2, 1], [1, 0.5])


def interrupt_call(agent, method, call_index):
    """Raise `KeyboardInterrupt` after one call of a method of `agent`."""
    original, counter = getattr(agent, method), iter(range(call_index + 1))

    def call(*arguments, **options):
        result = original(*arguments, **options)
        if next(counter) == call_index:
            delattr(agent, method)
            raise KeyboardInterrupt
        return result

    setattr(agent, method, call)


@parametrize_policies
def test_interrupted_batch_leaves_agent_unchanged(policy, backend):
    options = {"explore": 0.3, "budgets": [50]}
    agent, untouched = (create_agent(policy, backend, **options) for _ in range(2))
    query = {"contexts": np.arange(8).reshape(4, 2), "arm_features": np.ones((4, 3, 2)), "draws": 0}
    outcomes = [1, 0, 1, 1], [[0.5]] * 4
    interrupt_call(agent, "select", 2)
    with pytest.raises(KeyboardInterrupt):
        agent.select_many(**query)
    decisions = agent.select_many(**query)
    interrupt_call(agent, "update", 2)
    with pytest.raises(KeyboardInterrupt):
        agent.update_many(decisions, *outcomes)
    assert (agent.updates, agent.spent, agent.reserved) == (0, [0], [4])
    agent.update_many(decisions, *outcomes)
    untouched.update_many(untouched.select_many(**query), *outcomes)
    assert deep_equal(agent.state, untouched.state)
    assert agent.select_many(**query) == untouched.select_many(**query)

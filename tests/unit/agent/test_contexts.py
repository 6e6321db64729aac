"""The delayed reward of a decision that an earlier agent made."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import pybandit as pb
from pybandit.core.values import deep_equal

ROW = {"age": 30, "city": "Hue", "device": "phone"}


def train_agent(cities=("Hue", "Vinh"), ages=(20, 40), policy=None, backend="numpy", **options):
    columns = {"city": cities * 2, "age": ages * 2, "device": ["phone"] * 4}
    frame = pl.DataFrame(columns | {"item": list("aabb"), "click": [1, 0, 0, 1]})
    options = {"context": ["age", "city"], "standardize": True} | options
    log = pb.read_log(frame, action="item", reward="click", propensity=0.5, **options)
    return pb.Agent.from_log(policy or pb.LinUCB(), log, 0, backend)


@pytest.mark.parametrize("is_encoded", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        {"cities": ("Hanoi", "Hue")},
        {"ages": (10, 18)},
        {"arms": ["c", "b", "a"]},
        {"context": ["city"]},
    ],
)
def test_delayed_reward_reaches_same_features_after_retraining(change, is_encoded, backend):
    old = train_agent()
    new, expected = (train_agent(backend=backend, **change) for _ in range(2))
    decision = old.select(old.encoding.encode(ROW) if is_encoded else ROW, available=["a"])
    decision = pb.Decision.from_json(decision.to_json())
    logged_contexts = next(new.to_log([decision], [1]).iter_chunks()).values
    assert logged_contexts.tolist() == [new.encoding.encode(ROW).tolist()]
    new.update(decision, 1)
    expected.update(expected.select(ROW, available=["a"]), 1)
    assert deep_equal(new.state, expected.state)


@pytest.mark.parametrize(("value", "category"), [("Hanoi", "Hanoi"), (pd.NA, None), (np.nan, None)])
def test_category_unknown_to_old_agent_reaches_its_new_feature(value, category):
    new, expected = (train_agent(cities=(category, "Hue")) for _ in range(2))
    decision = train_agent().select(ROW | {"city": value}, available=["a"])
    new.update(pb.Decision.from_json(decision.to_json()), 1)
    expected.update(expected.select(ROW | {"city": category}, available=["a"]), 1)
    assert deep_equal(new.state, expected.state)


def test_incompatible_decision_raises_input_error():
    named, unnamed = train_agent(), pb.Agent(pb.LinUCB(), ["a", "b"], features=4)
    cases = [
        (train_agent(context=["age", "device"]), named.select(ROW), "incompatible.*'device'"),
        (named, unnamed.select(np.ones(4)), "incompatible.*it has no column names"),
        (unnamed, named.select(ROW), "incompatible.*this agent has no column names"),
        (train_agent(ages=(1, 2)), named.select([1, 0, 0.5, 0.5]), "incompatible.*'city'"),
        (train_agent(arms=["b"]), named.select(ROW, available=["a"]), "unknown arm 'a'"),
    ]
    for agent, decision, message in cases:
        state = agent.state
        with pytest.raises(pb.InputError, match=message):
            agent.update(decision, 1)
        assert deep_equal(agent.state, state)


def test_context_free_policy_accepts_decision_with_any_encoding():
    agent = train_agent(policy=pb.UCB1(), context=["device"])
    agent.update_many([train_agent().select(ROW), train_agent(policy=pb.UCB1()).select()], [1, 1])
    assert agent.updates == 6


def test_probabilities_and_arm_features_follow_their_arms(backend):
    old = pb.Agent(pb.EXP3(0.5), list("abc"), seed=0, arm_features=1)
    old.update(old.select(available=["a"]), 1)
    decision = old.select(arm_features=[[1], [2], [3]])._replace(arm="a")
    exp3, shared = (
        pb.Agent(policy, list("ba"), backend=backend, arm_features=1)
        for policy in (pb.EXP3(0.5), pb.SharedLinUCB())
    )
    exp3.update(decision, 1), shared.update(decision, 1)
    assert exp3.state["log_weight"].tolist() == [0, 0.25 / decision.probabilities[0]]
    assert shared.state["weights"].tolist() == [0.5]

from collections import namedtuple

import numpy as np
import pandas as pd
import polars as pl
import pytest

import pybandit as pb

ROW_TYPES = {
    "dict": dict,
    "Series": pd.Series,
    "pandas": lambda row: pd.DataFrame([row], index=[7]),
    "Polars": lambda row: pl.DataFrame([row]),
    "namedtuple": lambda row: namedtuple("Row", row)(**row),
    "record": lambda row: pd.DataFrame([row]).to_records(index=False)[0],
}
FRAME = pd.DataFrame({"x": [1.0, 2, 3, 5], "y": [7.0, 1, 0, 2], "a": [0, 1, 0, 1], "r": 1})


@pytest.mark.parametrize("row_type", ROW_TYPES)
@pytest.mark.parametrize("source", ["encoding", "frame", "first row"])
def test_context_is_matched_by_name(row_type, source, tmp_path):
    if source == "encoding":
        log = pb.read_log(FRAME, action="a", reward="r", context=["x", "y"], propensity=0.5)
    else:
        contexts = FRAME[["x", "y"]] if source == "frame" else FRAME[["x", "y"]].to_numpy()
        log = pb.Log(contexts, actions=FRAME.a, rewards=FRAME.r, propensity=0.5)
    agent = pb.Agent.from_log(pb.LinUCB(), log)
    if source == "first row":
        agent.select(pd.Series({"x": 0, "y": 0}))
    agent.save(tmp_path / "agent")
    agent, row = pb.Agent.load(tmp_path / "agent"), ROW_TYPES[row_type]({"id": 9, "y": 4, "x": 3})
    vector = (1.0, 3.0, 4.0)[-agent.features :]
    assert agent.select(row).context == agent.select_many([row])[0].context == vector
    assert agent.estimates(row) == agent.estimates(vector)
    with pytest.raises(pb.InputError, match="'y'"):
        agent.select(ROW_TYPES[row_type]({"z": 4, "x": 3}))


def test_series_without_column_names_is_a_vector():
    log = pb.read_log(
        FRAME, action="a", reward="r", context=["x"], propensity=0.5, standardize=True
    )
    for agent in pb.Agent.from_log(pb.LinUCB(), log), pb.Agent(pb.LinUCB(), 2, 2):
        for series in pd.Series([1, 4]), pd.Series([1, 4], [8, 5]), pd.Series([4, 1], [1, 0]):
            assert agent.select(series).context == (1, 4)
    encoded = pd.Series({"x": 4, "intercept": 1})
    assert pb.Agent.from_log(pb.LinUCB(), log).select(encoded).context == (1, 4)


def test_decision_follows_names_between_agents_without_encoding():
    old, new = (pb.Agent(pb.LinUCB(), 1, 2) for _ in range(2))
    new.select(pd.Series({"y": 0, "x": 0}))
    new.update(old.select(pd.Series({"x": 1, "y": 0})), 1)
    assert new.estimates({"x": 1, "y": 0}) == {0: 0.5}


@pytest.mark.parametrize("arms", [("a", "b"), (1, 0)])
@pytest.mark.parametrize(
    "convert",
    [
        dict,
        pd.Series,
        lambda rows: pd.DataFrame(list(rows.values()), list(rows)),
        lambda rows: pd.DataFrame(list(rows.values()), list(rows), ["price", "size"]),
        lambda rows: pl.DataFrame({str(arm): row for arm, row in rows.items()}),
    ],
)
def test_arm_features_are_matched_by_arm(arms, convert):
    agent = pb.Agent(pb.SharedLinUCB(), arms, arm_features=2)
    rows = convert({arms[1]: [3, 4], arms[0]: [1, 2]})
    (decision,) = agent.select_many(1, arm_features=[rows])
    assert agent.select(arm_features=rows).arm_features == decision.arm_features == ((1, 2), (3, 4))
    assert agent.scores(arm_features=rows) == agent.scores(arm_features=[[1, 2], [3, 4]])


def test_columns_of_arm_features_are_matched_by_name():
    agent = pb.Agent(pb.SharedLinUCB(), ["a", "b"], arm_features=2)
    frame = pd.DataFrame({"price": [1, 3], "size": [2, 4]})
    for rows in frame, frame[["size", "price"]], frame[["size", "price"]].to_dict("records"):
        assert agent.select(arm_features=rows).arm_features == ((1, 2), (3, 4))
    with pytest.raises(pb.InputError, match="no row for arm 'b'"):
        agent.select(arm_features=frame.set_axis(["a", "c"]))


@pytest.mark.parametrize("convert", [dict, pd.Series])
def test_available_and_costs_are_matched_by_label(convert):
    budgets, largest = convert({"money": 9, "time": 9}), convert({"time": 0.5, "money": 1})
    agent = pb.Agent(pb.UCB1(), ["a", "b"], budgets=budgets, largest_costs=largest)
    decision = agent.select(available=convert({"b": True, "a": False}))
    assert (decision.offered, agent.reserved) == (("b",), [1, 0.5])
    agent.update(decision, 1, convert({"time": 0.25, "money": 1}))
    agent.update_many(agent.select_many(1), [1], pd.DataFrame({"time": [0.5], "money": [0]}))
    assert agent.spent == [1, 0.75]


@pytest.mark.parametrize("convert_rewards", [dict, pd.Series])
@pytest.mark.parametrize("convert_decisions", [dict, pd.Series, None])
def test_rewards_are_matched_to_decisions_by_label_or_id(convert_decisions, convert_rewards):
    agent = pb.Agent(pb.Greedy(), 3)
    decisions = [agent.select(available=[arm]) for arm in range(3)]
    keys = [decision.id for decision in decisions]
    if convert_decisions:
        keys = ["u", "v", "w"]
        decisions = convert_decisions(dict(zip(keys, decisions, strict=True)))
    with pytest.raises(pb.InputError, match="rewards"):
        agent.update_many(decisions, convert_rewards({keys[0]: 0, keys[1]: 1, "other": 2}))
    rewards = convert_rewards({keys[arm]: arm for arm in (2, 0, 1)})
    assert next(agent.to_log(decisions, rewards).iter_chunks()).rewards.tolist() == [0, 1, 2]
    agent.update_many(decisions, rewards)
    assert agent.estimates() == {0: 0, 1: 1, 2: 2}


def test_select_many_matches_arm_features_to_rows_of_contexts():
    agent = pb.Agent(pb.HybridLinUCB(), 1, 1, arm_features=1)
    arm_features = pd.Series([np.array([[2]]), np.array([[1]])], ["v", "u"])
    decisions = agent.select_many(pd.DataFrame({"x": [1, 2]}, ["u", "v"]), None, arm_features)
    assert [(*d.context, *d.arm_features[0]) for d in decisions] == [(1, 1), (2, 2)]

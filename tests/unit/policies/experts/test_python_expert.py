"""Classifiers, strings and frames name arms by label, and other numbers by index."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx  # noqa: PT013

import pybandit as pb


class Classifier:
    """Predicts its first class for a positive context, and otherwise its second."""

    def __init__(self, *classes):
        self.classes_ = np.array(classes)

    def predict(self, contexts):
        return self.classes_[(contexts[:, 0] <= 0) * 1]

    def predict_proba(self, contexts):
        return np.tile([0.6, 0.3, 0.1], (len(contexts), 1))


def create_agent(expert, arms, backend="numpy"):
    return pb.Agent(pb.EXP4(expert, gamma=1e-20), arms, features=1, seed=0, backend=backend)


def repeat(row, container=np.array):
    return lambda contexts: container([row] * len(contexts))


@pytest.mark.parametrize(
    ("expert", "arms", "expected"),
    [
        (Classifier(1, 2, 3), [1, 2, 3], [1, 0, 0]),
        (Classifier(0, 1, 2), [2, 0, 1], [0, 1, 0]),
        (Classifier(1.0, 2.0), ["3", "2", "1"], [0, 0, 1]),
        (Classifier("a", "b").predict, ["c", "b", "a"], [0, 0, 1]),
        (Classifier("a", "b", "c").predict_proba, ["c", "a", "b"], [0.1, 0.6, 0.3]),
        (Classifier(1, 2, 3).predict_proba, [3, 2], [0.25, 0.75]),
        (Classifier("retired", "b"), ["b", "new"], [0.5, 0.5]),
        (repeat("a"), ["b", "a"], [0, 1]),
        (repeat("a", pd.Series), ["b", "a"], [0, 1]),
        (repeat("a", pl.Series), ["b", "a"], [0, 1]),
        (repeat({"a": 0.75, "b": 0.25}, pd.DataFrame), ["b", "c", "a"], [0.25, 0, 0.75]),
        (repeat({"1": 0.75, "2": 0.25}, pl.DataFrame), [2, 1], [0.25, 0.75]),
        (repeat([0.75, 0.25], pd.DataFrame), [1, 0], [0.25, 0.75]),
        (repeat([0.75, 0.25], pd.DataFrame), ["b", "a"], [0.75, 0.25]),
        (repeat(1), [1, 2, 3], [0, 1, 0]),
        (repeat(1, pd.Series), [1, 2, 3], [0, 1, 0]),
        (repeat([0.75, 0.25]), [1, 0], [0.75, 0.25]),
    ],
)
def test_output_is_matched_to_arms(expert, arms, expected, backend):
    probabilities = create_agent(expert, arms, backend).probabilities([1.0])
    assert list(probabilities.values()) == approx(expected)


@pytest.mark.parametrize(
    ("expert", "arms", "label"),
    [
        (Classifier(0, 1, 2), [1, 2, 3], "0"),
        (Classifier(0, 1), ["a", "b"], "0"),
        (Classifier("a", "B"), ["a", "b"], "'B'"),
        (repeat("c"), ["a", "b"], "'c'"),
        (repeat({"p0": 0.5, "p1": 0.5}, pd.DataFrame), [0, 1], "'p0'"),
    ],
)
def test_label_that_is_not_an_arm_raises_input_error(expert, arms, label):
    with pytest.raises(pb.InputError, match=f"expert 0 has the label {label}, which is not one of"):
        create_agent(expert, arms).select([1.0])


@pytest.mark.parametrize("labels", [(2, 1), ("west", "east")])
def test_simulate_replay_and_pickle_match_by_label(labels, backend):
    contexts, policy = np.array([[1.0], [-1.0]]), pb.EXP4(Classifier(*labels), gamma=1e-20)
    environment = pb.DatasetBandit(contexts, labels)
    result = pb.simulate(policy, environment, 50, seed=0, backend=backend)
    assert result.reward.tolist() == [50]
    rewards = [1, 0, 0, 1]
    log = pb.Log(contexts[[0, 0, 1, 1]], actions=labels * 2, rewards=rewards, propensity=0.5)
    assert pb.replay(policy, log, seed=0, backend=backend).mean == 1
    copy = pickle.loads(pickle.dumps(result.policy))
    assert copy.pool.query_python_experts(contexts)[:, 0].tolist() == [[0, 1], [1, 0]]


def test_shuffled_environment_rejects_labels_but_not_indices():
    environment = pb.DatasetBandit([[1.0], [-1.0]], [0, 1], shuffle=True)
    with pytest.raises(pb.InputError, match="shuffle=False"):
        pb.simulate(pb.EXP4(Classifier(0, 1)), environment, 5)
    assert pb.simulate(pb.EXP4(repeat(0)), environment, 5).pulls.sum() == 5


@pytest.mark.parametrize(
    "expert", [Classifier(7, 8, 9).predict_proba, repeat([1 / 3, 2 / 3])], ids=["labels", "indices"]
)
def test_advice_survives_add_arm_and_load(expert, tmp_path):
    agent = create_agent(expert, [8, 7])
    agent.add_arm(0)
    agent.save(tmp_path / "agent")
    loaded = pb.Agent.load(tmp_path / "agent", policy=pb.EXP4(expert, gamma=1e-20))
    for copy in agent, loaded:
        assert copy.probabilities([1.0]) == approx({8: 1 / 3, 7: 2 / 3, 0: 0})


def test_check_policy_binds_labels_of_environment():
    environment = pb.DatasetBandit([[1.0], [-1.0]], ["west", "east"])
    pb.check_policy(pb.EXP4(Classifier("west", "east")), [environment])


def test_classifier_advises_added_arm():
    agent = create_agent(Classifier("new", "a"), ["a", "b"])
    agent.add_arm("new")
    assert agent.select([1.0]).arm == "new"

"""Labelled arguments of environments are matched by label."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import pybandit as pb


@pytest.mark.parametrize("container", [dict, pd.Series])
@pytest.mark.parametrize("cls", [pb.BernoulliBandit, pb.GaussianBandit])
def test_integer_labels_of_means_are_arm_indices(cls, container):
    assert cls(container({2: 0.3, 0: 0.1, 1: 0.2})) == cls([0.1, 0.2, 0.3])
    named = cls(container({"b": 0.3, "a": 0.1}))
    assert (named.means.tolist(), named.arm_labels) == ([0.3, 0.1], ["b", "a"])


@pytest.mark.parametrize("container", [dict, pd.DataFrame, pl.DataFrame])
def test_discrete_bandit_orders_columns_by_arm_index(container):
    means = container({"1": [0.2, 0.4], "0": [0.1, 0.3]})
    assert pb.DiscreteBandit(means) == pb.DiscreteBandit([[0.1, 0.2], [0.3, 0.4]])


def test_discrete_bandit_matches_rows_and_lists_of_dicts():
    expected = pb.DiscreteBandit([[0.1, 0.2], [0.3, 0.4]], [[1], [2]])
    rows = [{"a": 0.1, "b": 0.2}, {"b": 0.4, "a": 0.3}]
    assert pb.DiscreteBandit(rows, [[1], [2]]) == expected
    contexts = pd.DataFrame({"x": [2, 1]}, ["old", "young"])
    assert pb.DiscreteBandit(pd.DataFrame(rows, ["young", "old"]), contexts) == expected


def test_dataset_bandit_matches_labels_by_index():
    frame = pd.DataFrame({"x": [1, 2, 3], "y": ["c", "a", "b"]})
    expected = pb.DatasetBandit([[1], [2], [3]], ["c", "a", "b"])
    assert pb.DatasetBandit(frame[["x"]], frame["y"].sort_values()) == expected
    with pytest.raises(pb.InputError, match="row index of labels differs from that of contexts"):
        pb.DatasetBandit(frame[["x"]].iloc[[2, 0]], frame["y"].iloc[[2, 1]])


@pytest.mark.parametrize("cls", [pb.LinearBandit, pb.LogisticBandit])
def test_theta_is_matched_by_arm_and_feature(cls):
    expected = cls([[1, 2], [3, 4]])
    assert cls({1: {"y": 4, "x": 3}, 0: {"x": 1, "y": 2}}) == expected
    assert cls(pd.DataFrame({"x": [3, 1], "y": [4, 2]}, [1, 0])) == expected


def test_budgeted_bandit_matches_costs_by_arm_and_resource():
    means, budgets = {"a": 0.9, "b": 0.5}, pd.Series({"cpu": 10, "disk": 20})
    table = [[0.1, 0.2], [0.3, 0.4]]
    costs = {"b": {"disk": 0.4, "cpu": 0.3}, "a": {"disk": 0.2, "cpu": 0.1}}
    frame = pd.DataFrame(costs).T
    for labelled in costs, frame:
        actual = pb.BudgetedBandit(means, labelled, budgets)
        assert actual == pb.BudgetedBandit([0.9, 0.5], table, [10, 20])
    assert np.array_equal(
        pb.BudgetedBandit([means] * 2, [costs, frame], budgets).costs, [table] * 2
    )
    with pytest.raises(pb.InputError, match=r"costs must be the resources .* missing \['gpu'\]"):
        pb.BudgetedBandit(means, frame, {"cpu": 1, "gpu": 2})


def test_repeated_arm_label_raises_input_error():
    with pytest.raises(pb.InputError, match=r"repeated \['a'\]"):
        pb.BernoulliBandit(pd.Series([0.1, 0.2], ["a", "a"]))

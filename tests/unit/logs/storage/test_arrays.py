"""Labelled arguments of `Log`."""

import numpy as np
import polars as pl
import pytest

from pybandit.errors import InputError
from pybandit.logs import Log

from support.sample_logs import get_contents

pd = pytest.importorskip("pandas")
ARRAYS = {"actions": ["b", "a", "b"], "rewards": [1, 0, 2], "propensity": 0.5}
AVAILABLE = {"b": [1, 1, 1], "a": [0, 1, 1]}


@pytest.mark.parametrize(
    "convert", [dict, pd.DataFrame, pl.DataFrame, lambda columns: pl.DataFrame(columns).to_dicts()]
)
def test_available_is_matched_by_arm_label(convert):
    actual = get_contents(Log(**ARRAYS, available=convert(AVAILABLE)))["available"]
    assert actual == [[False, True], [True, True], [True, True]]
    with pytest.raises(InputError, match=r"missing \['a'\], unknown \['c'\]"):
        Log(**ARRAYS, available=convert({"b": [1, 1, 1], "c": [0, 1, 1]}))


@pytest.mark.parametrize("index", [[0, 1, 2], ["x", "y", "z"]])
def test_pandas_arguments_are_matched_by_index(index):
    frame = pd.DataFrame(ARRAYS | AVAILABLE | {"propensity": [1, 0.5, 0.25]}, index=index)
    reversed_frame = frame[::-1]
    log = Log(
        actions=frame["actions"],
        rewards=reversed_frame["rewards"],
        propensity=reversed_frame["propensity"],
        available={"b": frame["b"], "a": reversed_frame["a"]},
    )
    arrays = ARRAYS | {"propensity": [1, 0.5, 0.25], "available": AVAILABLE}
    assert get_contents(log) == get_contents(Log(**arrays))


def test_rows_that_cannot_be_matched_raise_input_error():
    frame = pd.DataFrame(ARRAYS, index=[5, 6, 7])
    actions, rewards = frame["actions"], frame["rewards"]
    with pytest.raises(InputError, match="row index of rewards differs from that of actions"):
        Log(actions=actions, rewards=rewards.set_axis([6, 7, 8]), propensity=0.5)
    with pytest.raises(InputError, match="order of contexts, which has no index, is ambiguous"):
        Log(np.eye(3), actions=actions, rewards=rewards[::-1], propensity=0.5)


@pytest.mark.parametrize("name", ["actions", "rewards", "propensity", "arm_features"])
def test_mapping_of_rows_raises_input_error(name):
    with pytest.raises(InputError, match=f"{name} must be an array.*not a mapping"):
        Log(**ARRAYS | {name: {0: 1, 1: 1, 2: 1}})


@pytest.mark.parametrize(
    "contexts",
    [
        {"x": [1, 2, 3], "y": [4, 5, 6]},
        pl.DataFrame({"x": [1, 2, 3], "y": [4, 5, 6]}),
        [{"x": 1, "y": 4}, {"y": 5, "x": 2}, pd.Series({"y": 6, "x": 3})],
    ],
)
def test_contexts_keep_their_column_names(contexts):
    actual = get_contents(Log(contexts, **ARRAYS))
    assert (actual["names"], actual["contexts"]) == (("x", "y"), [[1, 4], [2, 5], [3, 6]])


def test_arm_features_are_matched_by_arm_label():
    frame = pd.DataFrame({"x": [3, 1], "y": [4, 2]}, index=["b", "a"])
    log = Log(**ARRAYS, arm_features=[frame, frame[["y", "x"]], frame[::-1]])
    assert next(log.iter_chunks()).arm_features.tolist() == [[[1, 2], [3, 4]]] * 3
    log = Log(**ARRAYS, arm_features=[{"b": [3, 4], "a": [1, 2]}] * 3)
    assert next(log.iter_chunks()).arm_features.tolist() == [[[1, 2], [3, 4]]] * 3

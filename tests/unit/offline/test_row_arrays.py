"""The probabilities and predictions of `evaluate` are matched to the log's arms and rows."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import pybandit as pb

COLUMNS = {"action": "a", "reward": "r", "propensity": 0.5}


@pytest.fixture
def source():
    """Arm 0 is right in the rows where "best" is 0, and arm 1 in the others."""
    rng = np.random.default_rng(0)
    best, actions = rng.integers(2, size=(2, 400))
    columns = {"time": rng.permutation(400), "best": best, "a": actions, "r": actions == best}
    return pd.DataFrame(columns)


def evaluate_as(argument, values, log):
    """Return an estimate that is 1 only if `values` is 1 for each row's best arm."""
    if argument == "policy":
        return pb.evaluate(values, log)["snips"].value
    best = [batch.actions ^ (batch.rewards == 0) for batch in log.iter_chunks()]
    if log.is_reordered:
        return pb.evaluate(pb.Uniform(), log, predictions=values)["dm"].value
    return pb.evaluate(np.eye(2)[np.concatenate(best)], log, predictions=values)["dm"].value


@pytest.mark.parametrize("argument", ["policy", "predictions"])
@pytest.mark.parametrize("labels", [("small", "large"), (10, 2)])
@pytest.mark.parametrize(
    "container", [dict, pd.DataFrame, pl.DataFrame, lambda x: pl.DataFrame(x).to_dicts()]
)
def test_columns_are_matched_to_arms(source, argument, labels, container):
    log = pb.read_log(source.assign(a=np.array(labels)[source["a"]]), **COLUMNS)
    columns = {str(label): (source["best"] == i).to_numpy() for i, label in enumerate(labels)}
    assert evaluate_as(argument, container(columns), log) == pytest.approx(1)


@pytest.mark.parametrize("container", [dict, pd.Series])
def test_vector_is_matched_to_arms(container):
    log = pb.Log(actions=["a", "b"] * 50, rewards=[0, 1] * 50, propensity=0.5)
    values = container({"b": 0.75, "a": 0.25})
    estimates = pb.evaluate(values, log, predictions=values)
    assert (estimates["snips"].value, estimates["dm"].value) == (0.75, 0.625)
    with pytest.raises(pb.InputError, match=r"missing \['a'\], unknown \['A'\]"):
        pb.evaluate(container({"b": 0.75, "A": 0.25}), log)


@pytest.mark.parametrize("argument", ["policy", "predictions"])
@pytest.mark.parametrize("container", [pd.DataFrame, dict])
def test_shuffled_row_index_is_rejected_with_working_remedy(source, argument, container):
    log = pb.read_log(source, **COLUMNS)
    shuffled = pd.get_dummies(source.sort_values("time")["best"])
    with pytest.raises(pb.InputError, match=r"not sorted.*\.loc\[source\.index\]\.reset_index"):
        evaluate_as(argument, container(shuffled), log)
    restored = shuffled.loc[source.index].reset_index(drop=True)
    assert evaluate_as(argument, container(restored), log) == pytest.approx(1)


@pytest.mark.parametrize("argument", ["policy", "predictions"])
def test_rows_beside_order_by_are_rejected_with_working_remedies(source, argument):
    log = pb.read_log(source, order_by="time", **COLUMNS)
    for part, rows in (log, source), (log.split(0.5)[1], source[200:]):
        with pytest.raises(pb.InputError, match="order_by reordered the rows of log"):
            evaluate_as(argument, np.eye(2)[rows["best"]], part)
    for rows, order_by in (source, None), (source.sort_values("time"), "time"):
        log = pb.read_log(rows, order_by=order_by, **COLUMNS)
        assert evaluate_as(argument, np.eye(2)[rows["best"]], log) == pytest.approx(1)


def test_equal_rows_need_no_order(source):
    log = pb.read_log(source, order_by="time", **COLUMNS)
    assert pb.evaluate(np.tile([0.2, 0.8], (400, 1)), log) == pb.evaluate([0.2, 0.8], log)

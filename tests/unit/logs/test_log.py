"""`Log` built from arrays."""

import json

import numpy as np
import pytest

from pybandit.errors import InputError
from pybandit.logs import Log, count_overlapping_rows

from support.sample_logs import get_contents

ARRAYS = {
    "contexts": [[1, 2], [3, 4], [5, 6], [7, 8]],
    "actions": ["b", "a", "c", "a"],
    "rewards": [1, 0, 0.5, 1],
    "propensity": [0.5, 0.25, 0.1, 0.25],
}


def test_log_keeps_labels_and_contexts_unchanged():
    log = Log(**ARRAYS)
    assert get_contents(log, 3) == {
        "actions": [1, 0, 2, 0],
        "rewards": ARRAYS["rewards"],
        "propensities": ARRAYS["propensity"],
        "contexts": ARRAYS["contexts"],
        "arms": ("a", "b", "c"),
        "names": ("x0", "x1"),
    }
    assert (log.reward_kind, log.reward_range, log.encoding) == ("unit", (0, 1), None)
    assert (log.propensity_source, log.propensity_range) == ("column", (0.1, 0.5))
    assert repr(log) == "Log(4 rows, 3 arms, 2 features, unit rewards, propensity: column)"


def test_log_keeps_and_counts_rows_of_unlisted_arms():
    log = Log(**ARRAYS | {"propensity": "uniform"}, arms=["b", "a"])
    assert (len(log), log.dropped_rows, log.arm_counts.tolist()) == (4, 1, [1, 2])
    assert get_contents(log)["actions"] == [0, 1, -1, 1]
    assert log.propensity_range == (1 / 3, 1 / 3)
    assert Log(**ARRAYS, arms=["b", "a"]).smallest_propensity == 0.25


def test_log_copies_arrays_and_converts_labels_to_builtin_types():
    rewards = np.array([0.0, 1.0])
    log = Log(actions=np.array([7, 3], np.int8), rewards=rewards, propensity=0.5)
    rewards[0] = np.nan
    assert json.dumps(log.arms) == "[3, 7]"
    assert (log.reward_kind, log.features) == ("binary", 0)
    assert Log(actions=[2, "a", 1], rewards=[0, 5, 0], propensity=1).arms == (1, 2, "a")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ({"propensity": None}, "propensity is required"),
        ({"propensity": "unifrom"}, "Did you mean 'uniform'"),
        ({"propensity": 1.5}, "propensity must be between"),
        ({"propensity": [0.5, 0, 0.5, 0.5]}, r"propensity\[1\] must be above 0"),
        ({"rewards": [0, np.nan, 0, 0]}, r"rewards\[1\].*nan"),
        ({"rewards": [0, 1]}, "rewards has 2 rows, but the log has 4"),
        ({"contexts": [[0], [0], [1e200], [0]]}, r"contexts\[2, 0\].*1e\+200"),
        ({"actions": ["a", None, "b", "a"]}, r"actions\[1\]"),
        ({"actions": np.array([0, 1, np.nan, 0])}, r"actions\[2\]"),
        ({"actions": []}, "actions is empty"),
        ({"arms": ["a", "a"]}, "no duplicates"),
        ({"arms": ["a", "B"]}, "spells it 'b'"),
        ({"arms": ["x"]}, "matches no logged action"),
        ({"available": np.eye(3)[[1, 0, 0, 0]]}, r"actions\[2\] is 'c'"),
        ({"available": np.ones((4, 2))}, "2 arms, but the log has 3"),
        ({"available": np.ones((4, 2)), "arms": ["a", "b"], "propensity": "uniform"}, "dropped"),
        ({"arm_features": np.ones((4, 2, 5))}, "2 arms, but the log has 3"),
    ],
)
def test_log_invalid_argument_raises_input_error(override, message):
    with pytest.raises(InputError, match=message):
        Log(**ARRAYS | override)


def test_split_partitions_rows_and_row_range():
    log = Log(**ARRAYS, arm_features=np.arange(24).reshape(4, 3, 2))
    first, rest = log.split(0.25)
    assert get_contents(rest)["rewards"] == [0, 0.5, 1]
    assert next(rest.iter_chunks()).arm_features[0, 0].tolist() == [6, 7]
    assert (first.arms, first.reward_kind, rest.reward_kind) == (log.arms, "binary", "unit")
    assert count_overlapping_rows(first.row_range, rest.row_range) == 0
    assert count_overlapping_rows(json.loads(json.dumps(rest.row_range)), log.row_range) == 3
    assert count_overlapping_rows(rest.split(0.5)[1].row_range, log.split(0.5)[1].row_range) == 1
    assert (
        count_overlapping_rows(log.row_range, Log(**ARRAYS | {"rewards": [0, 0, 0, 1]}).row_range)
        == 0
    )
    with pytest.raises(InputError, match="one part empty"):
        log.split(0.01)

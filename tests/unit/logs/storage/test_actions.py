"""The `arms`, `top_arms` and `available` arguments."""

import polars as pl
import pytest

from pybandit.errors import InputError
from pybandit.logs import Log, read_log

from support.sample_logs import ROLES, get_contents


def test_top_arms_keeps_rows_of_dropped_arms():
    frame = pl.DataFrame({"a": list("cabbcdc"), "r": [0] * 7})
    log = read_log(frame, **ROLES | {"propensity": "uniform"}, top_arms=3)
    assert (log.arms, len(log), log.dropped_rows) == (("a", "b", "c"), 7, 1)
    assert log.propensity_range == (0.25, 0.25)


def test_arms_argument_sets_order_and_labels(write_file):
    actual = get_contents(
        read_log(write_file("a,r\n1,0\n2,0\n3,0\n"), **ROLES, arms=["3", 1, "new"])
    )
    assert (actual["arms"], actual["actions"]) == (("3", 1, "new"), [1, -1, 0])


@pytest.mark.parametrize(
    "available",
    [
        ["a|b", "b", "a|b|c|c", "c|a"],
        ["a, b", " b ", "a;b;c", "c,a,"],
        ['["a", "b"]', "['b']", "[a, b, c]", '["c","a"]'],
        [["a", "b"], ["b"], ["a", "b", "c"], ["c", "a"]],
    ],
)
def test_available_sets_uniform_propensities_including_dropped_arms(available):
    frame = pl.DataFrame({"a": list("abca"), "r": [0] * 4, "on": available})
    options = ROLES | {"propensity": "uniform", "available": "on"}
    actual = get_contents(read_log(frame, **options, arms=["b", "a"]))
    assert actual["available"] == [[True, True], [True, False], [True, True], [False, True]]
    assert actual["propensities"] == [1 / 2, 1, 1 / 3, 1 / 2]
    with pytest.raises(InputError, match=r"row 1 .*column 'on': the action 'a' is not"):
        read_log(frame.with_columns(a=pl.lit("a")), **options)


def test_case_and_padding_do_not_distinguish_arms(write_file):
    path = write_file("a,r,on\nHat,0,hat|BAG\n hat ,0,HAT\nHat,0,Hat|bag\nbag,0,Bag|hat\n")
    options = ROLES | {"propensity": "uniform", "available": "on"}
    actual = get_contents(read_log(path, **options))
    assert (actual["arms"], actual["actions"]) == (("Hat", "bag"), [0, 0, 0, 1])
    assert actual["propensities"] == [0.5, 1, 0.5, 0.5]
    listed = get_contents(read_log(path, **options, arms=["BAG", " HAT"]))
    assert (listed["arms"], listed["actions"]) == (("BAG", " HAT"), [1, 1, 1, 0])


def test_arms_that_differ_in_case_stay_distinct_if_confirmed(write_file):
    path = write_file("a,r\nmb,0\nMB,0\n")
    for options in ({"arms": ["MB", "mb"]}, {"categorical": "a"}):
        assert get_contents(read_log(path, **ROLES, **options))["actions"] == [1, 0]
    with pytest.raises(InputError, match=r"row 3, column 'a': the arm 'MB' may be any of"):
        read_log(path, **ROLES, arms=["Mb", "mb"])


@pytest.mark.parametrize("marker", ["NULL", "NA", "nan", "None", " n/a", "<NA>", "\\N"])
def test_missing_marker_is_an_arm_only_if_listed(marker, write_file):
    frame = pl.DataFrame({"a": ["EU", marker], "r": 0})
    for source in frame, write_file(frame.write_csv()), write_file(frame.write_ndjson(), "x.jsonl"):
        for options in ({}, {"arms": ["EU"]}, {"top_arms": 1}, {"categorical": "a"}):
            with pytest.raises(InputError, match=r"column 'a'.*marks a missing value.*arms="):
                read_log(source, **ROLES, **options)
        assert read_log(source, **ROLES, arms=["EU", marker]).arm_counts.tolist() == [1, 1]
    arrays = {"actions": frame["a"], "rewards": [0, 0], "propensity": 0.5}
    with pytest.raises(InputError, match=r"actions\[1\].*marks a missing value"):
        Log(**arrays)
    assert Log(**arrays, arms=["EU", marker]).arm_counts.tolist() == [1, 1]


def test_missing_marker_is_not_an_available_arm(write_file):
    with pytest.raises(InputError, match="row 3, column 'on': 'NULL' marks a missing value"):
        read_log(write_file("a,r,on\nx,0,x|y\nx,0,x|NULL\n"), **ROLES, available="on")

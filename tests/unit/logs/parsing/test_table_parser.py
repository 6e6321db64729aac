"""Derived columns, column types and the limit on arms."""

from datetime import date

import polars as pl
import pytest

from pybandit.errors import InputError
from pybandit.logs import read_log

from support.sample_logs import ROLES, read_context_column


def test_derive_evaluates_expression_and_reports_failing_row(write_file):
    path = write_file("a,r,Hour\n0,1,14102923\n1,0, 14103001\n")
    derive = {"hod": pl.col("hour").cast(pl.Int64) % 100}
    log = read_log(path, **ROLES, derive=derive, context=["hod"], categorical=["hod"])
    assert log.feature_names == ("intercept", "hod=1", "hod=23")
    with pytest.raises(InputError, match=r"row 5, column 'hod': derive\['hod'\] failed"):
        read_log(
            write_file(path.read_text() + "\n0,0,x\n0,0,1\n"), **ROLES, derive=derive, context="hod"
        )
    with pytest.raises(InputError, match="text file are strings"):
        read_log(path, **ROLES, derive={"hod": pl.col("hour") % 100}, context="hod")


def test_frame_context_columns_are_validated():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"a": 0, "r": 0, "c": [1, 2.5, "oops"]})
    with pytest.raises(InputError, match=r"row 2 .*'oops' is not a number"):
        read_log(frame, **ROLES, context="c")
    binned = read_log(frame.assign(c=pandas.cut([1, 2, 9], [0, 5, 10])), **ROLES, context="c")
    assert binned.feature_names[1:] == ("c=(0, 5]", "c=(5, 10]")
    with pytest.raises(InputError, match="numbers as strings"):
        read_context_column(["10115", "75001"])
    with pytest.raises(InputError, match="not of type Date"):
        read_context_column([date(2024, 1, 1)])


def test_action_column_over_arm_limit_raises_input_error():
    with pytest.raises(InputError, match="over the limit of 100,000 arms"):
        read_log(pl.DataFrame({"a": range(100_001), "r": 0}), **ROLES)

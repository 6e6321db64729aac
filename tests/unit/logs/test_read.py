"""`read_log` through all three stages."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest

from pybandit.errors import InputError
from pybandit.logs import read_log

from support.sample_logs import CLEAN_ROLES, CSV_BODY, CSV_HEADER, ROLES, get_contents, make_frame


def test_read_log_is_independent_of_block_and_chunk_size(write_file, use_small_blocks):
    path = write_file(make_frame().write_csv())
    options = ROLES | {"propensity": "p", "context": ["x", "c"], "standardize": True}
    options |= {"max_categories": 4, "order_by": "t", "top_arms": 2}
    expected = read_log(path, **options)
    use_small_blocks(11)
    for source in (path, make_frame()):
        log = read_log(source, **options)
        assert (log.encoding, log.row_range) == (expected.encoding, expected.row_range)
        with ThreadPoolExecutor(3) as pool:
            actual = list(pool.map(get_contents, [log] * 3, [1, 7, 1000]))
        assert actual == [get_contents(expected)] * 3
    assert get_contents(pickle.loads(pickle.dumps(log))) == get_contents(expected)


INVALID_ROWS = {
    "tea,,0.5,1,Hue": "column 'click': the reward is missing",
    "tea,nan,0.5,1,Hue": "column 'click': the reward is missing",
    "tea,n/a,0.5,1,Hue": "column 'click': the reward 'n/a' is not a number",
    "tea,inf,0.5,1,Hue": "column 'click': the reward 'inf' exceeds the magnitude limit",
    "tea,1,0,1,Hue": r"column 'p': the propensity 0.0 is outside \(0, 1\]",
    "tea,1,1.01,1,Hue": r"column 'p': the propensity 1.01 is outside \(0, 1\]",
    "tea,1,0.5,1e200,Hue": "column 'age': the value '1e200' exceeds the magnitude limit",
    "tea,1,0.5,old,Hue": "column 'age': the value 'old' is not a number.*categorical=",
    'tea,1,0.5,"1,234",Hue': "column 'age': '1,234' may be a decimal.*decimal=",
    ",1,0.5,1,Hue": "column 'item': the action is missing",
    "tea.,1,0.5,1,Hue": "column 'item': the action 'tea.' looks like 'tea'",
    "NULL,1,0.5,1,Hue": "column 'item': 'NULL' marks a missing value",
    "tea,1,0.5,1": "column 'city': the row is too short",
    "tea,1,0.5,1,Hue,Vietnam": "the row is too long",
    "Total,2,,,": "a row of totals",
    'tea,1,0.5,1,"Hue': "never closed",
    "tea,1,0.5,1,Hu\udce9": "not UTF-8",
}


@pytest.mark.parametrize("repeat_count", [1, 8])
@pytest.mark.parametrize("row", INVALID_ROWS)
def test_read_log_error_names_row_and_column(row, repeat_count, write_file, use_small_blocks):
    use_small_blocks()
    text = f"A title\n{CSV_HEADER}\n" + f"{CSV_BODY}\n" * repeat_count + row
    with pytest.raises(
        InputError, match=f"log.csv, row {3 + 5 * repeat_count}[,:].*{INVALID_ROWS[row]}"
    ):
        read_log(write_file(text.encode(errors="surrogateescape")), **CLEAN_ROLES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"propensity": None}, "propensity is required"),
        ({"propensity": 0}, "above 0"),
        ({"context": ["A"]}, "leaks the action"),
        ({"context": ["r"]}, "leaks the reward"),
        ({"context": ["p"], "propensity": "p"}, "leaks the propensity"),
        ({"context": ["d"], "derive": {"d": pl.col("r") * 2}}, "leaks the reward"),
        (
            {"context": ["d"], "derive": {"d": pl.col("x") - pl.col("x").mean()}},
            "must be elementwise",
        ),
        ({"context": ["d"], "derive": {"d": "x"}}, "Polars expression"),
        ({"reward": "a"}, "both the action and the reward"),
        ({"context": ["x", "X"]}, "twice"),
        ({"context": [17]}, "no column 17"),
        ({"categorical": ["x"]}, "not in context"),
        (
            {"context": ["t"], "categorical": ["t"], "standardize": ["t"]},
            "both categorical and standardize",
        ),
        ({"arms": [2], "top_arms": 1}, "not both"),
        ({"arms": [4]}, "matches no logged action"),
        ({"max_categories": 0}, "between 1 and"),
        ({"order_by": "c"}, "not a year-first date"),
        ({"decimal": ";"}, "decimal must be"),
    ],
)
def test_read_log_invalid_argument_raises_input_error(options, message):
    with pytest.raises(InputError, match=message):
        read_log(make_frame(), **ROLES | options)


@pytest.mark.parametrize(
    ("times", "order_by", "expected"),
    [([2, 1, 3], "t", True), ([1, 1, 3], "t", False), ([2, 1, 3], None, False)],
)
def test_is_reordered_only_if_order_by_moves_rows(times, order_by, expected):
    log = read_log(pl.DataFrame({"t": times, "a": 0, "r": 1}), **ROLES, order_by=order_by)
    assert [part.is_reordered for part in (log, *log.split(0.5))] == [expected] * 3


@pytest.mark.parametrize("container", [list, np.array, pl.Series])
def test_read_log_rejects_array_of_propensities(container):
    with pytest.raises(InputError, match="add the array to source as a column"):
        read_log(make_frame(2), **ROLES | {"propensity": container([0.5, 0.2])}, order_by="t")

"""Standardizing numeric columns, and columns that would have no informative feature."""

import json

import polars as pl
import pytest

from pybandit.errors import InputError
from pybandit.logs import read_log

from support.sample_logs import ROLES, get_contents, read_context_column


def test_standardize_maps_constant_column_to_zero():
    assert (
        get_contents(read_context_column([0.1] * 7, standardize=True))["contexts"] == [[1, 0]] * 7
    )


def test_standardize_accepts_values_at_magnitude_limit():
    log = read_context_column([1e30, -1e30] * 5, standardize=True)
    assert [row[1] for row in get_contents(log)["contexts"]] == pytest.approx([1, -1] * 5)


IDS = [f"id{row}" for row in range(500)]


@pytest.mark.parametrize(
    ("cells", "categorical", "message"),
    [
        (IDS, (), "too few repeated values"),
        (IDS, "c", "too few repeated values"),
        (IDS + [None] * 500, "c", "too few repeated values"),
        (IDS + IDS[:2], (), "too few repeated values"),
        ([None, " "], "c", "empty in every row"),
        ([[1, 2], [3]], (), "lists or objects"),
    ],
)
def test_column_without_informative_feature_raises_input_error(cells, categorical, message):
    with pytest.raises(InputError, match=f"column 'c'.*{message}"):
        read_context_column(cells, categorical=categorical)


@pytest.mark.parametrize(("cell", "path"), [([0.5, 2], "$[0]"), ({"x": 0.5}, "$.x")])
def test_nested_json_value_must_be_derived(cell, path, write_file):
    file = write_file("".join(json.dumps({"a": 0, "r": 0, "c": c}) + "\n" for c in (cell, cell)))
    with pytest.raises(InputError, match=r"column 'c' holds lists or objects.*derive="):
        read_log(file, **ROLES, context="c")
    log = read_log(file, **ROLES, context="x", derive={"x": pl.col("c").str.json_path_match(path)})
    assert get_contents(log)["contexts"] == [[1, 0.5]] * 2


def read_with_encoding(cells, **options):
    encoding = read_context_column(["Mon", "Tue", "Wed"]).encoding
    frame = pl.DataFrame({"c": cells * 30}).with_columns(a=0, r=0)
    return read_log(frame, **ROLES, encoding=encoding, **options)


@pytest.mark.parametrize("cells", [[1, 2], [""], ["Monday", "Tuesday", "Friday"]])
def test_column_with_no_known_category_raises_unless_confirmed(cells, use_small_blocks):
    use_small_blocks(2)
    with pytest.raises(InputError, match="column 'c' has none of the encoding's categories"):
        read_with_encoding(cells)
    assert get_contents(read_with_encoding(cells, categorical="c"))["contexts"][0] == [1, 0, 0, 0]


@pytest.mark.parametrize("cells", [["Sat", "Sun"], ["Fri", "Sat", "Sun", "MON"]])
def test_new_categories_of_a_later_period_are_accepted(cells):
    assert get_contents(read_with_encoding(cells))["contexts"][0] == [1, 0, 0, 0]

"""CSV, TSV and space-separated text."""

import csv
import io
import random

import numpy as np
import polars as pl
import pytest

from pybandit.errors import InputError
from pybandit.logs import read_log

from support.sample_logs import get_contents


@pytest.mark.parametrize("separator", [" ", "  \t", "\t", ",", ", ", ";"])
def test_headerless_text_is_read_by_position(separator, write_file):
    text = "# made by hand\n 1.5 -2 0.25 3 1\n2e1 4 0.5 10 0 \n"
    rows = [separator.join(line.split()) for line in text.splitlines()[1:]]
    path = write_file(text if separator == " " else "\n".join(rows), "log.txt")
    actual = get_contents(read_log(path, action=3, reward=-1, propensity=2, context=range(2)))
    assert actual["contexts"] == [[1, 1.5, -2], [1, 20, 4]]
    assert (actual["arms"], actual["rewards"]) == ((3, 10), [1, 0])
    assert actual["propensities"] == [0.25, 0.5]
    derive = {"big": pl.col("0").cast(pl.Float64) > 2}
    log = read_log(path, action=3, reward="big", propensity=0.5, derive=derive)
    assert get_contents(log)["rewards"] == [0, 1]


def test_short_row_next_to_long_row_raises_in_unused_columns(write_file):
    with pytest.raises(InputError, match="row 2, column 'y': the row is too short"):
        read_log(write_file("a,r,x,y\n0,1,2\n0,1,2,3,4\n"), action="a", reward="r", propensity=1.0)


@pytest.mark.parametrize("seed", range(4))
def test_quoted_fields_round_trip_from_csv_module(seed, write_file, use_small_blocks):
    use_small_blocks(7)
    rng = random.Random(seed)
    cells = [f"x{''.join(rng.choices(['a', ',', chr(34), chr(10), 'é'], k=5))}x" for _ in range(80)]
    text = io.StringIO()
    csv.writer(text).writerows([("a", "r"), *((cell, row % 3) for row, cell in enumerate(cells))])
    actual = get_contents(
        read_log(write_file(text.getvalue()), action="a", reward="r", propensity=1.0)
    )
    assert [actual["arms"][arm] for arm in actual["actions"]] == cells
    assert actual["rewards"] == (np.arange(80) % 3).tolist()

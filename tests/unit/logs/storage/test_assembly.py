"""Checks that need the complete table."""

import polars as pl
import pytest

from pybandit.errors import InputError
from pybandit.logs import read_log


@pytest.mark.parametrize("label", ["Total", "All"])
def test_totals_row_without_empty_cells_raises_input_error(label):
    frame = pl.DataFrame({"a": ["x", "y"] * 6 + [label], "r": [0, 1] * 6 + [6]})
    with pytest.raises(InputError, match=r"row 12 \(counting from 0\).*totals"):
        read_log(frame, action="a", reward="r", propensity=0.5)

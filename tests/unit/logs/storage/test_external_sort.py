"""The `order_by` argument."""

from datetime import datetime, timedelta

import polars as pl
import pytest

from pybandit.logs import read_log

from support.sample_logs import ROLES, get_contents, make_frame


@pytest.mark.parametrize(
    "make_time",
    [
        lambda t: t / 2,
        lambda t: 1_700_000_000_000_000_000 + t,
        lambda t: datetime(2024, 1, 25) + timedelta(days=t),
        lambda t: f"2024/1/{t + 1}",
        lambda t: f"2024-01-01T12:00:00+{12 - t:02}:00",
    ],
)
def test_order_by_sorts_stably(make_time, write_file, use_small_blocks):
    use_small_blocks(20)
    frame = make_frame().with_columns(when=pl.Series([make_time(t) for t in make_frame()["t"]]))
    expected = frame.sort("t", maintain_order=True)["r"].to_list()
    for source in (frame, write_file(frame.write_csv())):
        assert get_contents(read_log(source, **ROLES, order_by="when"))["rewards"] == expected

"""pandas and Polars frames."""

import numpy as np
import polars as pl
import pytest

from pybandit.errors import InputError
from pybandit.logs import read_log

from support.sample_logs import ROLES


@pytest.mark.parametrize(
    "zone", [None, "UTC", "+07:00", "-03:00", "+05:30", "Asia/Tokyo", "dateutil/Europe/Paris"]
)
@pytest.mark.parametrize(("year", "unit"), [(2024, "ns"), (2024, "s"), (9999, "us")])
def test_pandas_datetime_keeps_order_and_local_time(year, unit, zone):
    pandas = pytest.importorskip("pandas")
    times = pandas.Series(np.array([f"{year}-01-01T09", "2024-01-01T08"], f"datetime64[{unit}]"))
    frame = pandas.DataFrame({"a": 0, "r": 0, "t": times.dt.tz_localize(zone)})
    derive = {"hour": pl.col("t").dt.hour()}
    log = read_log(frame, **ROLES, derive=derive, context="hour", order_by="t")
    assert next(log.iter_chunks()).values.tolist() == [[1, 8], [1, 9]]


def test_unreadable_lazy_frame_raises_input_error(tmp_path):
    with pytest.raises(InputError, match=r"cannot read the frame.*absent\.csv"):
        read_log(pl.scan_csv(tmp_path / "absent.csv"), **ROLES)

"""The readers of Polars and pandas data frames."""

import re
import sys
from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from pybandit.logs.formats import table
from pybandit.logs.formats.source import Source
from pybandit.logs.formats.table import CATEGORICAL_DTYPES, Block, Table, Task

_MAX_BLOCK_CELLS = 2**22


def open_polars_frame(source: Source) -> Table | None:
    if not isinstance(source.value, pl.DataFrame | pl.LazyFrame):
        return None
    return make_polars_table(source.name, source.value.lazy())


def make_polars_table(name: str, frame: pl.LazyFrame, blocks_per_query: int = 0) -> Table:
    """Wrap a lazy frame. With `blocks_per_query=0`, one streaming query reads all the blocks."""
    schema = frame.collect_schema()
    row_count: int = frame.select(pl.len()).collect().item()

    def iter_tasks(positions: list[int]) -> Iterator[Task]:
        selected, block_rows = frame.select(pl.nth(positions)), _get_block_rows(len(positions))
        step = blocks_per_query * block_rows
        batches = (
            (selected.slice(start, step).collect() for start in range(0, row_count, step))
            if blocks_per_query
            else selected.collect_batches(chunk_size=block_rows)
        )
        for batch in batches:
            for rows in batch.iter_slices(block_rows):
                yield partial(Block, rows, len(rows), len(rows))

    categorical = {i for i, dtype in enumerate(schema.dtypes()) if dtype in CATEGORICAL_DTYPES}
    return Table(name, schema.names(), iter_tasks, row_count, categorical_positions=categorical)


def open_pandas_frame(source: Source) -> Table | None:
    # pandas is optional, and is already imported if the source is one of its frames.
    pandas = sys.modules.get("pandas")
    if not pandas or not isinstance(frame := source.value, pandas.DataFrame):
        return None

    def iter_tasks(positions: list[int]) -> Iterator[Task]:
        block_rows = _get_block_rows(len(positions))
        for start in range(0, len(frame), block_rows):
            rows = frame.iloc[start : start + block_rows]
            cells = pl.DataFrame({str(i): _convert_series(rows.iloc[:, i]) for i in positions})
            yield partial(Block, cells, len(cells), len(cells))

    categorical = {i for i, dtype in enumerate(frame.dtypes) if dtype.name == "category"}
    columns = [str(name) for name in frame.columns]
    return Table(source.name, columns, iter_tasks, len(frame), categorical_positions=categorical)


def _get_block_rows(column_count: int) -> int:
    return max(1, min(table.BLOCK_ROWS, _MAX_BLOCK_CELLS // max(1, column_count)))


def _convert_series(column: Any) -> pl.Series:
    """Convert a pandas series.

    `polars.from_pandas` requires PyArrow, and rejects a mixed-type column without naming the row.
    """
    if column.dtype.name == "category" and column.dtype.categories.dtype.kind == "M":
        column = column.astype(column.dtype.categories.dtype)
    if column.dtype.kind == "M" and column.dtype.type is not date:
        return _convert_times(column)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy())
    values = column.astype(object).where(column.notna(), None).tolist()
    list_like = np.ndarray, tuple, set
    series = pl.Series([list(v) if isinstance(v, list_like) else v for v in values], strict=False)
    if series.dtype == pl.Object:  # such as the intervals of pandas.cut
        return pl.Series([None if value is None else str(value) for value in values])
    return series


def _convert_times(column: Any) -> pl.Series:
    """Convert pandas times, keeping their order and their local time of day."""
    # Polars has no unit of seconds, and nanoseconds overflow after the year 2262.
    dtype, zone = "datetime64[ns]" if column.dt.unit == "ns" else "datetime64[us]", column.dt.tz
    if zone is None:
        return pl.Series(column.to_numpy(dtype))
    if (offset := zone.utcoffset(None)) is None:
        # The name of a dateutil zone is the path of its file, as in tzfile('.../zoneinfo/CET').
        name = re.sub(r"^tzfile\('(.*zoneinfo/)?|'\)$", "", str(zone))
    elif (hours := offset / timedelta(hours=1)) in range(-12, 15):
        name = f"Etc/GMT{-int(hours):+}" if hours else "UTC"
    else:  # Polars has no zone for an offset such as +05:30
        return pl.Series(column.to_numpy(dtype) + np.timedelta64(offset))
    return pl.Series(column.to_numpy(dtype)).dt.convert_time_zone(name)

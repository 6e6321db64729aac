"""The reader of Parquet files."""

from pathlib import Path

import polars as pl

from pybandit.logs.formats.frames import make_polars_table
from pybandit.logs.formats.source import Source
from pybandit.logs.formats.table import Table


def open_parquet(source: Source) -> Table | None:
    if not source.file.peek(4).startswith(b"PAR1"):
        return None
    frame = pl.scan_parquet(Path(source.name).absolute(), glob=False)
    # Polars memory-maps the file during a query, so short queries keep few pages resident.
    return make_polars_table(source.name, frame, blocks_per_query=8)

"""The list of readers. To add a format, write a module with a reader and list it here.

A reader takes a `Source` and returns its `Table`, or None if the source has another format. The
first reader that returns a table is used, so frames precede files, binary formats precede text,
and delimited text, which accepts any text, is last.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from pybandit.core.labels import Column
from pybandit.errors import InputError
from pybandit.logs.formats import delimited, frames, json_lines, parquet
from pybandit.logs.formats.source import Source
from pybandit.logs.formats.table import Table

READERS: list[Callable[[Source], Table | None]] = [
    frames.open_polars_frame,
    frames.open_pandas_frame,
    parquet.open_parquet,
    json_lines.open_json_lines,
    delimited.open_delimited,
]


@contextmanager
def open_table(value: object, columns: Sequence[Column]) -> Iterator[Table]:
    """Open a path or a frame, and convert I/O and Polars errors in the block to `InputError`."""
    with Source(value, columns) as source:
        try:
            yield next(table for reader in READERS if (table := reader(source)))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise InputError(f"cannot read {source.name}: {str(error).splitlines()[0]}") from None
        except OSError as error:
            raise InputError(f"cannot read {source.name}: {error.strerror or error}") from None

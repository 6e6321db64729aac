"""Logged bandit feedback: reading it, validating it and encoding its contexts.

`read_log` passes a source through three stages, each of which imports only from those before it:

1. `formats` reads a file or a data frame as blocks of cells.
2. `parsing` converts the cells to validated numbers and labels.
3. `storage` spools the parsed columns, then encodes the rows as compact records.

`Encoding` and `Log` are built on `storage`. Importing this package does not import Polars.
"""

from pybandit.logs.encoding import Encoding
from pybandit.logs.log import Log
from pybandit.logs.read import read_log
from pybandit.logs.storage.row_range import RowRange, count_overlapping_rows

__all__ = ["Encoding", "Log", "RowRange", "count_overlapping_rows", "read_log"]

"""The result of every reader: a table with named columns, read in blocks of rows."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from pybandit.core.arrays import IntArray
from pybandit.core.labels import Column
from pybandit.core.validation import make_unknown_name_error
from pybandit.errors import InputError

BLOCK_ROWS = 2**17
BLOCK_BYTES = 2**24
CATEGORICAL_DTYPES = pl.Categorical, pl.Enum
TOTALS_LABEL = re.compile(r"(grand |sub-?)?totals?:?", re.IGNORECASE)
TOTALS_MESSAGE = "this is a row of totals, not a logged event: delete it"


class RowError(Exception):
    """An error at a row of a block. The caller that knows the block's offset reports it."""

    def __init__(self, row: int, column: Column | None, cause: str) -> None:
        self.row, self.column, self.cause = int(row), column, cause


@dataclass(frozen=True)
class Block:
    """Consecutive rows of a table.

    Attributes:
        frame: The requested columns of the non-blank rows.
        row_count: The number of rows, including blank rows.
        progress: The block's contribution to `Table.progress_total`.
        row_offsets: The offset in the block of each row of `frame`, or None if no row is blank.
    """

    frame: pl.DataFrame
    row_count: int
    progress: int
    row_offsets: IntArray | None = None


# Decoding is deferred to the call, so that a thread pool can decode blocks concurrently.
Task = Callable[[], Block]


@dataclass
class Table:
    """An open file or data frame.

    Attributes:
        name: The name in error messages.
        columns: The column names.
        iter_tasks: Takes ascending column positions, and yields a task for each block.
        progress_total: The total of the progress bar, in bytes or rows.
        first_row: The number of the first data row: as in a spreadsheet for text, else 0.
        is_typed: Whether the columns have data types. Otherwise every cell is a string.
        separator: The field separator of delimited text.
        categorical_positions: The positions of the columns that have a categorical type.
        nested_positions: The positions of the columns that hold lists or objects as JSON text.
    """

    name: str
    columns: Sequence[str]
    iter_tasks: Callable[[list[int]], Iterator[Task]]
    progress_total: int
    first_row: int = 0
    is_typed: bool = True
    separator: str | None = None
    categorical_positions: Collection[int] = ()
    nested_positions: Collection[int] = ()

    def __post_init__(self) -> None:
        self._by_exact_name, self._by_normalized_name = defaultdict(list), defaultdict(list)
        for position, name in enumerate(self.columns):
            self._by_exact_name[name.strip()].append(position)
            self._by_normalized_name[normalize_column_name(name)].append(position)

    def get_position(self, column: Column) -> int:
        """Look a column up by exact name, then by normalized name, then by position."""
        matches, count = self._by_exact_name.get(str(column).strip(), []), len(self.columns)
        if not matches and isinstance(column, str):
            matches = self._by_normalized_name.get(normalize_column_name(column), [])
        if len(matches) > 1:
            raise InputError(f"{self.name} has {len(matches)} columns named {column!r}")
        if matches:
            return matches[0]
        if isinstance(column, str):
            error = make_unknown_name_error("column", column, self.columns)
            raise InputError(f"{self.name}: {error}")
        if not -count <= column < count:
            raise InputError(f"{self.name} has no column {column}: it has {count}, indexed from 0")
        return column % count

    def make_error(self, row: int, column: Column | None, cause: str) -> InputError:
        """Return the error for the row at offset `row` from the first data row."""
        row_text = f"row {self.first_row + row}" + (" (counting from 0)" if self.is_typed else "")
        column_text = "" if column is None else f", column {column!r}"
        return InputError(f"{self.name}, {row_text}{column_text}: {cause}")


def get_row_offset(row_offsets: IntArray | None, row: int) -> int:
    """Convert an index among a block's non-blank rows to an offset among all its rows."""
    return row if row_offsets is None else int(row_offsets[row])


def normalize_column_name(name: str) -> str:
    """Remove differences in case, padding and word separators."""
    return re.sub(r"[\s_\ufeff-]+", " ", unicodedata.normalize("NFC", name).casefold()).strip()


def format_cell(value: object) -> str:
    """Return a cell's repr, truncated for an error message."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."

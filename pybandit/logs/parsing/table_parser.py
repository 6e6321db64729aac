"""The single pass over a table, which converts each block's cells to numbers and label codes."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import polars as pl

from pybandit.core.arrays import FloatArray
from pybandit.core.labels import MISSING, Column, check_arm_count
from pybandit.core.limits import MAX_MAGNITUDE
from pybandit.core.parallelism import resolve_worker_count
from pybandit.core.progress import open_progress_bar
from pybandit.errors import InputError
from pybandit.logs.formats.table import CATEGORICAL_DTYPES, Block, RowError, Table, get_row_offset
from pybandit.logs.parsing.column_spec import ColumnSpec
from pybandit.logs.parsing.label_inference import classify_labels, is_mostly_words
from pybandit.logs.parsing.label_parser import normalize_action, parse_arm_lists, parse_labels
from pybandit.logs.parsing.number_parser import NumberParser, is_decimal_mark, starts_with_date

# A role such as "reward", ("context", column), or "row_offsets".
ChunkKey = str | tuple[str, Column]
# The parsed columns of one block.
Chunks = dict[ChunkKey, Any]
_ParsedBlock = tuple[Block, Chunks, NumberParser]
_MAX_THREADS = 4
_TYPE_INFERENCE_ROWS = 10_000


class TableParser:
    """Parses a table once. The counts and inferred types are final when `iter_blocks` ends.

    Attributes:
        declared_categorical: The columns listed in `categorical`, or of a categorical type.
        declared_numeric: The columns that the spec requires to be numeric.
        categorical: The categorical context columns, declared or inferred.
        numeric: The other context columns.
        action_dtype: The type of the action column.
        action_counts: The row count of each action text; 0 for one that is only available.
        blank_row_count: The number of blank rows.
    """

    def __init__(self, table: Table, spec: ColumnSpec) -> None:
        spec.check_roles(table)
        self.table, self.spec = table, spec
        self.declared_categorical = spec.resolve_columns(table, "categorical", spec.categorical)
        self.declared_numeric = spec.resolve_columns(table, "standardize", spec.numeric)
        for column in self.declared_categorical & self.declared_numeric:
            raise InputError(f"column {column!r} cannot be in both categorical and standardize")
        self.categorical: list[Column] = []
        self.numeric: list[Column] = []
        self.action_counts: Counter[str] = Counter()
        self.blank_row_count = 0
        self._positions = sorted(set(map(table.get_position, spec.input_columns)))
        index_of = {position: index for index, position in enumerate(self._positions)}
        self._frame_index = {c: index_of[table.get_position(c)] for c in spec.input_columns}

    def iter_blocks(self, progress: bool) -> Iterator[tuple[int, int, Chunks]]:
        """Yield the offset, non-blank row count and parsed columns of each non-empty block."""
        table, start, label = self.table, 0, f"Reading {self.table.name}"
        confirmed_marks: set[str] = set()
        ambiguous: dict[str, InputError] = {}
        try:
            with open_progress_bar(label, table.progress_total, progress) as advance:
                for block, chunks, numbers in self._parse_concurrently():
                    confirmed_marks |= numbers.confirmed_marks
                    for mark, cell in numbers.ambiguous_cells.items():
                        row = start + get_row_offset(block.row_offsets, cell.row)
                        ambiguous.setdefault(mark, table.make_error(row, cell.column, cell.cause))
                    if chunks:
                        self._count_actions(chunks)
                        yield start, len(block.frame), chunks
                    start += block.row_count
                    self.blank_row_count += block.row_count - len(block.frame)
                    advance(block.progress)
        except RowError as error:
            raise table.make_error(start + error.row, error.column, error.cause) from None
        if start == self.blank_row_count:
            raise InputError(f"{table.name} is empty: it has no rows of data")
        for mark, ambiguity_error in ambiguous.items():
            if not is_decimal_mark(mark, confirmed_marks, table.separator):
                raise ambiguity_error

    def _parse_concurrently(self) -> Iterator[_ParsedBlock]:
        """Infer the types from the first non-empty block, then parse the rest in a thread pool."""
        tasks = self.table.iter_tasks(self._positions)
        for task in tasks:
            block = task()
            if len(block.frame):
                self._infer_types(block)
            yield self._parse_block(block)
            if len(block.frame):
                break

        pool_size = min(_MAX_THREADS, resolve_worker_count(None))
        with ThreadPoolExecutor(pool_size) as pool:
            yield from pool.map(lambda task: self._parse_block(task()), tasks, buffersize=pool_size)

    def _get_cells(self, block: Block, column: Column) -> pl.Series:
        """Return a column of the block, or evaluate its `derive` expression."""
        if column not in self.spec.derive:
            # Polars reads a name such as ^a.*$ as a regex, even in the methods of a Series.
            return block.frame.to_series(self._frame_index[column]).alias("")
        name, sources = str(column), self.spec.get_inputs(column)
        inputs = {str(c): block.frame.to_series(self._frame_index[c]) for c in sources}
        frame = pl.DataFrame(inputs or block.frame)
        frame = frame.with_columns(pl.col(pl.String).str.strip_chars())
        try:
            return frame.with_columns(self.spec.derive[name].alias(""))[""]
        except pl.exceptions.PolarsError as error:
            row, reason = _find_failing_row(frame, self.spec.derive[name], error)
            cause = f"derive[{name!r}] failed: {reason}"
            if row is None:
                hint = "" if self.table.is_typed else ". The columns of a text file are strings"
                raise InputError(cause + hint) from None
            raise RowError(get_row_offset(block.row_offsets, row), column, cause) from None

    def _infer_types(self, block: Block) -> None:
        spec = self.spec
        for column in spec.context:
            is_categorical = self._is_categorical(block, column)
            (self.categorical if is_categorical else self.numeric).append(column)
        if spec.action is not None:
            self.action_dtype = self._get_cells(block, spec.action).dtype
        if spec.order_by is not None:
            self._has_dates = starts_with_date(self._get_cells(block, spec.order_by))

    def _is_categorical(self, block: Block, column: Column) -> bool:
        if column in self.declared_categorical or column in self.declared_numeric:
            return column in self.declared_categorical
        cells = self._get_cells(block, column).head(_TYPE_INFERENCE_ROWS)
        column_id = self.spec.get_column_id(self.table, column)
        if column_id in self.table.categorical_positions or cells.dtype in CATEGORICAL_DTYPES:
            self.declared_categorical.add(column)
            return True
        if column_id in self.table.nested_positions or cells.dtype.is_nested():
            cause = f"context column {column!r} holds lists or objects: extract each number or "
            raise InputError(f"{self.table.name}: {cause}category as a column, with derive=")
        if cells.dtype != pl.String:
            return False
        encoded = parse_labels(cells, column)
        if self.table.is_typed and classify_labels(encoded.labels)[0].all():
            cause = f"column {column!r} contains numbers as strings, such as {cells[0]!r:.60}"
            raise InputError(f"{cause}: list it in categorical=, or cast it to a numeric type")
        return is_mostly_words(encoded.labels, encoded.count_labels())

    def _parse_block(self, block: Block) -> _ParsedBlock:
        numbers = NumberParser(self.spec.decimal, self.table.separator)
        if not len(block.frame):
            return block, {}, numbers
        cells = {column: self._get_cells(block, column) for column in self.spec.columns}
        try:
            chunks = self._parse_columns(cells, numbers)
        except RowError as error:
            error.row = get_row_offset(block.row_offsets, error.row)
            raise
        return block, chunks | {"row_offsets": block.row_offsets}, numbers

    def _parse_columns(self, cells: dict[Column, pl.Series], numbers: NumberParser) -> Chunks:
        spec = self.spec
        chunks: Chunks = {}
        if (column := spec.reward) is not None:
            chunks["reward"] = _downcast(numbers.parse_numbers(cells[column], column, "reward"))
        if (column := spec.action) is not None:
            actions = chunks["action"] = parse_labels(cells[column], column, normalize_action)
            if (row := actions.find_first_row(actions.labels == MISSING)) is not None:
                raise RowError(row, column, "the action is missing")
        if (column := spec.propensity) is not None:
            values = numbers.parse_numbers(cells[column], column, "propensity")
            for row in np.flatnonzero((values < 1 / MAX_MAGNITUDE) | (values > 1))[:1]:
                reason = "too small to divide by" if 0 < values[row] < 1 else "outside (0, 1]"
                raise RowError(row, column, f"the propensity {values[row]} is {reason}")
            chunks["propensity"] = values
        if (column := spec.available) is not None:
            chunks["available"] = parse_arm_lists(cells[column], column)
        if (column := spec.order_by) is not None:
            chunks["time"] = numbers.parse_times(cells[column], column, self._has_dates)
        for column in self.categorical:
            chunks["context", column] = parse_labels(cells[column], column)
        for column in self.numeric:
            values = numbers.parse_numbers(cells[column], column, "value")
            chunks["context", column] = _downcast(values)
        return chunks

    def _count_actions(self, chunks: Chunks) -> None:
        """Counting block by block rejects a column of IDs before all of it has been read."""
        if actions := chunks.get("action"):
            counts = actions.count_labels().tolist()
            for text, count in zip(actions.labels.to_list(), counts, strict=True):
                self.action_counts[text] += count
        if available := chunks.get("available"):
            self.action_counts.update(dict.fromkeys(available[1].labels.to_list(), 0))
        del self.action_counts[MISSING]
        check_arm_count(len(self.action_counts))


def _downcast(numbers: FloatArray) -> Any:
    """Convert to int8 if that is lossless, as it is for clicks."""
    with np.errstate(invalid="ignore"):
        narrow = numbers.astype(np.int8)
    is_lossless = np.array_equal(narrow.astype(np.float64).view(np.int64), numbers.view(np.int64))
    return narrow if is_lossless else numbers


def _find_failing_row(
    frame: pl.DataFrame, expression: pl.Expr, error: Exception
) -> tuple[int | None, str]:
    """Bisect for the first failing row and its message. The row is None if an empty frame fails."""
    passing_length, failing_length = -1, len(frame)
    while failing_length - passing_length > 1:
        length = (passing_length + failing_length) // 2
        try:
            frame.head(length).select(expression)
            passing_length = length
        except pl.exceptions.PolarsError as earlier_error:
            failing_length, error = length, earlier_error
    return failing_length - 1 if failing_length else None, str(error).splitlines()[0]

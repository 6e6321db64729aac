"""The parsed columns of a source, spooled so that later passes need not parse it again."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from pybandit.core.arrays import IntArray
from pybandit.core.labels import Column
from pybandit.errors import InputError
from pybandit.logs.formats.readers import open_table
from pybandit.logs.formats.table import get_row_offset
from pybandit.logs.parsing.column_spec import ColumnSpec
from pybandit.logs.parsing.table_parser import ChunkKey, Chunks, TableParser
from pybandit.logs.storage.spool import Spool


@dataclass(frozen=True)
class StoredBlock:
    """A spooled block.

    Attributes:
        start: The number of data rows before it, including blank rows.
        row_count: The number of its non-blank rows.
        byte_offsets: The boundaries of its column chunks in the spool.
    """

    start: int
    row_count: int
    byte_offsets: IntArray


class ColumnStore:
    """Runs a source through the reader and the parser, and spools one chunk per block and column.

    Attributes:
        parser: The finished parser, which holds the counts and the inferred types.
        blocks: The non-empty blocks, in order.
        dtypes: For each numeric column, the narrowest type that holds all its chunks.
    """

    def __init__(self, source: object, spec: ColumnSpec, progress: bool) -> None:
        self.spec, self._spool = spec, Spool()
        self.blocks: list[StoredBlock] = []
        self.dtypes: dict[ChunkKey, np.dtype[Any]] = {}
        self._chunk_index: dict[ChunkKey, int] = {}
        with open_table(source, spec.input_columns) as table:
            self.parser = TableParser(table, spec)
            for start, row_count, chunks in self.parser.iter_blocks(progress):
                self.blocks.append(StoredBlock(start, row_count, self._write_chunks(chunks)))
        self.row_count = sum(block.row_count for block in self.blocks)

    def _write_chunks(self, chunks: Chunks) -> IntArray:
        byte_offsets = [self._spool.size]
        for key, chunk in chunks.items():
            self._chunk_index.setdefault(key, len(self._chunk_index))
            self._spool.append(pickle.dumps(chunk, pickle.HIGHEST_PROTOCOL))
            byte_offsets.append(self._spool.size)
            if isinstance(chunk, np.ndarray):
                self.dtypes[key] = np.result_type(chunk.dtype, self.dtypes.get(key, chunk.dtype))
        return np.array(byte_offsets)

    def read_chunk(self, block: StoredBlock, key: ChunkKey) -> Any:
        start, stop = block.byte_offsets[self._chunk_index[key] :][:2].tolist()
        return pickle.loads(self._spool.read(start, stop))  # only _write_chunks writes the spool

    def iter_chunks(self, key: ChunkKey) -> Iterator[Any]:
        return (self.read_chunk(block, key) for block in self.blocks)

    def make_error(
        self, block: StoredBlock, row: int, column: Column | None, cause: str
    ) -> InputError:
        """Return the error for a block's non-blank row, for checks that follow the parse."""
        offset = get_row_offset(self.read_chunk(block, "row_offsets"), row)
        return self.parser.table.make_error(block.start + offset, column, cause)

    def reject_labels(self, key: ChunkKey, column: Column | None, causes: dict[str, str]) -> None:
        """Raise at the first cell whose label has an error message in `causes`."""
        for block in self.blocks if causes else ():
            chunk = self.read_chunk(block, key)
            rows, chunk = chunk if key == "available" else (range(block.row_count), chunk)
            if (row := chunk.find_first_row(chunk.labels.is_in(list(causes)))) is not None:
                label = chunk.labels[int(chunk.codes[row])]
                raise self.make_error(block, rows[row], column, causes[label])

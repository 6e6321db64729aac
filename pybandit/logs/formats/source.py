"""The input of every reader: the `source` argument, viewed as an object, a file or text."""

import codecs
import gzip
import io
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path

from pybandit.core.labels import Column
from pybandit.errors import InputError
from pybandit.logs.formats import table
from pybandit.logs.formats.table import Block, RowError, Task

HEAD_BYTES = 2**20
MAX_ROW_BYTES = 2**24
_GZIP_MAGIC = b"\x1f\x8b"
_NOT_UTF8 = "the text is not UTF-8: save the file as UTF-8"
# Splits text into its complete rows and the remainder.
RowSplitter = Callable[[bytes], tuple[bytes, bytes]]
# Takes complete rows, their `Block.progress`, and whether they end the file.
BlockDecoder = Callable[[bytes, int, bool], Block]


class Source(ExitStack):
    """The object passed to `read_log`. Its file opens on first use, and closes on exit.

    Attributes:
        value: The object itself.
        columns: The requested columns, from which a reader can locate the header.
        is_path: Whether `value` is a file path.
        name: The name in error messages: the expanded path, or "the frame".
    """

    def __init__(self, value: object, columns: Sequence[Column]) -> None:
        super().__init__()
        self.value, self.columns = value, columns
        self.is_path, self.name = False, "the frame"
        if isinstance(value, str | os.PathLike):
            self.is_path, self.name = True, str(Path(os.path.expanduser(value)))

    @cached_property
    def file(self) -> io.BufferedReader:
        if not self.is_path:
            type_name = type(self.value).__name__
            raise InputError(f"source must be a path or a pandas or Polars frame, not {type_name}")
        return self.enter_context(Path(self.name).open("rb"))

    @cached_property
    def text(self) -> TextStream:
        return TextStream(self.name, self.file)


class TextStream:
    """UTF-8 text, optionally gzipped. It is read once, sequentially, so a pipe works too."""

    def __init__(self, name: str, file: io.BufferedReader) -> None:
        self.name, self.size, self._file = name, os.fstat(file.fileno()).st_size, file
        self._stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == _GZIP_MAGIC else file
        self._read_error: str | None = None
        self._at_end = False
        head = b"".join(self._read_parts(HEAD_BYTES)).removeprefix(codecs.BOM_UTF8)
        self._has_cr_newlines = b"\n" not in head
        self.head = self._normalize_newlines(head)
        if self._read_error and b"\n" not in self.head:
            raise InputError(f"{name}, row 1: {self._read_error}")
        if not self.head.strip() and self._at_end:
            raise InputError(f"{name} is empty: it has no rows")
        if b"\0" in self.head.partition(b"\n")[0]:
            raise InputError(f"{name} is neither Parquet nor UTF-8 text: save it as a UTF-8 CSV")

    def get_head_lines(self, max_count: int) -> list[bytes]:
        """Return the first complete lines, with their line terminators."""
        lines = io.BytesIO(self.head).readlines()
        if not self._at_end and not lines[-1].endswith(b"\n"):
            lines.pop()
        if not lines:
            raise InputError(f"{self.name}, row 1: longer than the limit of {HEAD_BYTES:,} bytes")
        return lines[:max_count]

    def decode_line(self, line: bytes, row: int) -> str:
        try:
            return line.decode()
        except UnicodeDecodeError:
            raise InputError(f"{self.name}, row {row}: {_NOT_UTF8}") from None

    def iter_tasks(
        self, split_rows: RowSplitter, decode: BlockDecoder, offset: int = 0, prefix: bytes = b""
    ) -> Iterator[Task]:
        """Yield a task for each block from byte `offset` on, with `prefix` prepended to each.

        A read error is yielded as a task that raises, so that errors surface in row order.
        """
        row_bytes = len(self.head) // (self.head.count(b"\n") + 1) + 1
        size = min(table.BLOCK_BYTES, table.BLOCK_ROWS * row_bytes)
        remainder, previous_position = self.head[offset:], 0
        while True:
            text = self._normalize_newlines(b"".join([prefix, remainder, *self._read_parts(size)]))
            is_last = self._at_end and not self._read_error
            if is_last and text[-1:] not in b"\n":
                text += b"\n"
            rows, remainder = split_rows(text)
            position = self._file.tell() if self._file.seekable() else 0
            yield partial(decode, rows, position - previous_position, is_last)
            previous_position = position
            if self._read_error:
                yield partial(_raise_row_error, self._read_error)
            elif remainder and is_last:
                yield partial(_raise_row_error, "a quoted field is never closed")
            elif len(remainder) > MAX_ROW_BYTES:
                cause = f"longer than the limit of {MAX_ROW_BYTES:,} bytes: look for an open quote"
                yield partial(_raise_row_error, cause)
            elif not is_last:
                continue
            return

    def _normalize_newlines(self, text: bytes) -> bytes:
        return text.replace(b"\r", b"\n") if self._has_cr_newlines else text

    def _read_parts(self, size: int) -> list[bytes]:
        """Read `size` bytes and then to the end of the line, which saves a copy when splitting."""
        parts = []
        try:
            while size and not self._at_end:
                parts.append(self._stream.read1(size))
                size -= len(parts[-1])
                self._at_end = not parts[-1]
            if not self._at_end:
                parts.append(self._stream.readline(HEAD_BYTES))
        except EOFError:
            self._read_error = "the gzip file is truncated here: copy or download it again"
        except (gzip.BadGzipFile, zlib.error) as error:
            self._read_error = f"the gzip file is corrupt ({error}): copy or download it again"
        self._at_end |= self._read_error is not None
        return parts


def _raise_row_error(cause: str) -> Block:
    raise RowError(0, None, cause)


def split_at_last_newline(text: bytes) -> tuple[bytes, bytes]:
    end = text.rfind(b"\n") + 1
    return text[:end], text[end:]


def check_utf8(rows: bytes, get_row: Callable[[int], int]) -> None:
    """Raise at the first invalid byte. `get_row` converts its offset to a row index."""
    if not rows.isascii():
        try:
            rows.decode()
        except UnicodeDecodeError as error:
            raise RowError(get_row(error.start), None, _NOT_UTF8) from None

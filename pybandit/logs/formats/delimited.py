"""The reader of CSV, TSV and space-separated text.

Polars splits the fields, but silently pads a short row, so this module counts them first.
"""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pybandit.core.arrays import BoolArray, IntArray
from pybandit.logs.formats.header import Header, detect_header
from pybandit.logs.formats.source import Source, check_utf8, split_at_last_newline
from pybandit.logs.formats.table import TOTALS_LABEL, TOTALS_MESSAGE, Block, RowError, Table, Task

ByteArray = NDArray[np.uint8]
_QUOTE, _NEWLINE = ord('"'), ord("\n")
_CACHE_BYTES = 2**20
_BLANK_BYTES = b' \t\r\n"\x1a'


def open_delimited(source: Source) -> Table:
    text = source.text
    header = detect_header(text, source.columns)
    separator, columns = header.separator, header.columns

    def iter_tasks(positions: list[int]) -> Iterator[Task]:
        # A header row on each block gives Polars the field count, even if the first row is blank.
        prefix = separator.join(map(str, range(len(columns)))).encode() + b"\n"
        split_rows = partial(_split_rows, separator.encode())
        decode = partial(_decode_block, header, positions)
        return text.iter_tasks(split_rows, decode, header.byte_count, prefix)

    first_row = header.row_count + 1
    return Table(
        text.name, columns, iter_tasks, text.size, first_row, is_typed=False, separator=separator
    )


def _split_rows(separator: bytes, text: bytes) -> tuple[bytes, bytes]:
    """Return the complete rows, with quoting normalized to RFC 4180, and the remainder."""
    rows, remainder = split_at_last_newline(text)
    if separator == b" ":
        rows = _collapse_spaces(rows)
    if b'"' not in rows:
        return rows, remainder
    if b"\r" in rows:  # Python's csv module doubles CR in a file opened in text mode on Windows
        rows = rows.replace(b'"\r\r\n', b'"\r\n')
    quotes = _find_byte(rows, _QUOTE)
    if not _has_standard_quoting(np.frombuffer(rows, np.uint8), quotes, separator):
        rows = _normalize_quoting(rows, separator)
        quotes = _find_byte(rows, _QUOTE)
    if len(quotes) % 2 == 0:
        return rows, remainder
    # The last quoted field is still open, so split at the last newline outside quotes.
    newlines = _find_byte(rows, _NEWLINE)
    end = int(np.compress(np.searchsorted(quotes, newlines) % 2 == 0, newlines)[-1]) + 1
    return rows[:end], rows[end:] + remainder


def _collapse_spaces(rows: bytes) -> bytes:
    rows = rows.replace(b"\t", b" ").replace(b"\r", b"")
    while b"  " in rows:
        rows = rows.replace(b"  ", b" ")
    return rows.replace(b" \n", b"\n").replace(b"\n ", b"\n")


def _find_byte(rows: bytes, byte: int) -> IntArray:
    return np.flatnonzero(np.frombuffer(rows, np.uint8) == byte)


def _is_in(values: ByteArray, members: bytes) -> BoolArray:
    lookup = np.zeros(256, dtype=bool)
    lookup[list(members)] = True
    return lookup.take(values)


def _has_standard_quoting(text: ByteArray, quotes: IntArray, separator: bytes) -> bool:
    before, after = text[quotes[::2] - 1], text[quotes[1::2] + 1]
    boundaries = separator + b'\n"'
    return bool(_is_in(before, boundaries).all() and _is_in(after, boundaries + b"\r").all())


def _normalize_quoting(rows: bytes, separator: bytes) -> bytes:
    """Strip the padding around quoted fields, and quote fields such as `12" pizza`."""
    boundary = re.escape(separator) + rb"\n"
    padding = b"" if separator == b" " else b" *+"
    field = re.compile(
        rb'(?<![^%b])(?:%b("(?:[^"]++|"")*+(?:"|\Z))%b(?![^%b\r])|([^"%b]*+"[^%b\r]*+))'
        % (boundary, padding, padding, boundary, boundary, boundary)
    )
    return field.sub(lambda match: match[1] or b'"%b"' % match[2].replace(b'"', b'""'), rows)


def _count_fields(rows: bytes, separator: int) -> tuple[IntArray, IntArray]:
    """Return the byte offset of each row's newline, and each row's field count."""
    text = np.frombuffer(rows, np.uint8)
    newlines, separators = _make_bitmask(text, _NEWLINE), _make_bitmask(text, separator)
    if b'"' in rows:
        unquoted = ~_compute_prefix_xor(_make_bitmask(text, _QUOTE))
        newlines, separators = newlines & unquoted, separators & unquoted
    nonzero_words = np.flatnonzero(newlines)
    packed = newlines[nonzero_words].view(np.uint8)
    set_bits = np.flatnonzero(np.unpackbits(packed, bitorder="little").view(bool))
    word, bit = nonzero_words[set_bits >> 6], set_bits & 63
    count_after = np.bitwise_count(separators[word] >> bit.astype(np.uint64))
    count_before = np.cumsum(np.bitwise_count(separators), dtype=np.int64)[word] - count_after
    return 64 * word + bit, np.diff(count_before, prepend=0) + 1


def _make_bitmask(text: ByteArray, byte: int) -> NDArray[np.uint64]:
    """Return `text == byte` packed into 64-bit words, so that popcount can count the matches."""
    words = np.zeros(-(-len(text) // 64), "<u8")
    for start in range(0, len(text), _CACHE_BYTES):
        packed = np.packbits(text[start : start + _CACHE_BYTES] == byte, bitorder="little")
        words.view(np.uint8)[start // 8 :][: len(packed)] = packed
    return words


def _compute_prefix_xor(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Set each bit that has an odd number of set bits at or before it."""
    for shift in (1, 2, 4, 8, 16, 32):
        words = words ^ (words << np.uint64(shift))
    parity = words >> np.uint64(63)
    carry: NDArray[np.uint64] = np.bitwise_xor.accumulate(parity) ^ parity
    return words ^ -carry


def _find_blank_rows(rows: bytes, starts: IntArray, ends: IntArray, blanks: bytes) -> BoolArray:
    """Mark the rows that contain only `blanks`. The first 8 bytes exclude nearly all others."""
    text, candidates = np.frombuffer(rows, np.uint8), np.arange(len(ends))
    for offset in range(8):
        probes = np.minimum(starts[candidates] + offset, ends[candidates])
        candidates = candidates[_is_in(text[probes], blanks)]
    is_blank = np.zeros(len(ends), dtype=bool)
    is_blank[candidates] = ends[candidates] - starts[candidates] <= 8
    for row in candidates[~is_blank[candidates]]:
        is_blank[row] = not rows[starts[row] : ends[row]].strip(blanks)
    return is_blank


def _decode_block(
    header: Header, positions: list[int], rows: bytes, progress: int, is_last: bool
) -> Block:
    separator, column_count = header.separator.encode(), len(header.columns)
    ends, field_counts = _count_fields(rows, separator[0])
    # The first row is the header row that iter_tasks prepended.
    starts, ends, field_counts = ends[:-1] + 1, ends[1:], field_counts[1:]
    check_utf8(rows, lambda offset: int(np.searchsorted(ends, offset)))
    is_blank = _find_blank_rows(rows, starts, ends, _BLANK_BYTES + separator)
    if is_last and not is_blank.all():
        row = np.flatnonzero(~is_blank)[-1]
        _check_totals_row(rows, row, starts[row], ends[row], separator)
    for row in np.flatnonzero((field_counts != column_count) & ~is_blank):
        _check_field_count(header, int(row), int(field_counts[row]), rows[starts[row] : ends[row]])

    schema = dict.fromkeys(map(str, range(column_count)), pl.String)
    query = pl.scan_csv(rows, separator=header.separator, schema=schema, truncate_ragged_lines=True)
    frame = query.select(map(str, positions)).collect()
    if is_blank.any():
        return Block(frame.filter(~is_blank), len(ends), progress, np.flatnonzero(~is_blank))
    return Block(frame, len(ends), progress)


def _check_field_count(header: Header, row: int, count: int, line: bytes) -> None:
    """Allow only the empty trailing fields that spreadsheets add or omit."""
    expected, separator = len(header.columns), header.separator.encode()
    mismatch = f"{count} field{'s' * (count != 1)} where {expected} are expected"
    if count < expected and any(header.columns[count:]):
        raise RowError(row, header.columns[count], f"the row is too short, with {mismatch}")
    if count > expected and b"".join(line.rsplit(separator, count - expected)[1:]).strip():
        remedy = f"Quote any value that contains {header.separator!r}"
        raise RowError(row, None, f"the row is too long, with {mismatch}. {remedy}")


def _check_totals_row(rows: bytes, row: int, start: int, end: int, separator: bytes) -> None:
    """Raise if the row starts with a label such as "Total" that no earlier row contains."""
    label = rows[start:end].lstrip(_BLANK_BYTES + separator).split(separator)[0].strip(_BLANK_BYTES)
    if TOTALS_LABEL.fullmatch(label.decode()) and rows.find(label, 0, start) < 0:
        raise RowError(row, None, TOTALS_MESSAGE)

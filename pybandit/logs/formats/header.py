"""Detect the header and the separator of delimited text from the requested columns."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass

from pybandit.core.labels import Column
from pybandit.errors import InputError
from pybandit.logs.formats.source import TextStream
from pybandit.logs.formats.table import normalize_column_name

SEPARATORS = ("\t", ";", ",", "|", " ")
MAX_TITLE_ROWS = 100
_NUMERIC_ROW = re.compile(r"\s*[\d.+-][\s\d.,;|eE+-]*")


@dataclass(frozen=True)
class Header:
    """The separator and column names, with the counts of rows and bytes before the data."""

    separator: str
    columns: list[str]
    row_count: int
    byte_count: int


def detect_header(text: TextStream, requested: Sequence[Column]) -> Header:
    """Find the header row. If all columns are requested by position, the file has none."""
    lines = text.get_head_lines(2 * MAX_TITLE_ROWS)
    names = {normalize_column_name(column) for column in requested if isinstance(column, str)}
    # A `derive` expression refers to a position by a string of digits, as in pl.col("3").
    if all(map(str.isdecimal, names)) and any(isinstance(column, int) for column in requested):
        return _make_positional_header(text, lines)
    return _find_named_header(text, lines, names)


def _split_fields(lines: list[str], separator: str) -> tuple[list[str], int]:
    """Return the fields of the first row, and the number of lines that it spans."""
    if separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        return [field.strip() for field in next(reader)], reader.line_num
    except csv.Error:
        return [], 1


def _find_named_header(text: TextStream, lines: list[bytes], names: set[str]) -> Header:
    """Return the first row that contains all of `names`, or else the best partial match."""
    decoded = [line.decode(errors="replace").rstrip("\r\n") + "\n" for line in lines]
    best_score, best_header = (-1, False, 0), None
    for row, line in enumerate(decoded[:MAX_TITLE_ROWS]):
        text.decode_line(lines[row], row + 1)  # raises unless the line is UTF-8
        # numpy.savetxt writes the header as a comment.
        candidate = [line.removeprefix("# "), *decoded[row + 1 : row + 10]]
        for separator in SEPARATORS:
            # Without this test, a title in prose could match as a space-separated header.
            if separator == " " and any(other in line for other in ",;|"):
                continue
            fields, line_count = _split_fields(candidate, separator)
            matches = len(names & set(map(normalize_column_name, fields)))
            score = matches, separator != " " and len(fields) > 1, 0 if matches else len(fields)
            if score > best_score:
                byte_count = sum(map(len, lines[: row + line_count]))
                best_score, best_header = score, Header(separator, fields, row + 1, byte_count)
        if best_score[:2] == (len(names), True):
            break
    assert best_header is not None
    if _NUMERIC_ROW.fullmatch(decoded[0]) and not best_score[0]:
        raise InputError(f"{text.name} has no header: pass its columns by position, from 0")
    return best_header


def _make_positional_header(text: TextStream, lines: list[bytes]) -> Header:
    for row, raw_line in enumerate(lines):
        line = text.decode_line(raw_line, row + 1).strip("\r\n")
        if line.strip("".join(SEPARATORS)) and not line.startswith("#"):
            fields = {separator: _split_fields([line], separator)[0] for separator in SEPARATORS}
            separator = _detect_separator(line, fields)
            columns = [str(position) for position in range(len(fields[separator]))]
            return Header(separator, columns, row, sum(map(len, lines[:row])))
    raise InputError(f"{text.name} has no data in its first {len(lines)} rows")


def _detect_separator(line: str, fields: dict[str, list[str]]) -> str:
    """Return the first separator that splits `line`, but not a decimal comma between spaces."""
    is_numeric = all(re.fullmatch(r"[+-]?\d+([.,]\d+)?", field) for field in fields[" "])
    if is_numeric and " " in line.strip():
        return " "
    return next((separator for separator in SEPARATORS if len(fields[separator]) > 1), " ")

"""The reader of JSON Lines. Values are read as strings, and then parsed like the cells of a CSV."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from pybandit.errors import InputError
from pybandit.logs.formats.source import Source, check_utf8, split_at_last_newline
from pybandit.logs.formats.table import Block, RowError, Table, Task

_MAX_SCHEMA_ROWS = 10_000
_NOT_OBJECT = "the line is not one complete JSON object, as JSON Lines requires"


def open_json_lines(source: Source) -> Table | None:
    """Open the source if its content or suffix is JSON. The first rows' keys are the columns."""
    text, suffixes = source.text, {suffix.lower() for suffix in Path(source.name).suffixes}
    # A JSON array is matched too, so that its error explains the format.
    starts_as_json = text.head.lstrip().startswith((b"{", b"[{", b"[\n", b"[\r"))
    if not starts_as_json and suffixes.isdisjoint({".jsonl", ".ndjson"}):
        return None
    is_nested: dict[str, bool] = {}
    for row, line in enumerate(text.get_head_lines(_MAX_SCHEMA_ROWS), start=1):
        try:
            fields = _load_object(text.decode_line(line, row), row)
        except RowError as error:
            if not is_nested:
                raise InputError(f"{text.name}, row {row}: {error.cause}") from None
            continue
        for key, value in fields.items():
            is_nested[key] = is_nested.get(key) or type(value) in (list, dict)
    columns = list(is_nested)
    nested = {position for position, key in enumerate(columns) if is_nested[key]}

    def iter_tasks(positions: list[int]) -> Iterator[Task]:
        keys = [columns[position] for position in positions]
        return text.iter_tasks(split_at_last_newline, partial(_decode_block, keys))

    return Table(
        text.name,
        columns,
        iter_tasks,
        text.size,
        first_row=1,
        is_typed=False,
        nested_positions=nested,
    )


def _parse_constant(name: str) -> str | None:
    return None if name == "NaN" else name


def _load_object(line: str, row: int) -> dict[str, Any]:
    try:
        value = json.loads(line.strip() or "{}", parse_int=str, parse_constant=_parse_constant)
    except (ValueError, RecursionError) as error:
        raise RowError(row, None, f"{_NOT_OBJECT} ({getattr(error, 'msg', error)})") from None
    if not isinstance(value, dict):
        raise RowError(row, None, _NOT_OBJECT)
    return value


def _decode_block(keys: list[str], rows: bytes, progress: int, is_last: bool) -> Block:
    check_utf8(rows, lambda offset: rows.count(b"\n", 0, offset))
    row_count, schema = rows.count(b"\n"), dict.fromkeys(keys, pl.String)
    try:
        frame = pl.read_ndjson(rows, schema=schema) if rows.strip() else pl.DataFrame(schema=schema)
    except pl.exceptions.ComputeError:
        # Polars reports no line number, and rejects the NaN that Python's json module writes.
        lines = enumerate(rows.split(b"\n"))
        objects = (_load_object(line.decode(), row) for row, line in lines if line.strip())
        frame = pl.read_ndjson("\n".join(map(json.dumps, objects)).encode(), schema=schema)
    if len(frame) == row_count:
        return Block(frame, row_count, progress)
    row_offsets = np.flatnonzero([bool(line.strip()) for line in rows.split(b"\n")])
    return Block(frame, row_count, progress, row_offsets)

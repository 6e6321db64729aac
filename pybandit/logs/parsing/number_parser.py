"""Parse cells as numbers or timestamps, and raise `RowError` at the first invalid cell."""

import re
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pybandit.core.arrays import FloatArray
from pybandit.core.labels import Column
from pybandit.core.limits import MAX_MAGNITUDE
from pybandit.logs.formats.table import CATEGORICAL_DTYPES, RowError, format_cell

_BOOLEANS = {"true": "1", "false": "0"}
_REWARD_BOOLEANS = _BOOLEANS | {"yes": "1", "no": "0"}
_OTHER_MARK = {".": ",", ",": "."}
_GROUP_SEPARATORS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
_DATETIME_FORMATS = (
    "%Y-%m-%d %H:%M:%S%.f%#z",
    "%Y-%m-%d %H:%M:%S%.f",
    "%Y-%m-%d %H:%M%#z",
    "%Y-%m-%d %H:%M",
    "%Y-%m-%d",
)


class NumberParser:
    """Parses numbers with either decimal mark, and records which marks occur.

    "0,25" can only be a decimal, but the comma in "1,234" may be a thousands separator. Such a
    cell is parsed as a decimal and recorded as ambiguous, for the file's other cells to resolve.

    Attributes:
        confirmed_marks: The marks that some cell uses unambiguously as a decimal mark.
        ambiguous_cells: For each mark, the error for its first ambiguous cell.
    """

    def __init__(self, decimal_mark: str | None, field_separator: str | None) -> None:
        self._mark, self._separator = decimal_mark, field_separator
        self.confirmed_marks: set[str] = set()
        self.ambiguous_cells: dict[str, RowError] = {}

    def parse_numbers(self, cells: pl.Series, column: Column, role: str) -> FloatArray:
        """Return floats within MAX_MAGNITUDE. `role` is "value" for a context column."""
        hint = ". If it is a category, list this column in categorical=" if role == "value" else ""
        if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
            parsed = cells.cast(pl.Float64)
        elif cells.dtype in (pl.String, *CATEGORICAL_DTYPES):
            parsed = self.parse_strings(cells.cast(pl.String), column, is_reward=role == "reward")
        else:
            cause = f"the {role} must be a number, not of type {cells.dtype}{hint}"
            raise RowError(0, column, cause)
        numbers: FloatArray = parsed.to_numpy()
        if len(numbers) and not -MAX_MAGNITUDE <= numbers.min() <= numbers.max() <= MAX_MAGNITUDE:
            row = int(np.argmin(np.abs(numbers) <= MAX_MAGNITUDE))
            raise RowError(row, column, _describe_invalid_cell(cells[row], parsed[row], role, hint))
        return numbers

    def parse_times(self, cells: pl.Series, column: Column, are_dates: bool) -> NDArray[Any]:
        """Return sort keys: floats, with any rounding error as the imaginary part.

        NumPy sorts complex numbers lexicographically, so nanosecond timestamps keep their order.
        """
        if are_dates:
            cells = _parse_dates(cells.cast(pl.String), column)
        if cells.dtype.is_temporal():
            cells = cells.to_physical()
        rounded = self.parse_numbers(cells, column, "time")
        if np.abs(rounded).max() < 2**53 or cells.dtype.is_float():
            return rounded
        exact = cells.str.strip_chars() if cells.dtype == pl.String else cells
        remainder = exact.cast(pl.Int128, strict=False) - pl.Series(rounded).cast(pl.Int128)
        return np.asarray(rounded + 1j * remainder.fill_null(0).cast(pl.Float64).to_numpy())

    def parse_strings(self, cells: pl.Series, column: Column, is_reward: bool = False) -> pl.Series:
        """Return floats, with null for a cell that is not a number. A reward may be yes or no."""
        if self._mark != ",":
            numbers = cells.cast(pl.Float64, strict=False)
            if not numbers.has_nulls():
                self._record_mark(".", cells, column)
                return numbers
        text = cells.str.strip_chars().str.to_lowercase().str.replace("\N{MINUS SIGN}", "-")
        text = text.replace(_REWARD_BOOLEANS if is_reward else _BOOLEANS)
        if text.str.contains(rf"\d[.,{_GROUP_SEPARATORS}]\d{{3}}(?:\D|$)").any():
            text = self._remove_grouping(text)
        if self._mark is None:
            self._record_mark(".", text, column)
            self._record_mark(",", text, column)
        else:
            text = text.str.replace(_OTHER_MARK[self._mark], "?", literal=True)
        return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)

    def _remove_grouping(self, text: pl.Series) -> pl.Series:
        """Remove the thousands separators that cannot be a decimal mark, as in 1.234,5."""
        for mark in self._mark or ".,":
            separators = _OTHER_MARK[mark] + _GROUP_SEPARATORS
            grouped = text.str.contains(rf"^{_make_group_pattern(separators)}+(?:[{mark}]\d+)?$")
            if self._mark is None:
                grouped &= ~text.str.contains(f"^{_make_group_pattern(_OTHER_MARK[mark])}$")
            if (grouped & text.str.contains("[.,]")).any():
                self.confirmed_marks.add(mark)
            ungrouped = text.str.replace_all(f"[{separators}]", "")
            text = ungrouped.zip_with(grouped.fill_null(False), text)
        return text

    def _record_mark(self, mark: str, cells: pl.Series, column: Column) -> None:
        # In comma-separated text, a period is always a decimal point.
        if self._mark or mark in self.confirmed_marks or (mark, self._separator) == (".", ","):
            return
        has_mark = cells.str.contains(mark, literal=True)
        if not has_mark.any():
            return
        is_ambiguous = cells.str.contains(f"^{_make_group_pattern(mark)}$")
        if (has_mark & ~is_ambiguous).any():
            self.confirmed_marks.add(mark)
        elif is_ambiguous.any():
            row = is_ambiguous.arg_true()[0]
            cause = f"{cells[row]!r} may be a decimal or have a thousands separator: "
            cause += 'pass the decimal mark as decimal="." or decimal=","'
            self.ambiguous_cells.setdefault(mark, RowError(row, column, cause))


def is_decimal_mark(mark: str, confirmed_marks: set[str], field_separator: str | None) -> bool:
    """Return whether the file's other cells show that 1.234 or 1,234 is a decimal."""
    # Where commas are decimal marks, files have another field separator.
    is_default = mark == "." and field_separator in (",", None)
    return confirmed_marks == {mark} if confirmed_marks else is_default


def starts_with_date(cells: pl.Series) -> bool:
    """Return whether an `order_by` column is text whose first cell is not a number."""
    parser = NumberParser(None, None)
    return cells.dtype == pl.String and parser.parse_strings(cells.head(1), "").has_nulls()


def _make_group_pattern(separators: str) -> str:
    """Return a regex for 1 to 3 digits and one group of thousands. Appending + allows several."""
    return rf"[+-]?[1-9]\d{{0,2}}(?:[{separators}]\d{{3}})"


def _describe_invalid_cell(cell: object, parsed: float | None, role: str, hint: str) -> str:
    text = "" if cell is None else str(cell).strip()
    if not text or (parsed is not None and parsed != parsed):
        return f"the {role} is missing" + (f" ({text})" if text else "") + hint
    if parsed is not None:
        return f"the {role} {format_cell(cell)} exceeds the magnitude limit of {MAX_MAGNITUDE:g}"
    if re.fullmatch(r"[+-]?[0-9]*[.,][0-9]+", text):
        hint = " with the mark passed as decimal="
    return f"the {role} {format_cell(cell)} is not a number{hint}"


def _parse_dates(cells: pl.Series, column: Column) -> pl.Series:
    """Return microseconds since the epoch."""
    replacements = {"/": "-", " UTC": "Z", "UTC": "Z", "T": " "}
    text = cells.str.strip_chars().str.replace_many(replacements, leftmost=True)
    times = pl.repeat(None, len(text), dtype=pl.Int64, eager=True)
    for pattern in _DATETIME_FORMATS:
        if times.has_nulls():
            parsed = text.str.to_datetime(pattern, strict=False, time_unit="us", cache=False)
            times = times.fill_null(parsed.to_physical())
    is_invalid = times.is_null() | ~text.str.contains(r"^\d{4}-")
    if not is_invalid.any():
        return times
    if not text[row := is_invalid.arg_true()[0]]:
        raise RowError(row, column, "the time is missing")
    cause = f"the time {format_cell(cells[row])} is not a year-first date, such as 2024-01-31 "
    cause += f"13:45:00. Convert it with derive=, as in pl.col({column!r}).str.to_datetime(format)"
    raise RowError(row, column, cause)

"""Infer the type of a column from its distinct labels, and find labels that are likely errors.

The `find_suspect_*` functions return the error message for each suspect label.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np
import polars as pl

from pybandit.core.arrays import BoolArray, IntArray
from pybandit.core.labels import Label
from pybandit.logs.formats.table import TOTALS_LABEL, TOTALS_MESSAGE, format_cell
from pybandit.logs.parsing.number_parser import NumberParser
from pybandit.logs.parsing.spellings import MISSING_MARKERS

# A leading zero marks an identifier, such as 007, and not a number.
_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,39})([.,]0{1,2})?")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]*)([.,][0-9]+)?")
# An amount with a unit or thousands separators is not a word, although it may not parse.
_AMOUNT = r"^[\p{Sc}(+\- ]*\d[\d.,' \u00a0]*[\p{Sc}%) ]*$"
_NULL_TOKENS = [*MISSING_MARKERS, "-", "--", "?", ".", "unknown"]
# Among numeric actions, non-numeric ones with a smaller total share of the rows are errors.
_MIN_TEXT_ACTION_SHARE = 0.2
REMEDY = "If that is intended, list this column in categorical="


def classify_labels(labels: pl.Series) -> tuple[BoolArray, BoolArray]:
    """Return masks of the numbers and of the words. A null token such as "n/a" is neither."""
    parsed = NumberParser(None, ",").parse_strings(labels, "")
    is_number = (parsed.is_not_nan().fill_null(False) | labels.str.contains(_AMOUNT)).to_numpy()
    return is_number, ~is_number & ~labels.str.to_lowercase().is_in(_NULL_TOKENS).to_numpy()


def is_mostly_words(labels: pl.Series, counts: IntArray) -> bool:
    """Return whether words outnumber numbers, both in distinct values and in cells.

    Hexadecimal IDs pass, although some parse as numbers. Numbers with a few words do not.
    """
    numbers, words = classify_labels(labels)
    return bool(words.sum() > numbers.sum() and counts[words].sum() > counts[numbers].sum())


def infer_arm_labels(texts: list[str], dtype: pl.DataType, is_typed: bool) -> Sequence[Label]:
    """Convert actions to `dtype`, or if not `is_typed` to the narrowest type that fits them all."""
    if dtype == pl.Boolean:
        return [text.lower() == "true" for text in texts]
    if is_typed and not dtype.is_numeric():
        return texts
    are_decimals = all(map(_DECIMAL.fullmatch, texts))
    if dtype.is_float() and are_decimals:
        return [float(text) for text in texts]
    if all(map(_INTEGER.fullmatch, texts)):
        return [int(re.split("[.,]", text)[0]) for text in texts]
    if dtype.is_float() or are_decimals:
        numbers = pl.Series(texts).str.replace(",", ".").cast(pl.Float64, strict=False)
        if numbers.drop_nulls().n_unique() == len(texts):  # versions 1.1 and 1.10 stay distinct
            return numbers.to_list()
    return texts


def find_suspect_actions(row_counts: Counter[str]) -> dict[str, str]:
    """Find labels of totals, rare words among numbers, and near duplicates."""
    texts, counts = list(row_counts), np.array(list(row_counts.values()))
    is_text = ~classify_labels(pl.Series(texts))[0]
    logged = {text: row_counts[text] for text in compress(texts, is_text & (counts > 0))}
    causes = _find_near_duplicate_labels(logged, "action")
    is_rare = counts[is_text].sum() < _MIN_TEXT_ACTION_SHARE * counts.sum()
    if is_rare and is_text.sum() <= (~is_text).sum():
        causes |= {text: _describe_non_number(text, "action") for text in logged}
    totals = filter(TOTALS_LABEL.fullmatch, logged)
    return causes | dict.fromkeys(totals, f"{TOTALS_MESSAGE}. {REMEDY}")


def find_suspect_categories(counts: pl.DataFrame, pooled: bool) -> dict[str, str]:
    """Find words among numbers, and near duplicates, in a frame of labels and counts."""
    labels = counts["label"]
    # The type was inferred from the first rows, and the full column may contradict it.
    if not pooled and not is_mostly_words(labels, counts["count"].to_numpy()):
        words = labels.filter(classify_labels(labels)[1])
        return {word: _describe_non_number(word, "value") for word in words}
    return _find_near_duplicate_labels(dict(counts.iter_rows()), "value")


def _describe_non_number(text: str, role: str) -> str:
    return f"the {role} {format_cell(text)} is not a number, unlike most others. {REMEDY}"


def _find_near_duplicate_labels(counts: Mapping[str, int], role: str) -> dict[str, str]:
    """Find labels that differ from a more frequent one only in width or a final period."""
    most_frequent: dict[str, str] = {}
    causes = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        key = unicodedata.normalize("NFKC", text).casefold().rstrip(".")
        if key and most_frequent.setdefault(key, text) != text:
            other = format_cell(most_frequent[key])
            causes[text] = f"the {role} {format_cell(text)} looks like {other}. {REMEDY}"
    return causes

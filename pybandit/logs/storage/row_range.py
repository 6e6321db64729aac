"""Identify a log's rows, so that evaluating an agent on its training rows can be detected.

Saved agents contain these digests, so the way they are computed must not change.
"""

import hashlib
import zlib
from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from pybandit.core.arrays import FloatArray, IntArray
from pybandit.core.labels import Label, normalize_category


class RowRange(TypedDict):
    """A range of rows of a data set.

    Attributes:
        digest: The digest of the data set's actions and rewards, in their original order.
        order: The normalized `order_by` column, or None if the rows were not reordered.
        start: The index of the first row, after ordering.
        stop: The index after the last row.
    """

    digest: str
    order: str | None
    start: int
    stop: int


def count_overlapping_rows(first: RowRange, second: RowRange) -> int:
    """Return the number of shared rows, or an upper bound if the orders differ."""
    if first["digest"] != second["digest"]:
        return 0
    if first["order"] != second["order"]:
        return min(rows["stop"] - rows["start"] for rows in (first, second))
    return max(0, min(first["stop"], second["stop"]) - max(first["start"], second["start"]))


class Digest:
    """A digest of actions and rewards, independent of the format, contexts and kept arms."""

    def __init__(self, labels: Sequence[Label]) -> None:
        texts = map(ascii, map(normalize_category, labels))
        self._label_hashes = np.array([zlib.crc32(text.encode()) for text in texts], "<u4")
        self._actions, self._rewards = hashlib.sha256(), hashlib.sha256()

    def update(self, label_indices: IntArray, rewards: FloatArray) -> None:
        self._actions.update(self._label_hashes.take(label_indices).data)
        self._rewards.update(np.ascontiguousarray(rewards, "<f8").data)

    def make_row_range(self, row_count: int, order: str | None = None) -> RowRange:
        digest = hashlib.sha256(self._actions.digest() + self._rewards.digest()).hexdigest()
        return RowRange(digest=digest[:32], order=order, start=0, stop=row_count)

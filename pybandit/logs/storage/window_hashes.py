"""Polynomial hashes modulo 2^64 (Rabin-Karp) of the windows of consecutive rows in a log.

Saved agents contain these hashes, so the way they are computed must not change.
"""

import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pybandit.core.arrays import IntArray
from pybandit.core.events import EventBatch
from pybandit.core.labels import Label, normalize_category

# Any WINDOW_ROWS + STRIDE_ROWS consecutive rows contain a window that starts at a stride.
WINDOW_ROWS, STRIDE_ROWS = 750, 250
STRIDES_PER_WINDOW = WINDOW_ROWS // STRIDE_ROWS
SEGMENT_STRIDES = 64  # keeps a segment's arrays in the CPU cache
DROPPED_HASH = 0x2545F4914F6CDD1D
_SEGMENT_STEP = SEGMENT_STRIDES * STRIDE_ROWS
_SEGMENT_ROWS = _SEGMENT_STEP + WINDOW_ROWS - 1
_BASE = 0x1E3779B97F4A7C15


class Segment(NamedTuple):
    """Rows of a log from row `start`, with a 32-bit code for each reward."""

    start: int
    actions: IntArray
    rewards: NDArray[np.uint32]

    def get_window(self, offset: int) -> Segment:
        rows = slice(offset, offset + WINDOW_ROWS)
        return Segment(self.start + offset, self.actions[rows], self.rewards[rows])


def iter_segments(batches: Iterable[EventBatch]) -> Iterator[Segment]:
    """Regroup batches into overlapping segments, so that each window lies in exactly one."""
    start, actions, rewards = 0, np.empty(0, np.int64), np.empty(0, np.uint32)
    for batch in batches:
        actions = np.concatenate([actions, batch.actions])
        rewards = np.concatenate([rewards, _encode_rewards(batch)])
        while len(actions) >= _SEGMENT_ROWS:
            yield Segment(start, actions[:_SEGMENT_ROWS], rewards[:_SEGMENT_ROWS])
            start += _SEGMENT_STEP
            actions, rewards = actions[_SEGMENT_STEP:], rewards[_SEGMENT_STEP:]
    if len(actions) >= WINDOW_ROWS:
        yield Segment(start, actions, rewards)


def _encode_rewards(batch: EventBatch) -> NDArray[np.uint32]:
    """Return codes that agree for a reward stored as text, float32 or float64."""
    rounded = batch.rewards.astype(np.float32)
    rounded += np.float32(0)  # -0.0 becomes 0.0
    codes = rounded.view(np.uint32)
    # Products carry only toward the high bits, and round numbers differ only in their high bits.
    codes ^= codes >> 23
    return codes


def hash_labels(labels: Iterable[Label]) -> IntArray:
    """Return an odd 64-bit hash of each label's text, which is the same for 1 and "1"."""
    texts = (ascii(normalize_category(label)).encode() for label in labels)
    digests = b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, "<i8").astype(np.int64) | 1


def hash_strided_windows(tokens: IntArray) -> IntArray:
    """Return `hash_all_windows(tokens)[::STRIDE_ROWS]`, in a fraction of the time."""
    powers = _compute_powers(_BASE)
    strides = tokens[: len(tokens) // STRIDE_ROWS * STRIDE_ROWS].reshape(-1, STRIDE_ROWS)
    sums = np.einsum("ij,j->i", strides, powers[:STRIDE_ROWS])
    return np.correlate(sums, powers[:WINDOW_ROWS:STRIDE_ROWS])


def hash_all_windows(tokens: IntArray) -> IntArray:
    """Return sum(tokens[offset + i] * base^i) over the window at each offset of a segment."""
    sums = np.zeros(len(tokens) + 1, np.int64)
    np.cumsum(tokens * _compute_powers(_BASE)[: len(tokens)], out=sums[1:])
    hashes = sums[WINDOW_ROWS:] - sums[:-WINDOW_ROWS]
    hashes *= _compute_powers(pow(_BASE, -1, 2**64))[: len(hashes)]
    return hashes


@cache
def _compute_powers(base: int) -> IntArray:
    factors = np.full(_SEGMENT_ROWS, base, np.uint64)
    factors[0] = 1
    return np.cumprod(factors).view(np.int64)


class HashIndex:
    """Looks up many hashes, nearly all of them absent, behind a filter on their high bits."""

    def __init__(self, hashes: IntArray) -> None:
        self._order = np.argsort(hashes, kind="stable")
        self._sorted = hashes[self._order]
        bit_count = min(len(hashes).bit_length() + 6, 24)
        self._shift, self._filter = 64 - bit_count, np.zeros(2**bit_count, bool)
        self._filter[self._get_buckets(hashes)] = True

    def _get_buckets(self, hashes: IntArray) -> IntArray:
        return (hashes.view(np.uint64) >> self._shift).view(np.int64)

    def find_matches(self, hashes: IntArray) -> tuple[IntArray, IntArray]:
        """Return the positions in `hashes` that are in the index, and their first indices in it."""
        positions = np.flatnonzero(self._filter.take(self._get_buckets(hashes)))
        ranks = np.searchsorted(self._sorted, hashes[positions])
        is_match = self._sorted.take(ranks, mode="clip") == hashes[positions]
        return positions[is_match], self._order[ranks[is_match]]

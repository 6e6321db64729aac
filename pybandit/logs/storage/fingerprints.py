"""Fingerprints of training rows, which find them in a log that was read again, cut or extended."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol, Self

import numpy as np

from pybandit.core.arrays import BoolArray, IntArray
from pybandit.core.events import EventBatch
from pybandit.core.labels import Label
from pybandit.core.registry import register
from pybandit.core.values import ArrayDataclass
from pybandit.errors import InputError
from pybandit.logs.storage.surprisal import (
    compute_reward_surprisal,
    find_reward_runs,
    has_random_actions,
)
from pybandit.logs.storage.window_hashes import (
    DROPPED_HASH,
    SEGMENT_STRIDES,
    STRIDE_ROWS,
    STRIDES_PER_WINDOW,
    HashIndex,
    Segment,
    hash_all_windows,
    hash_labels,
    hash_strided_windows,
    iter_segments,
)

MAX_WINDOWS = 2**20
_ROWS, _ACTIONS, _REWARDS = range(3)  # the columns of `Fingerprints.hashes`
# Rewards alone raise a false alarm with a probability of about 2^-16.
_SIGNIFICANCE_BITS = 16
# Sparser rewards could be recovered from their hash by enumeration, so it is not kept.
_MIN_NONZERO_REWARDS = 8

type _Tokenizer = Callable[[Segment], IntArray]


class _Log(Protocol):
    arms: tuple[Label, ...]

    def __len__(self) -> int: ...
    def iter_chunks(self) -> Iterator[EventBatch]: ...

    @property
    def dropped_rows(self) -> int: ...


@register("struct", keys="hashes arms kept_arm_sets", version=1)
@dataclass(frozen=True, eq=False, repr=False)
class Fingerprints(ArrayDataclass):
    """An immutable summary of logs, which finds any 1,000 consecutive rows of one of them.

        trained = Fingerprints()                           # no rows
        trained = trained.merge(Fingerprints.from_log(train))
        row = trained.find_shared_row(test)                # a row index of `test`, or None

    It hashes the action labels and rewards of a window of 750 rows at every 250th row, so it is
    independent of contexts, propensities, file format, chunk size and the order of arms. It takes
    96 kB per million rows, up to 25 MB for the latest 262 million, and holds no row. Rows that an
    independent log could well repeat, such as round-robin actions with almost no rewards, are not
    reported. A log of under 750 rows has no window: compare its `RowRange` too.

    Attributes:
        hashes: (windows, 3) the hashes of each window's rows, actions and rewards.
        arms: The sorted hashes of the labels of all the logs' arms.
        kept_arm_sets: The same for each log that has dropped rows.
    """

    hashes: IntArray = field(default_factory=lambda: np.empty((0, 3), np.int64))
    arms: IntArray = field(default_factory=lambda: np.empty(0, np.int64))
    kept_arm_sets: tuple[IntArray, ...] = ()

    def __post_init__(self) -> None:
        if self.hashes.shape[1:] != (3,):
            raise InputError(f"hashes must have shape (windows, 3), not {self.hashes.shape}")
        for array in self.hashes, self.arms, *self.kept_arm_sets:
            array.flags.writeable = False

    def _to_dict(self) -> dict[str, object]:
        return vars(self) | {"kept_arm_sets": dict(enumerate(self.kept_arm_sets))}

    @classmethod
    def from_log(cls, log: _Log, batches: Iterable[EventBatch] | None = None) -> Self:
        """Fingerprint the rows of `log`, in one pass.

        To share a pass that is made anyway, give as `batches` a generator that does its own work
        on each chunk of `log` and then yields it. It is always exhausted.
        """
        batches = log.iter_chunks() if batches is None else batches
        arms = hash_labels(log.arms)
        labels = np.append(arms, DROPPED_HASH)
        parts = deque([cls().hashes], maxlen=MAX_WINDOWS // SEGMENT_STRIDES + 1)
        parts.extend(_hash_segment(labels, rows) for rows in iter_segments(batches))
        arms = np.unique(arms)
        return cls(np.concatenate(parts)[-MAX_WINDOWS:], arms, (arms,) if log.dropped_rows else ())

    def merge(self, later: Self) -> Self:
        """Return the fingerprints of both. Rows that are in both take no additional space."""
        kept = self.hashes[~np.isin(self.hashes[:, _ROWS], later.hashes[:, _ROWS])]
        hashes = np.concatenate([kept, later.hashes])[-MAX_WINDOWS:]
        arm_sets = {arms.tobytes(): arms for arms in self.kept_arm_sets + later.kept_arm_sets}
        return type(self)(hashes, np.union1d(self.arms, later.arms), tuple(arm_sets.values()))

    def find_shared_row(self, log: _Log) -> int | None:
        """Return the index in `log` of a fingerprinted row, the first of 750, or None."""
        if not len(self.hashes):
            return None
        labels = np.append(hash_labels(log.arms), DROPPED_HASH)
        # Drop from `log` the arms that a fingerprinted log dropped.
        masked = (
            np.where(np.isin(labels, arms), labels, DROPPED_HASH) for arms in self.kept_arm_sets
        )
        for variant in {variant.tobytes(): variant for variant in (labels, *masked)}.values():
            row, action_row = self._search(log, _ROWS, partial(_tokenize_rows, variant))
            if row is not None:
                return row
            if action_row is not None and not self._shares_only_actions(log, variant):
                return action_row
        if log.dropped_rows and not np.isin(self.arms, labels).all():
            # The labels of the dropped rows are unknown, so only the rewards can be compared.
            return self._search(log, _REWARDS, _tokenize_rewards)[0]
        return None

    def _search(
        self, log: _Log, column: int, tokenize: _Tokenizer
    ) -> tuple[int | None, int | None]:
        """Return the start of a match that its rewards confirm, and of one with random actions."""
        index, is_seen = HashIndex(self.hashes[:, column]), np.zeros(len(self.hashes), bool)
        # Disjoint windows that match at the same shift between the logs add up their evidence,
        # each less the bits that it takes to choose it. The same runs of rewards count once.
        evidence: defaultdict[tuple[int, int], dict[int, float]] = defaultdict(dict)
        selection_bits, action_row = math.log2(len(self.hashes)), None
        for segment in iter_segments(log.iter_chunks()):
            matches = index.find_matches(hash_all_windows(tokenize(segment)))
            for window, number in _iter_unseen_windows(segment, *matches, is_seen):
                key = window.start - number * STRIDE_ROWS, number % STRIDES_PER_WINDOW
                runs = find_reward_runs(window)
                if (bits := compute_reward_surprisal(window, len(runs)) - selection_bits) > 0:
                    evidence[key][hash(runs)] = bits
                    if sum(evidence[key].values()) > _SIGNIFICANCE_BITS + math.log2(len(log)):
                        return window.start, action_row
                if action_row is None and has_random_actions(window):
                    action_row = window.start
        return None, action_row

    def _shares_only_actions(self, log: _Log, labels: IntArray) -> bool:
        """Return whether random actions recur with other rewards, as when a seed is reused."""
        row_index, action_index = (HashIndex(self.hashes[:, i]) for i in (_ROWS, _ACTIONS))
        is_seen = np.zeros(len(self.hashes), bool)
        for segment in iter_segments(log.iter_chunks()):
            offsets, numbers = action_index.find_matches(
                hash_all_windows(labels.take(segment.actions))
            )
            equal, _ = row_index.find_matches(hash_all_windows(_tokenize_rows(labels, segment)))
            differs = ~np.isin(offsets, equal)
            windows = _iter_unseen_windows(segment, offsets[differs], numbers[differs], is_seen)
            if any(has_random_actions(window) for window, _ in windows):
                return True
        return False


def _tokenize_rewards(segment: Segment) -> IntArray:
    return segment.rewards.astype(np.int64)


def _tokenize_rows(labels: IntArray, segment: Segment) -> IntArray:
    return _combine_tokens(labels.take(segment.actions), _tokenize_rewards(segment))


def _combine_tokens(actions: IntArray, rewards: IntArray) -> IntArray:
    """The combination is not linear, so that no two hashes of a window give that of its rewards."""
    tokens = actions + rewards
    tokens *= actions
    return tokens


def _hash_segment(labels: IntArray, segment: Segment) -> IntArray:
    actions, rewards = labels.take(segment.actions), _tokenize_rewards(segment)
    columns = [
        hash_strided_windows(x) for x in (_combine_tokens(actions, rewards), actions, rewards)
    ]
    strides = segment.rewards[: len(actions) // STRIDE_ROWS * STRIDE_ROWS].reshape(-1, STRIDE_ROWS)
    counts = (strides != 0).sum(axis=1, dtype=np.uint8)
    is_sparse = np.correlate(counts, np.ones(STRIDES_PER_WINDOW, int)) < _MIN_NONZERO_REWARDS
    columns[_REWARDS][is_sparse] = 0
    return np.stack(columns, axis=1)


def _iter_unseen_windows(
    segment: Segment, offsets: IntArray, numbers: IntArray, is_seen: BoolArray
) -> Iterator[tuple[Segment, int]]:
    """Yield the first match of each fingerprinted window, which bounds the work and the memory."""
    is_new = ~is_seen[numbers]
    for offset, number in zip(offsets[is_new].tolist(), numbers[is_new].tolist(), strict=True):
        if not is_seen[number]:
            is_seen[number] = True
            yield segment.get_window(offset), number

"""How unlikely a window of rows is to recur in an independent log.

A sequence is only as surprising as its errors under the best of a few simple predictors, so
constant, sorted, periodic and round-robin sequences count for nothing.
"""

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pybandit.logs.storage.window_hashes import Segment

_MAX_PERIOD = 250
# Rarer actions are pooled, since a predictor would only memorize their rewards.
_MIN_ACTION_ROWS = 5
# Without rewards an index policy nearly cycles, and stays below one of these bounds.
_MIN_RANDOM_ERRORS, _MIN_RANDOM_ERROR_RATE = 16, 0.25


def find_reward_runs(window: Segment) -> frozenset[tuple[int, int]]:
    """Return the distinct (reward, length) runs between two changes of the reward.

    Periodic rewards have the same few runs in every window, however long the period.
    """
    starts = np.flatnonzero(window.rewards[1:] != window.rewards[:-1]) + 1
    rewards, lengths = window.rewards[starts[:-1]], np.diff(starts)
    return frozenset(zip(rewards.tolist(), lengths.tolist(), strict=True))


def compute_reward_surprisal(window: Segment, run_count: int) -> float:
    """Return the bits needed to locate the unpredictable rewards, at most one a distinct run."""
    _, actions, counts = np.unique(window.actions, return_inverse=True, return_counts=True)
    groups = np.where(counts[actions] < _MIN_ACTION_ROWS, -1, actions)
    error_count = min(run_count, _count_conditional_errors(window.rewards, groups))
    if error_count > 2:  # too few to matter otherwise, and this predictor is slow
        error_count = min(error_count, _count_periodic_errors(window.rewards), len(groups) // 2)
    return math.log2(math.comb(len(groups), error_count))


def has_random_actions(window: Segment) -> bool:
    """Return whether neither the previous action nor a period predicts the actions."""
    actions = window.actions
    counts = np.unique(actions, return_counts=True)[1]
    max_error_count = len(actions) - max(len(counts), int(counts.max()))
    minimum = max(_MIN_RANDOM_ERRORS, _MIN_RANDOM_ERROR_RATE * max_error_count)
    if _count_conditional_errors(actions[1:], actions[:-1]) < minimum:
        return False
    return bool(_count_periodic_errors(actions) >= minimum)


def _count_conditional_errors(values: NDArray[Any], conditions: NDArray[Any]) -> int:
    """Count the values that are not the most frequent one under their condition."""
    pairs, counts = np.unique(conditions << 32 | (values & 0xFFFFFFFF), return_counts=True)
    _, starts = np.unique(pairs >> 32, return_index=True)
    return len(values) - int(np.maximum.reduceat(counts, starts).sum())


def _count_periodic_errors(values: NDArray[Any]) -> int:
    """Count the values that differ from the one a period later, for the best period."""
    codes = np.unique(values, return_inverse=True)[1].astype(np.int16)
    padded = np.concatenate([codes[1:], np.full(_MAX_PERIOD, -1, np.int16)])
    counts = (sliding_window_view(padded, len(codes)) != codes).sum(axis=1, dtype=np.int16)
    return int((counts - np.arange(1, _MAX_PERIOD + 1)).min())  # less the padding

"""Fit reward models to a bounded sample of a log.

This module loads SciPy, so it is imported only where a model is fitted.
"""

import numpy as np

from pybandit.core.arrays import FloatArray, IntArray
from pybandit.core.events import EventBatch
from pybandit.logs import Log
from pybandit.models.design import concatenate_batches
from pybandit.models.reward import RewardModel

_MAX_SAMPLE_ROWS, _MAX_SAMPLE_ENTRIES = 200_000, 2**21
_FOLD_COUNT = 3
# Multiples of an irrational number are equidistributed modulo 1, and alias with no period in a log.
_SAMPLE_MULTIPLIER, _FOLD_MULTIPLIER = (5**0.5 - 1) / 2, 2**0.5 - 1


def sample_rows(log: Log) -> tuple[EventBatch, IntArray]:
    """Return an evenly spread sample of `log`, all of it if it is small, and its row indices."""
    context_entries = next(log.iter_chunks(1)).values.size
    row_entries = 1 + context_entries + len(log.arms) * (log.arm_features + 1 / 8)
    fraction = min(_MAX_SAMPLE_ROWS, _MAX_SAMPLE_ENTRIES / row_entries) / len(log)
    batches, row_indices, start = [], [], 0
    for chunk in log.iter_chunks():
        indices = np.arange(start, start + len(chunk))
        sampled = np.flatnonzero(indices * _SAMPLE_MULTIPLIER % 1 < fraction)
        batches.append(chunk[sampled])
        row_indices.append(indices[sampled])
        start += len(chunk)
    return concatenate_batches(batches), np.concatenate(row_indices)


def fit_reward_model(sample: EventBatch, log: Log) -> RewardModel:
    """Fit a logistic model if the rewards of `log` lie in [0, 1], and a linear one otherwise."""
    return RewardModel(sample, len(log.arms), log.reward_range, logistic=log.reward_kind != "real")


class CrossFittedModel:
    """Predicts each row with a model fitted to the other folds, as doubly robust requires."""

    def __init__(self, log: Log) -> None:
        sample, row_indices = sample_rows(log)
        self._arm_count, folds = len(log.arms), _assign_folds(row_indices)
        self._models = [fit_reward_model(sample[folds != fold], log) for fold in range(_FOLD_COUNT)]

    def predict(self, batch: EventBatch, row_indices: slice | IntArray) -> FloatArray:
        """Return the (rows, arms) predictions for `batch`, which is `row_indices` of the log."""
        folds = _assign_folds(np.r_[row_indices])
        predictions = np.empty((len(batch), self._arm_count))
        for fold, model in enumerate(self._models):
            held_out = np.flatnonzero(folds == fold)
            predictions[held_out] = model.predict(batch[held_out])
        return predictions


def _assign_folds(row_indices: IntArray) -> IntArray:
    return (row_indices * _FOLD_MULTIPLIER % 1 * _FOLD_COUNT).astype(np.int64)

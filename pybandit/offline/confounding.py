"""Fit a reward model that is corrected for inputs of the logging policy that the contexts lack.

This module loads SciPy, so it is imported only where a model is fitted.
"""

from collections.abc import Iterator

import numpy as np

from pybandit.core.arrays import FloatArray, IntArray
from pybandit.core.events import EventBatch
from pybandit.logs import Log
from pybandit.models.reward import RewardModel
from pybandit.offline.reward_model import fit_reward_model

_MAX_Z_SCORE = 2.0
_MAX_CHUNK_ENTRIES = 2**20


def fit_unconfounded_model(sample: EventBatch, log: Log) -> RewardModel:
    """Fit to `sample`, by inverse propensity weighting if that changes an arm's mean residual.

    Weighting adds variance, so it is not applied to a log that shows no confounding.
    """
    model, is_kept = fit_reward_model(sample, log), sample.actions >= 0
    propensities, kept = sample.propensities[is_kept], sample[is_kept]
    if not len(kept) or propensities.min() == propensities.max():
        return model
    weights = _compute_weights(kept.actions, propensities)
    chunks = _iter_chunks(kept, max(1, _MAX_CHUNK_ENTRIES // len(log.arms)))
    predictions = [model.predict(chunk)[np.arange(len(chunk)), chunk.actions] for chunk in chunks]
    if not _is_confounded(kept.actions, weights, kept.rewards - np.concatenate(predictions)):
        return model
    # Systematic resampling within each arm gives a row its weight, to the nearest copy.
    order = np.argsort(kept.actions, kind="stable")
    copy_counts = np.diff(np.cumsum(weights[order]).round(), prepend=0).astype(np.int64)
    return fit_reward_model(kept[np.repeat(order, copy_counts)], log)


def _is_confounded(actions: IntArray, weights: FloatArray, residuals: FloatArray) -> bool:
    """Test whether weighting shifts the mean residual of any arm."""
    shifts, squares = np.bincount(actions, (weights - 1) * residuals), residuals * residuals
    # An upper bound, since with rare rewards an arm's own residuals understate the variance.
    variances = np.bincount(actions, (weights - 1) ** 2 * np.maximum(squares, squares.mean()))
    max_squared_z_score = _MAX_Z_SCORE**2 + 2 * np.log(len(shifts))  # corrects for the arm count
    return bool((shifts * shifts > max_squared_z_score * variances).any())


def _compute_weights(actions: IntArray, propensities: FloatArray) -> FloatArray:
    """Return inverse propensities with mean 1 in each arm, truncated at sqrt(its row count)."""
    row_counts = np.bincount(actions)[actions]

    def normalize_weights(weights: FloatArray) -> FloatArray:
        return np.asarray(weights * row_counts / np.bincount(actions, weights)[actions])

    return normalize_weights(np.minimum(normalize_weights(1 / propensities), np.sqrt(row_counts)))


def _iter_chunks(batch: EventBatch, size: int) -> Iterator[EventBatch]:
    return (batch[start : start + size] for start in range(0, len(batch), size))

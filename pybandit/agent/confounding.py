"""Tests of whether the variation of a log's propensities would bias what a policy learns.

A propensity that follows only the policy's own inputs, or an adaptive logging policy's progress
under stationary rewards, biases nothing.
"""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from pybandit.agent.batch import learn_rows
from pybandit.agent.checkpoint import AgentCheckpoint
from pybandit.backends import Learner
from pybandit.backends.numpy.learner import create_step
from pybandit.core.arrays import FloatArray, IntArray
from pybandit.core.events import EventBatch
from pybandit.logs import Log
from pybandit.policies.base import Policy

# The share of the variance of the log-propensities that hidden inputs may explain.
_MAX_HIDDEN_SHARE = 0.25
_MAX_PATH_RATIO = 2.001  # up and down once, with a margin for rounding
_SIGNIFICANCE_LEVEL = 0.05
# A contextual policy's estimates take a Python call for each row, so a long log is sampled.
_MIN_SAMPLE_ROWS, _MAX_SAMPLE_STRIDE = 20_000, 20


class _ArmMoments:
    """The running count, mean and variance of a quantity, for each arm."""

    def __init__(self, arm_count: int) -> None:
        self.counts, self.means, self.variances = np.zeros((3, arm_count))

    def add(self, actions: IntArray, values: FloatArray) -> None:
        size, previous_counts = len(self.counts), self.counts
        self.counts = previous_counts + np.bincount(actions, minlength=size)
        divisors = np.maximum(self.counts, 1)
        shifts = np.bincount(actions, values - self.means[actions], size) / divisors
        self.means = self.means + shifts
        squares = np.bincount(actions, (values - self.means[actions]) ** 2, size)
        self.variances = (previous_counts * (self.variances + shifts**2) + squares) / divisors


def has_hidden_inputs(policy: Policy, log: Log) -> bool:
    """Whether successive rows with the same arm and inputs have different propensities."""
    hidden_sum, pair_count, moments = 0.0, 0, _ArmMoments(len(log.arms))
    for rows in _iter_rows(log):
        # A uniform choice among the available arms hides nothing.
        arm_counts = 1 if rows.available is None else rows.available.sum(axis=1)
        moments.add(rows.actions, scores := np.log(rows.propensities * arm_counts))
        keys = _hash_inputs(rows, policy.reads_context)
        order = np.argsort(keys, kind="stable")
        differences = np.diff(scores[order])[np.diff(keys[order]) == 0]
        hidden_sum += (differences**2).sum() / 2
        pair_count += len(differences)
    variance = np.average(moments.variances, weights=moments.counts)
    # The constant keeps rounding errors from counting as variation.
    return bool(hidden_sum > pair_count * (_MAX_HIDDEN_SHARE * variance + 1e-8))


def follows_schedule(log: Log) -> bool:
    """Whether each arm's propensity rises and falls at most once, unlike an adaptive policy's."""
    arm_count = len(log.arms)
    latest, low, high = np.full((3, arm_count), np.nan)
    path_lengths = np.zeros(arm_count)
    for rows in _iter_rows(log):
        # Each arm's latest propensity precedes its rows.
        actions = np.r_[np.arange(arm_count), rows.actions]
        order = np.argsort(actions, kind="stable")
        actions, values = actions[order], np.r_[latest, rows.propensities][order]
        is_same_arm = np.diff(actions, append=arm_count) == 0
        changes = np.where(is_same_arm, np.nan_to_num(np.abs(np.diff(values, append=0))), 0)
        path_lengths += np.bincount(actions, changes)
        latest, starts = values[~is_same_arm], np.flatnonzero(np.r_[True, ~is_same_arm[:-1]])
        low = np.fmin(low, np.fmin.reduceat(values, starts))
        high = np.fmax(high, np.fmax.reduceat(values, starts))
    return not (path_lengths > _MAX_PATH_RATIO * (high - low)).any()


def has_biased_residuals(initial: AgentCheckpoint, backend: str, log: Log) -> bool:
    """Whether the propensities predict the part of the rewards that the policy cannot explain.

    Each arm's covariance of the two is tested overall and along each feature.
    """
    stride, feature_count, predictions = 1, 0, None
    if initial.policy.may_read_context and (log.features or log.arm_features):
        stride = min(max(len(log) // _MIN_SAMPLE_ROWS, 1), _MAX_SAMPLE_STRIDE)
        learner, feature_count = initial.create_learner(backend), log.features
        for rows in _iter_rows(log, stride):
            learn_rows(learner, rows)
        predictions = [_predict(learner, rows) for rows in _iter_rows(log, stride)]

    def iter_residuals() -> Iterator[tuple[EventBatch, FloatArray]]:
        for index, rows in enumerate(_iter_rows(log, stride)):
            yield rows, rows.rewards - (predictions[index] if predictions else 0)

    residual_moments, score_moments = _ArmMoments(len(log.arms)), _ArmMoments(len(log.arms))
    for rows, residuals in iter_residuals():
        residual_moments.add(rows.actions, residuals)
        score_moments.add(rows.actions, np.log(rows.propensities))
    sums, variances, null_variances = np.zeros((3, len(log.arms), 1 + feature_count))
    for rows, residuals in iter_residuals():
        residuals = (residuals - residual_moments.means[rows.actions])[:, None]
        scores = (np.log(rows.propensities) - score_moments.means[rows.actions])[:, None]
        columns = np.zeros((len(rows), 1), np.int64)
        if feature_count:
            # A constant column holds the intercept, or the indicators of a sparse batch.
            centers = np.where(np.ptp(rows.values, axis=0), rows.values.mean(axis=0), 0)
            values = rows.values - centers
            indices = np.indices(values.shape)[1] if rows.indices is None else rows.indices
            scores, columns = np.c_[scores, scores * values], np.c_[columns, 1 + indices]
        cells = rows.actions[:, None] * (1 + feature_count) + columns
        arm_variances = residual_moments.variances[rows.actions, None]
        np.add.at(sums.ravel(), cells, scores * residuals)
        np.add.at(variances.ravel(), cells, (scores * residuals) ** 2)
        np.add.at(null_variances.ravel(), cells, scores**2 * arm_variances)
    # The first variance allows for heavy tails, and the second for rewards that are rare.
    return _is_significant(sums, np.maximum(variances, null_variances))


def _is_significant(sums: FloatArray, variances: FloatArray) -> bool:
    """Test each cell, and each column over all arms, with Bonferroni's correction."""
    statistics = sums**2 / np.where(variances > 0, variances, np.inf)
    degrees = np.maximum(np.count_nonzero(variances, axis=0), 1)
    # Wilson and Hilferty's transform makes a chi-squared statistic nearly standard normal.
    variance = 2 / (9 * degrees)
    pooled = (np.cbrt(statistics.sum(axis=0) / degrees) - 1 + variance) / np.sqrt(variance)
    levels = [_SIGNIFICANCE_LEVEL] + [_SIGNIFICANCE_LEVEL / len(degrees)] * (len(degrees) - 1)
    quantile = np.vectorize(NormalDist().inv_cdf)
    is_cell_significant = statistics.max(axis=0) > quantile(levels / (2 * degrees)) ** 2
    return bool((is_cell_significant | (pooled > -quantile(levels))).any())


def _iter_rows(log: Log, stride: int = 1) -> Iterator[EventBatch]:
    """Yield non-empty batches of about one row in `stride`, without those of dropped arms."""
    rng = np.random.default_rng(0x726F7773)
    for rows in log.iter_chunks():
        is_kept = rows.actions >= 0
        if stride > 1:
            is_kept &= rng.random(len(rows)) * stride < 1
        if is_kept.any():
            yield rows if is_kept.all() else rows[is_kept]


def _hash_inputs(rows: EventBatch, reads_context: bool) -> IntArray:
    """Return a key that is equal for rows with the same arm and, if it is read, context."""
    keys, rng = rows.actions.copy(), np.random.default_rng(0)
    for array in (rows.values, rows.indices, rows.arm_features) if reads_context else ():
        if array is not None:
            words = np.ascontiguousarray(array, np.float64).reshape(len(rows), -1).view(np.int64)
            keys += (words ^ words >> 32) @ (rng.integers(2**62, size=words.shape[1]) | 1)
    return keys


def _predict(learner: Learner, rows: EventBatch) -> FloatArray:
    """Return the policy's estimate for each row's arm, or zeros if it does not model rewards."""
    batch, predictions = learner.create_batch(rows, np.ones(len(rows), bool)), np.zeros(len(rows))
    for row, arm in enumerate(rows.actions.tolist()):
        step = create_step(batch, row, learner.problem, learner.update_count.item())
        if (estimates := learner.policy.estimates(learner.state, step)) is None:
            break
        predictions[row] = estimates[arm]
    return predictions

"""An agent's operations on batches of rows."""

import zlib

import numpy as np

from pybandit.backends import Learner
from pybandit.backends.base import get_rng_state
from pybandit.core.arrays import BoolArray, FloatArray
from pybandit.core.events import EventBatch
from pybandit.core.seeds import POLICY_STREAM, Seed, create_rng, get_entropy

MAX_DRAWS = 10**7
_MONTE_CARLO_STREAM = 2
_MAX_BATCH_VALUES = 2**21


def learn_rows(learner: Learner, batch: EventBatch) -> None:
    """Learn from logged rows, as if the unplayed arms shared the remaining probability equally."""
    if not learner.policy.needs_probabilities:
        learner.learn(batch, None)
        return
    arm_count = learner.problem.arms
    size = max(_MAX_BATCH_VALUES // arm_count, 1)
    for start in range(0, len(batch), size):
        rows = batch[start : start + size]
        available_counts = arm_count if rows.available is None else rows.available.sum(axis=1)
        others = (1 - rows.propensities) / np.maximum(available_counts - 1, 1)
        is_played = rows.actions[:, None] == np.arange(arm_count)
        learner.learn(rows, np.where(is_played, rows.propensities[:, None], others[:, None]))


def compute_probabilities(learner: Learner, rows: EventBatch, seed: Seed, draws: int) -> FloatArray:
    """Return the (rows, arms) probabilities: exact, or else estimated from `draws` samples.

    The samples come from a separate stream, seeded by the learner's RNG state and by the rows.
    """
    key = zlib.crc32(learner.rng_state.tobytes() + rows.values.tobytes())
    rng = create_rng(get_entropy(seed, POLICY_STREAM), key, _MONTE_CARLO_STREAM)
    _, probabilities = learner.decide(rows, rng_state := get_rng_state(rng))
    if not np.isnan(probabilities).any():
        return probabilities
    arm_count = learner.problem.arms
    size = len(rows) * (rows.values.shape[1] + arm_count * (1 + learner.problem.arm_features))
    draws_per_batch, counts = max(_MAX_BATCH_VALUES // size, 1), np.zeros(probabilities.size)
    for start in range(0, draws, draws_per_batch):
        row_indices = np.tile(np.arange(len(rows)), min(draws_per_batch, draws - start))
        actions, _ = learner.decide(rows[row_indices], rng_state)
        counts += np.bincount(row_indices * arm_count + actions, minlength=counts.size)
    return counts.reshape(-1, arm_count) / draws


def mix_uniform(probabilities: FloatArray, available: BoolArray, weight: float) -> FloatArray:
    """Mix `probabilities` with the uniform distribution on `available`, which gets `weight`."""
    uniform = available / np.count_nonzero(available, axis=-1, keepdims=True)
    return np.minimum((1 - weight) * probabilities + weight * uniform, 1.0)

"""The running sums of a replay, whose bits do not depend on the chunk size."""

from collections.abc import Callable, Iterable
from itertools import combinations

import numpy as np

from pybandit.core.arrays import FloatArray, IntArray
from pybandit.core.events import EventBatch
from pybandit.offline import intervals
from pybandit.offline.intervals import RewardScale, WeightedMean

Matches = tuple[IntArray, FloatArray]
"""The indices of the rows of a chunk that a policy matched, and how many runs matched each."""
ChunkConsumer = Callable[[EventBatch, list[Matches]], None]


class ReplayAccumulator:
    """Sums for each policy between consecutive checkpoints, and for each pair of policies.

    A row's weight is the number of runs that matched it. All runs observe the same reward in a
    row, so the variance is taken over rows and does not tend to zero as runs are added.

    With a `floor` for the propensities, it also estimates a uniform policy from every row.
    """

    def __init__(
        self, policy_count: int, checkpoints: IntArray, scale: RewardScale, floor: float | None
    ) -> None:
        self.checkpoints, self._scale, self._rows_read = checkpoints, scale, 0
        self._sums = np.zeros((policy_count, intervals.TERM_COUNT, len(checkpoints)))
        self._floor, self._uniform_sums = floor, np.zeros((intervals.TERM_COUNT, 1))
        self._pair_sums = {pair: np.zeros((3, 1)) for pair in combinations(range(policy_count), 2)}

    def add_chunk(self, chunk: EventBatch, matches: list[Matches]) -> None:
        """Add the next chunk's rewards, given each policy's `matches` in it."""
        rewards, ends = chunk.rewards, self.checkpoints - self._rows_read
        self._rows_read += len(rewards)
        if self._floor is not None:
            kept = np.flatnonzero(chunk.actions >= 0)
            weights = self._floor / np.maximum(chunk.propensities[kept], self._floor)
            terms = intervals.compute_terms(weights, rewards[kept] - self._scale.origin)
            add_in_order(self._uniform_sums, np.zeros_like(kept), terms)
        centered = [rewards[rows] - self._scale.origin for rows, _ in matches]
        for sums, (rows, weights), matched in zip(self._sums, matches, centered, strict=True):
            bins = np.repeat(np.arange(len(ends)), np.diff(np.searchsorted(rows, ends), prepend=0))
            add_in_order(sums, bins, intervals.compute_terms(weights, matched))

        for second, (rows, weights) in enumerate(matches[1:], 1):
            weights_by_row = np.zeros(len(rewards))
            weights_by_row[rows] = weights
            for first, (first_rows, first_weights) in enumerate(matches[:second]):
                second_weights = weights_by_row[first_rows]
                shared = np.flatnonzero(second_weights > 0)
                products = first_weights[shared] * second_weights[shared]
                terms = intervals.compute_pair_terms(products, centered[first][shared])
                add_in_order(self._pair_sums[first, second], np.zeros_like(shared), terms)

    def compute_uniform_mean(self) -> WeightedMean:
        """Return the importance-weighted mean reward of a uniform policy. It needs a `floor`."""
        return WeightedMean(self._uniform_sums, self._scale)

    def compute_running_means(self) -> list[WeightedMean]:
        """Return each policy's mean reward up to each checkpoint."""
        cumulative = np.add.accumulate(self._sums, axis=2)
        population = None if self._floor is None else self.compute_uniform_mean()
        return [WeightedMean(sums, self._scale, population) for sums in cumulative]

    def compute_covariance(self, means: list[WeightedMean]) -> FloatArray:
        """Return the covariance matrix of the final values of `means`."""
        covariance = np.diag([mean.variance[-1] for mean in means])
        for (first, second), sums in self._pair_sums.items():
            final = means[first].compute_covariance(means[second], sums)[-1]
            covariance[first, second] = covariance[second, first] = final
        return covariance


def add_in_order(totals: Iterable[FloatArray], bins: IntArray, terms: Iterable[FloatArray]) -> None:
    """Add each of `terms` to its total sequentially, so that chunking cannot change rounding."""
    for total, term in zip(totals, terms, strict=True):
        np.add.at(total, bins, term)

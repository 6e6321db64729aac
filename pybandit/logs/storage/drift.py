"""Compare the logged actions with their claimed probabilities, in windows of consecutive rows.

The tests use Chernoff bounds, which hold for any count and need no SciPy.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pybandit.core.arrays import FloatArray, IntArray
from pybandit.core.events import EventBatch
from pybandit.core.labels import DROPPED

# The bound on the probability that correct propensities are rejected in any window.
SIGNIFICANCE = 1e-3
# Propensities are often rounded to three or four digits.
ROUNDING_TOLERANCE = 0.005
_MIN_BINS, _MAX_BINS, _MAX_BIN_ENTRIES, _MIN_BIN_ROWS = 8, 1024, 2**16, 4
_SHORT_BLOCK_ROWS, _MIN_BLOCKS, _INTERLEAVED_DISPERSION = 32, 32, 6.0
# Below this expected count, the chi-square approximation underestimates the far tail.
_MIN_EXPECTED_COUNT = 10
_MAX_GROUPED_SWITCH_RATIO = 0.02


@dataclass(frozen=True)
class Deviation:
    """The rows from `start` up to `stop`, and the arm whose share of them fits the worst."""

    start: int
    stop: int
    arm: int
    share: float
    expected_share: float


class BinnedCounts:
    """The observed and expected count of each arm, in bins of consecutive rows."""

    def __init__(self, row_count: int, arm_count: int) -> None:
        self._bin_rows = max(_MIN_BIN_ROWS, -(-row_count // _get_max_bins(arm_count)))
        self._edges = np.append(np.arange(0, row_count, self._bin_rows), row_count)
        self._observed, self._expected = np.zeros((2, len(self._edges) - 1, arm_count))
        self._row_count = 0

    def add(self, actions: IntArray, probabilities: FloatArray) -> None:
        """Count the next rows. `probabilities` is (rows, arms), or (rows, 1) if all are equal."""
        first_bin, offset = divmod(self._row_count, self._bin_rows)
        starts = np.maximum(np.arange(-offset, len(actions), self._bin_rows), 0)
        bins, width = slice(first_bin, first_bin + len(starts)), self._observed.shape[1] + 1
        self._expected[bins] += np.add.reduceat(probabilities, starts)
        # Column 0 counts the dropped rows.
        keys = np.repeat(1 + width * np.arange(len(starts)), np.diff(starts, append=len(actions)))
        counts = np.bincount(keys + actions, minlength=width * len(starts))
        self._observed[bins] += counts.reshape(-1, width)[:, 1:]
        self._row_count += len(actions)

    def find_deviation(self) -> Deviation | None:
        """Return all rows if their counts are rejected, or else the worst rejected window.

        Windows of 1, 2, 4, ... bins overlap by three quarters. Each width has an equal share of
        SIGNIFICANCE, which its windows divide.
        """
        observed, expected = _accumulate(self._observed), _accumulate(self._expected)
        bin_count, dispersion = len(self._observed), self.estimate_dispersion()
        widths = [bin_count, *(2**power for power in range((bin_count - 1).bit_length()))]
        worst, max_evidence = None, math.log(2 * len(widths) / SIGNIFICANCE)
        for width in widths:
            last_start = bin_count - width
            starts = np.append(np.arange(0, last_start, max(1, width // 4)), last_start)
            stops = starts + width
            counts, means = observed[stops] - observed[starts], expected[stops] - expected[starts]
            sizes = (self._edges[stops] - self._edges[starts])[:, None]
            evidence, arms = _compute_evidence(counts, means, sizes, dispersion)
            index = int(evidence.argmax())
            if (corrected := evidence[index] - math.log(len(starts))) > max_evidence:
                start, stop = self._edges[[starts[index], stops[index]]].tolist()
                arm, max_evidence = int(arms[index]), corrected
                shares = np.array([counts[index, arm], means[index, arm]]) / (stop - start)
                worst = Deviation(start, stop, arm, *shares.tolist())
                if width == bin_count:
                    break
        return worst

    def estimate_dispersion(self) -> float:
        """Return the factor by which repeated visits of a user inflate the variance of a count.

        Long blocks measure it, but a periodic schedule looks the same in them. So it is capped at
        twice what short blocks show, or in a long log at a level typical of interleaved visits.
        """
        long_width = len(self._observed) // _MIN_BLOCKS
        if not long_width:
            return 1.0
        short = self._compare_blocks(min(-(-_SHORT_BLOCK_ROWS // self._bin_rows), long_width))
        cap = max(2 * short, min(self._row_count / 1000, _INTERLEAVED_DISPERSION))
        return max(1.0, short, min(self._compare_blocks(long_width), cap))

    def _compare_blocks(self, width: int) -> float:
        """Return the median Pearson statistic between adjacent blocks, which ignores a drift."""
        excess, expected = _accumulate(self._observed - self._expected), _accumulate(self._expected)
        differences = excess[2 * width :] - 2 * excess[width:-width] + excess[: -2 * width]
        variances = expected[2 * width :] - expected[: -2 * width]
        degrees = np.maximum(np.count_nonzero(variances, axis=1) - 1, 1)
        statistics = (differences**2 / np.maximum(variances, 1e-9)).sum(axis=1)
        null_medians = degrees * (1 - 2 / (9 * degrees)) ** 3  # Wilson-Hilferty approximation
        return float(np.median(statistics / null_medians))


def find_change_points(
    actions: IntArray, probabilities: FloatArray, dispersion: float
) -> list[int]:
    """Return the rows at which the ratios of observed to expected counts change.

    A first partition of equal bins finds them, and a second one of the bins beside them refines
    them. The penalty is near AIC's: a missed change biases an estimate, a spurious one does not.
    """
    row_count, arm_count = probabilities.shape
    max_bins, penalty = _get_max_bins(arm_count), dispersion * (0.75 * arm_count + 4)
    bin_rows = -(-row_count // max_bins)
    rows = _partition(actions, probabilities, np.arange(0, row_count, bin_rows), penalty)
    if not rows:
        return rows
    offsets = np.linspace(-bin_rows, bin_rows, 2 * max(1, max_bins // len(rows) // 2) + 1)
    starts = np.add.outer(rows, offsets.round().astype(np.int64)).clip(0, row_count - 1)
    return _partition(actions, probabilities, np.union1d(0, starts), penalty)


def _partition(
    actions: IntArray, probabilities: FloatArray, starts: IntArray, penalty: float
) -> list[int]:
    """Select from `starts` by optimal partitioning (Jackson et al., 2005) of Poisson counts."""
    is_selected = actions[:, None] == np.arange(probabilities.shape[1])
    observed = _accumulate(np.add.reduceat(is_selected, starts, dtype=np.float64))
    expected = _accumulate(np.add.reduceat(probabilities, starts))
    scores, previous = np.zeros(len(observed)), np.zeros(len(observed), dtype=np.int64)
    for stop in range(1, len(observed)):
        counts, means = observed[stop] - observed[:stop], expected[stop] - expected[:stop]
        candidates = scores[:stop] + _multiply_by_log_ratio(counts, means).sum(axis=1)
        previous[stop], scores[stop] = candidates.argmax(), candidates.max() - penalty
    rows, stop = [], len(starts)
    while stop := previous[stop]:
        rows.append(int(starts[stop]))
    return rows[::-1]


def is_grouped_by_action(batches: Iterable[EventBatch], row_count: int) -> bool:
    """Return whether the action changes far less often than the propensities imply."""
    switch_count, expected_count, previous = 0, 0.0, np.empty(0, dtype=np.int64)
    for batch in batches:
        switch_count += int(np.count_nonzero(np.diff(batch.actions, prepend=previous)))
        if switch_count > _MAX_GROUPED_SWITCH_RATIO * row_count:
            return False
        expected_count += float(np.sum(1 - batch.propensities, where=batch.actions != DROPPED))
        previous = batch.actions[-1:]
    return max(switch_count, 1) < _MAX_GROUPED_SWITCH_RATIO * expected_count


def _get_max_bins(arm_count: int) -> int:
    return min(_MAX_BINS, max(_MIN_BINS, _MAX_BIN_ENTRIES // arm_count))


def _accumulate(counts: FloatArray) -> FloatArray:
    return np.cumulative_sum(counts, axis=0, include_initial=True)


def _multiply_by_log_ratio(counts: FloatArray, means: FloatArray) -> FloatArray:
    """Return counts * log(counts / means), which is 0 for a count of 0."""
    return np.asarray(counts * np.log(np.maximum(counts, 1e-9) / np.maximum(means, 1e-9)))


def _compute_evidence(
    counts: FloatArray, means: FloatArray, sizes: IntArray, dispersion: float
) -> tuple[FloatArray, IntArray]:
    """Return a lower bound on -log(p-value) for each window, and its worst arm.

    The p-value is the smaller of Pearson's and of the Bonferroni-corrected binomial ones.
    """
    # Probabilities that sum to over 1 mean that the logging policy chose among a subset of the
    # arms in each row. Then they only bound the counts from above.
    is_upper_bound = means.sum(axis=1, keepdims=True) > sizes * (1 + ROUNDING_TOLERANCE)
    lowest = np.where(is_upper_bound, 0.0, means * (1 - ROUNDING_TOLERANCE))
    nearest = np.clip(counts, lowest, means * (1 + ROUNDING_TOLERANCE))
    divergences = _multiply_by_log_ratio(counts, nearest)
    divergences += _multiply_by_log_ratio(sizes - counts, sizes - nearest)
    binomial = divergences.max(axis=1) / dispersion - math.log(2 * counts.shape[1])

    is_large = means >= _MIN_EXPECTED_COUNT * dispersion
    degrees = np.maximum(is_large.sum(axis=1), 1)
    statistics = ((counts - nearest) ** 2 / np.where(is_large, means, np.inf)).sum(axis=1)
    ratios = np.maximum(statistics / dispersion / degrees, 1.0)
    pearson = degrees * (ratios - 1 - np.log(ratios)) / 2
    return np.maximum(binomial, pearson), divergences.argmax(axis=1)

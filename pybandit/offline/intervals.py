"""95% confidence intervals for a weighted mean of rewards, and for a difference of two means.

These are score intervals: they contain each value within 1.96 standard errors of the estimate,
with the standard error evaluated at that value. With equal weights and binary rewards this is the
Wilson interval. It keeps its coverage when successes are rare, and has a positive width when
there are none.
"""

import math
from functools import cached_property

import numpy as np

from pybandit.core.arrays import FloatArray
from pybandit.core.problem import RewardKind

NORMAL_QUANTILE = 1.959963984540054
Interval = tuple[float, float]
TERM_COUNT = 7


class RewardScale:
    """The kind of a log's rewards, and their bounds."""

    def __init__(self, kind: RewardKind, observed_range: Interval) -> None:
        self.kind = kind
        self.low, self.high = observed_range if kind == "real" else (0.0, 1.0)
        # Sums are taken about `origin`, to avoid cancellation in the variance at a large offset.
        self.origin = min(max(0.0, self.low), self.high)


def compute_terms(weights: FloatArray, rewards: FloatArray) -> tuple[FloatArray, ...]:
    """Return each row's terms of `WeightedMean.sums`: w, w r, w r², w r³, w², w² r and w² r².

    `rewards` are relative to `RewardScale.origin`.
    """
    first = weights * rewards
    second = first * rewards
    return weights, first, second, second * rewards, *compute_pair_terms(weights * weights, rewards)


def compute_pair_terms(weight_products: FloatArray, rewards: FloatArray) -> tuple[FloatArray, ...]:
    """Return each row's terms of the `pair_sums` of `WeightedMean.compute_covariance`."""
    first = weight_products * rewards
    return weight_products, first, first * rewards


class WeightedMean:
    """sum(w r) / sum(w) and its variance, from the sums of `compute_terms`.

    `sums` is (TERM_COUNT, points), so one object represents a whole curve. Every attribute is NaN
    at a point whose total weight is 0. `population` is the mean of all the log's rewards at one
    point, which shows a heavy tail better than the weighted rows do.
    """

    def __init__(
        self, sums: FloatArray, scale: RewardScale, population: WeightedMean | None = None
    ) -> None:
        self.sums, self.scale, self._population = sums, scale, population
        self.total_weight = np.where(sums[0] > 0, sums[0], np.nan)
        self._moments = sums[1:4] / self.total_weight
        self.value = self._moments[0] + scale.origin
        self.effective_size = self.total_weight * self.total_weight / sums[4]
        self.variance = np.maximum(self.compute_covariance(self, sums[4:]), 0.0)

    def scale_variance(self, factor: float) -> WeightedMean:
        """Return this mean with `factor` times the variance, as from a smaller sample."""
        sums = np.concatenate([self.sums[:4], factor * self.sums[4:]])
        return WeightedMean(sums, self.scale, self._population)

    def compute_covariance(self, other: WeightedMean, pair_sums: FloatArray) -> FloatArray:
        """Return the covariance with another weighted mean of the same rows."""
        first, second = self._moments[0], other._moments[0]
        products = pair_sums[2] - (first + second) * pair_sums[1] + first * second * pair_sums[0]
        return np.asarray(products / (self.total_weight * other.total_weight))

    @cached_property
    def two_point_offsets(self) -> tuple[FloatArray, FloatArray]:
        """The distances from the mean to the low and the high point of a two-point fit.

        That distribution matches the first three moments of the rewards, so its points are 0 and
        1 for binary rewards. For constant rewards, the points are the bounds in `scale`.
        """
        mean, square, cube = self._moments
        variance = square - mean * mean
        varies = variance > 1e-12 * square
        variance = np.where(varies, variance, 1.0)
        skew = (cube - 3 * mean * square + 2 * mean * mean * mean) / (2 * variance)
        far = np.sqrt(skew * skew + variance) + np.abs(skew)
        near = variance / far
        below = np.where(varies, np.where(skew > 0, near, far), self.value - self.scale.low)
        above = np.where(varies, np.where(skew > 0, far, near), self.scale.high - self.value)
        return below, above

    def attach_interval(self, value: FloatArray, variance: FloatArray) -> FloatArray:
        """Stack `value`, from any estimator of this mean, on its lower and upper bound."""
        below, above = (self._solve_margin(variance, x) for x in self._compute_tail_offsets())
        low, high = value - below, value + above
        if self.scale.kind != "real":
            # IPS can leave [0, 1], and its interval must still contain it.
            low = np.minimum(np.maximum(low, 0.0), value)
            high = np.maximum(np.minimum(high, 1.0), value)
        return np.array([value, low, high])

    def _compute_tail_offsets(self) -> tuple[FloatArray, FloatArray]:
        """Return `two_point_offsets`, with the far one extended toward the population's point.

        A few rows often miss the large rewards of a heavy tail. The far offset grows by at most
        its ratio to the near one, so symmetric rewards keep their offsets.
        """
        below, above = self.two_point_offsets
        if self._population is None or self.scale.kind == "binary":
            return below, above

        def extend_offset(offset: FloatArray, other: FloatArray, limit: FloatArray) -> FloatArray:
            extended = offset * (offset / np.where(other > 0, other, np.inf))
            return np.maximum(offset, np.minimum(extended, limit))

        low, high = self._population.two_point_offsets
        shift = self.value - self._population.value
        return extend_offset(below, above, low + shift), extend_offset(above, below, high - shift)

    def _solve_margin(self, variance: FloatArray, offset: FloatArray) -> FloatArray:
        """Solve d² = Z² (variance + slope d ± d² / effective_size) for the margin d on one side.

        The mean shifts by d when a fraction d / `offset` of the rows moves to that side's point.
        The mean of binary rewards determines their variance. For other rewards the variance is
        taken about the shifted mean, which widens a small sample's interval as Student's t does.
        """
        can_shift = offset > 0
        offset = np.where(can_shift, offset, 1.0)
        slope = np.where(can_shift, offset / self.effective_size - self.variance / offset, 0.0)
        sign = 1 if self.scale.kind == "binary" else -1
        quadratic = 1 / (NORMAL_QUANTILE * NORMAL_QUANTILE) + sign / self.effective_size
        unbounded = quadratic <= 0
        quadratic = np.where(unbounded, 1.0, quadratic)
        margin = (slope + np.sqrt(slope * slope + 4 * quadratic * variance)) / (2 * quadratic)
        return np.where(unbounded, np.inf, margin)


def compute_t_quantile(run_count: int, pair_count: int = 1) -> float:
    """Return a 95% confidence interval's half-width in standard errors, or NaN for one run."""
    from scipy.special import stdtrit

    return float(stdtrit(run_count - 1, compute_level(pair_count))) if run_count > 1 else math.nan


def compute_level(pair_count: int) -> float:
    """Return the quantile level of a two-sided 95% interval, with the Bonferroni correction."""
    return 1 - 0.025 / max(pair_count, 1)


def compute_correlation(covariance: FloatArray) -> FloatArray:
    """Return the correlation matrix of `covariance`, with 0 where a variance is 0."""
    variances = covariance.diagonal()
    std = np.sqrt(np.where(variances > 0, variances, np.inf))
    correlation: FloatArray = np.clip(covariance / np.outer(std, std), -1, 1)
    return correlation


def compute_difference_interval(
    first: float, first_bounds: Interval, second: float, second_bounds: Interval, correlation: float
) -> Interval:
    """Return the interval of `first - second`, from their own so that it keeps their skew.

    With heavy tails, one's lower margin and the other's upper margin can cancel by coincidence. So
    the interval also contains the symmetric one. The geometric mean of a score interval's two
    margins is the symmetric margin.
    """

    def combine_margins(one: float, other: float) -> float:
        return math.sqrt((one - other) * (one - other) + 2 * (1 - correlation) * one * other)

    first_below, first_above = first - first_bounds[0], first_bounds[1] - first
    second_below, second_above = second - second_bounds[0], second_bounds[1] - second
    if math.isinf(first_below + first_above + second_below + second_above):
        return -math.inf, math.inf
    products = first_below * first_above, second_below * second_above
    symmetric = combine_margins(*map(math.sqrt, products))
    below = max(combine_margins(first_below, second_above), symmetric)
    above = max(combine_margins(first_above, second_below), symmetric)
    return first - second - below, first - second + above


def format_estimate(value: float, interval: Interval) -> str:
    """Format `value` and `interval` with as many decimals as the interval's width justifies."""
    if math.isnan(value):
        return "no estimate"
    low, high = interval
    width = high - low
    spec = f".{max(0, 2 - math.floor(math.log10(width)))}f" if 1e-9 < width < 1e9 else ".6g"
    return f"{value:{spec}} (95% confidence interval {low:{spec}} to {high:{spec}})"

"""Off-policy evaluation of a fixed policy, by every estimator in one pass over a log."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pybandit.agent.agent import Agent
from pybandit.core.arrays import FloatArray
from pybandit.core.events import EventBatch
from pybandit.core.progress import open_progress_bar
from pybandit.core.validation import make_unknown_name_error
from pybandit.errors import InputError
from pybandit.logs import Log
from pybandit.offline import diagnostics, intervals, targets
from pybandit.offline.estimators import ESTIMATORS
from pybandit.offline.estimators.base import RowMeans, WeightedRows
from pybandit.offline.row_arrays import RowIndices
from pybandit.policies.base import Policy

_MAX_CHUNK_ROWS, _MAX_CHUNK_ENTRIES = 2**13, 2**19  # small enough for the CPU cache
_MIN_EFFECTIVE_SIZE, _MIN_RARE_REWARDS = 30, 10


@dataclass(frozen=True, repr=False)
class Estimate:
    """One estimator's estimate of a policy's value.

    Attributes:
        value: The estimated mean reward, or NaN if the log supports no estimate.
        interval: Its 95% confidence interval as `(low, high)`, likewise NaN.
        reliable: Whether every diagnostic passed. If not, `Estimates.notes` gives the reasons.
    """

    value: float
    interval: intervals.Interval
    reliable: bool

    def __repr__(self) -> str:
        warning = "" if self.reliable or math.isnan(self.value) else ", unreliable"
        return intervals.format_estimate(self.value, self.interval) + warning


@dataclass(frozen=True, repr=False)
class Estimates(Mapping[str, Estimate]):
    """The result of `evaluate`: a mapping from estimator name to estimate, with diagnostics.

    The keys are "ips" (inverse propensity scoring), "snips" (self-normalized IPS), "dm" (direct
    method) and "dr" (doubly robust). Each estimate has a `value`, a 95% confidence `interval` and
    `reliable`.

    Attributes:
        by_name: The same mapping, as a dict.
        effective_rows: The effective sample size, sum(w)² / sum(w²) for importance weights w.
        mean_weight: The mean importance weight. It is near 1 if the propensities are correct and
            the logging policy has support wherever the target policy does.
        largest_weight: The maximum importance weight.
        log: The log's row counts and the source of its propensities.
        notes: The reasons why there is no estimate, or why the estimates are unreliable.

    Examples:
        >>> import pybandit as pb
        >>> log = pb.Log(actions=[0, 1] * 200, rewards=[0, 1, 0, 0] * 100, propensity=0.5)
        >>> estimates = pb.evaluate([0.0, 1.0], log, predictions=[0.1, 0.4])
        >>> list(estimates), estimates.effective_rows, estimates.reliable
        (['ips', 'snips', 'dm', 'dr'], 200.0, True)
    """

    by_name: dict[str, Estimate]
    effective_rows: float
    mean_weight: float
    largest_weight: float
    log: diagnostics.LogDiagnostics
    notes: tuple[str, ...]

    @property
    def reliable(self) -> bool:
        """Whether every diagnostic passed, so that `notes` is empty."""
        return not self.notes

    def __getitem__(self, name: str) -> Estimate:
        if name not in self.by_name:
            raise KeyError(str(make_unknown_name_error("estimator", name, self.by_name)))
        return self.by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_name)

    def __len__(self) -> int:
        return len(self.by_name)

    def __repr__(self) -> str:
        weights = (
            f"effective sample size {self.effective_rows:,.0f}, mean importance weight "
            f"{self.mean_weight:.3g}, largest {self.largest_weight:.3g}"
        )
        notes = (("note", note) for note in self.notes)
        rows = [*self.items(), ("weights", weights), ("log", self.log), *notes]
        width = max(len(name) for name, _ in rows)
        lines = (f"{name:{width}}  {value}" for name, value in rows)
        return "\n  ".join(["Off-policy estimates", *lines])


def evaluate(
    policy: Agent | Policy | ArrayLike | Mapping[Any, ArrayLike],
    log: Log,
    *,
    predictions: ArrayLike | Mapping[Any, ArrayLike] | None = None,
    progress: bool = True,
) -> Estimates:
    """Estimate a fixed policy's mean reward on a log, by off-policy evaluation.

    Let w be the importance weight (the policy's probability of the logged action, divided by its
    propensity), r the reward, q a reward model, and q_pi its expectation under the policy:

        ips = mean(w r)      snips = sum(w r) / sum(w)
        dm  = mean(q_pi)     dr    = mean(q_pi + w (r - q))

    Use `replay` for a policy that learns from the log.

    Args:
        policy: The target policy: an `Agent` trained on other rows, which is not modified;
            `Uniform()`; or the probability of each of `log.arms`, with shape (rows, arms), or
            (arms,) for all rows. Each row sums to 1 and is 0 at unavailable arms. A frame, a
            Series, a dict or a list of dicts is matched to `log.arms` by label.
        log: The `Log` on which to evaluate.
        predictions: Each arm's expected reward, in any form of the probabilities, from a model
            that was not trained on these rows. By default a regression is cross-fitted to `log`.
        progress: Whether to show a progress bar for long work, in a terminal or a notebook.

    Returns:
        The `Estimates`. If the overlap with the logging policy is insufficient, they are NaN and
        `notes` gives the reason.

    Raises:
        InputError: If an array has an invalid shape, label or entry; its row order is ambiguous,
            because `order_by` reordered `log` or its pandas index is not sorted; `policy` is
            untrained, was trained on rows of `log`, or does not match its arms or features; or the
            logging policy is deterministic and differs from `policy`.

    Examples:
        >>> import pybandit as pb
        >>> log = pb.Log(actions=[0, 1] * 200, rewards=[0, 1, 0, 0] * 100, propensity=0.5)
        >>> pb.evaluate([0.2, 0.8], log)["snips"]
        0.400 (95% confidence interval 0.344 to 0.458)
    """
    diagnostics.validate_log(log)
    get_probabilities = targets.create_probability_provider(policy, log)
    get_predictions = targets.create_prediction_provider(predictions, log)
    sums = _LogSums(intervals.RewardScale(log.reward_kind, log.reward_range))
    row_entries = len(log.arms) * (1 + log.arm_features) + next(log.iter_chunks(1)).values.size
    chunk_rows, start = max(1, min(_MAX_CHUNK_ROWS, _MAX_CHUNK_ENTRIES // row_entries)), 0
    with open_progress_bar("evaluate", len(log), progress) as advance:
        for chunk in log.iter_chunks(chunk_rows):
            batch, indices = _drop_rows_without_arms(chunk, start)
            if len(batch):
                sums.add(batch, get_probabilities(batch, indices), get_predictions(batch, indices))
            start += len(chunk)
            advance(len(chunk))
    if not sums.row_count:
        raise InputError(f"no arm of log.arms is available in any of the log's {len(log):,} rows")
    return _build_estimates(sums, log)


def _drop_rows_without_arms(chunk: EventBatch, start: int) -> tuple[EventBatch, RowIndices]:
    """Return the remaining rows of a chunk that begins at row `start`, and their log indices."""
    if not len(excluded := diagnostics.find_rows_without_arms(chunk)):
        return chunk, slice(start, start + len(chunk))
    kept = np.delete(np.arange(len(chunk)), excluded)
    return chunk[kept], start + kept


class _LogSums:
    """The sufficient statistics of the estimators and the diagnostics."""

    def __init__(self, scale: intervals.RewardScale) -> None:
        self.scale, self.row_count, self.max_weight = scale, 0, 0.0
        self.weighted, self.unweighted = np.zeros((2, intervals.TERM_COUNT, 1))
        self._power_sums: dict[str, FloatArray] = defaultdict(lambda: np.zeros((2, 1)))

    def add(self, batch: EventBatch, probabilities: FloatArray, predictions: FloatArray) -> None:
        # A dropped arm's row has weight 0 but is counted, since propensities cover all arms.
        logged = np.arange(0, probabilities.size, probabilities.shape[1]) + batch.actions
        weights = np.where(batch.actions >= 0, probabilities.take(logged) / batch.propensities, 0.0)
        policy_predictions = np.einsum("ij,ij->i", probabilities, predictions)
        rows = WeightedRows(weights, batch.rewards, predictions.take(logged), policy_predictions)
        for estimator in ESTIMATORS:
            if (values := estimator.compute_row_values(rows)) is not None:
                centered = values - self.scale.origin
                self._power_sums[estimator.name][:, 0] += centered.sum(), centered @ centered
        rewards = batch.rewards - self.scale.origin
        for sums, row_weights in (self.weighted, weights), (self.unweighted, np.ones(len(batch))):
            sums[:, 0] += [term.sum() for term in intervals.compute_terms(row_weights, rewards)]
        self.max_weight = max(self.max_weight, float(weights.max()))
        self.row_count += len(batch)

    def compute_row_means(self) -> RowMeans:
        means = {}
        for name, power_sums in self._power_sums.items():
            mean, square = power_sums / self.row_count
            variance = np.maximum(square - mean * mean, 0.0) / self.row_count
            means[name] = mean + self.scale.origin, variance
        return means


def _build_estimates(sums: _LogSums, log: Log) -> Estimates:
    overlap = diagnostics.Overlap(sums.weighted, sums.row_count)
    if overlap.mean < 1 - 1e-9:  # a deterministic logging policy can still evaluate itself
        diagnostics.check_exploration(log)
    reward_mean = intervals.WeightedMean(sums.weighted, sums.scale)
    effective_size = float(np.nan_to_num(reward_mean.effective_size[0]))
    failure = _get_failure_note(overlap, effective_size, sums.row_count)
    notes = (failure,) if failure else tuple(_iter_warnings(overlap, effective_size, sums))
    notes += diagnostics.get_propensity_notes(log)
    notes += diagnostics.get_propensity_notes(log)
    by_name, means = {}, sums.compute_row_means()
    for estimator in ESTIMATORS:
        estimate = np.full(3, np.nan) if failure else estimator.compute_estimate(means, reward_mean)
        value, low, high = estimate.ravel().tolist()
        by_name[estimator.name] = Estimate(value, (low, high), reliable=not notes)
    summary = diagnostics.LogDiagnostics.from_log(log, len(log) - sums.row_count)
    return Estimates(by_name, effective_size, overlap.mean, sums.max_weight, summary, notes)


def _get_failure_note(overlap: diagnostics.Overlap, size: float, row_count: int) -> str | None:
    """Return why the log supports no estimate, or None. `size` is the effective sample size."""
    if overlap.lacks_support or overlap.mean == 0:
        return f"No estimate. {overlap}"
    if diagnostics.has_insufficient_overlap(size, _MIN_EFFECTIVE_SIZE, row_count):
        return f"No estimate. Poor overlap leaves an effective sample size of only {size:.1f}."
    return None


def _iter_warnings(overlap: diagnostics.Overlap, size: float, sums: _LogSums) -> Iterator[str]:
    """Yield the reasons why estimates with the effective sample size `size` are unreliable."""
    if overlap.is_biased:
        yield str(overlap)
    # Use the unweighted rate, so that one row with a large weight cannot suppress the warning.
    offsets = intervals.WeightedMean(sums.unweighted, sums.scale).two_point_offsets
    below, above = (offset.item() for offset in offsets)
    rare_count = size * min(below, above) / (below + above) if below + above else math.inf
    if size < _MIN_EFFECTIVE_SIZE:
        yield f"The effective sample size is only {size:.1f}."
    elif rare_count < _MIN_RARE_REWARDS:
        rare_rewards = f"about {rare_count:.1f} of the rare rewards that determine the value"
        yield f"An effective sample size of {size:,.0f} contains only {rare_rewards}."

"""Rejection sampling of a non-uniform log for replay, and the checks on what it leaves."""

from collections.abc import Iterator

import numpy as np

from pybandit.core.events import EventBatch
from pybandit.core.validation import validate_positive
from pybandit.logs import Log
from pybandit.logs.storage.summary import GROUPED_ROWS_REMEDY
from pybandit.offline import diagnostics

_MIN_EVENTS = 100


class RejectionSampler:
    """Accepting a row with probability rate / propensity makes every arm equally likely to match.

    Attributes:
        rate: The probability of a match: the smallest propensity, or `floor` if that is larger.
        threshold: `rate`, or None if all propensities are equal, so that every row is accepted.
        is_clipping: Whether `floor` exceeds some arm's propensity, which biases the replay.
        horizon: The expected number of matches, rounded.
        excluded_rows: The number of rows read so far that had no available arm.
        clipped_fraction: The rows read so far whose propensity is below `floor`, as a fraction of
            all rows that are not dropped.
    """

    def __init__(self, log: Log, floor: float | None) -> None:
        diagnostics.check_exploration(log)
        self.floor = None if floor is None else validate_positive("floor", floor, 1)
        minimum, maximum = log.propensity_range
        self.rate, self.threshold, self.is_clipping = minimum, None, False
        if minimum < maximum:
            self.rate = self.threshold = min(max(self.floor or 0, log.smallest_propensity), maximum)
            self.is_clipping = self.rate > log.smallest_propensity
        self.log, self.excluded_rows, self._clipped_rows = log, 0, 0
        self._uniform_matches = (len(log) - log.dropped_rows) / len(log.arms)
        self._expected_matches = self.rate * len(log)
        if self.is_clipping:
            self._expected_matches = min(self._expected_matches, self._uniform_matches)
        self.horizon = max(1, round(self._expected_matches))

    def iter_chunks(self, size: int | None) -> Iterator[EventBatch]:
        """Yield the log's chunks, and count the rows that have no arm or are clipped."""
        for chunk in self.log.iter_chunks(size):
            self.excluded_rows += len(diagnostics.find_rows_without_arms(chunk))
            if self.is_clipping:
                clipped = (chunk.propensities < self.rate) & (chunk.actions >= 0)
                self._clipped_rows += int(np.count_nonzero(clipped))
            yield chunk

    @property
    def clipped_fraction(self) -> float:
        return self._clipped_rows / max(len(self.log) - self.log.dropped_rows, 1)

    def get_failure_note(self, event_count: float, overlap: diagnostics.Overlap) -> str | None:
        """Return why a replay with `event_count` matches per run has no estimate, or None."""
        if self.threshold is not None and diagnostics.has_insufficient_overlap(
            self._expected_matches, _MIN_EVENTS, self._uniform_matches
        ):
            level = "the floor" if self.is_clipping else "the smallest propensity"
            suggestion = max(0.2 / len(self.log.arms), 2 * self.rate)
            return (
                f"No estimate. Rejection sampling at {level}, {self.rate:.2g}, keeps too few "
                f"events ({event_count:.0f}). Try floor={suggestion:.1g} to trade bias for events."
            )
        if not event_count:
            return "No estimate. The policy never selected the logged action."
        # A constant propensity requests plain replay, whatever the overlap.
        is_plain = self.log.propensity_source == "number"
        if overlap.lacks_support and not (self.is_clipping or is_plain):
            return f"No estimate. {_describe_log_fault(self.log) or _format_mismatch(overlap)}"
        return None

    def get_bias_note(self, overlap: diagnostics.Overlap) -> str | None:
        """Return why a replay's value is biased, or None."""
        if fault := _describe_log_fault(self.log):
            return f"Biased. {fault}"
        if self.is_clipping:
            return (
                f"Biased toward the logging policy's frequent actions: the floor of {self.floor:g} "
                f"clips the propensities of {self.clipped_fraction:.1%} of the rows."
            )
        return f"Biased. {_format_mismatch(overlap)}" if overlap.is_biased else None


def _describe_log_fault(log: Log) -> str | None:
    """Return why `log` biases a replay, whatever the overlap, or None."""
    if log.propensity_mismatch or not log.is_grouped_by_action:
        return log.propensity_mismatch
    cause = "The rows are grouped by action, so a policy that learns matches one arm at a time"
    return f"{cause}: {GROUPED_ROWS_REMEDY}."


def _format_mismatch(overlap: diagnostics.Overlap) -> str:
    return f"The match count is {overlap.mean:.3g} times its expected value: {overlap.cause}."

"""The summary of a log that each result holds, and the checks of overlap and propensities."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from pybandit.core.arrays import FloatArray, IntArray
from pybandit.core.events import EventBatch
from pybandit.errors import InputError
from pybandit.logs import Log
from pybandit.logs.storage.drift import ROUNDING_TOLERANCE

# Sampling noise exceeds this many standard errors in fewer than one log in a thousand.
_MAX_Z_SCORE = 4.0
_MAX_WEIGHT_DEFICIT = 0.05
_PROPENSITY_DESCRIPTIONS = {
    "column": "propensities as logged",
    "number": "constant propensity",
    "uniform": "uniform propensities",
    "estimate": "propensities estimated from the contexts",
}


@dataclass(frozen=True)
class LogDiagnostics:
    """A summary of the log from which a result was computed.

    Attributes:
        rows: The number of rows, including those of dropped arms.
        dropped_rows: The number of rows whose action is a dropped arm.
        blank_rows: The number of blank rows that were skipped in the file.
        propensity: The source of the propensities: "column", "number", "uniform" or "estimate".
        offerless_rows: The number of dropped rows in which no arm of `log.arms` was available.
            They are excluded from the estimate.
    """

    rows: int
    dropped_rows: int
    blank_rows: int
    propensity: str
    offerless_rows: int = 0

    @classmethod
    def from_log(cls, log: Log, offerless_rows: int) -> Self:
        """Summarize `log`, given the count of `offerless_rows` from a pass over it."""
        source = log.propensity_source
        return cls(len(log), log.dropped_rows, log.blank_rows, source, offerless_rows)

    def __str__(self) -> str:
        dropped = f" ({self.dropped_rows:,} of dropped arms)" if self.dropped_rows else ""
        blank = f", {self.blank_rows:,} blank rows skipped" if self.blank_rows else ""
        excluded = f", {self.offerless_rows:,} with no available arm" if self.offerless_rows else ""
        source = _PROPENSITY_DESCRIPTIONS[self.propensity]
        return f"{self.rows:,} rows{dropped}{excluded}{blank}, {source}"


def validate_log(log: object) -> None:
    if not isinstance(log, Log):
        raise InputError(f"log must be a Log, from pb.read_log or pb.Log, not {type(log).__name__}")


def check_exploration(log: Log) -> None:
    """Raise `InputError` if the logging policy is deterministic."""
    if len(log.arms) > 1 and log.propensity_range[0] == 1 and log.dropped_rows < len(log):
        raise InputError(
            "every propensity in log is 1: a deterministic logging policy cannot evaluate another "
            "policy. Collect the log with Agent(explore=0.05), which adds uniform exploration"
        )


def get_propensity_notes(log: Log) -> tuple[str, ...]:
    """Return the reasons to distrust the log's propensities, whatever the target policy."""
    return (log.propensity_mismatch,) if log.propensity_mismatch else ()


def find_rows_without_arms(batch: EventBatch) -> IntArray:
    """Return the indices of the rows in which only dropped arms were available."""
    if batch.available is None:
        return np.empty(0, dtype=np.int64)
    dropped = np.flatnonzero(batch.actions < 0)
    return dropped[~batch.available[dropped].any(axis=1)]


def has_insufficient_overlap(sample_size: float, minimum: int, full_size: float) -> bool:
    """Return whether poor overlap, not just a short log, leaves `sample_size` below `minimum`."""
    return sample_size < min(minimum, full_size / 10)


class Overlap:
    """A test of the mean importance weight, from the last column of `WeightedMean.sums`.

    Its expectation is 1 if the propensities are correct and the logging policy has support
    wherever the target policy does. `unit` is the value that a weight of 1 has in `sums`.

    Attributes:
        mean: The mean importance weight.
        is_biased: Whether `mean` differs significantly from 1.
        lacks_support: Whether `mean` is also too far below 1 for any estimate.
        cause: The possible causes of such a difference.
    """

    def __init__(self, sums: FloatArray, row_count: int, unit: float = 1.0) -> None:
        row_count = max(row_count, 1)
        self.mean = float(sums[0, -1]) / unit / row_count
        mean_square = float(sums[4, -1]) / unit / unit / row_count
        standard_error = math.sqrt(max(mean_square - 2 * self.mean + 1, 0.0) / row_count)
        tolerance = max(_MAX_Z_SCORE * standard_error, ROUNDING_TOLERANCE)
        self.is_biased = abs(self.mean - 1) > tolerance
        self.lacks_support = self.is_biased and self.mean < 1 - _MAX_WEIGHT_DEFICIT
        unsupported = "the logging policy rarely or never selects some of the policy's actions, or "
        self.cause = f"{unsupported if self.mean < 1 else ''}the propensities are wrong"

    def __str__(self) -> str:
        return f"The mean importance weight is {self.mean:.3g} where 1 is expected: {self.cause}."

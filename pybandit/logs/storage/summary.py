"""The statistics and checks of a log that take a pass over its rows."""

from collections.abc import Iterable, Sequence

import numpy as np

from pybandit.core.events import EventBatch
from pybandit.core.labels import Label
from pybandit.logs.storage.drift import BinnedCounts, Deviation

GROUPED_ROWS_REMEDY = "restore the order of the decisions with order_by=, or shuffle the rows"


class Summary:
    """The arm counts, and the ranges of the rewards and of the kept rows' propensities."""

    def __init__(self, batches: Iterable[EventBatch], arm_count: int) -> None:
        counts, is_binary = np.zeros(arm_count + 1, dtype=np.int64), True
        rewards: list[float] = []
        propensities: list[float] = []
        for batch in batches:
            counts += np.bincount(batch.actions + 1, minlength=arm_count + 1)
            is_binary = is_binary and bool(((batch.rewards == 0) | (batch.rewards == 1)).all())
            rewards += float(batch.rewards.min()), float(batch.rewards.max())
            if len(kept := batch.propensities[batch.actions >= 0]):
                propensities += float(kept.min()), float(kept.max())
        counts.flags.writeable = False
        self.arm_counts, self.is_binary = counts[1:], is_binary
        self.reward_range = min(rewards), max(rewards)
        self.propensity_range = min(propensities, default=1.0), max(propensities, default=1.0)


def find_uniform_deviation(
    batches: Iterable[EventBatch], row_count: int, arm_count: int, constant: float | None
) -> Deviation | None:
    """Test that each available arm has the probability `constant`, or else its row's propensity."""
    counts = BinnedCounts(row_count, arm_count)
    for batch in batches:
        propensities = np.broadcast_to(constant or batch.propensities, len(batch))[:, None]
        mask = True if batch.available is None else batch.available
        counts.add(batch.actions, propensities * mask)
    return counts.find_deviation()


def describe_deviation(
    deviation: Deviation,
    arms: Sequence[Label],
    is_whole_log: bool,
    is_grouped: bool,
    is_fitted: bool,
) -> str:
    """Return the evidence against the propensities, its cause and the remedy."""
    if is_grouped and not is_whole_log:
        return (
            "The rows are grouped by action. If the arms ran one after another, time confounds "
            f"them. If the rows were only sorted, {GROUPED_ROWS_REMEDY}."
        )
    rows = f"rows {deviation.start:,} to {deviation.stop - 1:,} (counting from 0)"
    cause = "" if is_whole_log else ", so the logging policy changes over time, as in a rollout"
    return (
        f"The actions contradict the propensities: arm {arms[deviation.arm]!r} has "
        f"{100 * deviation.share:.3g}% of {'the rows' if is_whole_log else rows} where "
        f"{100 * deviation.expected_share:.3g}% is expected{cause}. Pass the logged propensities"
        + ("." if is_fitted else ', or "estimate" to fit them.')
    )

"""A bounded record of the logs that an agent has learned from, for the leakage check."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

from pybandit.core.registry import register
from pybandit.core.validation import validate_array
from pybandit.logs import Log, RowRange, count_overlapping_rows
from pybandit.logs.storage.fingerprints import Fingerprints

MAX_RANGES = 1000


@register("struct", keys="digest order start stop since")
class LoggedRange(NamedTuple):
    """A `RowRange`, and the agent's update count before it could have learned from those rows."""

    digest: str
    order: str | None
    start: int
    stop: int
    update_count: int


@register("struct", keys="ranges learned pending since")
@dataclass(frozen=True)
class TrainingRows:
    """Ranges identify whole logs of any length. Fingerprints find their rows in other logs.

    Attributes:
        ranges: Those of the first log, which may be that of `from_log`, and of the latest ones.
        learned: The rows that an update may have come from.
        pending: The rows that any update after `pending_update_count` may have come from.
    """

    ranges: tuple[LoggedRange, ...] = ()
    learned: Fingerprints = field(default_factory=Fingerprints)
    pending: Fingerprints = field(default_factory=Fingerprints)
    pending_update_count: int = 0

    def __post_init__(self) -> None:
        counts = [entry[2:] for entry in self.ranges]
        validate_array("the start, stop and since of ranges", counts, (1, 2), 0, 2**53)

    def add_log(self, log: Log, since: int, update_count: int) -> Self:
        """Record that any update after the first `since` may come from a row of `log`."""
        ranges, learned, pending = self.ranges, self.learned, self.pending
        if (entry := LoggedRange(**log.row_range, update_count=since)) not in ranges:
            ranges = (*ranges[:1], *ranges[1:][2 - MAX_RANGES :], entry)
        if update_count > self.pending_update_count:
            learned, pending = learned.merge(pending), Fingerprints()
        if update_count > since:
            learned = learned.merge(Fingerprints.from_log(log))
        else:
            pending = pending.merge(Fingerprints.from_log(log))
        return type(self)(ranges, learned, pending, update_count)

    def describe_overlap(self, log: Log, update_count: int) -> str | None:
        """Describe the rows of `log` that the agent may have learned from, if there are any."""
        for digest, order, start, stop, since in self.ranges:
            rows = RowRange(digest=digest, order=order, start=start, stop=stop)
            if update_count > since and (count := count_overlapping_rows(rows, log.row_range)):
                return f"up to {count:,} of this log's rows"
        is_pending = update_count <= self.pending_update_count
        fingerprints = self.learned if is_pending else self.learned.merge(self.pending)
        row = fingerprints.find_shared_row(log)
        return None if row is None else f"rows of this log, such as row {row:,}"

"""A measurement with its target, and the JSON file that holds a run's measurements."""

import json
import math
from dataclasses import asdict, dataclass, field, replace
from statistics import geometric_mean

from bench.workloads import HEADLINE_WORKLOADS


@dataclass(frozen=True)
class Row:
    """One measurement. `times` holds each call's minimum seconds, per decision or per job."""

    group: str
    case: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None
    times: dict[str, float] = field(default_factory=dict)
    note: str = ""

    @property
    def margin(self):
        """The ratio to the target: below 1, the target is missed."""
        if self.at_least:
            return self.value / self.at_least
        return self.at_most / self.value if self.at_most and self.value > 0 else math.inf

    @property
    def formatted_value(self):
        return format_number(self.value) + self.unit

    @property
    def formatted_times(self):
        return ", ".join(
            f"{name} {format_duration(seconds)}" for name, seconds in self.times.items()
        )

    @property
    def formatted_target(self):
        if self.at_least:
            return f"≥ {self.at_least:.3g}"
        return f"≤ {self.at_most:g}" if self.at_most else ""

    @property
    def status(self):
        return "missed" if self.margin < 1 else ""


def format_number(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}".rstrip(".")


def format_duration(seconds):
    units = (1, "s"), (1e-3, "ms"), (1e-6, "µs")
    scale, unit = next((pair for pair in units if seconds >= pair[0]), (1e-9, "ns"))
    return f"{format_number(seconds / scale)} {unit}"


def append_geometric_mean(rows):
    headline_rows = [row for row in rows if row.group == "ten"]
    if len(headline_rows) < len(HEADLINE_WORKLOADS):
        return rows
    mean = geometric_mean(row.value for row in headline_rows)
    return [
        *rows,
        replace(headline_rows[0], case="geometric mean", value=mean, at_least=3, times={}),
    ]


def format_worst_first(rows):
    """Yield terminal lines, in ascending order of margin."""
    width = max(len(f"{row.group} {row.case}") for row in rows)
    for row in sorted(rows, key=lambda row: row.margin):
        details = ", ".join(filter(None, [row.formatted_times, row.note]))
        yield (
            f"{row.status:7}{f'{row.group} {row.case}':{width}} {format_number(row.value):>7}"
            f"{row.unit:14}{row.formatted_target:7} {details}"
        )


def save_rows(path, machine, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"machine": machine, "rows": list(map(asdict, rows))}, indent=1))


def load_rows(path):
    saved = json.loads(path.read_text())
    return saved["machine"], [Row(**row) for row in saved["rows"]]

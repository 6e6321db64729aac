"""Compare best-arm identification policies with common random numbers."""

import math
from collections.abc import Mapping
from concurrent.futures import Executor
from functools import cached_property
from typing import Any

from pybandit.comparison.tabular import RankedResult
from pybandit.core.limits import check_memory
from pybandit.core.seeds import Seed
from pybandit.core.validation import make_unknown_name_error
from pybandit.errors import InputError
from pybandit.offline.replay.results import Gap
from pybandit.policies.base import Policy
from pybandit.policies.identification.base import DEFAULT_DELTA, validate_open_probability
from pybandit.reporting.statistics import compute_mean_interval
from pybandit.reporting.tables import MISSING, NumberFormat, TextTable
from pybandit.simulation.identification import (
    DEFAULT_MAX_HORIZON,
    Identification,
    create_identification_job,
    estimate_result_bytes,
    identify_best_arm,
)

_HEADERS = "Policy", "Unfinished", "Error rate", "Simple regret", "Stopping time", "95% interval"


class IdentificationComparison(RankedResult[Identification]):
    """The result of `compare` with `delta`: a mapping from policy name to `Identification`.

    It prints as a ranking table. Policies with an error rate of at most `delta` rank first, by
    fewest unfinished runs, then mean stopping time, then simple regret. The others follow, by
    error rate.

    Attributes:
        delta: The error rate that a policy must meet.

    Examples:
        >>> import pybandit as pb
        >>> policies = {"lucb": pb.LUCB(), "halving": pb.SequentialHalving(200)}
        >>> environment = pb.BernoulliBandit([0.1, 0.9])
        >>> comparison = pb.compare(policies, environment, runs=3, seed=0, delta=0.05)
        >>> comparison.ranking, comparison.gap("halving", "lucb").separated
        (('lucb', 'halving'), True)
    """

    def __init__(self, results: Mapping[str, Identification], delta: float) -> None:
        self._results, self.delta = dict(results), delta

    @cached_property
    def ranking(self) -> tuple[str, ...]:
        """The names of the policies that stopped in any run, best first."""

        def get_key(name: str) -> tuple[float, ...]:
            result = self[name]
            excess = max(result.error_rate - self.delta, 0)
            time = result.stopping_times.mean()
            return excess, result.unfinished_count, time, result.mean_simple_regret

        return tuple(sorted((name for name in self if self[name].has_stopped.any()), key=get_key))

    def gap(self, first: str, second: str) -> Gap:
        """Compute the paired difference in mean stopping time, with unfinished runs at the horizon.

        Args:
            first: The name of a policy.
            second: The name of the policy to subtract from it.

        Returns:
            The difference, with its 95% confidence interval, which is simultaneous for all pairs.

        Raises:
            InputError: A name is not in this comparison.
        """
        if unknown := [name for name in (first, second) if name not in self]:
            raise make_unknown_name_error("policy", unknown[0], self)
        differences = 1.0 * (self[first].stopping_times - self[second].stopping_times)
        value, low, high = compute_mean_interval(differences, math.comb(len(self), 2))
        return Gap(value, (low, high))

    def to_dicts(self) -> list[dict[str, Any]]:
        """Convert the summary statistics to one dict for each policy.

        Returns:
            The rows, in the order in which the policies were passed. Their keys are:

            - "policy", "parameters": the name, and the policy with its defaults resolved
            - "unfinished": the number of runs that reached the horizon without a recommendation
            - "error_rate", "simple_regret": means over the other runs
            - "stopping_time", "low", "high": the mean over all runs and its 95% confidence interval
            - "behind", "behind_low", "behind_high", "separated": the `gap` to the leader
        """
        return [self._build_row(name) for name in self]

    def _build_row(self, name: str) -> dict[str, Any]:
        result, gap = self[name], self.gap(name, self.leader or name)
        time, low, high = compute_mean_interval(result.stopping_times.astype(float))
        return {
            "policy": name,
            "unfinished": result.unfinished_count,
            "error_rate": result.error_rate,
            "simple_regret": result.mean_simple_regret,
            "stopping_time": time,
            "low": low,
            "high": high,
            "behind": gap.value,
            "behind_low": gap.interval[0],
            "behind_high": gap.interval[1],
            "separated": gap.separated,
            "parameters": str(result.policy),
        }

    def _build_table(self) -> TextTable:
        rows = [self._build_row(name) for name in dict.fromkeys([*self.ranking, *self])]
        style = NumberFormat.from_estimates((r["stopping_time"], r["low"], r["high"]) for r in rows)

        def format_row(row: dict[str, Any]) -> list[str]:
            errors = [f"{row['error_rate']:.2%}", f"{row['simple_regret']:.3g}"]
            gap = style.format_interval(row["behind_low"], row["behind_high"])
            return [
                row["policy"],
                f"{row['unfinished']:,}",
                *([MISSING] * 2 if math.isnan(row["error_rate"]) else errors),
                style.format_value(row["stopping_time"]),
                style.format_interval(row["low"], row["high"]),
                "leader" if row["policy"] == self.leader else gap,
            ]

        first = next(iter(self.values()))
        backends = " and ".join(sorted({result.backend for result in self.values()}))
        return TextTable(
            f"Best-arm identification at delta={self.delta:g}: {first.runs:,} "
            f"run{'s' * (first.runs > 1)} of at most {first.max_horizon:,} steps, "
            f"seed {first.seed}, on {backends}",
            [*_HEADERS, "Behind"],
            list(map(format_row, rows)),
            self._list_notes(),
            {(0, _HEADERS.index("Stopping time"))} if self.leader and len(self) > 1 else (),
        )

    def _list_notes(self) -> list[str]:
        notes = ["Behind is the paired interval of the stopping time, minus the leader's."]
        if names := [name for name in self.ranking if self[name].error_rate > self.delta]:
            notes.append(f"Ranked by an error rate above delta: {', '.join(names)}.")
        if any(result.unfinished_count for result in self.values()):
            notes.append(
                "An unfinished run counts as the horizon in the stopping time, which is then a "
                "lower bound, and is left out of the error rate and the simple regret."
            )
        return notes[len(self) == 1 :]


def compare_identifications(
    policies: Mapping[str, Policy],
    environment: Any,
    delta: float,
    max_horizon: int | None,
    runs: int,
    seed: Seed | None,
    backend: str | None,
    workers: int | Executor | None,
    progress: bool,
) -> IdentificationComparison:
    """Run `identify_best_arm` for each policy, after validating them all."""
    delta, size = validate_open_probability("delta", delta), 0
    max_horizon = DEFAULT_MAX_HORIZON if max_horizon is None else max_horizon
    for name, policy in policies.items():
        if (own_delta := getattr(policy, "delta", delta)) not in (delta, DEFAULT_DELTA):
            raise InputError(
                f"policy {name!r} has delta={own_delta}, unlike delta={delta}: omit it"
            )
        job = create_identification_job(policy, environment, delta, max_horizon, runs, seed)
        seed, size = job.seed, size + estimate_result_bytes(job)
    check_memory(size, f"the results of {job.runs:,} runs", "use fewer runs or policies")
    arguments = environment, delta, max_horizon, runs, seed, backend, workers
    results = {
        name: identify_best_arm(policy, *arguments, progress=progress)
        for name, policy in policies.items()
    }
    return IdentificationComparison(results, delta)

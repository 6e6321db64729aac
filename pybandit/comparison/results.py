"""The result type of `compare`."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from pybandit.comparison.files import ComparisonRecord
from pybandit.comparison.grid import find_sweeps, find_varied_parameters
from pybandit.comparison.table import format_ranking_table
from pybandit.comparison.tabular import RankedResult
from pybandit.core.validation import make_unknown_name_error
from pybandit.errors import InputError
from pybandit.offline.replay.results import Gap, Replay, ReplayBatch
from pybandit.reporting import lift, plots, statistics
from pybandit.reporting.statistics import Result
from pybandit.reporting.tables import TextTable
from pybandit.simulation.results import Simulation

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(ComparisonRecord, RankedResult[Result]):
    """The result of `compare`: a mapping from policy name to `Simulation` or `Replay`.

    Simulations rank by mean regret, and replays by mean reward. It prints as a ranking table.

    Attributes:
        seconds: The time that each policy took, by name.
        versions: The versions of "pybandit", "python", "numpy" and, if it ran, "julia".

    Examples:
        >>> import pybandit as pb
        >>> policies = {"ucb": pb.UCB1(), "uniform": pb.Uniform()}
        >>> comparison = pb.compare(policies, pb.BernoulliBandit([0.1, 0.9]), 50, runs=5, seed=0)
        >>> comparison.leader, comparison.gap("uniform", "ucb").separated
        ('ucb', True)
        >>> comparison.save("comparison.pybandit")
        >>> pb.Comparison.load("comparison.pybandit")["ucb"] == comparison["ucb"]
        True
    """

    @cached_property
    def ranking(self) -> tuple[str, ...]:
        """The names of the policies that have an estimate, best first."""
        sign = 1 if self._correlation is None else -1
        means = {name: sign * statistics.compute_ranking_interval(self[name])[0] for name in self}
        return tuple(sorted((n for n in means if not math.isnan(means[n])), key=means.__getitem__))

    @property
    def contenders(self) -> tuple[str, ...]:
        """The leader, and every policy that does not differ significantly from it."""
        return tuple(name for name in self.ranking if not self._compute_leader_gap(name).separated)

    def gap(self, first: str, second: str) -> Gap:
        """Compute the paired difference in mean regret, or on a log in mean reward.

        The 95% confidence intervals of all pairs are simultaneous (Bonferroni correction), so the
        pair may be chosen after seeing the results.

        Args:
            first: The name of a policy.
            second: The name of the policy to subtract from it.

        Returns:
            The difference, with its confidence interval and whether that excludes 0. With one run
            the interval is NaN, except on a log between policies that do not learn.

        Raises:
            InputError: A name is not in this comparison.
        """
        left, right, pair_count = self._get_pair(first, second)
        if isinstance(left, Simulation) and isinstance(right, Simulation):
            return statistics.compute_regret_gap(left, right, pair_count)
        return statistics.widen_gap(self._create_batch().compute_gap(first, second), pair_count)

    def compute_lift(self, name: str, baseline: str) -> Gap:
        """Compute the ratio of a policy's mean reward to a baseline's, minus 1.

        The 95% confidence interval is Fieller's: it is paired, allows for the error of the
        baseline's own estimate, and has the Bonferroni correction of `gap`.

        Args:
            name: The name of a policy.
            baseline: The name of the policy to divide by.

        Returns:
            The lift, with its confidence interval and whether that excludes 0. The lift is NaN
            unless the baseline's mean reward is positive, and a bound is infinite if that mean
            may be 0. The interval is NaN where that of `gap` is.

        Raises:
            InputError: A name is not in this comparison.
        """
        left, right, pair_count = self._get_pair(name, baseline)
        if isinstance(left, Simulation):
            return lift.compute_simulated_lift(left.reward, right.reward, pair_count)
        return lift.compute_replay_lift(self._create_batch(), name, baseline, pair_count)

    def _get_pair(self, first: str, second: str) -> tuple[Result, Result, int]:
        """Return the two results, and the number of pairs that an interval is corrected for."""
        for name in (first, second):
            if name not in self:
                raise make_unknown_name_error("policy", name, self)
        return self[first], self[second], math.comb(len(self), 2)

    def _create_batch(self) -> ReplayBatch:
        assert self._correlation is not None
        return ReplayBatch(cast(dict[str, Replay], self._results), self._correlation, self.seconds)

    def _compute_leader_gap(self, name: str) -> Gap:
        """Return the gap to the leader, with the sign that makes worse positive."""
        leader = self.leader or name
        return self.gap(name, leader) if self._correlation is None else self.gap(leader, name)

    def to_dicts(self) -> list[dict[str, Any]]:
        """Convert the summary statistics to one dict for each policy.

        Returns:
            The rows, in the order in which the policies were passed. Their keys are:

            - "policy", "parameters": the name, and the policy with its defaults resolved
            - "regret" (on a log "value"), "low", "high": the mean and its 95% confidence interval
            - "reward": the mean total reward of a run
            - "best_share" (on a log "events" and "biased"): the fraction of steps on the best arm
              (the mean number of matched events, and whether "value" is known to be biased)
            - "behind", "behind_low", "behind_high", "separated": the `gap` to the leader
            - "delay", "batch_size": the arguments of `compare`
            - "param_NAME": each numeric parameter that varies within one policy class
        """
        varied = find_varied_parameters(self._parameters.values())
        return [
            self._build_row(name) | {f"param_{key}": parameters.numeric.get(key) for key in varied}
            for name, parameters in self._parameters.items()
        ]

    def _build_row(self, name: str) -> dict[str, Any]:
        result, gap = self[name], self._compute_leader_gap(name)
        mean, low, high = statistics.compute_ranking_interval(result)
        reward = statistics.compute_mean_interval(result.reward)[0]
        metric = "regret" if isinstance(result, Simulation) else "value"
        row = {"policy": name, metric: mean, "low": low, "high": high, "reward": reward}
        if isinstance(result, Simulation):
            row["best_share"] = statistics.compute_best_arm_share(result)
        else:
            row |= {"events": float(np.mean(result.matched)), "biased": result.biased}
        row |= {"behind": gap.value, "behind_low": gap.interval[0], "behind_high": gap.interval[1]}
        row |= {"separated": gap.separated, "parameters": str(result.policy)}
        return row | {"delay": result.delay, "batch_size": result.batch_size}

    def plot(
        self,
        kind: str | None = None,
        ax: "Axes | None" = None,
        *,
        against: str | None = None,
        band: str | None = None,
        x_scale: str | None = None,
        lower_bound: bool = False,
        width: float | None = None,
    ) -> "Axes":
        """Plot the results as `pb.plot` does, or as a function of one parameter.

        Args:
            kind: "regret" (the default), "best_share", "reward", "final_regret" or "pulls".
                Replays have only "reward".
            ax: The Matplotlib axes to draw on. By default those of a new figure.
            against: The numeric parameter on the x-axis, such as "epsilon" or "policy.gamma".
            band: "confidence", "quantiles" or "none", as in `pb.plot`.
            x_scale: "linear" or "log". By default it follows the spacing of the points.
            lower_bound: Whether to draw the Lai-Robbins bound on a plot of regret.
            width: The width of a new figure in inches, from 2 to 50, by default 9.

        Returns:
            The axes.

        Raises:
            InputError: An argument is invalid, or does not apply to the requested plot.
        """
        if against is None:
            options: dict[str, Any] = {"band": band, "x_scale": x_scale, "lower_bound": lower_bound}
            return plots.plot(self, kind, ax, width=width, **options)
        for name, value in {"kind": kind, "band": band, "lower_bound": lower_bound}.items():
            if value:
                raise InputError(f"pass {name}={value!r} or against={against!r}, not both")
        sweeps = find_sweeps(self._parameters, against)
        return plots.plot_sweeps(self, sweeps, against, ax, x_scale, width)

    def _build_table(self) -> TextTable:
        rows = {name: self._build_row(name) for name in self}
        return format_ranking_table(self, rows, self.ranking)

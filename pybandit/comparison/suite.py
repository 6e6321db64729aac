"""The result type of `compare` on several environments."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self

from pybandit.comparison.files import load_comparisons, save_comparisons
from pybandit.comparison.results import Comparison
from pybandit.comparison.table import format_suite_table
from pybandit.comparison.tabular import TabularResult
from pybandit.core.validation import validate_int
from pybandit.errors import InputError
from pybandit.reporting.plots.grid import plot_grid
from pybandit.reporting.tables import TextTable
from pybandit.serialization.archive import FilePath
from pybandit.serialization.codec import convert_errors
from pybandit.simulation.results import Simulation

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_ENVIRONMENTS = 100


class ComparisonSuite(TabularResult[Comparison]):
    """The result of `compare` on several environments: a mapping from their names to `Comparison`.

    It prints as one table, with a row for each policy and a column for each environment. Construct
    one directly to join comparisons that differ in another setting, such as the delay.

    Args:
        comparisons: From 1 to 100 comparisons by name. All are simulations, with the same policy
            names in the same order.

    Raises:
        InputError: `comparisons` is invalid.

    Examples:
        >>> import pybandit as pb
        >>> policies = {"ucb": pb.UCB1(), "uniform": pb.Uniform()}
        >>> easy, hard = pb.BernoulliBandit([0.1, 0.9]), pb.BernoulliBandit([0.4, 0.6])
        >>> suite = pb.compare(policies, {"easy": easy, "hard": hard}, 50, runs=5, seed=0)
        >>> suite["easy"].leader
        'ucb'
        >>> suite.save("suite.pybandit")
        >>> list(pb.ComparisonSuite.load("suite.pybandit"))
        ['easy', 'hard']
    """

    def __init__(self, comparisons: Mapping[str, Comparison]) -> None:
        if not isinstance(comparisons, Mapping):
            raise InputError(f"comparisons must be a dict, not {type(comparisons).__name__}")
        validate_environment_names(comparisons)
        self._results = dict(comparisons)
        first_name = next(iter(comparisons))
        for name, comparison in comparisons.items():
            key = f"comparisons[{name!r}]"
            if not isinstance(comparison, Comparison):
                raise InputError(f"{key} must be a Comparison, not {type(comparison).__name__}")
            if not all(isinstance(result, Simulation) for result in comparison.values()):
                raise InputError(f"{key} must be a comparison in an environment, not on a log")
            if (actual := list(comparison)) != (expected := list(self[first_name])):
                raise InputError(f"{key} must have the policies {expected}, not {actual}")

    def to_dicts(self) -> list[dict[str, Any]]:
        """Return the rows of each `Comparison.to_dicts`, with a first key "environment"."""
        rows = [{"environment": name} | row for name in self for row in self[name].to_dicts()]
        missing = dict.fromkeys(key for row in rows for key in row)
        return [missing | row for row in rows]

    def plot(
        self,
        kind: str | None = None,
        figure: "Figure | None" = None,
        *,
        width: float | None = None,
        **options: Any,
    ) -> "Figure":
        """Plot a grid with a panel for each environment, and one legend.

        Args:
            kind: As in `Comparison.plot`.
            figure: The empty Matplotlib figure to draw on. None creates a pyplot figure.
            width: The width of a new figure in inches, from 2 to 50, by default 9. It determines
                the number of columns and the height.
            **options: `against`, `band`, `x_scale` or `lower_bound`, as in `Comparison.plot`.

        Returns:
            The figure. Its first `axes` are the panels, in the order of the environments.

        Raises:
            InputError: An argument is invalid for one of the environments.
        """

        def draw_panel(name: str, ax: "Axes") -> None:
            with name_errors(name):
                self[name].plot(kind, ax, **options)

        has_policy_axis = kind == "final_regret" or (
            kind == "pulls" and len(next(iter(self.values()))) > 1
        )
        return plot_grid(list(self), draw_panel, figure, width, shares_y=has_policy_axis)

    def save(self, path: FilePath) -> None:
        """Write every comparison to one file, atomically.

        Args:
            path: The file to create or replace.

        Raises:
            InputError: The directory of `path` does not exist.
        """
        save_comparisons(path, self)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read a suite that `save` wrote.

        Args:
            path: The file to read.

        Returns:
            The suite. A user-defined policy or environment is replaced by its `repr`.

        Raises:
            InputError: The file is corrupt, is not a suite, or has a later format version.
        """
        comparisons = load_comparisons(path, Comparison)
        with convert_errors(f"cannot open {path}"):
            return cls(comparisons)

    def _build_table(self) -> TextTable:
        return format_suite_table(self, {name: self[name].contenders for name in self})


def validate_environment_names(names: Iterable[object]) -> None:
    """Validate the keys of a mapping with an entry for each environment of a suite."""
    names = list(names)
    validate_int("the number of environments", len(names), 1, MAX_ENVIRONMENTS)
    for name in names:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"the name of an environment must be a non-blank string, not {name!r}")


@contextmanager
def name_errors(environment_name: str | None) -> Iterator[None]:
    """Start the message of an `InputError` with `environment_name`, unless that is None."""
    try:
        yield
    except InputError as error:
        if environment_name is None:
            raise
        raise InputError(f"environment {environment_name!r}: {error}") from None


def list_comparisons(result: Comparison | ComparisonSuite) -> list[Comparison]:
    """Return the comparisons of a suite, or else `result` alone."""
    return list(result.values()) if isinstance(result, ComparisonSuite) else [result]


def merge_versions(result: Comparison | ComparisonSuite) -> dict[str, str]:
    """Return the versions that computed `result`. Julia may have run only some environments."""
    return {k: v for comparison in list_comparisons(result) for k, v in comparison.versions.items()}

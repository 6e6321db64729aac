"""The conversions of a result that is a table: text, HTML, LaTeX, frames and CSV."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Protocol

from pybandit.core.seeds import Seed
from pybandit.reporting.latex import render_latex
from pybandit.reporting.tables import TextTable, encode_csv
from pybandit.serialization.archive import FilePath, open_atomic

if TYPE_CHECKING:
    import polars as pl


class TabularResult[Value](Mapping[str, Value]):
    """A mapping from names to results, with rows of numbers and a formatted table of them."""

    _results: Mapping[str, Value]

    def __getitem__(self, name: str) -> Value:
        return self._results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    @abstractmethod
    def to_dicts(self) -> list[dict[str, Any]]:
        """Return the rows, which all have the same keys."""

    @abstractmethod
    def _build_table(self) -> TextTable: ...

    def to_frame(self) -> "pl.DataFrame":
        """Return the rows of `to_dicts` as a Polars frame, with null for a missing estimate."""
        import polars as pl

        return pl.from_dicts(self.to_dicts(), infer_schema_length=None).fill_nan(None)

    def to_pandas(self) -> Any:
        """Return the rows of `to_dicts` as a pandas frame. It requires pandas."""
        import pandas as pd  # type: ignore[import-untyped]

        return pd.DataFrame(self.to_dicts())

    def to_csv(self, path: FilePath) -> None:
        """Write the rows of `to_dicts` as CSV, escaping names that a spreadsheet would evaluate.

        Args:
            path: The file to create or replace, atomically.

        Raises:
            InputError: The directory of `path` does not exist.
        """
        with open_atomic(path) as file:
            file.write(encode_csv(self.to_dicts()))

    def to_latex(self, path: FilePath | None = None) -> str:
        """Convert the printed table to a LaTeX `tabular`, which needs the package `booktabs`.

        The leader's result is bold, and names are escaped. The title and the notes become comments,
        for use in a caption.

        Args:
            path: A file to create or replace atomically, in UTF-8, or None to write no file.

        Returns:
            The LaTeX source.

        Raises:
            InputError: The directory of `path` does not exist.
        """
        source = render_latex(self._build_table())
        if path is not None:
            with open_atomic(path) as file:
                file.write(source.encode())
        return source

    def __repr__(self) -> str:
        return str(self._build_table())

    def _repr_html_(self) -> str:
        return self._build_table().render_html()


class _SeededResult(Protocol):
    @property
    def seed(self) -> Seed: ...


class RankedResult[Value: _SeededResult](TabularResult[Value]):
    """The results of several policies with one seed, by the policies' names."""

    @property
    @abstractmethod
    def ranking(self) -> tuple[str, ...]:
        """The names of the policies that have an estimate, best first."""

    @property
    def leader(self) -> str | None:
        """The first name of `ranking`, or None if no policy has an estimate."""
        return self.ranking[0] if self.ranking else None

    @property
    def seed(self) -> Seed:
        """The seed that all the policies share."""
        return next(iter(self.values())).seed

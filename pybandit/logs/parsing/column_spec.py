"""The column arguments of `read_log`, validated before the source is opened."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from pybandit.core.labels import Column
from pybandit.errors import InputError
from pybandit.logs.formats.table import Table

_DERIVE_RULE = "derive must map names to Polars expressions"


def validate_column(name: str, column: object) -> Column:
    if isinstance(column, bool) or not isinstance(column, str | int | np.integer):
        raise InputError(f"{name} must be a column name or position, not {column!r}")
    return str(column) if isinstance(column, str) else int(column)


def validate_columns(name: str, columns: object) -> tuple[Column, ...]:
    """Accept one column or several. A set is sorted, so that the feature order is deterministic."""
    if isinstance(columns, str) or not isinstance(columns, Iterable):
        columns = [columns]
    names = [validate_column(f"each entry of {name}", column) for column in columns]
    return tuple(sorted(names, key=str) if isinstance(columns, set | frozenset) else names)


@dataclass(frozen=True)
class ColumnSpec:
    """The column for each role.

    The type of a context column is inferred, unless `categorical` or `numeric` lists it.
    """

    context: tuple[Column, ...]
    categorical: tuple[Column, ...] = ()
    numeric: tuple[Column, ...] = ()
    action: Column | None = None
    reward: Column | None = None
    propensity: Column | None = None
    available: Column | None = None
    order_by: Column | None = None
    derive: Mapping[str, pl.Expr] = field(default_factory=dict)
    decimal: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f'decimal must be "." or ",", not {self.decimal!r}')
        if not isinstance(self.derive, Mapping):
            raise InputError(f"{_DERIVE_RULE}, not {self.derive!r}")
        for name, expression in self.derive.items():
            if not isinstance(name, str) or not isinstance(expression, pl.Expr):
                raise InputError(f"{_DERIVE_RULE}, not {name!r} to {expression!r}")
            if expression.meta.has_multiple_outputs() or not expression.meta.is_row_separable():
                rule = "be elementwise and have one output column, because a log is read in blocks"
                raise InputError(f"derive[{name!r}]={expression} must {rule}")

    @property
    def columns(self) -> list[Column]:
        """The distinct columns that have a role, including derived columns."""
        roles = self.action, self.reward, self.propensity, self.available, self.order_by
        return list(dict.fromkeys([*(c for c in roles if c is not None), *self.context]))

    @property
    def input_columns(self) -> list[Column]:
        """The columns that must be read from the table."""
        return [source for column in self.columns for source in self.get_inputs(column)]

    def get_inputs(self, column: Column) -> list[Column]:
        """Return the table's columns from which `column` is read or derived."""
        if column not in self.derive:
            return [column]
        return list(dict.fromkeys(self.derive[str(column)].meta.root_names()))

    def get_column_id(self, table: Table, column: Column) -> Column:
        """Return the position, or a derived column's name, which is equal for all spellings."""
        return column if column in self.derive else table.get_position(column)

    def check_roles(self, table: Table) -> None:
        """Raise if a column has two roles, or if the context leaks an outcome."""
        outcomes = {"action": self.action, "reward": self.reward, "propensity": self.propensity}
        role_of: dict[Column, str] = {}
        for role, column in outcomes.items():
            if column is None:
                continue
            if (other := role_of.setdefault(self.get_column_id(table, column), role)) != role:
                raise InputError(f"column {column!r} cannot be both the {other} and the {role}")
            if column in self.derive and column in self.get_inputs(column):
                role_of[table.get_position(column)] = role
        seen: set[Column] = set()
        for column in self.context:
            column_id = self.get_column_id(table, column)
            for input_id in (column_id, *map(table.get_position, self.get_inputs(column))):
                if input_id in role_of:
                    cause = f"leaks the {role_of[input_id]}, which is unknown at decision time"
                    raise InputError(f"context column {column!r} {cause}: remove it from context")
            if column_id in seen:
                raise InputError(f"context lists column {column!r} twice")
            seen.add(column_id)

    def resolve_columns(self, table: Table, name: str, columns: Iterable[Column]) -> set[Column]:
        """Return the `columns` of the parameter `name`, spelled as in `context` or `action`."""
        candidates = (*self.context, *(() if self.action is None else [self.action]))
        spelling_of = {self.get_column_id(table, column): column for column in candidates}
        for column in columns:
            if self.get_column_id(table, column) not in spelling_of:
                raise InputError(f"{name} lists {column!r}, which is not in context")
        return {spelling_of[self.get_column_id(table, column)] for column in columns}

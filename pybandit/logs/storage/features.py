"""The mapping from context columns to feature indices."""

from dataclasses import dataclass
from functools import cached_property

from pybandit.core.fields import float_field, positive_field, validated_dataclass
from pybandit.core.labels import Column
from pybandit.core.limits import MAX_FEATURES, MAX_MAGNITUDE
from pybandit.core.registry import register
from pybandit.errors import InputError
from pybandit.logs.parsing.spellings import group_spellings

# The index of a category that has no feature. Feature 0 is the intercept, so 0 is unambiguous.
UNSEEN = 0


@register("struct", keys="column mean scale")
@validated_dataclass
class Numeric:
    """A column whose feature is (value - mean) / scale.

    Attributes:
        column: The column's name or position.
        mean: The value subtracted: 0 unless the column is standardized.
        scale: The positive divisor: 1 unless the column is standardized.
    """

    column: Column
    # Rounding can take a fitted mean or scale slightly past MAX_MAGNITUDE.
    mean: float = float_field(0.0, low=-2 * MAX_MAGNITUDE, high=2 * MAX_MAGNITUDE)
    scale: float = positive_field(1.0, high=2 * MAX_MAGNITUDE)


@register("struct", keys="column categories pooled")
@dataclass(frozen=True)
class Categorical:
    """A one-hot encoded column.

    Attributes:
        column: The column's name or position.
        categories: The normalized labels that have a feature each.
        pooled: Whether one more feature stands for all other labels.
    """

    column: Column
    categories: tuple[str, ...]
    pooled: bool

    def __post_init__(self) -> None:
        if len(set(self.categories)) < len(self.categories) or not (self.categories or self.pooled):
            raise InputError(f"categories={self.categories!r:.200} must be non-empty and distinct")


@dataclass(frozen=True, repr=False)
class FeatureLayout:
    """The order of the features: an intercept, the numeric columns, then the categories."""

    numeric: tuple[Numeric, ...]
    categorical: tuple[Categorical, ...]

    def __post_init__(self) -> None:
        if len(set(self.columns)) < len(self.columns):
            raise InputError(f"columns={self.columns!r:.200} must be distinct")
        if self.features > MAX_FEATURES:
            cause = f"context has {self.features:,} features, over the limit of {MAX_FEATURES:,}"
            raise InputError(f"{cause}: pass fewer columns or a lower max_categories")

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """The context columns: numeric, then categorical."""
        return tuple(spec.column for specs in (self.numeric, self.categorical) for spec in specs)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The name of each feature, such as "intercept", "age" or "city=Hue"."""
        names = ["intercept", *(str(spec.column) for spec in self.numeric)]
        for spec in self.categorical:
            labels = [text or "(missing)" for text in spec.categories] + ["(other)"] * spec.pooled
            names += [f"{spec.column}={label}" for label in labels]
        return tuple(names)

    @cached_property
    def features(self) -> int:
        """The number of features, including the intercept."""
        return len(self.names)

    @cached_property
    def one_hot_indices(self) -> tuple[tuple[Column, dict[str, int], int, int], ...]:
        """Each categorical column, with its feature indices: by category, first, and default."""
        indices, first = [], 1 + len(self.numeric)
        for spec in self.categorical:
            index_of = {text: index for index, text in enumerate(spec.categories, start=first)}
            default = first + len(index_of) if spec.pooled else UNSEEN
            indices.append((spec.column, index_of, first, default))
            first += len(index_of) + spec.pooled
        return tuple(indices)

    @cached_property
    def folded_indices(self) -> dict[Column, dict[str, int]]:
        """Each categorical column's feature indices, by case-folded category.

        A saved encoding may have categories that differ only in case. Those only match exactly.
        """
        return {
            column: {
                folded: index_of[spellings[0]]
                for folded, spellings in group_spellings(index_of).items()
                if len(spellings) == 1
            }
            for column, index_of, _, _ in self.one_hot_indices
        }


def find_feature(layout: FeatureLayout, position: int, category: str) -> int:
    """Return the feature index of a normalized category of `layout.categorical[position]`."""
    column, index_of, _, default = layout.one_hot_indices[position]
    return index_of.get(category) or layout.folded_indices[column].get(category.casefold(), default)

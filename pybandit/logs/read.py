"""`read_log`: run a file or a data frame through the three stages."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, cast

from pybandit.core.labels import Column, validate_arm_labels
from pybandit.core.limits import MAX_ARMS
from pybandit.core.validation import validate_int, validate_positive
from pybandit.errors import InputError
from pybandit.logs.encoding import Encoding
from pybandit.logs.log import MISSING_PROPENSITY_MESSAGE, Log
from pybandit.logs.storage.records import PropensitySource

if TYPE_CHECKING:
    import polars as pl

DEFAULT_CATEGORIES = 100
MAX_CATEGORIES = 10_000


def read_log(
    source: object,
    *,
    action: Column,
    reward: Column,
    propensity: Column | float | None = None,
    context: Iterable[Column] = (),
    categorical: Iterable[Column] = (),
    standardize: bool | Iterable[Column] = False,
    max_categories: int = DEFAULT_CATEGORIES,
    encoding: Encoding | None = None,
    arms: Iterable[Any] | None = None,
    top_arms: int | None = None,
    available: Column | None = None,
    order_by: Column | None = None,
    derive: "Mapping[str, pl.Expr] | None" = None,
    decimal: str | None = None,
    progress: bool = True,
) -> Log:
    r"""Read and validate logged bandit feedback, in memory that does not grow with the row count.

    A column is a name or a zero-based position. Only blank rows are skipped.

    Args:
        source: The path of a CSV, TSV, JSON Lines or Parquet file, or a pandas or Polars frame.
            Text is UTF-8, and may be gzipped. For text with no header, pass every column by
            position.
        action: The column of the logged arm's label, with at most 100,000 distinct values.
        reward: The column of the reward: numbers up to 1e30 in magnitude, true or false, or yes
            or no.
        propensity: Required. The logging policy's probability of each logged action: a column or
            one constant, in (0, 1]; "uniform" for equal probabilities over the available arms,
            which is tested against the action counts; or "estimate" to fit the logging policy to
            the contexts and the row order. An int is a column position if `action` is one.
        context: The columns known at decision time. Columns of words are one-hot encoded. The
            action, reward and propensity columns are rejected.
        categorical: The context columns to one-hot encode even if they contain numbers. Listing a
            column here, the action column included, also disables the check for mistyped labels.
            Only in a listed action column are labels case-sensitive.
        standardize: True to scale all numeric context columns to mean 0 and variance 1, or the
            columns to scale.
        max_categories: The maximum number of categories per column that get a feature, from 1 to
            10,000. The other categories share one feature.
        encoding: Another log's `Encoding`, instead of the four arguments above. `categorical` may
            then list the columns that are allowed to have none of its categories.
        arms: The distinct labels to keep, in order. By default, all logged labels, sorted. Rows
            with any other action remain in the log as dropped rows. A marker of a missing value,
            such as "NA", is an arm only if it is listed.
        top_arms: Keep only this many of the most frequent arms, from 1 to 100,000, instead of
            passing `arms`.
        available: The column of each row's available arms: lists, or text such as a|b|c.
        order_by: A column of numbers or year-first dates by which to sort the rows, stably.
        derive: New columns by name, as elementwise Polars expressions. They can take any role.
            The columns of a text file are strings in these expressions.
        decimal: The decimal mark, "." or ",". By default it is inferred from the cells.
        progress: Whether to show a progress bar in a terminal or a notebook, after one second.

    Returns:
        The `Log`. Its contexts have an intercept, the numeric columns, and then the categories.

    Raises:
        InputError: An argument is invalid, the source cannot be read, a cell is invalid (the
            message names its row and column), a context column would have no informative feature,
            or the action counts contradict "uniform".

    Examples:
        >>> import pybandit as pb
        >>> from pathlib import Path
        >>> text = "item,click,p,city\nhat,1,0.25,Hue\nbag,0,0.75,Vinh\n"
        >>> _ = Path("clicks.csv").write_text(text)
        >>> log = pb.read_log(
        ...     "clicks.csv", action="item", reward="click", propensity="p", context=["city"]
        ... )
        >>> log.arms, log.propensity_range
        (('bag', 'hat'), (0.25, 0.75))
        >>> log.feature_names
        ('intercept', 'city=Hue', 'city=Vinh')
    """
    # These modules import Polars, which `import pybandit` must not.
    from pybandit.logs.parsing.column_spec import ColumnSpec, validate_column, validate_columns
    from pybandit.logs.storage.actions import ActionEncoder
    from pybandit.logs.storage.assembly import assemble_rows, get_context_columns
    from pybandit.logs.storage.column_store import ColumnStore
    from pybandit.logs.storage.fit_features import check_known_categories, fit_features

    kind, propensity_column, constant = _resolve_propensity(propensity, isinstance(action, int))
    max_categories = validate_int("max_categories", max_categories, 1, MAX_CATEGORIES)
    if arms is not None and top_arms is not None:
        raise InputError(f"pass arms={arms!r:.200} or top_arms={top_arms!r}, not both")
    arms = () if arms is None else validate_arm_labels(arms)
    top_arms = None if top_arms is None else validate_int("top_arms", top_arms, 1, MAX_ARMS)
    numeric = () if isinstance(standardize, bool) else validate_columns("standardize", standardize)
    context = validate_columns("context", context)
    categorical = confirmed = validate_columns("categorical", categorical)
    if encoding is not None:
        if not isinstance(encoding, Encoding):
            raise InputError(f"encoding must be an Encoding, not {type(encoding).__name__}")
        has_options = standardize is True or max_categories != DEFAULT_CATEGORIES
        are_known = set(categorical) <= {spec.column for spec in encoding.categorical}
        if context or numeric or has_options or not are_known:
            remedy = "omit context, categorical, standardize and max_categories"
            raise InputError(f"encoding={encoding!r:.200} determines the context: {remedy}")
        context, categorical, numeric = get_context_columns(encoding)
    spec = ColumnSpec(
        context,
        categorical,
        numeric,
        action=validate_column("action", action),
        reward=validate_column("reward", reward),
        propensity=propensity_column,
        available=None if available is None else validate_column("available", available),
        order_by=None if order_by is None else validate_column("order_by", order_by),
        derive={} if derive is None else derive,
        decimal=decimal,
    )

    store = ColumnStore(source, spec, progress)
    actions = ActionEncoder(store, arms, top_arms)
    if encoding is not None:
        check_known_categories(store, encoding, set(confirmed))
    elif context:
        encoding = Encoding(*fit_features(store, standardize is True, max_categories))
    rows, row_range = assemble_rows(store, actions, encoding, kind, constant, progress)
    log, blank_rows = Log.__new__(Log), store.parser.blank_row_count
    log._initialize(rows, row_range, actions.arms, kind, encoding, blank_rows, progress)
    return log


def _resolve_propensity(
    propensity: object, is_positional: bool
) -> tuple[PropensitySource, Column | None, float]:
    """Return the propensity source, its column or None, and its constant or 1.0."""
    if propensity is None:
        raise InputError(MISSING_PROPENSITY_MESSAGE)
    if isinstance(propensity, str) and propensity in ("uniform", "estimate"):
        return cast(PropensitySource, str(propensity)), None, 1.0
    if isinstance(propensity, str) or (isinstance(propensity, int) and is_positional):
        return "column", propensity, 1.0
    if isinstance(propensity, Iterable):
        cause = f"propensity must be a column or a constant, not {type(propensity).__name__}"
        raise InputError(f"{cause}: add the array to source as a column, and pass its name")
    return "number", None, validate_positive("propensity", propensity, 1)

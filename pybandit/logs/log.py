"""`Log`: logged bandit feedback, from arrays or from `read_log`."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pybandit.core.arrays import FloatArray, IntArray
from pybandit.core.events import EventBatch
from pybandit.core.labels import Label, factorize_actions, get_arm_indices, validate_arm_labels
from pybandit.core.limits import MAX_HORIZON
from pybandit.core.problem import RewardKind
from pybandit.core.validation import (
    make_unknown_name_error,
    validate_float,
    validate_int,
    validate_positive,
)
from pybandit.errors import InputError
from pybandit.logs.encoding import Encoding
from pybandit.logs.storage import arrays
from pybandit.logs.storage.drift import ROUNDING_TOLERANCE, is_grouped_by_action
from pybandit.logs.storage.records import PropensitySource, StoredRows
from pybandit.logs.storage.row_range import Digest, RowRange
from pybandit.logs.storage.summary import Summary, describe_deviation, find_uniform_deviation

if TYPE_CHECKING:
    from pybandit.logs.storage.propensity import FittedPropensities

_MAX_CHUNK_ROWS = 2**16
_MAX_CHUNK_BYTES = 2**25
MISSING_PROPENSITY_MESSAGE = (
    "propensity is required: pass the logging policy's probability of each logged action (a "
    'column or an array), a constant in (0, 1], "uniform" or "estimate"'
)


class Log:
    """Logged bandit feedback: each row has a context, an action, a reward and a propensity.

    A log is the input of off-policy evaluation (`evaluate`, `replay`) and of `Agent.from_log`.
    This constructor copies and validates arrays; `read_log` reads a file or a data frame.
    `len(log)` is the number of rows, including those of dropped arms. Every number must be finite
    and at most 1e30 in magnitude. Pandas arguments are matched by their index, in the row order
    of the first one.

    Args:
        contexts: The (rows, features) contexts, with at most 100,000 features, or None. They are
            used as given: no intercept is added.
        actions: The (rows,) labels of the logged arms, strings or numbers, with at least one row
            and at most 100,000 distinct labels. A marker of a missing value, such as "NA", is an
            arm only if `arms` lists it.
        rewards: The (rows,) rewards.
        propensity: Required. The logging policy's probability of each logged action: a (rows,)
            array or one constant, in (0, 1]; "uniform" for equal probabilities over the available
            arms, which is tested against the action counts; or "estimate" to fit the logging
            policy to the contexts and the row order. See `propensity_mismatch`.
        arms: The distinct labels to keep, in order. By default, all logged labels, sorted. Rows
            with any other action remain in the log as dropped rows.
        available: A (rows, arms) boolean mask of the available arms, or None if all are. It must
            include each row's action. The columns of a frame or a dict are matched by arm label.
        arm_features: The (rows, arms, k) features of each arm, or None.

    Attributes:
        arms: The labels of the kept arms. An arm's index is its position in this tuple.
        features: The length of a context.
        arm_features: The length k of an arm's feature vector, or 0.
        encoding: The `Encoding` of the context columns. None for a log built from arrays or read
            with no context.
        context_names: The column names of `contexts` if it was labelled, or else None.
        propensity_source: "column", "number", "uniform" or "estimate".
        blank_rows: The number of blank rows skipped in the file.
        is_reordered: Whether `order_by` changed the order of the source's rows.

    Raises:
        InputError: An array has the wrong shape, an invalid value or labels that do not match,
            `propensity` is missing, or the action counts contradict `propensity="uniform"`.

    Examples:
        >>> import pybandit as pb
        >>> log = pb.Log(actions=["b", "a", "b", "a"], rewards=[1, 0, 1, 1], propensity=0.5)
        >>> log
        Log(4 rows, 2 arms, 0 features, binary rewards, propensity: number)
        >>> log.arms, log.arm_counts.tolist()
        (('a', 'b'), [2, 2])
        >>> [len(part) for part in log.split(0.75)]
        [3, 1]
    """

    def __init__(
        self,
        contexts: ArrayLike | None = None,
        *,
        actions: ArrayLike | Sequence[Any],
        rewards: ArrayLike,
        propensity: ArrayLike | None = None,
        arms: Iterable[Any] | None = None,
        available: ArrayLike | None = None,
        arm_features: ArrayLike | None = None,
    ) -> None:
        contexts, actions, rewards, propensity, available, arm_features = arrays.align_arguments(
            contexts=contexts,
            actions=actions,
            rewards=rewards,
            propensity=propensity,
            available=available,
            arm_features=arm_features,
        )
        labels, codes = factorize_actions(actions)
        row_count = len(codes)
        if not row_count:
            raise InputError("actions is empty: a log needs at least one row")
        listed_arms = () if arms is None else validate_arm_labels(arms)
        arrays.check_missing_actions(labels, codes, listed_arms)
        arms = listed_arms or tuple(labels)
        actions = get_arm_indices(labels, arms)[codes]
        actions.flags.writeable = False
        values, context_names = arrays.validate_contexts(contexts, row_count)
        mask = None if available is None else arrays.validate_available(available, actions, arms)

        source: PropensitySource
        propensities: FloatArray | float
        match propensity:
            case None:
                raise InputError(MISSING_PROPENSITY_MESSAGE)
            case str("uniform"):
                source = "uniform"
                propensities = arrays.compute_uniform_propensities(labels, codes, arms, mask)
            case str("estimate"):
                source, propensities = "estimate", 1.0
            case str():
                raise make_unknown_name_error("propensity", propensity, ["uniform", "estimate"])
            case _ if np.isscalar(propensity):
                source, propensities = "number", validate_positive("propensity", propensity, 1)
            case _:
                source, propensities = "column", arrays.validate_propensities(propensity, row_count)

        rewards = arrays.validate_shape("rewards", rewards, row_count)
        propensities = np.broadcast_to(propensities, row_count)
        rows = EventBatch(values.shape[1], values, actions, rewards, propensities, available=mask)
        if arm_features is not None:
            arm_features = arrays.validate_arm_features(arm_features, row_count, arms)
            rows = replace(rows, arm_features=arm_features)
        digest = Digest(labels)
        digest.update(codes, rewards)
        self._initialize(rows, digest.make_row_range(row_count), arms, source)
        self.context_names: tuple[str, ...] | None = context_names

    def _initialize(
        self,
        rows: EventBatch | StoredRows,
        row_range: RowRange,
        arms: tuple[Label, ...],
        propensity_source: PropensitySource,
        encoding: Encoding | None = None,
        blank_rows: int = 0,
        progress: bool = False,
    ) -> None:
        """Take ownership of validated rows. `read_log` calls this instead of `__init__`."""
        self._rows, self._row_range = rows, row_range
        self.arms, self.encoding, self.blank_rows = arms, encoding, blank_rows
        self.propensity_source = propensity_source
        self.context_names = None
        self.is_reordered = row_range["order"] is not None
        self.removed_arms: tuple[Label, ...] = ()  # set by `Agent.to_log`
        first = rows[0:1]
        self.features = first.features
        self.arm_features: int = 0 if first.arm_features is None else first.arm_features.shape[2]
        bytes_per_arm = (first.available is not None) + 8 * self.arm_features
        row_bytes = 24 + 12 * first.values.shape[1] + len(arms) * bytes_per_arm
        self._chunk_rows = max(1, min(_MAX_CHUNK_ROWS, _MAX_CHUNK_BYTES // row_bytes))
        self._fit: FittedPropensities | None = None
        if propensity_source == "estimate":
            from pybandit.logs.storage.propensity import fit_propensities

            self._fit = fit_propensities(self.iter_chunks, len(self), len(arms), progress)

    def __len__(self) -> int:
        return self._row_range["stop"] - self._row_range["start"]

    def iter_chunks(self, size: int | None = None) -> Iterator[EventBatch]:
        """Iterate over the rows in order, in batches.

        Args:
            size: The number of rows in a batch, at least 1. By default, at most 65,536 rows and
                about 32 MB.

        Returns:
            An iterator of `EventBatch`. Its actions are indices into `arms`, or -1 if dropped.

        Raises:
            InputError: `size` is not a positive integer.
        """
        size = self._chunk_rows if size is None else validate_int("size", size, 1, MAX_HORIZON)
        return self._iter_batches(self._rows, size)

    def _iter_batches(self, rows: EventBatch | StoredRows, size: int) -> Iterator[EventBatch]:
        fit, stop = self._fit, self._row_range["stop"]
        for start in range(self._row_range["start"], stop, size):
            index = slice(start, min(start + size, stop))
            batch = rows[index]
            yield batch if fit is None else replace(batch, propensities=fit.values[index])

    def split(self, fraction: float) -> tuple[Self, Self]:
        """Split the log in row order, without copying, such as into a training and a test set.

        Args:
            fraction: The share of the rows in the first part, in (0, 1).

        Returns:
            The first rows and the remaining rows. Both share this log's arms, encoding and fitted
            propensities.

        Raises:
            InputError: `fraction` is out of range, or leaves a part empty.
        """
        first_count = round(validate_float("fraction", fraction, 0, 1) * len(self))
        if not 0 < first_count < len(self):
            raise InputError(f"fraction={fraction} of {len(self):,} rows leaves one part empty")
        first, second = self._copy_without_cache(), self._copy_without_cache()
        boundary = self._row_range["start"] + first_count
        first._row_range["stop"] = second._row_range["start"] = boundary
        return first, second

    @property
    def row_range(self) -> RowRange:
        """The data's digest and this log's range of rows, to detect overlap with training data."""
        return self._row_range.copy()

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The encoding's feature names, or `context_names`, or else "x0", "x1", ..."""
        if self.encoding is not None:
            return self.encoding.names
        return self.context_names or tuple(f"x{feature}" for feature in range(self.features))

    @property
    def arm_counts(self) -> IntArray:
        """The number of rows of each arm."""
        return self._summary.arm_counts

    @property
    def dropped_rows(self) -> int:
        """The number of rows whose action is not in `arms`."""
        return len(self) - int(self.arm_counts.sum())

    @property
    def reward_range(self) -> tuple[float, float]:
        """The minimum and maximum reward."""
        return self._summary.reward_range

    @property
    def reward_kind(self) -> RewardKind:
        """The kind of the rewards: "binary" (0 or 1), "unit" (in [0, 1]) or "real"."""
        low, high = self.reward_range
        if self._summary.is_binary:
            return "binary"
        return "unit" if 0 <= low <= high <= 1 else "real"

    @property
    def propensity_range(self) -> tuple[float, float]:
        """The minimum and maximum propensity, excluding dropped rows."""
        return self._summary.propensity_range

    @property
    def smallest_propensity(self) -> float:
        """The minimum propensity. With "estimate", the minimum over all available arms."""
        if self._fit is None:
            return self.propensity_range[0]
        return self._fit.get_minimum(self._row_range["start"], self._row_range["stop"])

    @cached_property
    def propensity_mismatch(self) -> str | None:
        """Why the actions contradict constant, "uniform" or estimated propensities, or None."""
        if self._fit is not None:  # a part shares the fit, and so its deviation
            deviation, row_count = self._fit.deviation, len(self._fit.values)
        else:
            low, high = self.propensity_range
            constant = None if self.propensity_source == "uniform" else low
            if constant and high > low * (1 + ROUNDING_TOLERANCE):
                return None
            row_count, batches = len(self), self._iter_outcomes()
            deviation = find_uniform_deviation(batches, row_count, len(self.arms), constant)
        if deviation is None:
            return None
        is_whole_log = deviation.stop - deviation.start == row_count
        is_grouped, is_fitted = self.is_grouped_by_action, self._fit is not None
        return describe_deviation(deviation, self.arms, is_whole_log, is_grouped, is_fitted)

    def correct_propensities(self) -> Self:
        """Return this log, with estimated propensities if the actions contradict the given ones."""
        if self._fit is not None or not self.propensity_mismatch:
            return self
        from pybandit.logs.storage.propensity import fit_propensities

        prefix, corrected = self._copy_without_cache(), self._copy_without_cache()
        prefix._row_range["start"] = 0  # a fit is indexed by the source's rows
        corrected._fit = fit_propensities(prefix.iter_chunks, len(prefix), len(self.arms), False)
        corrected.propensity_source = "estimate"
        return corrected

    def _copy_without_cache(self) -> Self:
        result = copy(self)
        result._row_range = self.row_range
        for name, member in vars(Log).items():
            if isinstance(member, cached_property):
                vars(result).pop(name, None)
        return result

    @cached_property
    def is_grouped_by_action(self) -> bool:
        """Whether the action changes under 2% as often as the propensities imply."""
        return is_grouped_by_action(self._iter_outcomes(), len(self))

    @cached_property
    def _summary(self) -> Summary:
        return Summary(self._iter_outcomes(), len(self.arms))

    def _iter_outcomes(self) -> Iterator[EventBatch]:
        """Iterate over the rows without decoding their contexts."""
        rows = self._rows
        if isinstance(rows, StoredRows):
            rows = replace(rows, layout=None)
        return self._iter_batches(rows, self._chunk_rows)

    def __repr__(self) -> str:
        parts = [f"{len(self):,} rows", f"{len(self.arms):,} arms", f"{self.features:,} features"]
        parts += [f"{self.reward_kind} rewards", f"propensity: {self.propensity_source}"]
        if self.dropped_rows:
            parts.append(f"{self.dropped_rows:,} rows of dropped arms")
        if self.blank_rows:
            parts.append(f"{self.blank_rows:,} blank rows skipped")
        return f"Log({', '.join(parts)})"

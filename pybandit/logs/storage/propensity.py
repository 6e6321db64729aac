"""Estimate a log's propensities: fit the logging policy to a sample, then score every row."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from pybandit.core.arrays import FloatArray, IntArray
from pybandit.core.events import EventBatch
from pybandit.core.labels import DROPPED
from pybandit.core.limits import check_memory
from pybandit.core.progress import open_progress_bar
from pybandit.logs.storage.drift import (
    BinnedCounts,
    Deviation,
    find_change_points,
    is_grouped_by_action,
)
from pybandit.logs.storage.spool import RecordArray
from pybandit.models.design import concatenate_batches
from pybandit.models.propensity import PropensityModel, append_period_features

_MIN_SAMPLE_ROWS, _MAX_SAMPLE_ROWS = 1000, 200_000
_MAX_SAMPLE_ENTRIES, _MAX_CHUNK_ENTRIES = 2**22, 2**18
# Takes the number of rows in a chunk.
_ChunkReader = Callable[[int], Iterator[EventBatch]]


@dataclass(frozen=True)
class FittedPropensities:
    """The result of fitting the logging policy.

    Attributes:
        values: Each row's estimated propensity.
        change_points: The first row of each period but the first.
        minima: For each period, the minimum probability over its rows and available arms.
        deviation: The rows whose actions contradict the fit, if any do.
    """

    values: RecordArray
    change_points: IntArray
    minima: FloatArray
    deviation: Deviation | None

    def get_minimum(self, start: int, stop: int) -> float:
        """Return the minimum probability in the periods of the rows from `start` up to `stop`."""
        first, last = np.searchsorted(self.change_points, [start, stop - 1], side="right")
        return float(self.minima[first : last + 1].min())


def fit_propensities(
    iter_chunks: _ChunkReader, row_count: int, arm_count: int, progress: bool
) -> FittedPropensities:
    first_row = next(iter_chunks(1))
    row_entries = first_row.values.shape[1] + arm_count + 2
    chunk_size = max(1, _MAX_CHUNK_ENTRIES // row_entries)
    max_rows = max(_MIN_SAMPLE_ROWS, _MAX_SAMPLE_ENTRIES // row_entries)
    sample_size = min(row_count, _MAX_SAMPLE_ROWS, max_rows)
    byte_count = 8 * (arm_count + 1) * (40 * (first_row.features + 1) + 8 * sample_size)
    check_memory(byte_count, "fitting the logging policy", "use fewer arms or features")
    rng = np.random.default_rng(0)
    sampled_rows = np.sort(rng.choice(row_count, sample_size, replace=False))
    batches, class_count = [], arm_count
    with open_progress_bar("Fitting the logging policy", 4 * row_count, progress) as advance:
        for index, chunk in enumerate(iter_chunks(chunk_size)):
            start = index * chunk_size
            low, high = np.searchsorted(sampled_rows, [start, start + chunk_size])
            batches.append(replace(chunk, arm_features=None)[sampled_rows[low:high] - start])
            class_count = max(class_count, arm_count + int((chunk.actions == DROPPED).any()))
            advance(len(chunk))
        sample, permutation = concatenate_batches(batches), rng.permutation(sample_size)
        model, positions, deviation = _fit_model(sample, arm_count, class_count, permutation)
        advance(2 * row_count)

        change_points = sampled_rows[positions]
        propensities, minima = RecordArray(np.float64), np.ones(len(change_points) + 1)
        for chunk in iter_chunks(chunk_size):
            rows = np.arange(len(chunk))
            periods = np.searchsorted(change_points, len(propensities) + rows, side="right")
            predicted = model.predict(append_period_features(chunk, periods, len(minima)))
            propensities.append(np.minimum(predicted[chunk.actions, rows], 1.0))
            available = True if chunk.available is None else chunk.available.T
            row_minima = predicted[:arm_count].min(axis=0, where=available, initial=1.0)
            np.minimum.at(minima, periods, row_minima)
            advance(len(chunk))
    if deviation:
        start, stop = np.r_[0, sampled_rows[1:], row_count][[deviation.start, deviation.stop]]
        deviation = replace(deviation, start=int(start), stop=int(stop))
    return FittedPropensities(propensities, change_points, minima, deviation)


def _fit_model(
    sample: EventBatch, arm_count: int, class_count: int, permutation: IntArray
) -> tuple[PropensityModel, list[int], Deviation | None]:
    """Return the model, its change points and its deviation, as positions in `sample`.

    The model is stationary unless the actions contradict that.
    """
    rows = np.arange(len(sample))

    def fit_periods(change_points: list[int]) -> tuple[PropensityModel, FloatArray, BinnedCounts]:
        periods = np.searchsorted(change_points, rows, side="right")
        batch = append_period_features(sample, periods, len(change_points) + 1)
        model = PropensityModel(batch, class_count, permutation, sample.features)
        predicted, counts = model.predict(batch).T, BinnedCounts(len(rows), arm_count)
        counts.add(sample.actions, predicted[:, :arm_count])
        return model, predicted, counts

    model, predicted, counts = fit_periods([])
    deviation = counts.find_deviation()
    scored = replace(sample, propensities=predicted[rows, sample.actions])
    # Periods fitted to rows that are sorted by action would make every propensity 1.
    if deviation is None or is_grouped_by_action([scored], len(rows)):
        return model, [], deviation
    dispersion = counts.estimate_dispersion()
    change_points = find_change_points(sample.actions, predicted[:, :arm_count], dispersion)
    change_points = change_points or sorted({deviation.start, deviation.stop} - {0, len(rows)})
    model, _, counts = fit_periods(change_points)
    return model, change_points, counts.find_deviation()

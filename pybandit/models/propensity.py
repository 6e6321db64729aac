"""A model of the logging policy: multinomial logistic regression mixed with a uniform policy.

The mixture has the form of an epsilon-greedy logging policy, and keeps a confident fit from
giving a logged action a probability near 0. The classes are the arms, plus one that is always
available and stands for all dropped arms, if the log has any.

A non-stationary logging policy gets an indicator feature for each period of consecutive rows.

A parameter vector holds the (features, classes) weights, a row of intercepts, and the logit of
the uniform component's weight.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from pybandit.core.arrays import BoolArray, FloatArray, IntArray
from pybandit.core.events import EventBatch
from pybandit.models.design import Standardizer, build_design_matrix, minimize_penalized_loss

_RIDGE_PENALTIES = (1e4, 1e3, 1e2, 10.0, 1.0, 0.1, 0.01, 0.001)
_INTERCEPT_PENALTY, _PERIOD_PENALTY = 0.01, 0.1
# The uniform weight lies in [1e-6, 0.99], so that no available arm has probability 0.
_MIXING_LOGIT_BOUNDS, _INITIAL_MIXING_LOGIT = (-13.8, 4.6), -4.0
_FOLD_COUNT = 4


def append_period_features(batch: EventBatch, periods: IntArray, period_count: int) -> EventBatch:
    """Append the one-hot period of each row to its context, unless there is only one period."""
    if period_count == 1:
        return batch
    dense_indices = np.broadcast_to(np.arange(batch.values.shape[1]), batch.values.shape)
    indices = dense_indices if batch.indices is None else batch.indices
    return replace(
        batch,
        features=batch.features + period_count,
        values=np.column_stack([batch.values, np.ones(len(batch))]),
        indices=np.column_stack([indices, batch.features + periods]).astype(np.int32, order="C"),
    )


class PropensityModel:
    """The logging policy fitted to `batch`. `permutation` of its rows picks the validation set.

    The features after the first `context_size` are periods. They were selected by a test, so the
    ridge penalty that suits the context does not apply to them.
    """

    def __init__(
        self, batch: EventBatch, class_count: int, permutation: IntArray, context_size: int
    ) -> None:
        self._standardizer, self._class_count = Standardizer(batch.values), class_count
        is_context = np.arange(batch.features) < context_size
        best = np.append(np.zeros((batch.features + 1) * class_count), _INITIAL_MIXING_LOGIT)
        candidates = [np.where(is_context, ridge, _PERIOD_PENALTY) for ridge in _RIDGE_PENALTIES]
        best_penalties, best_loss = candidates[0], np.inf
        if context_size and len(batch) >= _FOLD_COUNT:
            held_out = permutation % _FOLD_COUNT == 0
            validation, training = self._group(batch[held_out]), self._group(batch[~held_out])
            # Weaken the penalty while the validation loss decreases.
            for penalties in candidates:
                # The mixing logit's gradient vanishes as the uniform weight nears 0, so reset it.
                initial = np.append(best[:-1], max(best[-1], _INITIAL_MIXING_LOGIT))
                parameters = training.fit_parameters(initial, penalties)
                loss, _ = validation.compute_loss(parameters)
                if loss >= best_loss:
                    break
                best, best_loss, best_penalties = parameters, loss, penalties
        self._parameters = self._group(batch).fit_parameters(best, best_penalties)

    def predict(self, batch: EventBatch) -> FloatArray:
        """Return the probability of every class, as (classes, rows)."""
        return _compute_mixture(self._parameters, *self._build_inputs(batch))[0]

    def _build_inputs(self, batch: EventBatch) -> tuple[csr_array, BoolArray | None]:
        """Return the design matrix, and the (classes, rows) availability mask if there is one."""
        available = None
        if batch.available is not None:
            available = np.ones((self._class_count, len(batch)), dtype=bool)
            available[: batch.available.shape[1]] = batch.available.T
        return build_design_matrix(batch, self._standardizer), available

    def _group(self, batch: EventBatch) -> _GroupedRows:
        """Group rows with equal inputs, which are common with categorical contexts."""
        padding = np.zeros((len(batch), 1), np.uint8)  # a key cannot be empty
        arrays = (padding, batch.values, batch.indices, batch.available)
        row_bytes = np.hstack([array.view(np.uint8) for array in arrays if array is not None])
        keys = row_bytes.view((np.void, row_bytes.shape[1])).ravel()
        _, first_rows, group_indices = np.unique(keys, return_index=True, return_inverse=True)
        counts = np.zeros((self._class_count, len(first_rows)))
        np.add.at(counts, (batch.actions, group_indices), 1.0)
        return _GroupedRows(*self._build_inputs(batch[first_rows]), counts)


@dataclass(frozen=True)
class _GroupedRows:
    """Distinct inputs, and the (classes, groups) `counts` of the actions logged for each."""

    design: csr_array
    available: BoolArray | None
    counts: FloatArray

    def compute_loss(self, parameters: FloatArray) -> tuple[float, FloatArray]:
        """Return the negative log-likelihood and its gradient."""
        probabilities, softmax, mixing = _compute_mixture(parameters, self.design, self.available)
        if self.available is not None:
            probabilities[~self.available] = 1.0
        # The counts, weighted by the responsibility of the softmax component.
        softmax_counts = self.counts * softmax * (1 - mixing) / probabilities
        by_score = softmax * softmax_counts.sum(axis=0) - softmax_counts
        by_mixing = softmax_counts.sum() - (1 - mixing) * self.counts.sum()
        by_weight = self.design.T @ by_score.T
        gradient = np.concatenate([by_weight.ravel(), by_score.sum(axis=1), [by_mixing]])
        return -float((self.counts * np.log(probabilities)).sum()), gradient

    def fit_parameters(self, initial: FloatArray, feature_penalties: FloatArray) -> FloatArray:
        class_count, group_sizes = len(self.counts), self.counts.sum(axis=0)
        row_count = group_sizes.sum()
        penalties = np.append(feature_penalties, _INTERCEPT_PENALTY)
        squared_norms = np.append(self.design.power(2).T @ group_sizes, row_count)
        frequencies = (self.counts.sum(axis=1) + 1) / (row_count + class_count)
        curvature = np.outer(squared_norms, frequencies / 2) + penalties[:, None]
        # Append the entries of the mixing logit, which is not penalized.
        curvature = np.append(curvature, 1 + row_count / 100)
        penalties = np.append(np.repeat(penalties, class_count), 0.0)
        options = {"maxiter": 100, "gtol": 0.02, "ftol": 1e-8}
        fitted = minimize_penalized_loss(self.compute_loss, initial, penalties, curvature, options)
        fitted[-1] = np.clip(fitted[-1], *_MIXING_LOGIT_BOUNDS)
        return fitted


def _compute_mixture(
    parameters: FloatArray, design: csr_array, available: BoolArray | None
) -> tuple[FloatArray, FloatArray, float]:
    """Return the (classes, rows) probabilities, their softmax component and the uniform weight."""
    weights = parameters[:-1].reshape(design.shape[1] + 1, -1)
    softmax = np.add((design @ weights[:-1]).T, weights[-1][:, None], order="C")
    if available is not None:
        softmax[~available] = -np.inf
    softmax -= softmax.max(axis=0)
    np.exp(softmax, out=softmax)
    softmax /= softmax.sum(axis=0)
    mixing = expit(np.clip(parameters[-1], *_MIXING_LOGIT_BOUNDS))
    uniform = 1 / len(softmax) if available is None else available / available.sum(axis=0)
    return (1 - mixing) * softmax + mixing * uniform, softmax, mixing

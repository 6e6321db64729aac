"""The target policy's probabilities and the reward predictions that `evaluate` reads by chunk."""

from dataclasses import replace

import numpy as np

from pybandit.agent.agent import Agent
from pybandit.core.arrays import FloatArray
from pybandit.core.events import EventBatch
from pybandit.core.labels import align_labels
from pybandit.errors import InputError
from pybandit.logs import Log
from pybandit.offline.row_arrays import RowArrayProvider, RowIndices, create_array_provider
from pybandit.policies.base import Policy

_SUM_TOLERANCE = 1e-5  # allows for float32 rounding
# For Thompson sampling. Monte Carlo error adds no bias, and the confidence interval includes it.
_DRAW_COUNT = 32
_REPLAY_HINT = "use pb.replay for a learning policy, or train pb.Agent.from_log on other rows"


def create_probability_provider(target: object, log: Log) -> RowArrayProvider:
    if isinstance(target, Agent):
        return _create_agent_provider(target, log)
    if not isinstance(target, Policy):
        return _create_distribution_provider(target, log)
    if not vars(type(target)).get("is_uniform"):  # A subclass may override `select`.
        cause = f"policy={target!r} must be Uniform(), an Agent or probabilities"
        raise InputError(f"{cause}: {_REPLAY_HINT}")
    return lambda batch, _: _compute_uniform_probabilities(batch, len(log.arms))


def create_prediction_provider(predictions: object, log: Log) -> RowArrayProvider:
    if predictions is not None:
        return create_array_provider("predictions", predictions, log)
    from pybandit.offline.reward_model import CrossFittedModel

    return CrossFittedModel(log).predict


def _compute_uniform_probabilities(batch: EventBatch, arm_count: int) -> FloatArray:
    if batch.available is None:
        return np.full((len(batch), arm_count), 1 / arm_count)
    return np.asarray(batch.available / batch.available.sum(axis=1, keepdims=True))


def _create_distribution_provider(values: object, log: Log) -> RowArrayProvider:
    read_rows = create_array_provider("probabilities", values, log, 0, 1)
    ones = np.ones(len(log.arms))

    def read_probabilities(batch: EventBatch, indices: RowIndices) -> FloatArray:
        probabilities = read_rows(batch, indices)
        sums = probabilities @ ones
        for row in np.flatnonzero(np.abs(sums - 1) > _SUM_TOLERANCE)[:1]:
            raise InputError(f"probabilities[{np.r_[indices][row]}] sums to {sums[row]:.7g}, not 1")
        if batch.available is not None:
            for row, arm in np.argwhere((probabilities > 0) & ~batch.available)[:1]:
                name, value = f"probabilities[{np.r_[indices][row]}]", probabilities[row, arm]
                rule = f"must be 0 for the unavailable arm {log.arms[arm]!r}"
                raise InputError(f"{name} {rule}, not {value:g}")
        return probabilities

    return read_probabilities


def _create_agent_provider(agent: Agent, log: Log) -> RowArrayProvider:
    if agent.policy.learns and not agent.updates:
        raise InputError(f"the agent is untrained (agent.updates=0): {_REPLAY_HINT}")
    agent.check_leakage(log)
    column_by_label = {label: column for column, label in enumerate(log.arms)}
    for label in (label for label in agent.arms if label not in column_by_label):
        raise InputError(f"log has no arm {label!r} of agent.arms: read it with arms=agent.arms")
    columns = [column_by_label[label] for label in agent.arms]
    feature_order = None
    if reads_context := agent.policy.may_read_context:
        _check_features(agent, log)
        feature_order = _match_feature_names(agent, log)

    def compute_probabilities(batch: EventBatch, rows: RowIndices) -> FloatArray:
        available = None if batch.available is None else batch.available[:, columns]
        if available is not None:
            for row in np.r_[rows][~available.any(axis=1)][:1]:
                raise InputError(
                    f"none of agent.arms={agent.arms!r:.200} is available in row {row:,} of log: "
                    "build the log with arms=agent.arms, which excludes such rows"
                )
        # Inputs that the policy ignores are replaced by zeros of the agent's shape.
        arm_features = None
        if agent.arm_features and reads_context and batch.arm_features is not None:
            arm_features = batch.arm_features[:, columns]
        elif agent.arm_features:
            arm_features = np.zeros((len(batch), len(columns), agent.arm_features))
        if not (reads_context and agent.features):
            zeros = np.zeros((len(batch), min(agent.features, 1)))
            indices = zeros.astype(np.int32) if agent.features else None
            batch = replace(batch, features=agent.features, values=zeros, indices=indices)
        elif feature_order is not None:
            values = batch.to_dense_contexts().take(feature_order, axis=1)
            batch = replace(batch, values=values, indices=None)
        batch = replace(batch, available=available, arm_features=arm_features)
        probabilities = np.zeros((len(batch), len(log.arms)))
        probabilities[:, columns] = agent.compute_row_probabilities(batch, _DRAW_COUNT)
        return probabilities

    return compute_probabilities


def _check_features(agent: Agent, log: Log) -> None:
    if agent.encoding and log.encoding and agent.encoding != log.encoding:
        raise InputError("log.encoding differs from the agent's: pass encoding=agent.encoding")
    for name in "features", "arm_features":
        expected, actual = getattr(agent, name), getattr(log, name)
        if expected not in (0, actual):
            raise InputError(f"log.{name}={actual} must equal agent.{name}={expected}")


def _match_feature_names(agent: Agent, log: Log) -> list[int] | None:
    """Return the index in `log` of each feature of `agent`, if both name them in other orders."""
    expected = agent.feature_names
    actual = log.encoding.names if log.encoding else log.context_names
    if not expected or not actual or expected == actual:
        return None
    index_by_name = {name: index for index, name in enumerate(actual)}
    return list(align_labels("log's contexts", index_by_name, expected, 0, "agent's features"))

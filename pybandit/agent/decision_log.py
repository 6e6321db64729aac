"""Convert an agent's decisions and their rewards to a log."""

from collections.abc import Sequence

import numpy as np

from pybandit.agent.buffers import DecisionBuffers
from pybandit.agent.checkpoint import AgentCheckpoint
from pybandit.agent.decision import Decision, validate_decision
from pybandit.agent.ledger import DUPLICATE_WINDOW
from pybandit.core.validation import validate_array
from pybandit.errors import InputError
from pybandit.logs import Log


class DecisionLog(Log):
    """A log that an agent made, so its `removed_arms` are known and its rows have ids."""

    decision_ids: list[int | None]

    def list_latest_ids(self) -> list[int]:
        """List the ids of the last `DUPLICATE_WINDOW` rows of this log or part of a split."""
        start, stop = self.row_range["start"], self.row_range["stop"]
        ids = self.decision_ids[max(start, stop - DUPLICATE_WINDOW) : stop]
        return [decision_id for decision_id in ids if decision_id is not None]


def build_log(
    decisions: Sequence[Decision],
    rewards: Sequence[float],
    checkpoint: AgentCheckpoint,
    buffers: DecisionBuffers,
) -> DecisionLog:
    """Return the distinct decisions as a log with the arms and the features of an agent."""
    if not decisions:
        raise InputError("decisions is empty: a log needs at least one")
    rows = _find_distinct_rows(decisions)
    arms, arm_index, problem = checkpoint.labels, buffers.arm_index, checkpoint.problem
    contexts = np.empty((len(rows), problem.features))
    available = np.zeros((len(rows), len(arms)), bool)
    arm_features = np.zeros((len(rows), len(arms), problem.arm_features))
    decisions = [decisions[row] for row in rows]
    for row, decision in enumerate(decisions):
        if decision.offered != arms:
            decision = arm_index.align_decision(decision)
        indices = arm_index.get_indices(decision.offered)
        available[row, indices] = True
        contexts[row] = buffers.validate_length(buffers.reader.translate(decision))
        if problem.arm_features:
            shape = len(indices), problem.arm_features
            if np.shape(decision.arm_features) != shape:
                raise InputError(f"decision.arm_features must have shape {shape}")
            arm_features[row, indices] = decision.arm_features
    log = DecisionLog(
        contexts,
        actions=[decision.arm for decision in decisions],
        rewards=validate_array("rewards", rewards, 1)[rows],
        propensity=np.array([decision.probability for decision in decisions]),
        arms=arms,
        available=None if available.all() else available,
        arm_features=arm_features if problem.arm_features else None,
    )
    log.encoding, log.decision_ids = checkpoint.encoding, [decision.id for decision in decisions]
    log.context_names = checkpoint.names.get("context")
    log.removed_arms = tuple(arms[index] for index in checkpoint.removed_indices)
    return log


def _find_distinct_rows(decisions: Sequence[Decision]) -> list[int]:
    """Validate the decisions, and return the index of the first one with each id."""
    rows, seen_ids = [], set()
    for row, decision in enumerate(decisions):
        validate_decision(decision)
        if decision.probability is None:
            raise InputError("decision.probability is None: estimate it with select(draws=1000)")
        if decision.id is None or decision.id not in seen_ids:
            rows.append(row)
            seen_ids.add(decision.id)
    return rows

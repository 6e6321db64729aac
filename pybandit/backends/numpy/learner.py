"""A learner that steps the NumPy reference."""

import numpy as np

from pybandit.backends.base import Learner, LearnerSnapshot, Operation, get_rng_state, set_rng_state
from pybandit.backends.batch import QUEUED_FIELDS, Batch, RowQueue
from pybandit.core.parallelism import raise_if_cancelled
from pybandit.core.problem import Problem
from pybandit.errors import InputError
from pybandit.policies.base import Policy, State, Step, compute_validated_probabilities
from pybandit.policies.step import create_initial_step
from pybandit.policies.thompson import find_posteriors


def select_validated_arm(policy: Policy, state: State, step: Step, rng: np.random.Generator) -> int:
    """`policy.select`, validated because the policy may be user-defined."""
    arm = policy.select(state, step, rng)
    if not (
        isinstance(arm, int | np.integer)
        and 0 <= arm < step.arms
        and (len(step.offered) == step.arms or arm in step.offered)
    ):
        name, offered = type(policy).__name__, step.offered
        raise InputError(f"{name}.select returned {arm!r}, which is not in step.offered={offered}")
    return arm


def create_step(batch: Batch, row: int, problem: Problem, update_count: int) -> Step:
    """Create the step for a row. The arrays are copies, so a policy cannot modify a log."""
    step = create_initial_step(problem.arms)
    step.t, step.context = update_count + 1.0, batch.get_context(row, problem.features).copy()
    step.arm_features, step.advice = batch.arm_features[row].copy(), batch.advice[row]
    step.probabilities, step.costs = batch.probabilities[row], batch.costs[row]
    if batch.available.shape[1]:
        step.offered = batch.available[row].nonzero()[0]
    return step


class NumpyLearner(Learner):
    backend = "numpy"

    def __init__(self, policy: Policy, problem: Problem, snapshot: LearnerSnapshot) -> None:
        super().__init__(policy, problem, snapshot)
        self.state = {name: array.copy() for name, array in snapshot.state.items()}
        self._rng = np.random.default_rng(0)
        self._stored_rng_state: bytes | None = None  # that of `_rng`, unless a call failed

    def run(self, operation: Operation, batch: Batch) -> None:
        if operation in ("learn", "write_propensity"):
            self._process_rows(operation, batch)
            return
        # Setting a generator's state costs as much as a simple policy's `select`.
        stored_rng_state, self._stored_rng_state = self._stored_rng_state, None
        if batch.rng_state.tobytes() != stored_rng_state:
            set_rng_state(self._rng, batch.rng_state)
        self._process_rows(operation, batch)
        batch.rng_state[:] = get_rng_state(self._rng)
        self._stored_rng_state = batch.rng_state.tobytes()

    def _process_rows(self, operation: Operation, batch: Batch) -> None:
        policy, state, rng = self.policy, self.state, self._rng
        for row in batch.update_mask.nonzero()[0].tolist():
            raise_if_cancelled()
            arm = batch.actions.item(row)
            if arm < 0 and operation != "decide":
                batch.update_mask[row] = False
                continue
            step = create_step(batch, row, self.problem, self.update_count.item(0))
            if operation == "decide":
                batch.actions[row] = select_validated_arm(policy, state, step, rng)
                probabilities = compute_validated_probabilities(policy, state, step)
                batch.probabilities[row] = np.nan if probabilities is None else probabilities
            elif operation == "write_propensity":
                if (posteriors := find_posteriors(policy, state, step)) is not None:
                    batch.probabilities[row, arm] = posteriors.compute_propensity(step.offered, arm)
            elif operation == "replay" and select_validated_arm(policy, state, step, rng) != arm:
                batch.update_mask[row] = False
            elif batch.queue:
                self._delay_update(batch.queue, batch, row, step)
            else:
                self._update_policy(batch, row, step)

    def _update_policy(self, batch: Batch, row: int, step: Step) -> None:
        self.policy.update(self.state, step, batch.actions.item(row), batch.rewards.item(row))
        self.update_count[0] += 1

    def _delay_update(self, queue: RowQueue, batch: Batch, row: int, step: Step) -> None:
        """Queue a match, and learn from the queued rows that are due."""
        rows, match_count = queue.rows, queue.match_count.item(0)
        slot = match_count % (capacity := len(rows.actions))
        for name in QUEUED_FIELDS:
            if (array := getattr(rows, name)).size:
                array[slot] = getattr(batch, name)[row]
        if rows.probabilities.size:
            rows.probabilities[slot] = step.probabilities
        queue.match_count[0] += 1
        due_count = queue.schedule.count_updates(match_count + 1)
        for update_count in range(self.update_count.item(0), due_count):
            slot = update_count % capacity
            self._update_policy(rows, slot, create_step(rows, slot, self.problem, update_count))

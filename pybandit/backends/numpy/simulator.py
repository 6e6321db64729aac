"""The reference loop: one run at a time, one step at a time."""

from collections import deque
from collections.abc import Iterator
from copy import copy

import numpy as np

from pybandit.backends.job import MOMENT_COUNT, RUN_LANE_COUNT, Job, Outputs
from pybandit.backends.numpy.learner import select_validated_arm
from pybandit.core.arrays import BoolArray, FloatArray
from pybandit.core.seeds import POLICY_STREAM, create_rng
from pybandit.environments.episode import Episode, open_episodes
from pybandit.environments.rounds import NO_ARM, RoundBatch
from pybandit.policies.base import Step, create_initial_state
from pybandit.policies.experts.base import query_python_experts
from pybandit.policies.step import create_initial_step


class NumpySimulator:
    def __init__(self, job: Job, outputs: Outputs) -> None:
        self.job, self.outputs = job, outputs

    def run_block(self, block: int) -> Iterator[int]:
        """Run a block, yielding after each block of steps the number of decisions in it."""
        job, runs = self.job, self.job.get_runs(range(block, block + 1))
        lane_sums = np.zeros((len(job.checkpoints), MOMENT_COUNT, RUN_LANE_COUNT))
        for offset, episode in enumerate(open_episodes(job.sampler, job.seed, runs)):
            run = _Run(job, runs[offset], episode, self.outputs)
            for rounds in _split_batches(episode, job.block_steps):
                run.advance(rounds)
                yield len(rounds.means)
                if job.stop_early and job.policy.has_stopped(run.state):
                    break
            values = run.write_results()
            lane_sums[:, 0::2, offset % RUN_LANE_COUNT] += values
            lane_sums[:, 1::2, offset % RUN_LANE_COUNT] += values * values
        self.outputs.reduce_lanes(block, lane_sums)


def _split_batches(episode: Episode, step_count: int) -> Iterator[RoundBatch]:
    for batch in episode.generate_batches():
        for start in range(0, len(batch.means), step_count):
            yield batch.get_view(slice(start, start + step_count))


class _Run:
    def __init__(self, job: Job, index: int, episode: Episode, outputs: Outputs) -> None:
        self.job, self.outputs, self.row = job, outputs, index - outputs.first_run
        self.episode, self.step_count = episode, 0
        self.queue: deque[tuple[Step, int, float]] = deque()  # decisions that await their update
        self.first_steps: dict[int, int] = {}  # of each arm that has replaced another
        self.policy_rng = create_rng(job.seed, index, POLICY_STREAM)
        self.state = create_initial_state(job.policy, job.problem)
        # Costs arrive with the reward, so those of the queued decisions are not yet charged.
        self.spent, self.charged = np.zeros((2, job.problem.resources))
        self.weight = 1.0
        # Regret, reward, discounted reward and best-arm pulls: so far, and at each checkpoint.
        self.totals, self.checkpoint_totals = np.zeros(4), np.zeros((len(job.checkpoints), 4))
        outputs.pulls[self.row] = 0

    def advance(self, rounds: RoundBatch) -> None:
        first, steps = self.step_count, len(rounds.means)
        self.step_count += steps
        records = np.tile([-1.0, 0.0, 0.0], (steps, 1))
        if outcomes := list(self._run_steps(rounds, first)):
            records[: len(outcomes)] = outcomes
        arms, means, rewards = records.T
        best, best_arms = rounds.compute_benchmark_means(), self.job.sampler.best_arms
        is_best = best_arms[arms.astype(np.int64)] if len(best_arms) else means >= best
        if not self.job.stop_early:
            self._accumulate_metrics(first, best - means, rewards, is_best)
        pulled = arms[: len(outcomes)].astype(np.int64)
        self.outputs.pulls[self.row] += np.bincount(pulled, minlength=self.job.problem.arms)
        if self.job.trace:
            self.outputs.actions[self.row, first : first + steps] = arms
            self.outputs.rewards[self.row, first : first + steps] = rewards

    def _run_steps(self, rounds: RoundBatch, first: int) -> Iterator[tuple[int, float, float]]:
        """The arm, its mean and its reward at each step, until a budget is exhausted."""
        policy, problem, history = self.job.policy, self.job.problem, self.episode.history
        step, order = create_initial_step(problem.arms), self.episode.order.tolist()
        advice, largest_costs = (
            query_python_experts(policy, rounds.contexts),
            self.job.sampler.largest_costs,
        )
        budgets, has_context = problem.budgets, problem.features or advice.size
        is_delayed = self.job.queue_capacity > 0
        arm_reset = self.job.arm_reset
        replaced_arms = self.episode.list_replaced_arms(rounds) if arm_reset else []
        for i in range(len(rounds.means)):
            if arm_reset and (arm := replaced_arms[i]) != NO_ARM:
                arm_reset.reset_arm(self.state, arm)
                self.first_steps[arm] = first + i
            if budgets and (self.charged + (len(self.queue) + 1) * largest_costs > budgets).any():
                return
            step.t = first + i + 1.0 - len(self.queue)
            if has_context:
                step.context, step.advice = rounds.contexts[i], advice[i]
            if problem.arm_features:
                step.arm_features = rounds.arm_features[i]
            if history:
                history.write_next_step()
            arm = select_validated_arm(policy, self.state, step, self.policy_rng)
            action = order[arm]
            reward = rounds.rewards.item(i, action)
            if budgets:
                step.costs = rounds.costs[i, action]
                self.spent += step.costs
            if is_delayed:
                self._delay_update(step, arm, reward, first + i + 1)
            else:
                self._update_policy(step, arm, reward)
            if history:
                history.record_actions(action)
            yield action, rounds.means.item(i, action), reward

    def _delay_update(self, step: Step, arm: int, reward: float, decision_count: int) -> None:
        """Queue a decision, and learn from the queued ones that are due."""
        policy, queue, queued = self.job.policy, self.queue, copy(step)
        for name in ("context", "arm_features", "advice", "costs"):
            if (array := getattr(step, name)).size:  # A view would keep its whole batch alive.
                is_read = policy.may_read_context or name == "costs"
                setattr(queued, name, array.copy() if is_read else np.empty(0))
        queue.append((queued, arm, reward))
        due_count = self.job.schedule.count_updates(decision_count)
        for update_count in range(decision_count - len(queue), due_count):
            step, arm, reward = queue.popleft()
            step.t = update_count + 1.0
            self._update_policy(step, arm, reward)
            # Updates are in order, so the arm that has replaced this one has had none to lose.
            if update_count < self.first_steps.get(arm, 0) and self.job.arm_reset:
                self.job.arm_reset.reset_arm(self.state, arm)

    def _update_policy(self, step: Step, arm: int, reward: float) -> None:
        self.job.policy.update(self.state, step, arm, reward)
        if step.costs.size:
            self.charged += step.costs

    def _accumulate_metrics(
        self, first: int, regrets: FloatArray, rewards: FloatArray, is_best: BoolArray
    ) -> None:
        weights = np.multiply.accumulate([self.weight, *[self.job.discount] * len(rewards)])
        weights[weights < 1e-200] = 0.0  # subnormal numbers are slow, and add nothing
        increments = np.array([regrets, rewards, weights[:-1] * rewards, is_best]).T
        cumulative = np.add.accumulate(np.concatenate([[self.totals], increments]))
        self.totals, self.weight = cumulative[-1], weights[-1]
        checkpoints = self.job.checkpoints
        reached = slice(*checkpoints.searchsorted([first, first + len(rewards)], side="right"))
        self.checkpoint_totals[reached] = cumulative[checkpoints[reached] - first]

    def write_results(self) -> FloatArray:
        """Write the run's results. Returns regret, and reward and best-arm pulls by window."""
        outputs, row, job = self.outputs, self.row, self.job
        outputs.totals[row], outputs.spent[row] = self.totals[:3], self.spent
        outputs.order[row] = self.episode.order[: outputs.order.shape[1]]
        job.layout.store(self.state, outputs.states[row])
        totals = self.checkpoint_totals
        outputs.regrets[row] = totals[: outputs.regrets.shape[1], 0]
        increments = np.diff(totals, axis=0, prepend=0)
        centers = job.sampler.reward_center * np.diff(job.checkpoints, prepend=0)
        return np.array([totals[:, 0], increments[:, 1] - centers, increments[:, 3]]).T

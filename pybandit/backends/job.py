"""A simulation as both backends see it, and the arrays to which they write its results."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pybandit.backends.feedback import IMMEDIATE_FEEDBACK, FeedbackSchedule
from pybandit.core.arrays import FloatArray, IntArray
from pybandit.core.problem import Problem
from pybandit.core.seeds import Seed
from pybandit.core.state_layout import StateLayout
from pybandit.environments.sampler import RoundSampler
from pybandit.policies.arm_reset import ArmReset
from pybandit.policies.base import Policy, create_initial_state
from pybandit.policies.experts.base import count_python_experts

RUN_LANE_COUNT = 16
MIN_LANE_RUNS = 4  # with fewer runs, most lanes would be idle
MOMENT_COUNT = 6  # the sum and the sum of squares of regret, reward and best-arm pulls
_BLOCK_COST = 2**23
_HISTORY_COST = 200
_MAX_SUM_COUNT = 2**18
_STEP_OBJECT_WORDS = 100  # a queued `Step` and the headers of its arrays


@dataclass(frozen=True)
class Job:
    """Runs are split into blocks by the job's shape alone, so sums never depend on the workers.

    Attributes:
        keeps_regrets: Whether `Outputs.regrets` has each run's regret at every checkpoint.
        stop_early: Whether a run may end once `Policy.has_stopped`. The backends end it at
            different steps, so only `Outputs.states` and `Outputs.order` are then valid.
        min_block_runs: The fewest runs in a block, for a job whose sums are not read.
    """

    policy: Policy
    sampler: RoundSampler
    runs: int
    seed: Seed
    checkpoints: IntArray
    discount: float
    trace: bool
    schedule: FeedbackSchedule = IMMEDIATE_FEEDBACK
    keeps_regrets: bool = False
    stop_early: bool = False
    min_block_runs: int = 0

    @property
    def problem(self) -> Problem:
        return self.sampler.problem

    @property
    def horizon(self) -> int:
        return self.sampler.horizon

    @property
    def queue_capacity(self) -> int:
        return self.schedule.get_capacity(self.horizon)

    @cached_property
    def layout(self) -> StateLayout:
        return self.policy.create_state_layout(create_initial_state(self.policy, self.problem))

    @cached_property
    def arm_reset(self) -> ArmReset | None:
        return ArmReset(self.policy, self.problem) if self.sampler.replaces_arms else None

    @cached_property
    def is_context_free(self) -> bool:
        """Whether blocks hold whole lane groups. A built-in contextual environment has no lanes."""
        problem = self.problem
        has_lanes = self.sampler.is_user_defined or not (problem.features or problem.arm_features)
        return has_lanes and not self.policy.reads_context

    @cached_property
    def step_cost(self) -> int:
        problem, arms = self.problem, self.problem.arms
        draw_cost = arms * (problem.features + 8 * problem.arm_features) + 8 * problem.features
        draw_cost += _HISTORY_COST * self.sampler.depends_on_actions
        return self.policy.estimate_step_cost(problem) + draw_cost + 20

    @cached_property
    def block_runs(self) -> int:
        min_runs = -(-self.runs * max(len(self.checkpoints), 64) // _MAX_SUM_COUNT)
        runs = max(_BLOCK_COST // (self.horizon * self.step_cost), min_runs, self.min_block_runs, 1)
        return -(-runs // RUN_LANE_COUNT) * RUN_LANE_COUNT if self.is_context_free else runs

    @cached_property
    def blocks(self) -> range:
        return range(-(-self.runs // self.block_runs))

    @cached_property
    def block_steps(self) -> int:
        """How many steps a policy runs at a time: few enough to stay in the cache."""
        problem = self.problem
        width = problem.features + problem.arms * (1 + problem.arm_features + problem.resources)
        steps = 1024 if count_python_experts(self.policy) else 64
        # A stationary block stores no means. A run that stops early wastes the rest of its block.
        steps *= 1 + (self.sampler.is_stationary and not self.stop_early)
        return max(min(steps, steps * 128 // width, 2**26 // self.step_cost, self.horizon), 1)

    def estimate_queue_bytes(self, backend: str) -> int:
        """Estimate the memory that one worker needs for the decisions that await their update."""
        policy, problem = self.policy, self.problem
        word_count = 2 + problem.arms * policy.needs_probabilities + problem.resources
        if policy.may_read_context:
            word_count += problem.features + problem.arms * problem.arm_features
            word_count += problem.arms * count_python_experts(policy)
        if backend == "numpy":
            word_count += _STEP_OBJECT_WORDS
        elif self.is_context_free and self.runs >= MIN_LANE_RUNS:
            word_count *= RUN_LANE_COUNT
        return 8 * word_count * self.queue_capacity

    def get_runs(self, blocks: range) -> range:
        return range(blocks.start * self.block_runs, min(blocks.stop * self.block_runs, self.runs))


class Outputs:
    """One row for each run of some blocks, and the curves' sums for each block.

    In a block, run i adds to lane i % 16 of `lane_sums` on both backends. The lanes are summed.
    """

    def __init__(self, job: Job, blocks: range) -> None:
        runs, problem = job.get_runs(blocks), job.problem
        self.blocks, self.first_run, count = blocks, runs.start, len(runs)
        self.best_arms = job.sampler.best_arms  # an input of the metrics, the same for every run
        self.block_sums = np.empty((len(blocks), len(job.checkpoints), MOMENT_COUNT))
        self.totals = np.empty((count, 3))  # regret, reward, discounted reward
        self.regrets = np.empty((count, len(job.checkpoints) * job.keeps_regrets))
        self.pulls = np.empty((count, problem.arms), np.int64)
        self.spent = np.empty((count, problem.resources))
        self.order = np.empty((count, problem.arms * job.sampler.shuffle), np.int64)
        self.states = np.zeros((count, job.layout.size))
        self.actions = np.empty((count, job.horizon * job.trace), np.int64)
        self.rewards = np.empty((count, job.horizon * job.trace))

    def reduce_lanes(self, block: int, lane_sums: FloatArray) -> None:
        for half in (8, 4, 2, 1):
            if half < len(self.totals):  # with fewer runs, the upper lanes hold zeros
                lane_sums = lane_sums[..., :half] + lane_sums[..., half : 2 * half]
        self.block_sums[block - self.blocks.start] = lane_sums[..., 0]

    def merge(self, part: Outputs) -> None:
        """Copy in the results of a subset of the blocks."""
        for name, array in vars(part).items():
            if isinstance(array, np.ndarray) and name != "best_arms":
                first = part.blocks.start if name == "block_sums" else part.first_run
                getattr(self, name)[first : first + len(array)] = array

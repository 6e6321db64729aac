"""Runs a job's blocks in the Julia kernels, one slice at a time."""

from collections.abc import Iterable, Iterator
from math import prod
from types import SimpleNamespace
from typing import cast

import numpy as np

from pybandit.backends.base import SLICE_COST
from pybandit.backends.job import MIN_LANE_RUNS, MOMENT_COUNT, RUN_LANE_COUNT, Job, Outputs
from pybandit.backends.julia.abi import Struct
from pybandit.backends.julia.kernels import get_entropy_words, load_kernels
from pybandit.backends.julia.supplied_rounds import SuppliedRounds
from pybandit.core.seeds import ENVIRONMENT_STREAM, POLICY_STREAM, Seeds
from pybandit.core.state_layout import allocate_aligned
from pybandit.environments.built_in import BuiltInEnvironment
from pybandit.policies.experts.base import count_python_experts, query_python_experts

_MAX_LANE_STATE_SIZE = 2**20  # sixteen larger states do not fit in the cache
_NO_KERNEL = SimpleNamespace(entry_point=0, parameters=0, state_size=0, scratch_size=0)


class JuliaSimulator:
    """The buffers of one worker."""

    def __init__(self, job: Job, outputs: Outputs) -> None:
        self.job, self.outputs, self._library = job, outputs, (library := load_kernels())
        problem, sampler, steps = job.problem, job.sampler, job.block_steps
        policy_kernel = self._policy_kernel = library.bind_policy(job.policy, problem, job.layout)
        self._states = outputs.states
        if policy_kernel.layout is not job.layout:  # a user-defined kernel with another padding
            self._states = np.zeros((len(outputs.states), policy_kernel.state_size))
        kernel = None if sampler.is_user_defined else library.bind_environment(sampler.environment)
        has_lanes = kernel.supports_lanes if kernel else job.is_context_free and not problem.budgets
        supports_lanes = policy_kernel.supports_lanes and has_lanes
        fits_lanes = job.runs >= MIN_LANE_RUNS and job.layout.size <= _MAX_LANE_STATE_SIZE
        self._lane_count = RUN_LANE_COUNT if supports_lanes and fits_lanes else 1
        self._step_quota = max(SLICE_COST // (8 * job.step_cost * self._lane_count), 1)
        self._cursor = np.zeros(library.codes.CURSOR_LENGTH, np.int64)
        self._draws = np.zeros((steps, problem.features + problem.arms * problem.arm_features + 1))
        self._advice = np.zeros((steps, count_python_experts(job.policy), problem.arms))
        shape = len(job.checkpoints), MOMENT_COUNT, RUN_LANE_COUNT if job.runs > 1 else 1
        lane_sums = allocate_aligned(prod(shape)).reshape(shape)
        self._group_count = 1
        if job.stop_early and kernel and sampler.is_stationary and self._lane_count > 1:
            self._group_count = -(-min(job.block_runs, job.runs) // RUN_LANE_COUNT)
        self._supplied = None if kernel else SuppliedRounds(job, library, self._lane_count)
        self._struct = library.pack(
            "Simulation",
            problem=problem,
            policy=policy_kernel,
            environment=kernel or _NO_KERNEL,
            supplied_rounds=self._supplied.struct if self._supplied else 0,
            in_lanes=self._lane_count > 1,
            group_count=self._group_count,
            horizon=job.horizon,
            stop_early=job.stop_early,
            schedule=job.schedule,
            queue=SimpleNamespace(
                capacity=(capacity := job.queue_capacity),
                probability_rows=capacity * job.policy.needs_probabilities,
                context_rows=0 if policy_kernel.is_context_free else capacity,
            ),
            stationary=sampler.is_stationary,
            shuffle=sampler.shuffle,
            **self._pack_rewards(),
            arm_reset=self._pack_arm_reset(),
            budgets=np.array(problem.budgets, np.float64),
            largest_costs=sampler.largest_costs,
            environment_entropy=get_entropy_words(job.seed, ENVIRONMENT_STREAM),
            policy_entropy=get_entropy_words(job.seed, POLICY_STREAM),
            spawned=not isinstance(job.seed, Seeds),
            draws=self._draws,
            advice=self._advice,
            cursor=self._cursor,
            outputs=SimpleNamespace(
                discount=job.discount,
                reward_center=sampler.reward_center,
                checkpoints=job.checkpoints,
                sums=lane_sums,
                **vars(outputs) | {"states": self._states},
            ),
            memory=0,
        )
        size = library.core.call_with_gil(library.codes.MEASURE_SIMULATION, None, self._struct)
        self._struct.set_memory(allocate_aligned(size * self._lane_count))

    def _pack_rewards(self) -> dict[str, object]:
        """Return the fields with which a policy's kernel computes a reward from its mean."""
        if self._supplied:
            return {"sd": self._supplied.sd, "reward_distribution": 0}
        rewards = cast(BuiltInEnvironment, self.job.sampler.environment).reward_distribution
        if not rewards.is_per_arm:
            return {"sd": rewards.noise_sd, "reward_distribution": 0}
        names = "scales", "shapes", "strata", "values"
        arrays = {name: getattr(rewards, name) for name in names}
        struct = self._library.pack("RewardDistribution", **arrays)
        return {
            "sd": None,
            "reward_distribution": struct,
        }

    def _pack_arm_reset(self) -> Struct | int:
        if (reset := self.job.arm_reset) is None:
            return 0
        tables = reset.create_tables(self._policy_kernel.layout)
        return self._library.pack("ArmReset", **tables._asdict())

    def run_block(self, block: int) -> Iterator[int]:
        """Run a block, yielding after each slice the number of decisions that it made."""
        runs, reported_count = self.job.get_runs(range(block, block + 1)), 0
        for count in self._run_segments(runs):
            yield count - reported_count
            reported_count = count
        core, codes = self._library.core, self._library.codes
        self._cursor[codes.RUN_BLOCK] = block - self.outputs.blocks.start
        core.call_with_gil(codes.REDUCE_SUMS, None, self._struct)
        if self._states is not self.outputs.states:
            rows = slice(runs.start - self.outputs.first_run, runs.stop - self.outputs.first_run)
            states = self._policy_kernel.layout.get_views(self._states[rows])
            self.job.layout.store(states, self.outputs.states[rows])

    def _run_segments(self, runs: range) -> Iterator[int]:
        """Simulate `runs` to the horizon, yielding the number of decisions made so far."""
        job, cursor, library, codes = self.job, self._cursor, self._library, self._library.codes
        supplied, has_user_code = self._supplied, job.sampler.is_user_defined
        cursor[codes.FIRST_RUN] = cursor[codes.RUN] = runs.start
        segments: Iterable[tuple[range, int, int]] = [(runs, 0, job.horizon)]
        if supplied:
            segments = supplied.generate_segments(runs, lambda: cursor.item(codes.RUN))
        for loaded, first, stop in segments:
            cursor[codes.SUPPLIED_RUN], cursor[codes.SUPPLIED_STEP] = loaded.start, first
            cursor[codes.STOP_RUN], cursor[codes.STOP_STEP] = loaded.stop, stop
            cursor[codes.HAS_FIXED_MEANS] = bool(supplied and supplied.has_fixed_means)
            status = None
            while status not in (codes.DONE, codes.NEEDS_ROUNDS):
                cursor[codes.STEP_QUOTA] = self._step_quota
                arguments = library.core, codes.SIMULATE, None, self._struct
                status = library.run(job.policy, *arguments, has_user_code=has_user_code)
                self._policy_kernel.raise_fault()
                run, step = cursor.item(codes.RUN), cursor.item(codes.STEP)
                if status == codes.NEEDS_ADVICE:
                    if supplied:
                        advice = supplied.query_experts(run - loaded.start, first, step)
                    else:
                        contexts = self._draws[: job.horizon - step, : job.problem.features]
                        advice = query_python_experts(job.policy, contexts)
                    self._advice[: len(advice)] = advice
                lane_count = min(self._lane_count * self._group_count, runs.stop - run)
                yield (run - runs.start) * job.horizon + step * lane_count

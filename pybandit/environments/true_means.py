"""The expected rewards of each run, for an environment in which they do not change."""

from itertools import islice

import numpy as np

from pybandit.core.arrays import FloatArray, IntArray
from pybandit.core.seeds import ENVIRONMENT_STREAM, Seed, create_rng
from pybandit.environments.sampler import RoundSampler
from pybandit.errors import InputError

_RULE = "a best arm needs constant expected rewards"


def validate_constant_means(sampler: RoundSampler, seed: Seed) -> None:
    """Reject most environments that have no constant best arm, before any run starts."""
    if sampler.depends_on_actions or sampler.problem.budgets:
        cause = "has budgets" if sampler.problem.budgets else "defines adjust_means"
        raise InputError(f"{_RULE} and no costs, but {sampler.name} {cause}")
    if not sampler.is_stationary:
        compute_true_means(sampler, seed, np.ones(1, np.int64))


def compute_true_means(sampler: RoundSampler, seed: Seed, step_counts: IntArray) -> FloatArray:
    """Return the (runs, arms) means, in the environment's order of the arms.

    Args:
        sampler: The environment.
        seed: The seed of the runs.
        step_counts: (runs,) the number of steps for which each run's means must be constant.

    Raises:
        InputError: The means change.
    """
    run_count = len(step_counts)
    if sampler.is_stationary:  # its first step shows the means
        sampler, step_counts = RoundSampler(sampler.environment, 1), np.ones_like(step_counts)
        if not _samples_initial_state(sampler, seed):
            step_counts = step_counts[:1]
    rows, run = [], 0
    for stream in sampler.open_streams(seed, range(len(step_counts))):
        batch_count = -(-step_counts[run : run + stream.run_count].max() // sampler.batch_steps)
        for index, batch in enumerate(islice(stream.batches, int(batch_count))):
            if not index:
                rows.append(batch.means[:, 0].copy())
            if (batch.means != rows[-1][:, None]).any():
                raise InputError(f"{_RULE}, but those of {sampler.name} change between steps")
        run += stream.run_count
    return np.broadcast_to(np.concatenate(rows), (run_count, sampler.problem.arms))


def _samples_initial_state(sampler: RoundSampler, seed: Seed) -> bool:
    rng = create_rng(seed, 0, ENVIRONMENT_STREAM)
    initial_rng_state = rng.bit_generator.state
    sampler.environment.create_state(rng)
    return rng.bit_generator.state != initial_rng_state

"""Monte Carlo simulation of best-arm identification."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from math import fsum, nan

import numpy as np

from pybandit.backends import select_backend
from pybandit.backends.fallback import run_with_fallback
from pybandit.backends.job import Job, Outputs
from pybandit.core.arrays import BoolArray, FloatArray, IntArray
from pybandit.core.limits import MAX_HORIZON, MAX_RUNS, check_memory
from pybandit.core.parallelism import resolve_worker_count
from pybandit.core.progress import open_progress_bar
from pybandit.core.seeds import Seed, resolve_seed
from pybandit.core.validation import validate_int
from pybandit.core.values import ArrayDataclass
from pybandit.environments.base import Environment
from pybandit.environments.sampler import RoundSampler
from pybandit.environments.true_means import compute_true_means, validate_constant_means
from pybandit.errors import InputError
from pybandit.policies.base import Policy, State
from pybandit.policies.identification.base import IdentificationPolicy, validate_open_probability
from pybandit.simulation.execution import run_job
from pybandit.simulation.simulate import bind_environment_labels

DEFAULT_MAX_HORIZON = 10**6
_MAX_BLOCK_RUNS, _MAX_BLOCK_WORDS = 512, 2**21
_EXECUTOR_TASK_COUNT = 64


@dataclass(frozen=True, eq=False, repr=False)
class Identification(ArrayDataclass):
    """The result of `identify_best_arm`: each run's recommendation, and when it was made.

    Arms are indexed in the environment's order, except in `state`. A run that reaches
    `max_horizon` before it stops is unfinished, and counts as neither an error nor a success.

    Attributes:
        policy: The policy, with its `delta` or its budget resolved.
        environment: The simulated environment.
        max_horizon: The maximum number of steps of a run.
        runs: The number of independent runs.
        seed: The seed that was passed or drawn.
        backend: The backend that ran: "numpy" or "julia".
        has_stopped: (runs,) whether the run stopped within `max_horizon` steps.
        recommended_arms: (runs,) the recommended arm, or -1 for an unfinished run.
        stopping_times: (runs,) the number of pulls, which is `max_horizon` for an unfinished run.
        simple_regret: (runs,) the best arm's true mean minus the recommended arm's, or NaN for an
            unfinished run.
        pulls: (runs, arms) the number of pulls of each arm up to the stopping time.
        state: The arrays of the policy's final state by name, each with runs as its first axis.
        order: (runs, arms) the environment's index of each arm of `state`, or None unless the
            environment has `shuffle=True`.

    Examples:
        >>> import pybandit as pb
        >>> environment = pb.BernoulliBandit([0.5, 0.5])
        >>> result = pb.identify_best_arm(pb.LUCB(), environment, max_horizon=100, runs=2, seed=0)
        >>> result.unfinished_count, result.recommended_arms.tolist(), result.error_rate
        (2, [-1, -1], nan)
    """

    policy: Policy
    environment: Environment
    max_horizon: int
    runs: int
    seed: Seed
    backend: str
    has_stopped: BoolArray
    recommended_arms: IntArray
    stopping_times: IntArray
    simple_regret: FloatArray
    pulls: IntArray
    state: State
    order: IntArray | None

    @property
    def unfinished_count(self) -> int:
        """The number of runs that reached `max_horizon` without a recommendation."""
        return self.runs - int(np.count_nonzero(self.has_stopped))

    @property
    def error_count(self) -> int:
        """The number of runs that recommended an arm whose true mean is below the highest."""
        return int(np.count_nonzero(self.simple_regret > 0))

    @property
    def error_rate(self) -> float:
        """`error_count` as a fraction of the runs that stopped, or NaN if none did."""
        return self.error_count / (self.runs - self.unfinished_count or nan)

    @property
    def mean_simple_regret(self) -> float:
        """The mean of `simple_regret` over the runs that stopped, or NaN if none did."""
        regrets = self.simple_regret[self.has_stopped]
        return fsum(regrets) / (len(regrets) or nan)

    def __repr__(self) -> str:
        lines = [f"{self.policy}: {self.runs:,} run{'s' * (self.runs > 1)} on {self.backend}"]
        lines[0] += f", seed {self.seed}"
        if (stopped := self.has_stopped).any():
            time, regret = self.stopping_times[stopped].mean(), self.mean_simple_regret
            lines.append(
                f"{stopped.sum():,} stopped: mean stopping time {time:,.1f}, error rate "
                f"{self.error_rate:.3g}, mean simple regret {regret:.3g}"
            )
        if self.unfinished_count:
            limit = f"max_horizon={self.max_horizon:,}"
            lines.append(f"{self.unfinished_count:,} reached {limit} without a recommendation")
        return "\n".join(lines)


def identify_best_arm(
    policy: Policy,
    environment: Environment,
    delta: float | None = None,
    max_horizon: int = DEFAULT_MAX_HORIZON,
    runs: int = 1,
    seed: Seed | None = None,
    backend: str | None = None,
    workers: int | Executor | None = None,
    *,
    progress: bool = True,
) -> Identification:
    """Run a best-arm identification policy until it recommends an arm, in each of `runs` runs.

    A run selects the same arms as that of `simulate` with the same seed, up to its stopping time.

    Args:
        policy: `SuccessiveElimination`, `LUCB` or `TopTwoThompson` for a fixed confidence, or
            `SequentialHalving` for a fixed budget. An instance of one, or of a subclass.
        environment: An environment whose expected rewards are constant within a run.
        delta: The maximum probability of a wrong recommendation, in (0, 1). None keeps the
            policy's own, by default 0.05. It does not affect a fixed-budget policy.
        max_horizon: The maximum number of steps of a run, from 1 to 10^12. It is also the default
            budget of a fixed-budget policy.
        runs: The number of independent runs, from 1 to 10^8.
        seed: As in `simulate`.
        backend: As in `simulate`.
        workers: As in `simulate`.
        progress: As in `simulate`.

    Returns:
        An `Identification` with each run's recommendation, stopping time and simple regret.

    Raises:
        InputError: An argument is out of range, the policy has no stopping rule, the expected
            rewards change, or the results would need more than half of the memory.
        JuliaError: `backend` is "julia", and Julia cannot start or cannot run the policy.

    Examples:
        >>> import pybandit as pb
        >>> environment = pb.BernoulliBandit([0.2, 0.8])
        >>> result = pb.identify_best_arm(pb.LUCB(), environment, delta=0.01, runs=3, seed=0)
        >>> result.recommended_arms.tolist(), result.stopping_times.tolist(), result.error_rate
        ([1, 1, 1], [110, 76, 72], 0.0)
    """
    job = create_identification_job(policy, environment, delta, max_horizon, runs, seed)
    workers = workers if isinstance(workers, Executor) else resolve_worker_count(workers)
    # Runs that stop early share the lanes of their block, so each worker gets a large one.
    task_count = workers if isinstance(workers, int) else _EXECUTOR_TASK_COUNT
    max_block_runs = min(_MAX_BLOCK_RUNS, _MAX_BLOCK_WORDS // job.layout.size)
    job = replace(job, min_block_runs=min(-(-job.runs // task_count), max_block_runs))
    step_count = job.runs * job.horizon

    def run_on(backend: str) -> Outputs:
        with open_progress_bar(type(policy).__name__, step_count, progress) as advance:
            return run_job(job, backend, workers, advance)

    selected = select_backend(backend, [job.policy], job.problem, step_count)
    outputs, backend = run_with_fallback(run_on, job.policy, backend, selected)
    return _summarize_runs(job, environment, outputs, backend)


def create_identification_job(
    policy: Policy,
    environment: Environment,
    delta: float | None,
    max_horizon: int,
    runs: int,
    seed: Seed | None,
) -> Job:
    """Validate the arguments of `identify_best_arm`, before any run starts."""
    if not isinstance(policy, IdentificationPolicy):
        raise InputError(
            "best-arm identification needs a policy with a stopping rule, such as pb.LUCB() or "
            f"pb.SequentialHalving(1000), not {policy!r}"
        )
    if not isinstance(environment, Environment):
        rule = "best-arm identification needs an environment such as pb.BernoulliBandit([0.2, 0.8])"
        raise InputError(f"{rule}, not {type(environment).__name__}")
    if delta is not None:
        policy = policy.replace_delta(validate_open_probability("delta", delta))
    sampler = RoundSampler(environment, validate_int("max_horizon", max_horizon, 1, MAX_HORIZON))
    runs = validate_int("runs", runs, 1, MAX_RUNS)
    job = Job(
        policy=bind_environment_labels(policy, sampler).resolve(sampler.problem),
        sampler=sampler,
        runs=runs,
        seed=resolve_seed(seed, runs),
        checkpoints=np.array([sampler.horizon], np.int64),
        discount=1.0,
        trace=False,
        stop_early=True,
    )
    result_bytes = estimate_result_bytes(job)
    check_memory(result_bytes, f"the results of {runs:,} runs", "use fewer runs or arms")
    validate_constant_means(sampler, job.seed)
    return job


def estimate_result_bytes(job: Job) -> int:
    return 8 * job.runs * (job.layout.size + 5 * job.problem.arms + 8)


def _summarize_runs(
    job: Job, environment: Environment, outputs: Outputs, backend: str
) -> Identification:
    state, rows = job.layout.get_views(outputs.states), np.arange(job.runs)
    has_stopped = (times := state["stopping_time"][:, 0].astype(np.int64)) > 0
    times[~has_stopped] = job.horizon
    arms, pulls = state["is_active"].argmax(axis=1), state["pulls"].astype(np.int64)
    if job.sampler.shuffle:
        arms = outputs.order[rows, arms]
        pulls = np.take_along_axis(pulls, outputs.order.argsort(axis=1), axis=1)
    means = compute_true_means(job.sampler, job.seed, times)
    return Identification(
        policy=job.policy,
        environment=environment,
        max_horizon=job.horizon,
        runs=job.runs,
        seed=job.seed,
        backend=backend,
        has_stopped=has_stopped,
        recommended_arms=np.where(has_stopped, arms, -1),
        stopping_times=times,
        simple_regret=np.where(has_stopped, means.max(axis=1) - means[rows, arms], nan),
        pulls=pulls,
        state=state,
        order=outputs.order if job.sampler.shuffle else None,
    )

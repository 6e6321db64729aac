"""Stepping a policy through an environment, for the conformance checks."""

from collections.abc import Iterator
from copy import deepcopy

import numpy as np

from pybandit.backends.numpy.learner import select_validated_arm
from pybandit.core.arrays import FloatArray
from pybandit.environments.base import Environment
from pybandit.environments.episode import Episode
from pybandit.environments.sampler import RoundSampler
from pybandit.logs import Log
from pybandit.policies.arm_extension import find_selection_error
from pybandit.policies.base import Policy, Problem, State, Step, create_initial_state
from pybandit.policies.experts.base import query_python_experts
from pybandit.policies.step import create_initial_step
from pybandit.simulation.results import Simulation
from pybandit.simulation.simulate import bind_environment_labels, simulate
from pybandit.testing.samples import HORIZON


class Harness:
    """Runs a policy in an environment, with a random subset of arms available every second step."""

    def __init__(self, policy: Policy, environment: Environment) -> None:
        self.policy, self.environment = policy, environment
        self.sampler = RoundSampler(environment, HORIZON)
        self.problem, self.labels = self.sampler.problem, self.sampler.arm_labels

    def simulate_policy(self, policy: Policy, backend: str = "numpy") -> Simulation:
        return simulate(policy, self.environment, HORIZON, 2, 0, backend, 1, trace=True)

    def generate_steps(self) -> Iterator[tuple[Step, FloatArray, FloatArray]]:
        """Yield each step, with the reward and the costs of every arm."""
        arms, rng = self.problem.arms, np.random.default_rng(1)
        episode = Episode(self.sampler, self.sampler.open_stream(rng))
        for i, current_round in enumerate(episode.generate_rounds()):
            step = create_initial_step(arms)
            step.t = i + 1.0
            if i % 2:
                step.offered = np.sort(rng.permutation(arms)[: rng.integers(arms) + 1])
            if self.problem.features:
                step.context = current_round.contexts
            if self.problem.arm_features:
                step.arm_features = current_round.arm_features
            yield step, current_round.rewards, current_round.costs
            episode.record_action(i % arms)

    def start_policy(self) -> tuple[Policy, State]:
        policy = bind_environment_labels(self.policy, self.sampler)
        policy = policy.resolve(self.problem)
        return policy, create_initial_state(policy, self.problem)

    def run_steps(self, copy_policy: bool = False) -> Iterator[tuple[Policy, State, Step]]:
        """Yield before each decision. With `copy_policy`, each step uses a new policy object."""
        initial, state = self.start_policy()
        rng = np.random.default_rng(2)
        initial = deepcopy(initial) if copy_policy else initial  # isolated from concurrent runs
        for step, rewards, costs in self.generate_steps():
            policy = deepcopy(initial) if copy_policy else initial
            step.advice = query_python_experts(policy, step.context[None])[0]
            yield policy, state, step
            arm = select_validated_arm(policy, state, step, rng)
            step.costs = costs[arm]
            policy.update(state, step, arm, rewards.item(arm))

    def create_log(self) -> Log:
        """Return the steps as the log of a uniform policy."""
        problem, rng = self.problem, np.random.default_rng(6)
        steps, rewards, _ = zip(*self.generate_steps(), strict=True)
        actions = [rng.choice(step.offered) for step in steps]
        return Log(
            [step.context for step in steps] if problem.features else None,
            actions=[self.labels[action] for action in actions],
            rewards=np.array(rewards)[np.arange(HORIZON), actions],
            propensity=[1 / len(step.offered) for step in steps],
            arms=self.labels,
            available=[step.spread(1.0) > 0 for step in steps],
            arm_features=[step.arm_features for step in steps] if problem.arm_features else None,
        )


def can_select(policy: Policy, problem: Problem) -> bool:
    """Return whether `policy` starts on `problem` and makes a first decision without an error."""
    try:
        policy = policy.resolve(problem)
        state = create_initial_state(policy, problem)
    except Exception:
        return False
    return find_selection_error(policy, problem, state) is None

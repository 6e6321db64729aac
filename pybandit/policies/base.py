"""The policy interface: an initial state, action selection and an update rule.

A policy module imports the types in these methods' signatures from here.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, Self

import numpy as np
from numpy.random import Generator

from pybandit.core.arrays import FloatArray as FloatArray
from pybandit.core.labels import Label
from pybandit.core.limits import check_memory
from pybandit.core.problem import Problem as Problem
from pybandit.core.problem import RewardKind
from pybandit.core.registry import REGISTRY
from pybandit.core.state_layout import State as State
from pybandit.core.state_layout import StateLayout, get_shapes
from pybandit.errors import InputError
from pybandit.numerics.samplers import sample_categorical
from pybandit.policies.output_validation import validate_probabilities
from pybandit.policies.step import Step as Step

# The horizon for defaults that need one, when `Problem.horizon` is None.
ASSUMED_HORIZON = 10_000
REWARD_KIND_DESCRIPTIONS = {"binary": "0 or 1", "unit": "between 0 and 1", "real": "any number"}


class Policy(ABC):
    """The base class of bandit policies. A subclass defines `start`, `select` and `update`.

    A policy object holds immutable parameters only. Everything that it learns is in a state, a
    dict of float arrays, so one object can serve many runs. A user-defined policy is traced into
    a kernel for the Julia backend, and `check_policy` tests it.

    Attributes:
        rewards: The supported reward range: "binary", "unit" or "real".
        needs_context: Whether a problem without contexts is rejected.
        needs_arm_features: Whether a problem without arm features is rejected.
        learns: Whether `update` can change the policy's decisions.
        arm_index_keys: The keys of the state arrays whose entries are arm indices. When an
            environment replaces an arm, the entries that equal its index become -1.

    Examples:
        >>> import pybandit as pb
        >>> import numpy as np
        >>> class RoundRobin(pb.Policy):
        ...     def start(self, problem):
        ...         return {"pulls": np.zeros(problem.arms)}
        ...     def select(self, state, step, rng):
        ...         return step.best(-state["pulls"])
        ...     def update(self, state, step, arm, reward):
        ...         state["pulls"][arm] += 1
        >>> environment = pb.BernoulliBandit([0.2, 0.8])
        >>> pb.simulate(RoundRobin(), environment, horizon=10, seed=0).pulls.tolist()
        [[5, 5]]
    """

    learns: ClassVar[bool] = True
    needs_context: ClassVar[bool] = False
    needs_arm_features: ClassVar[bool] = False
    arm_index_keys: ClassVar[tuple[str, ...]] = ()
    # Whether all available arms are equally likely. It holds only for the class that sets it.
    is_uniform: ClassVar[bool] = False
    # Why an environment may not replace an arm, as a clause of the error message.
    fixed_arms_reason: ClassVar[str | None] = None
    # The NumPy call overhead of a step, beyond that of a simple policy. It guides backend="auto".
    reference_overhead_seconds: ClassVar[float] = 0.0
    # The key in saved files of each state array whose name differs from it.
    saved_state_keys: ClassVar[Mapping[str, str]] = {}

    @abstractmethod
    def start(self, problem: Problem) -> State:
        """Create the initial state of a run.

        Args:
            problem: The dimensions of the problem.

        Returns:
            A new dict of float arrays. Its keys and shapes stay fixed from then on.
        """

    @abstractmethod
    def select(self, state: State, step: Step, rng: Generator) -> int:
        """Select an action, without modifying the state.

        Args:
            state: The state of the run.
            step: The inputs of the decision.
            rng: The only source of randomness that the policy may use.

        Returns:
            One of `step.offered`.
        """

    @abstractmethod
    def update(self, state: State, step: Step, arm: int, reward: float) -> None:
        """Update the state in place with one reward.

        Args:
            state: The state of the run.
            step: The inputs of the decision that the reward belongs to.
            arm: The index of the selected arm.
            reward: The observed reward, in the range given by `rewards`.
        """

    def probabilities(self, state: State, step: Step) -> FloatArray | None:
        """Compute the action probabilities of `select`.

        Args:
            state: The state of the run.
            step: The inputs of the decision.

        Returns:
            (arms,) probabilities, 0 for unavailable arms, or None if they have no closed form.
        """
        return None

    def estimates(self, state: State, step: Step) -> FloatArray | None:
        """Estimate the expected reward of each arm.

        Args:
            state: The state of the run.
            step: The inputs of the decision.

        Returns:
            (arms,) estimates, or None if the policy has no reward model.
        """
        return None

    def scores(self, state: State, step: Step) -> FloatArray | None:
        """Compute the scores that rank the arms.

        Args:
            state: The state of the run.
            step: The inputs of the decision.

        Returns:
            (arms,) indices for an `IndexPolicy`. Otherwise the probabilities, else the
            estimates, else None.
        """
        probabilities = self.probabilities(state, step)
        return self.estimates(state, step) if probabilities is None else probabilities

    def tune(self, problem: Problem) -> Self:
        """Resolve the defaults that depend on the problem.

        An agent calls it again on the result, when it is loaded and when an arm is added.

        Args:
            problem: The dimensions of the problem.

        Returns:
            A policy with those parameters set: a copy, or this one if there are none.
        """
        return self

    @property
    def rewards(self) -> RewardKind:
        """The supported reward range. A subclass may override it with a class attribute."""
        return "real"

    @property
    def needs_probabilities(self) -> bool:
        """Whether `update` reads `step.probabilities`."""
        return False

    @property
    def reads_context(self) -> bool:
        """Whether the policy is known to read contexts, so that a decision requires one."""
        return self.needs_context or self.needs_arm_features

    @property
    def may_read_context(self) -> bool:
        """Whether contexts and arm features must be passed on, as to any user-defined policy."""
        return self.reads_context or self.is_user_defined

    @property
    def is_user_defined(self) -> bool:
        """Whether it is or wraps a user-defined class, which includes a subclass of a built-in."""
        inner = self.inner_policy
        return type(self) not in REGISTRY or (inner is not None and inner.is_user_defined)

    @property
    def inner_policy(self) -> Policy | None:
        """The policy that a wrapper delegates to."""
        return None

    @property
    def capacity_error(self) -> str | None:
        """The error message for an update that does not fit in the state, if that can happen."""
        return None

    @property
    def default_discount(self) -> float:
        """The discount of a simulation's `discounted_reward`, unless the caller passes one."""
        return 1.0

    def has_stopped(self, state: State) -> bool:
        """Return whether a best-arm identification has ended, so that `update` changes nothing.

        Args:
            state: The state of the run.
        """
        return False

    def resolve(self, problem: Problem) -> Self:
        """Check that the policy supports a problem, and call `tune`.

        Args:
            problem: The dimensions of the problem.

        Returns:
            The tuned policy.

        Raises:
            InputError: If the problem lacks features that the policy needs, or its rewards can
                be outside the supported range.
        """
        name, kinds = type(self).__name__, list(REWARD_KIND_DESCRIPTIONS)
        if self.needs_context and not problem.features:
            raise InputError(f"{name} needs contexts, but the problem has features=0")
        if self.needs_arm_features and not problem.arm_features:
            raise InputError(f"{name} needs features for each arm, but arm_features=0")
        if problem.rewards and kinds.index(problem.rewards) > kinds.index(self.rewards):
            expected, actual = map(REWARD_KIND_DESCRIPTIONS.get, (self.rewards, problem.rewards))
            raise InputError(f"{name} needs rewards that are {expected}, but they can be {actual}")
        return self.tune(problem)

    def bind_arm_labels(self, labels: Sequence[Label]) -> Self:
        """Return this policy with any parameter that names arms by label converted to indices.

        Args:
            labels: The label of each arm, in the order of their indices. Empty if the arms are
                shuffled, so that no index has a fixed label.
        """
        return self

    def extend_by_one_arm(self) -> Self:
        """Return this policy with its per-arm parameters, if any, extended to one more arm."""
        return self

    def extend_state(self, state: State, problem: Problem) -> State:
        """Extend the arrays that `Agent.add_arm` cannot extend by appending the new arm's prior.

        Args:
            state: The state of the run, without the new arm.
            problem: The dimensions of the problem, with the new arm last.

        Returns:
            Those arrays by name, with the shapes that `start(problem)` gives them.
        """
        return {}

    def create_state_layout(self, state: State) -> StateLayout:
        """Create the memory layout that the policy's kernel reads.

        Args:
            state: A state returned by `start`.
        """
        return StateLayout(get_shapes(state), padded=self.reads_context)

    def estimate_step_cost(self, problem: Problem) -> int:
        """Estimate how many floats a step accesses, to size slices and guide backend="auto".

        Args:
            problem: The dimensions of the problem.
        """
        return problem.arms

    def estimate_state_size(self, problem: Problem) -> int:
        """Estimate how many floats the state holds, for the memory check before `start`.

        Args:
            problem: The dimensions of the problem.
        """
        return self.estimate_step_cost(problem)


class IndexPolicy(Policy):
    """The base class of deterministic policies that select the arm with the highest score.

    A subclass defines `start`, `scores` and `update`, and inherits `select` and `probabilities`.

    Examples:
        >>> import pybandit as pb
        >>> import numpy as np
        >>> class LastReward(pb.IndexPolicy):
        ...     def start(self, problem):
        ...         return {"last": np.ones(problem.arms)}
        ...     def scores(self, state, step):
        ...         return state["last"]
        ...     def update(self, state, step, arm, reward):
        ...         state["last"][arm] = reward
        >>> environment = pb.BernoulliBandit([0.0, 1.0])
        >>> pb.simulate(LastReward(), environment, horizon=10, seed=0).pulls.tolist()
        [[1, 9]]
    """

    @abstractmethod
    def scores(self, state: State, step: Step) -> FloatArray:
        """Compute the index of every arm.

        Args:
            state: The state of the run.
            step: The inputs of the decision.

        Returns:
            (arms,) scores. `select` takes their argmax over the available arms.
        """

    def select(self, state: State, step: Step, rng: Generator) -> int:
        return step.best(self.scores(state, step), self)

    def probabilities(self, state: State, step: Step) -> FloatArray:
        return step.spread(1.0 * (step.offered == step.best(self.scores(state, step), self)))


class RandomizedPolicy(Policy):
    """The base class of policies that sample the arm from explicit action probabilities.

    A subclass defines `start`, `probabilities` and `update`. The inherited `select` draws one
    `random()`, and `update` receives the probabilities of the decision as `step.probabilities`.

    Examples:
        >>> import pybandit as pb
        >>> import numpy as np
        >>> class RewardMatching(pb.RandomizedPolicy):
        ...     rewards = "unit"
        ...     def start(self, problem):
        ...         return {"total": np.ones(problem.arms)}
        ...     def probabilities(self, state, step):
        ...         total = state["total"][step.offered]
        ...         return step.spread(total / total.sum())
        ...     def update(self, state, step, arm, reward):
        ...         state["total"][arm] += reward
        >>> environment = pb.BernoulliBandit([0.2, 0.8])
        >>> pb.simulate(RewardMatching(), environment, horizon=100, seed=0).pulls.tolist()
        [[6, 94]]
    """

    needs_probabilities = True

    @abstractmethod
    def probabilities(self, state: State, step: Step) -> FloatArray:
        """Compute the distribution that `select` samples from.

        Args:
            state: The state of the run.
            step: The inputs of the decision.

        Returns:
            (arms,) probabilities that sum to 1, with 0 for unavailable arms.
        """

    def select(self, state: State, step: Step, rng: Generator) -> int:
        step.probabilities = self.probabilities(state, step)
        if type(self) not in REGISTRY:
            validate_probabilities(self, step.probabilities, step.arms, step.offered)
            step.probabilities = step.probabilities.copy()  # `update` may modify the original
        return int(step.offered[sample_categorical(step.probabilities[step.offered], rng)])


def validate_policy(policy: object) -> None:
    if not isinstance(policy, Policy):
        raise InputError(f"expected a policy such as pb.UCB1(), not {policy!r}")


def compute_validated_probabilities(policy: Policy, state: State, step: Step) -> FloatArray | None:
    """Call `policy.probabilities`, and validate the result if the policy is user-defined."""
    probabilities = policy.probabilities(state, step)
    if probabilities is not None and policy.is_user_defined:
        validate_probabilities(
            policy.inner_policy or policy, probabilities, step.arms, step.offered
        )
    return probabilities


def create_initial_state(policy: Policy, problem: Problem) -> State:
    """Call `policy.start` after a memory check, and cast its result to float64."""
    name, size = type(policy).__name__, 8 * policy.estimate_state_size(problem)
    check_memory(size, f"{name}'s state", "use fewer arms or features")
    state = policy.start(problem)
    try:
        return {key: np.asarray(array, dtype=np.float64) for key, array in state.items()}
    except AttributeError, TypeError, ValueError:
        raise InputError(f"{name}.start must return a dict of arrays of numbers") from None

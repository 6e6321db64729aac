from abc import abstractmethod

from numpy.random import Generator

from pybandit.core.fields import float_field, positive_field, validated_dataclass
from pybandit.core.registry import register
from pybandit.policies.base import FloatArray, State, Step
from pybandit.policies.context_free.running_mean import RunningMeanPolicy


class EpsilonGreedyBase(RunningMeanPolicy):
    """Selects uniformly with probability epsilon, and otherwise the arm with the highest mean.

    Draws `random()` every step, and `integers(K)` only when that falls below epsilon.
    """

    @abstractmethod
    def get_epsilon(self, t: float) -> float:
        """Return the exploration probability.

        Args:
            t: The step number, from 1.
        """

    def select(self, state: State, step: Step, rng: Generator) -> int:
        if rng.random() < self.get_epsilon(step.t):
            return int(step.offered[rng.integers(len(step.offered))])
        return step.best(state["mean"])

    def probabilities(self, state: State, step: Step) -> FloatArray:
        epsilon = self.get_epsilon(step.t)
        probabilities = step.spread(epsilon / len(step.offered))
        probabilities[step.best(state["mean"])] += 1 - epsilon
        return probabilities


@register("policy", kernel="policies/context_free/epsilon_greedy.jl")
@validated_dataclass
class EpsilonGreedy(EpsilonGreedyBase):
    """Epsilon-greedy: explore uniformly with a constant probability, else select the highest mean.

        p = epsilon / K,  plus 1 - epsilon for the arm with the highest mean

    Args:
        epsilon: The exploration probability, in [0, 1].
        initial: The initial value of every mean, a finite number.
        step_size: A constant step size in (0, 1] for the means, or None for 1 / pulls.

    References:
        Sutton and Barto 2018, chapter 2.

    Raises:
        InputError: If a parameter is out of range.

    Examples:
        >>> import pybandit as pb
        >>> environment = pb.BernoulliBandit([0.2, 0.5, 0.8])
        >>> result = pb.simulate(pb.EpsilonGreedy(0.3), environment, horizon=200, seed=0)
        >>> result.pulls.tolist()
        [[23, 17, 160]]
    """

    epsilon: float = float_field(0.1, low=0, high=1)
    initial: float = float_field(0.0)
    step_size: float | None = positive_field(None, high=1)

    def get_epsilon(self, t: float) -> float:
        return self.epsilon

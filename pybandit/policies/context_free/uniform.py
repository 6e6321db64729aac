from dataclasses import dataclass

from numpy.random import Generator

from pybandit.core.registry import register
from pybandit.policies.base import FloatArray, Policy, Problem, State, Step


@register("policy", kernel="policies/context_free/uniform.jl")
@dataclass(frozen=True)
class Uniform(Policy):
    """Uniform random selection: the baseline for every learning policy.

        p = 1 / K

    It draws one `integers(K)` at each step, and learns nothing.

    Examples:
        >>> import pybandit as pb
        >>> environment = pb.BernoulliBandit([0.2, 0.5, 0.8])
        >>> result = pb.simulate(pb.Uniform(), environment, horizon=200, seed=0)
        >>> result.pulls.tolist()
        [[56, 79, 65]]
    """

    learns = False
    is_uniform = True

    def start(self, problem: Problem) -> State:
        return {}

    def select(self, state: State, step: Step, rng: Generator) -> int:
        return int(step.offered[rng.integers(len(step.offered))])

    def probabilities(self, state: State, step: Step) -> FloatArray:
        return step.spread(1 / len(step.offered))

    def update(self, state: State, step: Step, arm: int, reward: float) -> None:
        pass

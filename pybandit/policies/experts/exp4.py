from dataclasses import replace
from typing import Self

from pybandit.core.fields import positive_field, validated_dataclass
from pybandit.core.registry import register
from pybandit.policies.base import FloatArray, Problem, State, Step
from pybandit.policies.context_free.exp3 import compute_default_gamma
from pybandit.policies.experts.base import ExponentialWeightsPolicy


@register("policy", kernel="policies/experts/exp4.jl")
@validated_dataclass
class EXP4(ExponentialWeightsPolicy):
    """EXP4: exponential weights over the advice of N experts, for rewards in [0, 1].

        p = (1 - gamma) sum(softmax(log_weight) advice) + gamma / K
        log_weight += (gamma / K) advice[arm] reward / p[arm]

    If one expert is uniform, the default gamma bounds the expected regret against the best expert
    by 2.63 sqrt(T K ln N).

    Args:
        experts: An expert or a list of them: `UniformExpert`, `ConstantExperts`, `LinearExperts`,
            `RandomExperts`, `TableExperts`, or a function or a model with `predict` that maps
            (rows, features) contexts to (rows,) arms or (rows, arms) probabilities. A classifier,
            strings and a frame's columns give arm labels, and other numbers indices. By default
            `UniformExpert()`, `ConstantExperts()` and, if there are contexts, `RandomExperts()`.
        gamma: The weight of uniform exploration, in (0, 1]. By default
            min(1, sqrt(K ln N / ((e - 1) T))), or 0.1 if the horizon T is unknown.

    References:
        Auer, Cesa-Bianchi, Freund and Schapire 2002.

    Raises:
        InputError: If a parameter is out of range.

    Examples:
        >>> import pybandit as pb
        >>> environment = pb.DiscreteBandit([[0.9, 0.1], [0.1, 0.9]])
        >>> result = pb.simulate(pb.EXP4(), environment, horizon=100, seed=0)
        >>> result.regret.round(1).tolist()
        [14.4]
    """

    gamma: float | None = positive_field(None, high=1)

    def tune(self, problem: Problem) -> Self:
        return replace(self, gamma=self.resolve_default(self.gamma, compute_default_gamma, problem))

    def probabilities(self, state: State, step: Step) -> FloatArray:
        assert self.gamma
        return self.compute_mixture(state["log_weight"], self.gamma / len(step.offered), step)

    def update(self, state: State, step: Step, arm: int, reward: float) -> None:
        assert self.gamma
        if reward == 0:
            return
        expert_rewards = self.estimate_expert_rewards(step, arm, reward)
        state["log_weight"] += self.gamma / len(step.offered) * expert_rewards

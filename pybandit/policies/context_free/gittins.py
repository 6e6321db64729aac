import numpy as np

from pybandit.core.fields import float_field, validated_dataclass
from pybandit.core.registry import register
from pybandit.policies.base import FloatArray, IndexPolicy, Problem, State, Step
from pybandit.policies.context_free.gittins_table import MAX_DISCOUNT, compute_bonus_table


@register("policy", kernel="policies/context_free/gittins.jl")
@validated_dataclass
class Gittins(IndexPolicy):
    """The Gittins index policy for rewards of 0 or 1, with a uniform prior on each arm's mean.

        score = gittins_index(1 + successes, 1 + failures, discount)

    It maximizes the expected discounted reward, and may converge to a suboptimal arm. Departure
    from the paper: indices are tabulated, to within 1e-3, for an arm's first 100 to 400 pulls.
    After that, the bonus over the mean is the last row's at the same success rate, scaled as
    1 / pulls.

    Args:
        discount: The discount factor, in [0, 0.999]. Each process builds the table once, which is
            slow near 0.999.

    References:
        Gittins 1979.

    Raises:
        InputError: If a parameter is out of range.

    Examples:
        >>> import pybandit as pb
        >>> environment = pb.BernoulliBandit([0.2, 0.5, 0.8])
        >>> result = pb.simulate(pb.Gittins(0.9), environment, horizon=200, seed=0)
        >>> result.pulls.tolist()
        [[1, 1, 198]]
    """

    discount: float = float_field(0.9, low=0, high=MAX_DISCOUNT)
    rewards = "binary"

    @property
    def default_discount(self) -> float:
        return self.discount

    @property
    def bonus(self) -> FloatArray:
        """The index minus the posterior mean, by [pulls, successes]."""
        return compute_bonus_table(self.discount)

    def start(self, problem: Problem) -> State:
        return {
            "pulls": np.zeros(problem.arms),
            "successes": np.zeros(problem.arms),
            "index": np.full(problem.arms, 0.5 + self.bonus[0, 0]),
        }

    def scores(self, state: State, step: Step) -> FloatArray:
        return state["index"]

    def estimates(self, state: State, step: Step) -> FloatArray:
        return (state["successes"] + 1) / (state["pulls"] + 2)

    def update(self, state: State, step: Step, arm: int, reward: float) -> None:
        n = state["pulls"][arm] = state["pulls"][arm] + 1
        successes = state["successes"][arm] = state["successes"][arm] + reward
        row = min(n, len(self.bonus) - 1)
        column = successes * row / n
        left, right = self.bonus[int(row), int(column) : int(column) + 2]
        bonus = left + (right - left) * (column - int(column))
        state["index"][arm] = (successes + 1 + bonus * (row + 2)) / (n + 2)

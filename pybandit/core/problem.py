"""The description of a bandit problem that a policy is initialized with."""

from dataclasses import dataclass
from typing import Literal

from pybandit.core.registry import register

RewardKind = Literal["binary", "unit", "real"]


@register("record", keys="arms features arm_features horizon contexts budgets rewards")
@dataclass(frozen=True)
class Problem:
    """The dimensions of a bandit problem, as given by an environment, a log or an agent.

    `Policy.start` and `Policy.tune` receive one.

    Attributes:
        arms: The number of arms.
        features: The length of a context; 0 when there is none.
        arm_features: The length of an arm's feature vector; 0 when there are none.
        horizon: The expected number of rewards, or None if unknown.
        contexts: The number of distinct contexts, or None if unknown.
        budgets: The budget of each resource; empty when there are none.
        rewards: The reward range: "binary" for 0 or 1, "unit" for [0, 1], "real" for any number,
            or None if unknown.

    Examples:
        >>> import pybandit as pb
        >>> problem = pb.Problem(arms=3, horizon=1000)
        >>> pb.Greedy().start(problem)["mean"].tolist()
        [0.0, 0.0, 0.0]
    """

    arms: int
    features: int = 0
    arm_features: int = 0
    horizon: int | None = None
    contexts: int | None = None
    budgets: tuple[float, ...] = ()
    rewards: RewardKind | None = None

    @property
    def resources(self) -> int:
        """The number of resources."""
        return len(self.budgets)

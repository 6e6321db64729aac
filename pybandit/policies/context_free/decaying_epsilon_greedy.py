from pybandit.core.fields import float_field, positive_field, validated_dataclass
from pybandit.core.registry import register
from pybandit.policies.context_free.epsilon_greedy import EpsilonGreedyBase


@register("policy", kernel="policies/context_free/decaying_epsilon_greedy.jl")
@validated_dataclass
class DecayingEpsilonGreedy(EpsilonGreedyBase):
    """Epsilon-greedy with an exploration probability that decays as 1 / t.

        epsilon = min(1, scale / t)

    The paper's regret bound needs a scale of several times K / gap^2. The default of 1 is the
    textbook 1 / t, which explores so little that many runs converge to a suboptimal arm.

    Args:
        scale: The numerator of the schedule, at least 0.
        initial: The initial value of every mean, a finite number.
        step_size: A constant step size in (0, 1] for the means, or None for 1 / pulls.

    References:
        Auer, Cesa-Bianchi and Fischer 2002.

    Raises:
        InputError: If a parameter is out of range.

    Examples:
        >>> import pybandit as pb
        >>> environment = pb.BernoulliBandit([0.2, 0.5, 0.8])
        >>> policy = pb.DecayingEpsilonGreedy(scale=20)
        >>> result = pb.simulate(policy, environment, horizon=200, seed=0)
        >>> result.pulls.tolist()
        [[15, 20, 165]]
    """

    scale: float = float_field(1.0, low=0)
    initial: float = float_field(0.0)
    step_size: float | None = positive_field(None, high=1)

    def get_epsilon(self, t: float) -> float:
        return min(self.scale / t, 1.0)

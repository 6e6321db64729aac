from pybandit.core.fields import float_field, positive_field, validated_dataclass
from pybandit.core.registry import register
from pybandit.policies.base import FloatArray, IndexPolicy, State, Step
from pybandit.policies.context_free.running_mean import RunningMeanPolicy


@register("policy", kernel="policies/context_free/greedy.jl")
@validated_dataclass
class Greedy(RunningMeanPolicy, IndexPolicy):
    """Greedy selection of the arm with the highest mean reward so far.

        mean[arm] += (reward - mean[arm]) / pulls[arm],  or  step_size (reward - mean[arm])

    Args:
        initial: The initial value of every mean, a finite number. An optimistic value, above the
            best mean, makes it try every arm.
        step_size: A constant step size in (0, 1] for the means, which discounts old rewards, or
            None for 1 / pulls.

    References:
        Sutton and Barto 2018, chapter 2.

    Raises:
        InputError: If a parameter is out of range.

    Examples:
        >>> import pybandit as pb
        >>> environment = pb.BernoulliBandit([0.2, 0.5, 0.8])
        >>> policy = pb.Greedy(initial=2.0, step_size=0.1)
        >>> result = pb.simulate(policy, environment, horizon=200, seed=0)
        >>> result.pulls.tolist()
        [[13, 22, 165]]
    """

    initial: float = float_field(0.0)
    step_size: float | None = positive_field(None, high=1)

    def scores(self, state: State, step: Step) -> FloatArray:
        return state["mean"]

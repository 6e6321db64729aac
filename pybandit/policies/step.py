"""What a policy sees at one decision."""

import sys
from dataclasses import dataclass
from math import isnan

import numpy as np

from pybandit.core.arrays import FloatArray, IntArray
from pybandit.policies.output_validation import make_score_error

_EMPTY = np.empty(0)


@dataclass(slots=True)
class Step:
    """The inputs of one decision, which pybandit passes to the methods of a `Policy`.

    A policy must not modify the arrays. Those that do not apply to the problem are empty.

    Attributes:
        t: The number of updates so far plus one, as a float.
        arms: The number of arms.
        offered: The indices of the available arms, in increasing order.
        context: (features,) the context.
        arm_features: (arms, k) the features of each arm.
        advice: (experts, arms) the advice of the policy's experts that are Python callables.
        probabilities: (arms,) in `update` of a `RandomizedPolicy`, the action probabilities at
            the time of the decision.
        costs: (resources,) in `update`, the cost of the action in each resource.

    Examples:
        >>> import pybandit as pb
        >>> import numpy as np
        >>> empty = np.empty(0)
        >>> step = pb.Step(1.0, 3, np.array([0, 2]), empty, empty, empty, empty, empty)
        >>> step.best(np.array([0.1, 0.9, 0.5]))
        2
        >>> step.spread(0.5).tolist()
        [0.5, 0.0, 0.5]
    """

    t: float
    arms: int
    offered: IntArray
    context: FloatArray
    arm_features: FloatArray
    advice: FloatArray
    probabilities: FloatArray
    costs: FloatArray

    def best(self, scores: FloatArray, policy: object = None) -> int:
        """Take the argmax over the available arms.

        Args:
            scores: (arms,) a score for every arm. It may be infinite.
            policy: The policy whose `scores` method an error names. By default it names the caller.

        Returns:
            The available arm with the highest score. Ties go to the lowest index, and only equal
            floats are tied: rounding can separate scores that are equal in exact arithmetic.

        Raises:
            InputError: If the score of an available arm is NaN, or there are too few scores.
        """
        arm, arms, offered = 0, self.arms, self.offered
        if scores.size >= arms:
            is_all_offered = len(offered) == arms
            arm = int(scores.argmax() if is_all_offered else offered[scores[offered].argmax()])
            if not isnan(scores.item(arm)):  # `argmax` finds the first NaN, if there is one
                return arm
        caller = sys._getframe(1).f_code.co_qualname
        method = caller if policy is None else f"{type(policy).__name__}.scores"
        raise make_score_error(method, scores, arm, arms)

    def spread(self, values: FloatArray | float) -> FloatArray:
        """Scatter values of the available arms into an array over all arms.

        Args:
            values: One value for each of `offered`, or a scalar for all of them.

        Returns:
            An (arms,) array with `values` at the available arms and 0 elsewhere.
        """
        result = np.zeros(self.arms)
        result[self.offered] = values
        return result


def create_initial_step(arms: int) -> Step:
    """Create the step for t = 1, with every arm available and the other arrays empty."""
    return Step(1.0, arms, np.arange(arms), _EMPTY, _EMPTY, _EMPTY, _EMPTY, _EMPTY)

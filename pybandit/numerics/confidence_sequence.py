"""A confidence sequence for a mean, and the test of two arms. docs/best-arm.md derives both."""

from typing import Any

import numpy as np

from pybandit.numerics.elementary import log

# The precision of the mixture's prior, in rewards. A larger one trades width at small counts for
# width at large counts.
_PRIOR_COUNT = 10.0


def compute_radius(count: Any, squared_deviations: Any, deviation: Any, odds: float) -> Any:
    """Compute the half-width of an interval that holds at all counts at once.

    The first three arguments are scalars, or arrays with an element for each arm.

    Args:
        count: The number of rewards.
        squared_deviations: The sum of their squared deviations from their mean.
        deviation: How far from that mean a rare reward may be that is not among them.
        odds: 1 / the probability that the interval ever misses the true mean.

    Returns:
        The radius, which is infinite until `count` exceeds the threshold.
    """
    n = np.maximum(count, 1.0)
    level = (n + _PRIOR_COUNT) * log((n + _PRIOR_COUNT) * (odds * odds * (1 / _PRIOR_COUNT)))
    is_finite = n * n > level  # `level` is n times the threshold
    slack = np.where(is_finite, n * n - level, 1.0)
    factor = 1 / (n * slack)  # one division serves both quotients
    weight, inverse = level * n * factor, slack * factor
    variance = squared_deviations * inverse + weight * (deviation * deviation)
    return np.where(is_finite, np.sqrt(weight * variance), np.inf)


def is_separated(gap: Any, leader_radius: Any, radius: Any) -> Any:
    """Test whether the leader's mean and another, which is `gap` away, differ significantly."""
    return gap * gap > leader_radius * leader_radius + radius * radius

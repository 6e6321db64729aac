"""The probability that one of several independent unimodal variables is the maximum.

    P = integral of pdf_index(y) * product of cdf_other(y)

All densities are evaluated on one grid, center + scale * sinh(t) for evenly spaced t. Running sums
give the CDFs and their normalizers, so a distribution needs only an unnormalized log density. The
center is where the integrand starts to rise. A density that varies above it is at least about as
wide as its distance from it, so this one grid resolves widths that differ by orders of magnitude.
"""

from collections.abc import Callable, Sequence
from math import inf, sqrt

import numpy as np

from pybandit.core.arrays import FloatArray
from pybandit.numerics.elementary import exp, log
from pybandit.numerics.sums import ordered_sum

# The mode, the standard deviation of a normal approximation there (the width), and the distance
# from it beyond which the mass is negligible (the radius). For tens of variables, Python's floats
# are faster than NumPy's calls.
type Variable = tuple[float, float, float]
# Maps a slice of the variables and the nodes to a (variables, nodes) array.
type LogDensity = Callable[[slice, FloatArray], FloatArray]

MIN_PROBABILITY = 1e-30
_NODES_PER_UNIT = 6  # of t
_MAX_NODES_PER_SIDE = 192
_CENTER_OFFSET, _LOWER_BOUND_OFFSET = 1.5, 4.0  # standard deviations below a mode
_MIN_RELATIVE_SCALE = 0.03  # a narrower density acts as a step, and needs no finer grid
_MIN_LOG_DENSITY = -100.0  # relative to the peak, which avoids slow subnormal numbers
_SQUARING_COUNT = 9
_TOLERANCE, _MAX_PASSES = 0.02, 3
_MIN_REFINED_PROBABILITY = 1e-15  # below this, the terms do not locate the integrand
_BLOCK_SIZE = 256  # variables evaluated at once, which bounds the memory

_EXP_T = exp((np.arange(-_MAX_NODES_PER_SIDE, _MAX_NODES_PER_SIDE) + 0.5) / _NODES_PER_UNIT)
_SINH_T, _COSH_T = 0.5 * (_EXP_T - 1 / _EXP_T), 0.5 * (_EXP_T + 1 / _EXP_T)


def integrate_maximum(variables: Sequence[Variable], log_density: LogDensity, index: int) -> float:
    """Compute the probability that the variable `index` is the maximum.

    Args:
        variables: The mode, width and radius of each variable.
        log_density: The log densities, each up to a constant.
        index: The index of the variable.

    Returns:
        A probability from `MIN_PROBABILITY` to 1.
    """
    center, scale = _choose_grid(variables, index)
    for _ in range(_MAX_PASSES):
        grid_radius = max([abs(mode - center) + radius for mode, _, radius in variables])
        extent = log(2 * grid_radius / scale)
        side_count = 4 + 4 * int(min(_MAX_NODES_PER_SIDE / 4 - 1, extent * (_NODES_PER_UNIT / 4)))
        window = slice(_MAX_NODES_PER_SIDE - side_count, _MAX_NODES_PER_SIDE + side_count)
        nodes, weights = center + scale * _SINH_T[window], _COSH_T[window]
        terms, normalizer = _compute_integrand(log_density, len(variables), index, nodes, weights)
        total, even_total = float(ordered_sum(terms)), float(ordered_sum(terms[::2]))
        if (probability := total / normalizer) < _MIN_REFINED_PROBABILITY:
            break
        # The rule on every second node estimates the error. The maximum of many variables, for
        # one, is narrower than `_choose_grid` expects.
        if abs(total - 2 * even_total) <= _TOLERANCE * total:
            break
        steepest = int((terms[1:] - terms[:-1]).argmax())
        center, scale = nodes.item(steepest), scale * weights.item(steepest) / _NODES_PER_UNIT
    return min(max(MIN_PROBABILITY, probability), 1.0)


def _choose_grid(variables: Sequence[Variable], index: int) -> tuple[float, float]:
    """Return the center and scale of the grid.

    In the normal approximation, each density times that of `index` is another normal. The one with
    the highest lower bound limits the integrand.
    """
    (mode, width, _), highest, center, scale = variables[index], -inf, 0.0, 0.0
    for i, (other_mode, other_width, _) in enumerate(variables):
        share = 1.0 if i == index else width * width / (other_width * other_width + width * width)
        product_mode, product_width = mode + (other_mode - mode) * share, other_width * sqrt(share)
        if (lower_bound := product_mode - _LOWER_BOUND_OFFSET * product_width) > highest:
            highest, scale = lower_bound, product_width
            center = product_mode - _CENTER_OFFSET * scale
    return center, max(scale, _MIN_RELATIVE_SCALE * width)


def _compute_integrand(
    log_density: LogDensity, count: int, index: int, nodes: FloatArray, weights: FloatArray
) -> tuple[FloatArray, float]:
    """Return the term of each node, and the normalizer of the density of `index`."""
    terms, normalizer = np.empty(0), 1.0
    for first in range(0, count, _BLOCK_SIZE):
        logs = log_density(slice(first, first + _BLOCK_SIZE), nodes)
        masses = _compute_density(logs - np.maximum.reduce(logs, axis=1)[:, None]) * weights
        sums = np.add.accumulate(masses, axis=1)
        # The trapezoidal rule, with the first Euler-Maclaurin correction.
        factors, corrections = sums - 0.5 * masses, masses * (1 / 24)
        factors[:, :-1] -= corrections[:, 1:]
        factors[:, 1:] += corrections[:, :-1]
        factors = np.minimum(np.maximum(factors / sums[:, -1:], 0.0), 1.0)
        if 0 <= (row := index - first) < _BLOCK_SIZE:
            factors[row], normalizer = masses[row], sums.item(row, -1)
        if first:
            factors[0] *= terms
        terms = np.multiply.reduce(factors)
    return terms, normalizer


def _compute_density(logs: FloatArray) -> FloatArray:
    """Approximate 2^n e^x by (1 + (1 + x / n)^2)^n, in a third of the time of `exp`.

    With n = 512, the relative error is 0.06% at x = -10 and 0.5% at x = -20.
    """
    root = 1.0 + np.maximum(logs, _MIN_LOG_DENSITY) * 0.5**_SQUARING_COUNT
    density = 1.0 + root * root
    for _ in range(_SQUARING_COUNT):
        density *= density
    return density

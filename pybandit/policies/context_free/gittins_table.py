"""The Gittins index of a Bernoulli arm: the retirement reward at which continuing breaks even."""

from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from math import ceil

import numpy as np

from pybandit.core.arrays import FloatArray
from pybandit.core.validation import validate_float, validate_positive

MAX_DISCOUNT = 0.999


def gittins_index(a: float, b: float, discount: float = 0.9) -> float:
    """Compute the Gittins index of a Bernoulli arm with a Beta(a, b) posterior.

    The index is the constant reward per step at which retiring and continuing have equal value.

    Args:
        a: The posterior count of successes, above 0.
        b: The posterior count of failures, above 0.
        discount: The discount factor, in [0, 0.999].

    Returns:
        The index, to within 1e-5.

    Raises:
        InputError: If a parameter is out of range.

    Examples:
        >>> import pybandit as pb
        >>> round(pb.gittins_index(1, 1, discount=0.9), 4)
        0.7029
    """
    a, b = validate_positive("a", a), validate_positive("b", b)
    discount = validate_float("discount", discount, 0, MAX_DISCOUNT)
    low, high = a / (a + b), 1.0
    while high - low > 1e-7:
        thresholds = low + (high - low) * (np.arange(6) / 5)
        advantages = _iterate_advantages(a, b, discount, thresholds, _get_lookahead_depth(discount))
        root_advantage = deque(advantages, maxlen=1)[0]
        below = np.count_nonzero(root_advantage[0, 1:-1] > 0)
        low, high = thresholds[below], thresholds[below + 1]
    return float(low + high) / 2


@lru_cache(maxsize=8)
def compute_bonus_table(discount: float) -> FloatArray:
    """Tabulate the index minus the posterior mean, by [pulls, successes], for a uniform prior."""
    pulls = min(max(100, ceil(2 / (1 - discount))), 400)
    grid = np.arange(513) / 512
    thresholds = grid * grid * (3 - 2 * grid)  # denser near 0 and 1, as click rates require
    table = np.zeros((pulls + 1, pulls + 2))
    depth = pulls + _get_lookahead_depth(discount)
    for advantage in _iterate_advantages(1.0, 1.0, discount, thresholds, depth):
        n = len(advantage) - 1
        if n <= pulls:
            successes = np.arange(n + 1)
            below = np.count_nonzero(advantage[:, 1:-1] > 0, axis=1)
            gain, loss = advantage[successes, below], advantage[successes, below + 1]
            index = thresholds[below] + np.diff(thresholds)[below] * (gain / (gain - loss))
            table[n, : n + 1] = index - (successes + 1) / (n + 2)
    table.flags.writeable = False
    return table


def _get_lookahead_depth(discount: float) -> int:
    return ceil(5 / (1 - discount))


def _iterate_advantages(
    a: float, b: float, discount: float, thresholds: FloatArray, depth: int
) -> Iterator[FloatArray]:
    """Yield the advantage of continuing over retiring after n pulls, for n from depth - 1 to 0.

    Each array is indexed by [successes, threshold]. Values are per step, so retiring has the
    value of the threshold. The posterior is not updated after `depth` pulls.
    """
    value = np.maximum((a + np.arange(depth + 1)[:, None]) / (a + b + depth), thresholds)
    for n in range(depth - 1, -1, -1):
        p = (a + np.arange(n + 1)[:, None]) / (a + b + n)
        pull = (1 - discount) * p + (discount * p) * value[1:] + (discount * (1 - p)) * value[:-1]
        yield pull - thresholds
        value = np.maximum(pull, thresholds)

"""Test the hypothesis that the logging policy was uniform over the available arms."""

from collections.abc import Sequence

import numpy as np

from pybandit.core.arrays import FloatArray, IntArray
from pybandit.core.labels import Label
from pybandit.errors import InputError

SIGNIFICANCE = 1e-6
# Below this expected count, the chi-square approximation underestimates the far tail.
_MIN_EXPECTED_COUNT = 20


def compute_uniformity_p_value(counts: IntArray, expected: FloatArray) -> float:
    """Return the smaller of Pearson's p-value and the Bonferroni-corrected binomial p-value.

    Availability that varies by row only reduces the variance, so both tests are conservative.
    """
    from scipy.special import bdtr, bdtrc, chdtrc

    counts, expected = counts[expected > 0], expected[expected > 0]
    row_count, arm_count = int(counts.sum()), len(counts)
    shares = np.minimum(expected / row_count, 1.0)
    tails = np.minimum(bdtr(counts, row_count, shares), bdtrc(counts - 1, row_count, shares))
    p_value = min(1.0, 2 * arm_count * float(tails.min()))
    if arm_count > 1 and expected.min() >= _MIN_EXPECTED_COUNT:
        statistic = ((counts - expected) ** 2 / expected).sum()
        return min(p_value, float(chdtrc(arm_count - 1, statistic)))
    return p_value


def check_uniform(labels: Sequence[Label], counts: IntArray, expected: FloatArray | None) -> None:
    """Raise if the test rejects. `labels` includes dropped arms. None expects equal counts."""
    if expected is None:
        expected = np.full(len(counts), counts.sum() / len(counts))
    if compute_uniformity_p_value(counts, expected) < SIGNIFICANCE:
        index = int(np.argmax((counts - expected) ** 2 / np.maximum(expected, 1e-9)))
        raise InputError(
            f'propensity="uniform" contradicts the log (p < {SIGNIFICANCE:g}): arm '
            f"{labels[index]!r} has {counts[index]:,} rows where about {expected[index]:,.0f} "
            'are expected. Pass the logged propensities, or "estimate" to fit them'
        )

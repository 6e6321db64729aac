"""Arguments that cover the whole domain of `exp` and of `log`."""

import numpy as np

from pybandit.numerics import exp


def sample_arguments(function):
    rng = np.random.default_rng(0)
    if function is exp:
        return np.concatenate([rng.uniform(-745, 709.78, 3000), rng.uniform(-1, 1, 3000), [0.0]])
    any_positive = rng.integers(1, 0x7FF0 << 48, 3000).view(np.float64)
    return np.concatenate([any_positive, rng.uniform(0.5, 2, 3000), [5e-324, 1e-310, 1.0]])

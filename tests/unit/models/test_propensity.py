import numpy as np
import pytest
from scipy.optimize import approx_fprime

from pybandit.logs import Log
from pybandit.models.propensity import PropensityModel


def test_propensity_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    available = rng.random((50, 3)) < [1, 0.7, 0.7]
    actions = np.argmax(rng.random((50, 3)) * available, axis=1)
    columns = {"actions": actions, "rewards": actions, "available": available, "propensity": 1}
    batch = next(Log(rng.normal(size=(50, 2)), **columns).iter_chunks())
    grouped, point = PropensityModel(batch, 3, np.arange(50), 2)._group(batch), rng.normal(size=10)
    expected = approx_fprime(point, lambda parameters: grouped.compute_loss(parameters)[0])
    assert grouped.compute_loss(point)[1] == pytest.approx(expected, abs=1e-4)

"""EXP3 against manually computed updates."""

from math import e, exp, log, sqrt

import numpy as np
from pytest import approx  # noqa: PT013

import pybandit as pb

from support.policy_harness import PolicyHarness


def test_exp3_update_is_importance_weighted(backend):
    harness = PolicyHarness(pb.EXP3(0.3), backend, 3).update(
        [1], [0.5], probabilities=[0.5, 0.25, 0.25]
    )
    weights = np.array([1, exp(0.1 * 0.5 / 0.25), 1])
    assert harness.get_probabilities() == approx(0.7 * weights / weights.sum() + 0.1)


def test_exp3_default_gamma_depends_on_horizon():
    def get_gamma(**dimensions):
        return pb.EXP3().resolve(pb.Problem(10, **dimensions)).gamma

    assert get_gamma(horizon=5000) == approx(sqrt(10 * log(10) / ((e - 1) * 5000)))
    assert (get_gamma(horizon=5), get_gamma()) == (1, 0.1)


def test_exp3_log_weight_shift_preserves_probabilities(backend):
    harness = PolicyHarness(pb.EXP3(0.5), backend, 2).update([0, 1] * 200 + [0], [1] * 401)
    assert harness.state["log_weight"].max() < 64  # without the shift they would be 100.5 and 100
    assert harness.get_probabilities()[0] == approx(0.5 / (1 + exp(-0.5)) + 0.25)

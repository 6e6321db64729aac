"""The optimization problem of ILOVETOCONBANDITS."""

from math import log, sqrt

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import pybandit as pb

from support.policy_harness import PolicyHarness


@pytest.mark.parametrize("psi", [1, 100])
def test_ilovetoconbandits_weights_satisfy_constraints(psi, backend):
    rng, (t, arms, count) = np.random.default_rng(0), (256, 4, 20)
    table, context_indices = rng.integers(arms, size=(count, 6)), rng.integers(6, size=t)
    actions = rng.integers(arms, size=t)
    rewards = actions == table[3, context_indices]
    policy = pb.ILoveToConBandits(pb.TableExperts(table), psi=psi, sample=t)
    harness = PolicyHarness(policy, backend, arms, features=6)
    harness.update(actions, rewards, np.eye(6)[context_indices])

    mu = 0.1 * sqrt(log(16 * t * t * count / 0.05) / (arms * t))
    value = ((table[:, context_indices] == actions) * rewards * arms).mean(axis=1)
    b, weight = (value.max() - value) / (psi * mu), harness.state["weight"]
    probabilities = (1 - arms * mu) * np.tensordot(weight, np.eye(arms)[table], 1) + mu
    variance = (1 / probabilities[context_indices, table[:, context_indices]]).mean(axis=1)
    assert weight.min() >= 0
    assert weight.sum() == approx(1)
    assert weight @ b <= 2 * arms
    assert (variance <= 2 * arms + b + 1e-5).all()
    assert harness.select(6, np.eye(6))[1] == approx(probabilities)
    if psi == 100:  # all weight on the best expert would violate the constraint
        assert (
            (table[:, context_indices] != table[3, context_indices]).mean(axis=1) / mu
            > 2 * arms + b
        ).any()

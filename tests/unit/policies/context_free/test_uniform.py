"""Uniform random selection."""

import numpy as np
from pytest import approx  # noqa: PT013

import pybandit as pb

from support.policy_harness import create_updated_harness


def test_uniform_gives_equal_probability_to_available_arms(backend):
    actions, probabilities = create_updated_harness(pb.Uniform(), backend).select(
        4000, available=[1, 0, 1]
    )
    assert (probabilities == [0.5, 0, 0.5]).all()
    assert np.bincount(actions) / 4000 == approx([0.5, 0, 0.5], abs=0.03)

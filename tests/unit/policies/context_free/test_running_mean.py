"""Greedy, epsilon-greedy and softmax against manually computed updates."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import pybandit as pb

from support.policy_harness import PolicyHarness, create_updated_harness


def test_greedy_selects_highest_sample_mean(backend):
    harness = create_updated_harness(pb.Greedy(initial=5), backend)
    assert harness.get_estimates() == approx([2 / 3, 1 / 2, 1 / 4])
    assert harness.get_probabilities().tolist() == [1, 0, 0]


def test_greedy_with_step_size_decays_initial_value(backend):
    harness = create_updated_harness(pb.Greedy(initial=5, step_size=0.5), backend)
    # Arm 0 takes the values 5, 3, 1.5 and 1.25.
    assert harness.get_estimates().tolist() == [1.25, 2.75, 2.625]
    assert harness.get_probabilities().tolist() == [0, 1, 0]


def test_greedy_breaks_ties_by_lowest_available_arm(backend):
    assert PolicyHarness(pb.Greedy(), backend, 3).select(available=[0, 1, 1])[0] == 1


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (pb.EpsilonGreedy(0.3), [0.8, 0.1, 0.1]),
        (pb.DecayingEpsilonGreedy(), [16 / 18, 1 / 18, 1 / 18]),  # the sixth step
        (pb.DecayingEpsilonGreedy(scale=3), [2 / 3, 1 / 6, 1 / 6]),
        (pb.DecayingEpsilonGreedy(scale=30), [1 / 3] * 3),
        (pb.Softmax(1 / 12), np.exp([8, 6, 3]) / np.exp([8, 6, 3]).sum()),
    ],
)
def test_epsilon_greedy_and_softmax_sample_from_reported_probabilities(policy, expected, backend):
    harness = create_updated_harness(policy, backend)
    assert harness.get_probabilities() == approx(expected)
    assert harness.sample_frequencies(3000) == approx(expected, abs=0.03)

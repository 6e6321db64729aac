"""The advice of each expert type, and the default pool."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import pybandit as pb

from support.policy_harness import PolicyHarness


def get_advice(experts, context, backend, available=None):
    """Return one expert's advice, as the probabilities of EXP4 with a negligible gamma."""
    harness = PolicyHarness(pb.EXP4(experts, gamma=1e-20), backend, 3, features=len(context))
    return harness.get_probabilities(context, available=available)


class ThresholdModel:
    def predict(self, contexts):
        return (contexts[:, 0] > 0) * 2


@pytest.mark.parametrize(
    ("expert", "available", "expected"),
    [
        (pb.UniformExpert(), None, [1 / 3] * 3),
        (pb.ConstantExperts([2]), None, [0, 0, 1]),
        (pb.ConstantExperts([2]), [1, 1, 0], [0.5, 0.5, 0]),
        (pb.LinearExperts([[[1, 0], [0, 1], [1, -1]]]), None, [0, 1, 0]),
        (pb.LinearExperts([[[1, 0], [0, 1], [1, -1]]]), [1, 0, 1], [1, 0, 0]),
        (pb.TableExperts([[0, 1]], [[5, 5], [1, 2]]), None, [0, 1, 0]),
        (pb.TableExperts([[0, 1]]), None, [1 / 3] * 3),
        (pb.TableExperts([[[0.1, 0.3, 0.6]]], [[1, 2]]), [1, 1, 0], [0.25, 0.75, 0]),
        (lambda contexts: np.tile([0.2, 0.3, 0.5], (len(contexts), 1)), None, [0.2, 0.3, 0.5]),
        (ThresholdModel(), None, [0, 0, 1]),
    ],
)
def test_expert_advice_matches_documentation(expert, available, expected, backend):
    assert get_advice(expert, [1, 2], backend, available) == approx(expected)


def test_random_experts_equal_seeded_linear_experts():
    weights = np.random.default_rng(7).standard_normal((5, 3, 2))
    random, linear = (
        pb.EXP4(experts).resolve(pb.Problem(3, 2))
        for experts in (pb.RandomExperts(5, seed=7), pb.LinearExperts(weights))
    )
    assert random == linear


def test_default_pool_matches_documentation():
    experts = [pb.UniformExpert(), pb.ConstantExperts(), pb.RandomExperts(32, seed=0)]
    for problem, expected in [(pb.Problem(3, 2), experts), (pb.Problem(3), experts[:2])]:
        assert pb.EXP4().resolve(problem) == pb.EXP4(expected).resolve(problem)

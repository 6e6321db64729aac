"""The Gittins index against published values and an independent solver."""

from functools import cache

import pytest
from pytest import approx  # noqa: PT013

import pybandit as pb

from support.policy_harness import PolicyHarness

# From Christian and Griffiths's Algorithms to Live By, and the tests of ydalmia/GittinsIndices.jl
# and jedwards24/gittins.
GITTINS = [
    (1, 1, 0.9, 0.7029),
    (2, 1, 0.9, 0.8001),
    (3, 1, 0.9, 0.8452),
    (1, 2, 0.9, 0.5001),
    (1, 3, 0.9, 0.3796),
    (2, 2, 0.9, 0.6346),
    (3, 3, 0.9, 0.6010),
    (10, 2, 0.9, 0.8695),
    (10, 7, 0.9, 0.6300),
    (1, 1, 0.99, 0.8699),
    (3, 2, 0.8, 0.67144),
]


def get_policy_index(successes, failures, discount, backend):
    rewards = [1] * successes + [0] * failures
    return (
        PolicyHarness(pb.Gittins(discount), backend, 1)
        .update([0] * len(rewards), rewards)
        .get_scores()[0]
    )


@pytest.mark.parametrize(("a", "b", "discount", "published"), GITTINS)
def test_gittins_index_matches_published_values(a, b, discount, published):
    assert pb.gittins_index(a, b, discount) == approx(published, abs=1e-4)


def test_gittins_scores_match_published_values(backend):
    for a, b, discount, published in GITTINS:
        assert get_policy_index(a - 1, b - 1, discount, backend) == approx(published, abs=1e-4)


@pytest.mark.parametrize(("a", "b", "discount"), [(0.1, 0.1, 0.5), (2.5, 40, 0.8), (30, 30, 0.8)])
def test_advantage_changes_sign_at_gittins_index(a, b, discount):
    def compute_advantage(threshold):
        @cache
        def compute_value(successes, failures):
            p = (a + successes) / (a + b + successes + failures)
            if successes + failures == 70:
                return (p - threshold) / (1 - discount)
            future_value = p * max(compute_value(successes + 1, failures), 0) + (1 - p) * max(
                compute_value(successes, failures + 1), 0
            )
            return p - threshold + discount * future_value

        return compute_value(0, 0)

    index = pb.gittins_index(a, b, discount)
    assert compute_advantage(index - 1e-5) > 0 > compute_advantage(index + 1e-5)


def test_gittins_index_with_zero_discount_is_mean():
    assert pb.gittins_index(2, 6, 0) == approx(0.25, abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("discount", "states"),
    [
        (0.5, [(0, 100), (50, 50), (100, 0), (1, 149)]),
        (0.9, [(0, 100), (3, 97), (50, 50), (100, 0), (0, 150), (20, 1980), (1000, 1000)]),
        (0.99, [(0, 200), (200, 0), (100, 100), (0, 300), (40, 3960)]),
    ],
)
def test_gittins_table_is_within_documented_tolerance(discount, states):
    """The states are at the ends of the last row, where the error is largest, and beyond it."""
    for successes, failures in states:
        exact = pb.gittins_index(successes + 1, failures + 1, discount)
        assert get_policy_index(successes, failures, discount, "numpy") == approx(exact, abs=1e-3)

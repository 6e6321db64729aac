"""The ridge regression policies against direct solves."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats
from scipy.linalg import solve_triangular

import pybandit as pb

from support.cases import DEFAULTS, get_test_id
from support.policy_harness import PolicyHarness

ARMS, FEATURES, ARM_FEATURES, ROWS = 3, 4, 2, 300
_rng = np.random.default_rng(0)
X, Z = _rng.standard_normal((ROWS, FEATURES)), _rng.standard_normal((ROWS, ARMS, ARM_FEATURES))
ACTIONS, REWARDS = _rng.integers(ARMS, size=ROWS), _rng.random(ROWS)
x, z = _rng.standard_normal(FEATURES), _rng.standard_normal((ARMS, ARM_FEATURES))
# One large regression, in which each arm has a block of columns, is equivalent to the per-arm ones.
PER_ARM = (np.eye(ARMS)[ACTIONS, :, None] * X[:, None]).reshape(ROWS, -1), np.kron(np.eye(ARMS), x)
SHARED = Z[np.arange(ROWS), ACTIONS], z
HYBRID = np.hstack([PER_ARM[0], SHARED[0]]), np.hstack([PER_ARM[1], SHARED[1]])
RIDGE_POLICIES = [policy for policy in DEFAULTS if hasattr(policy, "ridge")]


def create_updated_harness(policy, backend):
    harness = PolicyHarness(policy, backend, ARMS, features=FEATURES, arm_features=ARM_FEATURES)
    return harness.update(ACTIONS, REWARDS, X, Z)


def solve_ridge(design, queries, ridge=1.0):
    """Return the ridge regression's mean and confidence width for each query."""
    inverse = np.linalg.inv(design.T @ design + ridge * np.eye(design.shape[1]))
    return queries @ inverse @ design.T @ REWARDS, np.sqrt(np.diag(queries @ inverse @ queries.T))


@pytest.mark.parametrize(
    ("policy_class", "model"),
    [(pb.LinUCB, PER_ARM), (pb.SharedLinUCB, SHARED), (pb.HybridLinUCB, HYBRID)],
)
def test_linucb_variant_matches_direct_ridge_solve(policy_class, model, backend):
    harness, (mean, width) = (
        create_updated_harness(policy_class(alpha=0.7, ridge=2.5), backend),
        solve_ridge(*model, 2.5),
    )
    assert harness.get_estimates(x, z) == approx(mean, abs=1e-12)
    assert harness.get_scores(x, z) == approx(mean + 0.7 * width, abs=1e-12)
    assert harness.select(1, x, z)[0] == (mean + 0.7 * width).argmax()


def test_state_weights_match_ridge_solution(backend):
    def solve_weights(design, _):
        return solve_ridge(design, np.eye(design.shape[1]))[0]

    assert create_updated_harness(pb.LinUCB(), backend).state["weights"].T.ravel() == approx(
        solve_weights(*PER_ARM)
    )
    assert create_updated_harness(pb.SharedLinUCB(), backend).state["weights"] == approx(
        solve_weights(*SHARED)
    )
    hybrid = create_updated_harness(pb.HybridLinUCB(), backend)
    assert hybrid.state["shared_weights"] == approx(solve_weights(*HYBRID)[-ARM_FEATURES:])


def test_linucb_width_of_untried_arm_shrinks_with_ridge(backend):
    harness = PolicyHarness(pb.LinUCB(ridge=100), backend, 2, features=2)
    assert harness.get_scores([0.6, 0.8]) == approx(0.1)


@pytest.mark.parametrize("policy", RIDGE_POLICIES, ids=get_test_id)
def test_collinear_features_give_finite_scores_and_zero_ridge_is_rejected(policy, backend):
    with pytest.raises(pb.InputError, match="ridge must be above 0"):
        type(policy)(ridge=0)
    context, arm_features = [1, 1, 0, 5, 5], [[1, 1], [2, 2]]
    harness = PolicyHarness(policy, backend, 2, features=5, arm_features=2)
    for rows in (1, 300):
        harness.update([0, 1] * rows, [0, 1] * rows, context, arm_features)
        assert np.isfinite(harness.get_scores(context, arm_features)).all()
    assert harness.sample_frequencies(20, context, arm_features)[1] > 0.8


@pytest.mark.slow
@pytest.mark.parametrize("features", ["unix times", "near duplicates"])
@pytest.mark.parametrize(("backend", "rows"), [("julia", 10**6), ("numpy", 10**4)])
def test_linucb_on_unscaled_collinear_features_matches_qr_solve(features, backend, rows):
    rng = np.random.default_rng(0)
    if features == "unix times":
        first = 1.7e9 + 3e7 * np.sort(rng.random(rows))
        second = first + 60 * rng.random(rows)
    else:
        first = 1e4 * rng.standard_normal(rows)
        second = first + 1e-3 * rng.standard_normal(rows)
    signal = rng.standard_normal(rows)
    contexts = np.column_stack([np.ones(rows), first, second, signal])
    clicks = rng.logistic(size=rows) < signal
    harness = PolicyHarness(pb.LinUCB(), backend, 1, features=4)
    harness.update(np.zeros(rows), clicks, contexts)

    factor = np.linalg.qr(np.vstack([np.column_stack([contexts, clicks]), np.eye(4, 5)]), "r")[:4]
    weights = solve_triangular(factor[:, :4], factor[:, 4])
    assert (harness.state["diagonal"] > 0).all()
    for x in contexts[:: rows // 50]:
        mean, variance = x @ weights, (solve_triangular(factor[:, :4], x, trans="T") ** 2).sum()
        assert harness.get_estimates(x)[0] == approx(mean, abs=1e-6)
        assert (harness.get_scores(x) - harness.get_estimates(x))[0] ** 2 == approx(
            variance, rel=1e-5
        )


def test_linear_thompson_samples_from_posterior(backend):
    mean, width = solve_ridge(*PER_ARM)
    for v in (0.5, 3):
        harness = create_updated_harness(pb.LinearThompson(v), backend)
        actions, _ = harness.select(3000, x, z, available=[1, 1, 0])
        win_probability = stats.norm.cdf((mean[1] - mean[0]) / (v * np.hypot(*width[:2])))
        assert actions.mean() == approx(win_probability, abs=0.03)


def test_linear_thompson_with_zero_v_is_greedy(backend):
    environment = pb.LinearBandit(X[:3])
    thompson, greedy = (
        pb.simulate(policy, environment, 200, 1, 0, backend, trace=True).actions
        for policy in (pb.LinearThompson(v=0), pb.LinUCB(alpha=0))
    )
    assert (thompson == greedy).all()


def test_linear_thompson_depends_on_seed_and_concentrates(backend):
    first, second = (
        PolicyHarness(pb.LinearThompson(), backend, 2, seed, features=1) for seed in (1, 2)
    )
    assert (first.select(50, [1])[0] != second.select(50, [1])[0]).any()
    assert first.update([0, 1], [0.4, 0.6], [1]).sample_frequencies(200, [1])[1] < 0.7
    assert first.update([0, 1] * 500, [0.4, 0.6] * 500, [1]).sample_frequencies(200, [1])[1] == 1


def test_square_cb_probabilities_are_inverse_gap_weights(backend):
    mean, _ = solve_ridge(*PER_ARM)
    probabilities = 1 / (ARMS + 2 * np.sqrt(ROWS + 1) * (mean.max() - mean))
    probabilities[mean.argmax()] += 1 - probabilities.sum()
    assert create_updated_harness(pb.SquareCB(scale=2), backend).get_probabilities(x, z) == approx(
        probabilities
    )


def test_square_cb_counts_only_available_arms(backend):
    harness = PolicyHarness(pb.SquareCB(), backend, 3, features=1)
    assert harness.get_probabilities([1], available=[0, 1, 1]).tolist() == [0, 0.5, 0.5]


@pytest.mark.parametrize("scale", [0, 10, 1e30])
def test_square_cb_probabilities_are_distribution_from_first_step(scale, backend):
    harness, rng = (
        PolicyHarness(pb.SquareCB(scale), backend, 7, features=2),
        np.random.default_rng(0),
    )
    for context in rng.standard_normal((20, 2)):
        actions, probabilities = harness.select(1, context)
        assert probabilities.min() >= 0
        assert probabilities.sum() == approx(1)
        harness.update(actions, [100 * rng.standard_normal()], context)

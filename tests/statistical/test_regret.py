"""Regret against the theoretical bounds, on problems where `Uniform` violates them."""

from math import log, pi, sqrt

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import pybandit as pb

from support.cases import DEFAULTS, get_test_id
from support.policy_harness import PolicyHarness, simulate_on_julia

# Each arm is the best in some of the contexts, and the first is the best on average.
MEANS = np.where(np.eye(4)[[0, 0, 1, 2, 3, 0]], 0.9, 0.1)


def test_ucb1_regret_is_within_auer_theorem_1():
    means, horizon = np.array([0.6] * 9 + [0.9]), 100_000
    gaps = 0.9 - means[:-1]
    bound = 8 * (log(horizon) / gaps).sum() + (1 + pi**2 / 3) * gaps.sum()
    regret, uniform = (
        simulate_on_julia(policy, pb.BernoulliBandit(means), horizon).regret.mean()
        for policy in (pb.UCB1(), pb.Uniform())
    )
    assert regret < bound < uniform


@pytest.mark.parametrize("policy", [pb.KLUCB(), pb.BetaThompson()], ids=get_test_id)
def test_regret_is_near_asymptotic_rate(policy):
    """Garivier and Cappé's two arms, whose suboptimal one gets 22.5 ln T pulls asymptotically."""
    pulls = simulate_on_julia(policy, pb.BernoulliBandit([0.8, 0.9]), 20_000, 64).pulls[:, 0].mean()
    assert 0.25 < pulls / (22.5 * log(20_000)) < 1.1


def test_exp3_regret_is_within_bound_on_adversarial_table():
    horizon = 50_000
    table = np.tile([0.2, 0.0, 0.9], (horizon, 1))
    table[:2000] = [1.0, 0.5, 0.0]
    exp3, uniform, greedy = (
        simulate_on_julia(policy, pb.TableBandit(table), horizon).regret.mean()
        for policy in (pb.EXP3(), pb.Uniform(), pb.Greedy())
    )
    assert exp3 < 2.63 * sqrt(horizon * 3 * log(3)) < min(uniform, greedy)


def test_per_context_exp3_regret_is_within_bound():
    horizon, (contexts, arms) = 50_000, MEANS.shape
    wrapped, uniform, plain = (
        simulate_on_julia(policy, pb.DiscreteBandit(MEANS), horizon).regret.mean()
        for policy in (pb.PerContext(pb.EXP3()), pb.Uniform(), pb.EXP3())
    )
    assert wrapped < 2.63 * sqrt(horizon * contexts * arms * log(arms)) < min(uniform, plain)


def compute_expert_regrets(policy_class, horizon):
    """Return the policy's and Uniform's regret by run, against the best of 30 random experts."""
    maps = np.random.default_rng(0).integers(4, size=(30, len(MEANS)))
    best = MEANS[np.arange(len(MEANS)), maps].mean(axis=1).max() * horizon
    policies = policy_class([pb.UniformExpert(), pb.TableExperts(maps)]), pb.Uniform()
    return [best - simulate_on_julia(p, pb.DiscreteBandit(MEANS), horizon).reward for p in policies]


def test_exp4_regret_is_within_bound():
    regret, uniform = compute_expert_regrets(pb.EXP4, 30_000)
    assert regret.mean() < 2.63 * sqrt(30_000 * 4 * log(31)) < uniform.mean()


def test_exp4p_regret_is_within_bound_in_every_run():
    regret, uniform = compute_expert_regrets(pb.EXP4P, 50_000)
    assert regret.max() < 6 * sqrt(4 * 50_000 * log(31 / 0.05)) < uniform.min()


@pytest.mark.parametrize("policy", [pb.EXP3(0.1), pb.EXP4(gamma=0.1), pb.EXP4P(p_min=0.05)])
def test_exponential_weights_are_stable_after_ten_million_steps(policy):
    result = simulate_on_julia(policy, pb.BernoulliBandit([0.9, 0.6]), 10**7, 1)
    harness = PolicyHarness(policy, "numpy", 2)
    harness.state.update({name: array[0] for name, array in result.state.items()})
    assert harness.get_probabilities().sum() == approx(1)
    assert harness.get_probabilities() == approx([0.95, 0.05], abs=0.02)
    assert result.curves.best_share[-1] == approx(0.95, abs=0.02)


def test_epoch_greedy_finds_best_arm_with_near_deterministic_experts():
    experts = pb.TableExperts((np.eye(3) * (1 - 3e-6) + 1e-6)[:, None])
    result = simulate_on_julia(
        pb.EpochGreedy(experts), pb.DiscreteBandit([[0.5, 0.45, 0.6]]), 50_000
    )
    assert (result.pulls.argmax(axis=1) == 2).all()


def test_gittins_has_highest_discounted_reward():
    environment = pb.BernoulliBandit(pb.UniformPrior(5))
    gittins, *baselines = (
        pb.simulate(policy, environment, 80, 20_000, 0, "julia", discount=0.9).discounted_reward
        for policy in (pb.Gittins(0.9), pb.Greedy(0.5), pb.UCB1(), pb.BetaThompson(), pb.KLUCB())
    )
    for baseline in baselines:
        assert (gittins - baseline).mean() > 4 * (gittins - baseline).std() / np.sqrt(20_000)


def test_sliding_window_ucb_adapts_to_switch_faster_than_ucb1():
    environment = pb.SwitchingBandit([[0.8, 0.5, 0.2], [0.2, 0.5, 0.1]], every=50_000)
    result = simulate_on_julia(pb.SlidingWindowUCB(), environment, 51_000, checkpoints=510)
    ucb1 = simulate_on_julia(pb.UCB1(c=1), environment, 51_000, checkpoints=510)
    assert result.curves.best_share[-3:].min() > 0.7 > 0.2 > ucb1.curves.best_share[-3:].max()


LEARNING_POLICIES = [policy for policy in DEFAULTS if type(policy) not in (pb.Uniform, pb.Greedy)]


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)], ids=["first", "last"])
@pytest.mark.parametrize("policy", LEARNING_POLICIES, ids=get_test_id)
def test_learning_policy_beats_uniform_in_either_arm_order(policy, order):
    if policy.needs_arm_features:
        environment = pb.LinearBandit(MEANS.T[order] / 4, shared=[1, -1])
    elif policy.needs_context:
        environment = pb.DiscreteBandit(MEANS[:, order])
    else:
        environment = pb.BernoulliBandit(np.array([0.7, 0.5, 0.4, 0.3, 0.2])[order])
    regret, uniform = (
        simulate_on_julia(p, environment, 5000, 48).regret for p in (policy, pb.Uniform())
    )
    assert regret.mean() + 3 * regret.std() / sqrt(48) < 0.75 * uniform.mean()


@pytest.mark.parametrize("policy_class", [pb.EXP4, pb.EXP4P, pb.EpochGreedy, pb.ILoveToConBandits])
def test_default_experts_use_contexts(policy_class):
    environment = pb.LogisticBandit([[3, 0], [-3, 1]])  # any context-free policy has mean 0.5
    assert simulate_on_julia(policy_class(), environment, 5000, 8).reward.mean() / 5000 > 0.7

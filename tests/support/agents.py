"""Agents for any policy, and a seeded environment to step them in."""

import numpy as np
import pytest

import pybandit as pb

from support.cases import POLICIES, get_test_id

ARMS = ("red", "green", "blue")
parametrize_policies = pytest.mark.parametrize("policy", POLICIES, ids=get_test_id)


def create_agent(policy, backend, **options):
    sizes = {"features": 2, "arm_features": 2, "horizon": 200}
    return pb.Agent(policy, ARMS, seed=7, backend=backend, **sizes | options)


def select_with_random_features(agent, rng, **options):
    context, arm_features = rng.integers(3, size=2), rng.random((len(agent.arms), 2))
    return agent.select(context, arm_features=arm_features, **options)


def run_steps(agent, step_count, seed=0):
    """Select and update `step_count` times. Later arms have higher mean rewards."""
    rng, decisions = np.random.default_rng(seed), []
    for _ in range(step_count):
        decisions.append(decision := select_with_random_features(agent, rng))
        agent.update(decision, int(rng.random() < (1 + agent.arms.index(decision.arm)) / 5))
    return decisions

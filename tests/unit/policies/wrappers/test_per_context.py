"""PerContext against its inner policy."""

from math import e, log, sqrt

import numpy as np
from pytest import approx  # noqa: PT013

import pybandit as pb

from support.policy_harness import ACTIONS, REWARDS, PolicyHarness, create_updated_harness


def test_per_context_keeps_state_and_step_count_for_each_context(backend):
    harness = PolicyHarness(pb.PerContext(pb.UCB1(), 5), backend, 3, features=2)
    harness.update([2, 2], [1, 1], [0, 7]).update(ACTIONS, REWARDS, [7, 0])
    assert (
        harness.get_scores([7, 0]) == create_updated_harness(pb.UCB1(), backend).get_scores()
    ).all()
    assert harness.get_estimates([-0.0, 7]).tolist() == [0, 0, 1]
    assert harness.get_scores([7, 7]).tolist() == [np.inf] * 3


def test_per_context_with_one_context_equals_inner_policy(backend):
    environment = pb.DiscreteBandit([[0.2, 0.7, 0.5]])
    wrapped, plain = (
        pb.simulate(policy, environment, 300, 2, 0, backend, trace=True).actions
        for policy in (pb.PerContext(pb.EXP3()), pb.EXP3())
    )
    assert (wrapped == plain).all()


def test_per_context_tunes_inner_policy_for_horizon_per_context():
    policy = pb.PerContext().resolve(pb.Problem(3, 8, horizon=8000, contexts=8))
    assert policy.policy.gamma == approx(sqrt(8 * 3 * log(3) / ((e - 1) * 8000)))

from dataclasses import replace

import numpy as np
import pytest

import pybandit as pb
from pybandit.backends.base import LearnerSnapshot, get_rng_state
from pybandit.backends.numpy.learner import NumpyLearner
from pybandit.core.events import EventBatch


class FailsOnNegativeContext(pb.Uniform):
    def select(self, state, step, rng):
        arm = super().select(state, step, rng)
        return -1 if step.context[0] < 0 else arm


def test_failed_call_and_separate_stream_leave_the_random_stream_unchanged():
    policy, problem = FailsOnNegativeContext(), pb.Problem(1000, features=1)
    snapshot = LearnerSnapshot(policy.start(problem), get_rng_state(np.random.default_rng(1)), 0)
    learner, control = (NumpyLearner(policy, problem, snapshot) for _ in range(2))
    rows = EventBatch(1, np.ones((5, 1)), np.zeros(5, np.int64), np.zeros(5), np.ones(5))
    assert learner.decide(rows)[0].tolist() == control.decide(rows)[0].tolist()
    with pytest.raises(pb.InputError, match="returned -1"):
        learner.decide(replace(rows, values=-rows.values))
    assert learner.decide(rows)[0].tolist() == control.decide(rows)[0].tolist()
    learner.decide(rows, get_rng_state(np.random.default_rng(2)))
    assert learner.decide(rows)[0].tolist() == control.decide(rows)[0].tolist()

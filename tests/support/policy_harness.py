"""Update a policy with given rewards on either backend, and inspect its decisions."""

import numpy as np

import pybandit as pb
from pybandit.backends import create_learner
from pybandit.core.events import EventBatch
from pybandit.policies.step import create_initial_step

ACTIONS, REWARDS = [0, 1, 0, 2, 0], [1, 0.5, 0, 0.25, 1]  # means 2/3, 1/2 and 1/4


class PolicyHarness:
    def __init__(self, policy, backend, arms, seed=0, **dimensions):
        self.problem = pb.Problem(arms, **dimensions)
        self.policy = policy.resolve(self.problem)
        self.learner = create_learner(backend, self.policy, self.problem, seed, 0)

    @property
    def state(self):
        return self.learner.state

    def update(
        self, actions, rewards, contexts=(), arm_features=(), probabilities=None, costs=None
    ):
        """Update with a batch of events. The optional arguments are broadcast over the events."""
        count, arms = len(actions), self.problem.arms
        probabilities = 1 / arms if probabilities is None else probabilities
        costs = None if costs is None else _broadcast(costs, count, self.problem.resources)
        events = self._create_events(actions, rewards, contexts, arm_features)
        self.learner.learn(events, _broadcast(probabilities, count, arms), costs)
        return self

    def select(self, count=1, contexts=(), arm_features=(), available=None):
        """Return the actions that the backend selects, and its action probabilities."""
        zeros = np.zeros(count)
        events = self._create_events(zeros, zeros, contexts, arm_features, available)
        return self.learner.decide(events)

    def get_probabilities(self, *args, **kwargs):
        return self.select(1, *args, **kwargs)[1][0]

    def sample_frequencies(self, count, *args):
        return np.bincount(self.select(count, *args)[0], minlength=self.problem.arms) / count

    def get_scores(self, *args):
        return self.policy.scores(self.state, self._create_step(*args))

    def get_estimates(self, *args):
        return self.policy.estimates(self.state, self._create_step(*args))

    def _create_step(self, context=(), arm_features=()):
        step = create_initial_step(self.problem.arms)
        step.t = self.learner.take_snapshot().update_count + 1.0
        step.context, step.arm_features = np.array(context, float), np.array(arm_features, float)
        return step

    def _create_events(self, actions, rewards, contexts, arm_features, available=None):
        count, arms, width = len(actions), self.problem.arms, self.problem.arm_features
        return EventBatch(
            features=self.problem.features,
            values=_broadcast(contexts, count, self.problem.features),
            actions=np.array(actions, np.int64),
            rewards=np.array(rewards, float),
            propensities=np.ones(count),
            available=None if available is None else _broadcast(available, count, arms) > 0,
            arm_features=_broadcast(arm_features, count, arms, width) if width else None,
        )


def _broadcast(values, *shape):
    return np.array(np.broadcast_to(values, shape), float, order="C")


def create_updated_harness(policy, backend):
    """Return a harness with three arms, updated with ACTIONS and REWARDS."""
    return PolicyHarness(policy, backend, 3).update(ACTIONS, REWARDS)


def simulate_on_julia(policy, environment, horizon, runs=16, seed=0, **options):
    """Simulate for a statistical test, which would take minutes on NumPy."""
    return pb.simulate(policy, environment, horizon, runs, seed, "julia", 1, **options)

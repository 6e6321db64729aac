"""Synthetic logs with known policy values, and helpers for the off-policy evaluation tests."""

from dataclasses import asdict, dataclass

import numpy as np

import pybandit as pb


@dataclass
class LogGenerator:
    """Equiprobable one-hot contexts, with (contexts, arms) mean rewards and logging policy."""

    means: np.ndarray
    logging_policy: np.ndarray
    reward_distribution: str = "bernoulli"
    kept_arm_count: int | None = None

    @property
    def arm_count(self):
        return self.kept_arm_count or self.means.shape[1]

    def sample_log(self, row_count, seed, propensity=None):
        """Return a log, and the context index of each row."""
        rng = np.random.default_rng(seed)
        contexts = rng.integers(len(self.means), size=row_count)
        cumulative = self.logging_policy.cumsum(axis=1)[contexts, :-1]
        actions = (rng.random((row_count, 1)) > cumulative).sum(axis=1)
        means = self.means[contexts, actions]
        if self.reward_distribution == "gaussian":
            rewards = means + rng.standard_normal(row_count)
        else:
            rewards = (rng.random(row_count) < means).astype(float)
        if self.reward_distribution == "revenue":
            rewards *= rng.exponential(size=row_count)
        log = pb.Log(
            contexts=np.eye(len(self.means))[contexts],
            actions=actions,
            rewards=rewards,
            propensity=self.logging_policy[contexts, actions] if propensity is None else propensity,
            arms=range(self.arm_count),
        )
        return log, contexts

    def compute_value(self, policy):
        """Return the true value of a (contexts, kept arms) table of probabilities."""
        return (policy * self.means[:, : policy.shape[1]]).sum(axis=1).mean()


MEANS = np.array([[0.10, 0.30, 0.20, 0.05], [0.50, 0.20, 0.35, 0.60], [0.15, 0.10, 0.40, 0.30]])
UNIFORM = np.full((3, 4), 0.25)
SKEWED = np.array([[0.55, 0.10, 0.15, 0.20], [0.10, 0.45, 0.15, 0.30], [0.30, 0.40, 0.10, 0.20]])
PARTIAL_SUPPORT = np.array([[0.5, 0.5, 0, 0], [0, 0.5, 0.5, 0], [0, 0, 0.5, 0.5]])
DETERMINISTIC = np.eye(4)[:3]

GENERATORS = {
    "uniform": LogGenerator(MEANS, UNIFORM),
    "skewed": LogGenerator(MEANS, SKEWED),
    "dropped": LogGenerator(MEANS, SKEWED, kept_arm_count=3),
    "gaussian": LogGenerator(MEANS + 100, SKEWED, reward_distribution="gaussian"),
    "revenue": LogGenerator(MEANS, SKEWED, reward_distribution="revenue"),
    "rare": LogGenerator(MEANS / 10, SKEWED),
}


def create_target_policy(arm_count):
    """Return the (contexts, arms) probabilities of an epsilon-greedy target policy."""
    policy = np.full((3, arm_count), 0.2 / arm_count)
    policy[[0, 1, 2], [1, 0, 2]] += 0.8
    return policy


def tabulate_probabilities(agent):
    """Return the agent's probabilities of arms 0 to 3 in each of the three contexts."""
    contexts = np.eye(3) if agent.features else [None] * 3
    rows = [agent.probabilities(context) for context in contexts]
    return np.array([[by_label.get(arm, 0.0) for arm in range(4)] for by_label in rows])


def extract_replay_values(batch):
    """Return all that must not depend on the backend, the workers or the chunk size."""
    names = ("value", "matched", "reward", "rejected", "mean", "interval", "state", "clipped")
    return [batch.correlation] + [
        [asdict(result.curve), *(getattr(result, name) for name in names)]
        for result in batch.results.values()
    ]


def assert_no_replay_estimate(result, expected_note):
    assert np.isnan([*result.value, result.mean, *result.interval, *result.curve.value]).all()
    assert expected_note in result.notes[0]
    assert "no estimate" in repr(result)

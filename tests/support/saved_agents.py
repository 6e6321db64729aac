"""The history of the agents in tests/saved/agents-1, which the release of format 1 wrote."""

import numpy as np

import pybandit as pb

QUERY = [1, 0], np.arange(8).reshape(4, 2)
# Other policies have their default parameters.
PARAMETERS = {
    "ILoveToConBandits": {"sample": 4},
    "PerContext": {"policy": pb.SlidingWindowUCB(3), "max_contexts": 5},
    "SlidingWindowUCB": {"window": 7},
}


def step_agent(agent, seed):
    """Return the arms of 20 steps with rewards outside [0, 1] if allowed, and then the scores."""
    rng, arms = np.random.default_rng(seed), []
    for _ in range(20):
        arm_features = rng.random((len(agent.arms), 2))
        decision = agent.select(rng.integers(2, size=2), arm_features=arm_features)
        reward = (rng.random() < 0.5) * (37 if agent.policy.rewards == "real" else 1)
        agent.update(decision, reward, rng.random(len(agent.spent)))
        arms.append(decision.arm)
    return [arms, list(agent.scores(*QUERY).values())]

"""A minimal user-defined policy."""

import numpy as np

import pybandit as pb


class WinStay(pb.Policy):
    """Win-stay, lose-shift: keep an arm until its reward is 0."""

    def start(self, problem):
        return {"rewarded": np.zeros(problem.arms)}

    def select(self, state, step, rng):
        return step.best(state["rewarded"] + rng.random(step.arms))

    def update(self, state, step, arm, reward):
        state["rewarded"][arm] = reward > 0

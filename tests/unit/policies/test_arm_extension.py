"""A policy keeps its state through `add_arm`, or raises an error and leaves the agent unchanged."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import pybandit as pb
from pybandit.core.values import deep_equal

from support.agents import create_agent, run_steps
from support.cases import DEFAULTS, get_test_id

for_each_wrapper = pytest.mark.parametrize(
    "wrap", [lambda policy: policy, pb.PerContext], ids=["unwrapped", "PerContext"]
)


class Counting(pb.IndexPolicy):
    """Adds 1, 2, 3, ... to the entries of one array at every update."""

    def __init__(self, create_array):
        self.create_array = create_array

    def start(self, problem):
        return {"array": self.create_array(problem.arms)}

    def scores(self, state, step):
        return np.zeros(step.arms)

    def update(self, state, step, arm, reward):
        state["array"] += 1 + np.arange(state["array"].size).reshape(state["array"].shape)


def create_trained_agent(policy):
    agent = pb.Agent(policy, ["a", "b"], features=1, seed=0, contexts=2)
    agent.update(agent.select([1.0]), 1.0)
    return agent


def get_learned_array(agent):
    return agent.state["array"][0] if agent.policy.inner_policy else agent.state["array"]


@for_each_wrapper
@pytest.mark.parametrize(
    ("create_array", "expected"),
    [
        (lambda k: np.full(k, 10.0), [11, 12, 10]),
        (lambda k: np.zeros((k, k)), [[1, 2, 0], [3, 4, 0], [0, 0, 0]]),
        (lambda k: np.zeros((2, k)), [[1, 2, 0], [3, 4, 0]]),
        (lambda k: np.zeros((k, 2)), [[1, 2], [3, 4], [0, 0]]),
        (lambda k: np.zeros(2), [1, 2]),
        (lambda k: np.zeros(()), 1),
    ],
)
def test_add_arm_extends_only_arm_axes(create_array, expected, wrap):
    agent = create_trained_agent(wrap(Counting(create_array)))
    agent.add_arm("c")
    assert get_learned_array(agent).tolist() == expected


@for_each_wrapper
@pytest.mark.parametrize(
    ("create_array", "cause"),
    [
        (lambda k: np.zeros(2 * k), r"its shape goes from \(4,\) to \(6,\)"),
        (lambda k: np.zeros(k + 1), r"its shape goes from \(3,\) to \(4,\)"),
        (lambda k: np.zeros(k * k), r"its shape goes from \(4,\) to \(9,\)"),
        (lambda k: np.zeros((2,) * k), r"its shape goes from \(2, 2\) to \(2, 2, 2\)"),
        (lambda k: np.full(k, 1 / k), "its initial values depend on the number of arms"),
        (lambda k: np.full(1, k), "its initial values depend on the number of arms"),
    ],
)
def test_ambiguous_array_raises_and_leaves_agent_unchanged(create_array, cause, wrap):
    agent = create_trained_agent(wrap(Counting(create_array)))
    before = agent.state
    with pytest.raises(
        pb.InputError, match=rf"state\['array'\] of Counting.*{cause}.*extend_state"
    ):
        agent.add_arm("c")
    assert agent.arms == ("a", "b")
    assert deep_equal(agent.state, before)


def test_array_at_initial_value_takes_new_initial_value():
    agent = pb.Agent(Counting(lambda k: np.full(2 * k, k)), 2)
    agent.add_arm(2)
    assert agent.state["array"].tolist() == [3] * 6


class ExtendsFlatArray(Counting):
    def extend_state(self, state, problem):
        return {"array": np.insert(state["array"], [problem.arms - 1, 2 * problem.arms - 2], 0)}


@for_each_wrapper
def test_extend_state_extends_ambiguous_array(wrap):
    agent = create_trained_agent(wrap(ExtendsFlatArray(lambda k: np.zeros(2 * k))))
    agent.add_arm("c")
    assert get_learned_array(agent).tolist() == [1, 2, 0, 3, 4, 0]
    assert agent.state["array"].sum() == 10


def test_extend_state_with_wrong_shape_raises_input_error():
    agent = create_trained_agent(ExtendsFlatArray(lambda k: np.zeros(3 * k)))
    with pytest.raises(pb.InputError, match=r"extend_state must use.*\(9,\).*\(8,\)"):
        agent.add_arm("c")


def test_array_that_start_returns_under_two_keys_is_separated():
    class Aliased(Counting):
        def start(self, problem):
            return dict.fromkeys(["array", "other"], np.zeros(problem.arms))

    agent = create_trained_agent(Aliased(None))
    agent.add_arm("c")
    assert deep_equal(agent.state, {"array": [1, 2, 0], "other": [0, 0, 0]})


@dataclass(frozen=True)
class FixedScores(pb.Greedy):
    values: tuple = (0.0, 1.0)

    def scores(self, state, step):
        return np.array(self.values)


def test_per_arm_parameter_needs_extend_by_one_arm():
    class Extensible(FixedScores):
        def extend_by_one_arm(self):
            return replace(self, values=(*self.values, 2.0))

    with pytest.raises(pb.InputError, match=r"2 scores for step.arms=3.*extend_by_one_arm"):
        pb.Agent(FixedScores(), 2).add_arm("c")
    agent = pb.Agent(Extensible(), 2)
    agent.add_arm("c")
    assert agent.select().arm == "c"


@pytest.mark.parametrize("policy", DEFAULTS, ids=get_test_id)
def test_built_in_state_passes_checks_for_user_defined_state(policy):
    agents = [
        create_agent(p, "numpy", contexts=9) for p in (policy, type("Sub", (type(policy),), {})())
    ]
    for agent in agents:
        run_steps(agent, 20)
        agent.add_arm("gold")
    assert deep_equal(*(agent.state for agent in agents))

from dataclasses import dataclass
from typing import ClassVar

import pytest

import pybandit as pb
from pybandit.core.values import deep_equal
from pybandit.serialization.archive import read_archive


@dataclass(frozen=True)
class InheritedKeys(pb.UCB1):
    pass


@dataclass(frozen=True)
class ExtendedKeys(pb.UCB1):
    saved_state_keys: ClassVar = {"mean": "average", **pb.UCB1.saved_state_keys}


@dataclass(frozen=True)
class CollidingKeys(pb.UCB1):
    saved_state_keys: ClassVar = {"mean": "pulls"}


@pytest.fixture(params=[pb.UCB1, InheritedKeys, ExtendedKeys])
def policy_class(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["unwrapped", "PerContext"])
def policy(request, policy_class):
    return pb.PerContext(policy_class(), 5) if request.param else policy_class()


@pytest.fixture
def expected_keys(policy_class):
    return ["pulls", "average" if policy_class is ExtendedKeys else "mean", "spread"]


def test_agent_saves_and_loads_state_under_saved_keys(
    policy, policy_class, expected_keys, tmp_path
):
    agent, path = pb.Agent(policy, 2, 1, backend="numpy"), tmp_path / "agent"
    agent.update(agent.select([1]), 1)
    agent.save(path)
    assert read_archive(path, "agent")[1].keys() > {f"state/{key}" for key in expected_keys}
    loaded = pb.Agent.load(path, "numpy", None if policy_class is pb.UCB1 else policy)
    assert deep_equal(loaded.state, agent.state)


def test_comparison_loads_state_under_its_original_names(policy, policy_class, tmp_path):
    environment, path = pb.DiscreteBandit([[0.2, 0.8], [0.8, 0.2]]), tmp_path / "comparison"
    comparison = pb.compare({"a": policy}, environment, 10, 1, 0, "numpy")
    comparison.save(path)
    record, _ = read_archive(path, "comparison")
    keys = list(record["results"]["items"]["a"]["fields"]["state"]["items"])
    assert ("spread" if policy_class is pb.UCB1 else "inverse_sqrt_count") in keys
    assert deep_equal(pb.Comparison.load(path)["a"].state, comparison["a"].state)


def test_save_with_colliding_keys_raises_input_error(tmp_path):
    with pytest.raises(pb.InputError, match="the same key"):
        pb.Agent(CollidingKeys(), 2, backend="numpy").save(tmp_path / "agent")

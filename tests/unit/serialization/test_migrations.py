import json

import pytest

import pybandit as pb
from pybandit.serialization.archive import read_archive, write_archive

from support.paths import SAVED_DIRECTORY
from support.saved_agents import PARAMETERS, QUERY, step_agent

DIRECTORY = SAVED_DIRECTORY / "agents-1"
# By policy: the saved agent's scores, and what `step_agent` then returned in that release.
EXPECTED = json.loads((DIRECTORY / "expected.json").read_text())


def assert_continues_as_released(agent, name):
    assert [list(agent.scores(*QUERY).values()), *step_agent(agent, 2)] == EXPECTED[name]


@pytest.mark.parametrize("name", EXPECTED)
def test_version_1_agent_keeps_its_scores_and_decisions(name, backend, tmp_path):
    pb.Agent.load(DIRECTORY / f"{name}.pybandit", resume=True).save(tmp_path / "agent")
    assert_continues_as_released(pb.Agent.load(tmp_path / "agent", backend, resume=True), name)


@pytest.mark.parametrize("name", EXPECTED)
def test_version_1_agent_with_subclassed_policy_keeps_its_defaults(name, tmp_path):
    record, arrays = read_archive(DIRECTORY / f"{name}.pybandit", "agent")
    write_archive(path := tmp_path / "agent", "agent", record | {"policy": None}, arrays)
    policy = type(name, (getattr(pb, name),), {})(**PARAMETERS.get(name, {}))
    pb.Agent.load(path, policy=policy, resume=True).save(path)
    assert_continues_as_released(pb.Agent.load(path, policy=policy, resume=True), name)


def test_version_1_agent_keeps_its_training_rows():
    agent = pb.Agent.load(SAVED_DIRECTORY / "agent-1.pybandit")
    log = pb.Log(actions=["hat"] * 3 + ["bag"], rewards=[1, 1, 0, 1], propensity=0.5)
    with pytest.raises(pb.InputError, match="trained on up to 4"):
        agent.check_leakage(log)


def test_version_1_decision_keeps_every_field():
    record = json.loads(text := (SAVED_DIRECTORY / "decision-1.json").read_text())
    added = {"version": 2, "id": None, "schema": None, "inputs": []}
    assert json.loads(pb.Decision.from_json(text).to_json()) == record | added

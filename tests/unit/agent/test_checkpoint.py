from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pybandit as pb
from pybandit.core.values import deep_equal
from pybandit.serialization.archive import read_archive, write_archive

from support.agents import create_agent, parametrize_policies, run_steps
from support.cases import DEFAULTS
from support.fuzzing import SuccessCounter, make_hypothesis_settings, mutate
from support.paths import SAVED_DIRECTORY


@pytest.fixture
def path(tmp_path):
    return tmp_path / "agent.pybandit"


@parametrize_policies
@pytest.mark.parametrize(("save_backend", "load_backend"), [("julia", "numpy"), ("numpy", "julia")])
def test_load_on_other_backend_resumes_bit_for_bit(policy, save_backend, load_backend, path):
    agent = create_agent(policy, save_backend, explore=0.1)
    run_steps(agent, 20)
    agent.add_arm("gold")
    agent.remove_arm("red")
    run_steps(agent, 5)
    agent.save(path)
    loaded = pb.Agent.load(path, load_backend, resume=True)
    assert loaded.backend == load_backend
    assert run_steps(loaded, 25, seed=1) == run_steps(agent, 25, seed=1)
    assert deep_equal(loaded.state, agent.state)


def test_load_restores_spent_budget(path):
    agent = pb.Agent(pb.LinearKnapsack(), 2, 1, backend="numpy", budgets=[1.2], horizon=10)
    agent.update(agent.select([1]), 1, costs=[0.25])
    agent.add_arm("gold")
    agent.save(path)
    loaded = pb.Agent.load(path, "numpy")
    assert loaded.spent == [0.25]
    with pytest.raises(pb.BudgetSpentError):
        loaded.select([1])


@dataclass(frozen=True)
class UserEXP3(pb.EXP3):
    pass


def advise_first_arm(contexts):
    return np.zeros(len(contexts), int)


@pytest.mark.parametrize("policy", [UserEXP3(), pb.EXP4([pb.ConstantExperts(), advise_first_arm])])
def test_load_user_defined_policy_requires_policy_argument(policy, path):
    agent = create_agent(policy, "numpy")
    agent.add_arm("gold")
    run_steps(agent, 10)
    agent.save(path)
    with pytest.raises(pb.InputError, match="pass it as policy="):
        pb.Agent.load(path)
    assert run_steps(pb.Agent.load(path, policy=policy, resume=True), 20) == run_steps(agent, 20)


def test_classifier_advises_added_arm_also_after_loading(path):
    class Classifier:
        classes_ = np.array(["a", "new"])

        def predict(self, contexts):
            return np.where(contexts[:, 0] > 0, "new", "a")

    agent = pb.Agent(policy := pb.EXP4([Classifier()], gamma=0.3), ["a", "b"], 1)
    agent.add_arm("new")
    agent.save(path)
    for other in agent, pb.Agent.load(path, policy=policy):
        assert other.probabilities([1])["new"] == pytest.approx(0.8)


def test_load_accepts_file_without_empty_state_array(path):
    class ExtendedGreedy(pb.Greedy):
        def start(self, problem):
            return super().start(problem) | {"empty": np.zeros((0, 2))}

    pb.Agent(ExtendedGreedy(), 2).save(path)
    record, arrays = read_archive(path, "agent")
    del arrays["state/empty"]
    write_archive(path, "agent", record, arrays)
    assert pb.Agent.load(path, policy=ExtendedGreedy()).state["empty"].shape == (0, 2)


def test_load_version_1_agent_and_decision(backend):
    agent = pb.Agent.load(SAVED_DIRECTORY / "agent-1.pybandit", backend)
    assert (agent.arms, agent.updates, agent.policy) == (("hat", "bag"), 4, pb.LinUCB(alpha=0.5))
    decision = pb.Decision.from_json((SAVED_DIRECTORY / "decision-1.json").read_text())
    assert agent.select({"city": "Hue"}) == decision
    agent.update(decision, 1)
    # Hat saw (1, 1, 0) three times with a click, and (1, 0, 1) once without.
    assert agent.estimates({"city": "Hue"})["hat"] == pytest.approx(5 / 6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"updates": "4"}, "record.updates must be a valid int"),
        ({"updates": -1}, "updates must be between"),
        ({"added": 2}, "added must be between"),
        ({"removed": [0, 1]}, r"removed=\(0, 1\)"),
        ({"removed": [2]}, r"removed=\(2,\)"),
        ({"spent": [1.0]}, "spent has 1 entries for 0 budgets"),
        ({"arms": ["a", "b", "c"]}, r"state/weights must have shape \(3, 3\)"),
        ({"logs": {}}, "record.logs has no key 'ranges'"),
        (
            {"ledger": {"learned": {"1": 2}, "learned_before": {}, "count": 0, "reserved": []}},
            "ledger must be a hexadecimal string, not 2",
        ),
    ],
)
def test_load_invalid_record_raises_input_error_with_key(change, message, path):
    record, arrays = read_archive(SAVED_DIRECTORY / "agent-1.pybandit", "agent")
    write_archive(path, "agent", record | change, arrays)
    with pytest.raises(pb.InputError, match=f"cannot open .*{message}"):
        pb.Agent.load(path, "numpy")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_load_mutated_record_raises_or_gives_working_agent(path):
    counter = SuccessCounter()

    @make_hypothesis_settings(600)
    @given(policy=st.sampled_from(DEFAULTS), rng=st.randoms(use_true_random=True))
    def check_mutation(policy, rng):
        run_steps(agent := create_agent(policy, "julia", contexts=9), 5)
        agent.save(path)
        record, arrays = read_archive(path, "agent")
        mutate(record, arrays, rng)
        write_archive(path, "agent", record, arrays)
        with counter.record_input_error():
            loaded = pb.Agent.load(path, "julia")
            assert {decision.arm for decision in run_steps(loaded, 20)} <= set(loaded.arms)

    check_mutation()
    counter.assert_share(0.12)

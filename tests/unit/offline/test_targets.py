"""The target policies that `evaluate` accepts: agents, and policies that are uniform."""

import numpy as np
import polars as pl
import pytest

import pybandit as pb

from support.known_logs import GENERATORS, tabulate_probabilities

GENERATOR = GENERATORS["skewed"]


@pytest.mark.parametrize("policy", [pb.LinUCB(), pb.EXP4(), pb.EpsilonGreedy(0.3)])
def test_evaluate_agent_equals_its_probability_table_and_keeps_state(policy, backend):
    agent = pb.Agent.from_log(
        policy, GENERATOR.sample_log(600, 0)[0], seed=0, backend=backend, explore=0.1
    )
    log, contexts = GENERATOR.sample_log(600, 1)
    initial_state = agent.state
    estimates, expected = (
        pb.evaluate(agent, log),
        pb.evaluate(tabulate_probabilities(agent)[contexts], log),
    )
    assert estimates == expected
    np.testing.assert_equal(agent.state, initial_state)


def test_evaluate_thompson_agent_covers_true_value():
    agent = pb.Agent.from_log(
        pb.LinearThompson(), GENERATOR.sample_log(200, 0)[0], seed=0, backend="julia"
    )
    low, high = pb.evaluate(agent, GENERATOR.sample_log(20_000, 1)[0])["dr"].interval
    assert low < GENERATOR.compute_value(tabulate_probabilities(agent)) < high < low + 0.05


def test_evaluate_aligns_agent_arms_by_label(backend):
    (batch,) = GENERATOR.sample_log(600, 0)[0].iter_chunks()
    columns = {"actions": batch.actions, "rewards": batch.rewards, "propensity": batch.propensities}
    train = pb.Log(batch.values, **columns, arms=[2, 0, 3, 1])
    agent = pb.Agent.from_log(pb.LinUCB(), train, backend=backend)
    agent.remove_arm(0)
    log, contexts = GENERATOR.sample_log(600, 1)
    assert pb.evaluate(agent, log) == pb.evaluate(tabulate_probabilities(agent)[contexts], log)
    agent.add_arm(9)
    with pytest.raises(pb.InputError, match="no arm 9"):
        pb.evaluate(agent, log)


def test_evaluate_context_free_agent_ignores_contexts(backend):
    agent = pb.Agent(pb.EpsilonGreedy(0.5), arms=4, seed=0, backend=backend)
    agent.update(agent.select(), 1)
    log, contexts = GENERATOR.sample_log(600, 1)
    assert pb.evaluate(agent, log) == pb.evaluate(tabulate_probabilities(agent)[contexts], log)


def test_evaluate_rejects_mismatched_encoding():
    def read_cities(cities, **options):
        table = pl.DataFrame({"city": cities * 50, "arm": [0, 0, 1, 1] * 25, "click": [0, 1] * 50})
        return pb.read_log(
            table.head(100 - len(cities[0])),
            action="arm",
            reward="click",
            propensity=0.5,
            **options,
        )

    agent = pb.Agent.from_log(pb.LinUCB(), read_cities(["Hue", "Vinh"], context=["city"]))
    with pytest.raises(pb.InputError, match=r"encoding=agent\.encoding"):
        pb.evaluate(agent, read_cities(["Hanoi", "Hue"], context=["city"]))
    with pytest.raises(pb.InputError, match=r"log\.features=0 must equal agent\.features=3"):
        pb.evaluate(agent, read_cities(["Hanoi", "Hue"]))
    estimates = pb.evaluate(agent, read_cities(["Hanoi", "Hue"], encoding=agent.encoding))
    assert estimates["snips"].value == pytest.approx(0.5, abs=0.02)


def test_evaluate_untrained_agent_suggests_replay():
    log, _ = GENERATOR.sample_log(300, 0)
    with pytest.raises(pb.InputError, match=r"pb\.replay"):
        pb.evaluate(pb.Agent(pb.UCB1(), arms=4), log)
    assert pb.evaluate(pb.Agent(pb.Uniform(), arms=4), log) == pb.evaluate(pb.Uniform(), log)


def test_evaluate_rejects_training_rows():
    log, _ = GENERATOR.sample_log(1000, 0)
    train, test = log.split(0.6)
    agent = pb.Agent.from_log(pb.LinUCB(), train)
    for overlapping in (train, log):
        with pytest.raises(pb.InputError, match="600 of this log's rows"):
            pb.evaluate(agent, overlapping)
    assert pb.evaluate(agent, test).log.rows == 400


class FirstArm(pb.Uniform):
    def select(self, state, step, rng):
        return int(step.offered[0])


@pytest.fixture
def restricted_log():
    return pb.Log(
        np.ones((400, 1)),
        actions=[0, 1, 1, 2] * 100,
        rewards=[0, 1, 0, 1] * 100,
        propensity=0.5,
        available=np.tile([[1, 1, 0], [1, 1, 0], [0, 1, 1], [0, 1, 1]], (100, 1)),
    )


def test_evaluate_rejects_subclass_of_uniform(restricted_log):
    with pytest.raises(pb.InputError, match=r"must be Uniform\(\), an Agent or probabilities"):
        pb.evaluate(FirstArm(), restricted_log)


class ArgmaxOfContext(pb.UCB1):
    """Reads its inputs without declaring `needs_context` or `needs_arm_features`."""

    def scores(self, state, step):
        return step.context if len(step.context) else step.arm_features[:, 0]


@pytest.mark.parametrize("argument", ["contexts", "arm_features"])
def test_evaluate_passes_undeclared_inputs_to_user_defined_policy(argument):
    best, actions = np.random.default_rng(0).integers(2, size=(2, 400))
    inputs = {argument: np.eye(2)[best] if argument == "contexts" else np.eye(2)[best, :, None]}
    train, test = pb.Log(**inputs, actions=actions, rewards=actions == best, propensity=0.5).split(
        0.5
    )
    agent = pb.Agent.from_log(ArgmaxOfContext(), train)
    assert pb.evaluate(agent, test)["snips"].value == pytest.approx(1)


def test_evaluate_rejects_encoding_in_another_order():
    rng = np.random.default_rng(0)
    train, test = (
        pb.read_log(
            pl.DataFrame(rng.integers(2, size=(200, 4)), list("xyar")),
            action="a",
            reward="r",
            propensity=0.5,
            context=context,
        )
        for context in (["x", "y"], ["y", "x"])
    )
    for policy in pb.LinUCB(), pb.PerContext(pb.UCB1()):
        agent = pb.Agent.from_log(policy, train)
        with pytest.raises(pb.InputError, match=r"encoding=agent\.encoding"):
            pb.evaluate(agent, test)


def test_evaluate_matches_context_columns_by_name(backend):
    def make_log(seed, names):
        best, actions = np.random.default_rng(seed).integers(2, size=(2, 400))
        columns = {"x": best, "y": 1 - best, "z": best * 0, "other": best}
        contexts = pl.DataFrame(columns)[names]
        return pb.Log(contexts, actions=actions, rewards=actions == best, propensity=0.5)

    agent = pb.Agent.from_log(pb.LinUCB(alpha=0), make_log(0, ["x", "y", "z"]), backend=backend)
    assert pb.evaluate(agent, make_log(1, ["y", "z", "x"]))["snips"].value == pytest.approx(1)
    with pytest.raises(pb.InputError, match=r"missing \['x'\], unknown \['other'\]"):
        pb.evaluate(agent, make_log(1, ["other", "y", "z"]))


def test_evaluate_rejects_row_without_any_arm_of_agent(restricted_log, backend):
    agent = pb.Agent(pb.Uniform(), [0, 1], backend=backend)
    agent.remove_arm(1)
    with pytest.raises(pb.InputError, match=r"none of agent\.arms=\(0,\) is available in row 2"):
        pb.evaluate(agent, restricted_log)

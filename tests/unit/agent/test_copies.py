"""Loaded, unpickled, copied and forked agents."""

import copy
import multiprocessing
import pickle
import sys
import threading
import tracemalloc

import numpy as np
import pytest

import pybandit as pb
from pybandit.core.values import deep_equal

from support.agents import create_agent, run_steps

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
requires_fork = pytest.mark.skipif(sys.platform != "linux", reason="forks the process")


def reload(agent, path, **options):
    agent.save(path)
    return pb.Agent.load(path, agent.backend, **options)


COPIERS = {
    "load": reload,
    "pickle": lambda agent, _: pickle.loads(pickle.dumps(agent)),
    "copy": lambda agent, _: copy.copy(agent),
    "deepcopy": lambda agent, _: copy.deepcopy(agent),
}
RANDOM_SETTINGS = [(pb.BetaThompson(), 0), (pb.Uniform(), 0), (pb.UCB1(), 1)]


def select_arms(agent):
    return tuple(decision.arm for decision in agent.select_many(60, draws=0))


def call_in_child(function):
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=lambda: sender.send(function()))
    child.start()
    try:
        assert receiver.poll(60)
        return receiver.recv()
    finally:
        child.kill()
        child.join()


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize(("policy", "explore"), RANDOM_SETTINGS)
def test_copy_has_same_state_and_own_streams(copier, policy, explore, backend, tmp_path):
    agent, twin = (create_agent(policy, backend, explore=explore) for _ in range(2))
    run_steps(agent, 3), run_steps(twin, 3)
    copies = [COPIERS[copier](agent, tmp_path / "agent") for _ in range(2)]
    assert all(deep_equal(other.state, agent.state) for other in copies)
    assert len({select_arms(other) for other in (agent, twin, *copies)}) == 3
    agent.update(decision := copies[0].select(), 1)
    copies[1].update(decision, 1)
    assert [other.updates for other in (agent, *copies)] == [4, 3, 4]


def test_load_with_seed_is_reproducible_and_repeats_no_earlier_draws(tmp_path):
    agent, path = pb.Agent(pb.Uniform(), 3, seed=0, backend="numpy"), tmp_path / "agent"
    loaded = reload(agent, path)
    assert select_arms(reload(agent, path, seed=loaded.seed)) == select_arms(loaded)
    seeded = select_arms(reload(agent, path, seed=0))
    assert seeded != select_arms(agent)
    agent.update(agent.select(), 1)
    assert seeded != select_arms(reload(agent, path, seed=0))
    with pytest.raises(pb.InputError, match="omit seed=0"):
        pb.Agent.load(path, resume=True, seed=0)


@requires_fork
@pytest.mark.parametrize(("policy", "explore"), RANDOM_SETTINGS)
def test_forked_agent_has_own_streams_and_ids(policy, explore, backend):
    agent, twin = (create_agent(policy, backend, explore=explore) for _ in range(2))

    def select():
        return select_arms(agent), agent.select().id

    arms, ids = zip(call_in_child(select), call_in_child(select), select(), strict=True)
    assert len(set(arms)) == len(set(ids)) == 3
    assert arms[-1] == select_arms(twin)


@requires_fork
def test_fork_during_update_many_of_other_thread_gives_child_the_earlier_state(monkeypatch):
    monkeypatch.setattr("pybandit.agent.forking._LOCK_TIMEOUT_SECONDS", 0.01)
    is_blocked, may_continue = threading.Event(), threading.Event()

    class BlockingGreedy(pb.Greedy):
        def update(self, state, step, arm, reward):
            super().update(state, step, arm, reward)
            if reward == 2:
                is_blocked.set()
                may_continue.wait(60)

    def step_agent():
        agent.update(agent.select(), 1)
        return agent.updates, agent.state["pulls"].sum()

    agent = pb.Agent(BlockingGreedy(), 2)
    thread = threading.Thread(target=agent.update_many, args=(agent.select_many(3), [1, 2, 1]))
    thread.start()
    assert is_blocked.wait(60)
    try:
        assert call_in_child(step_agent) == (1, 1)
    finally:
        may_continue.set()
        thread.join()
    assert step_agent() == (4, 4)


@pytest.mark.parametrize(
    ("call", "copy_count"),
    [
        (lambda agent, path: agent.save(path), 0),
        (lambda agent, path: agent.remove_arm(0), 0),
        (lambda agent, path: copy.deepcopy(agent), 1),
        (lambda agent, path: agent.update_many([agent.select(np.ones(190))], [1]), 1),
        (lambda agent, path: agent.add_arm("new"), 2),
        (lambda agent, path: pb.Agent.load(path, "julia"), 2),
    ],
    ids=["save", "remove_arm", "deepcopy", "update_many", "add_arm", "load"],
)
def test_peak_memory_in_copies_of_state(call, copy_count, tmp_path):
    agent, path = pb.Agent(pb.LinUCB(), 30, 190, backend="julia"), tmp_path / "agent"
    agent.save(path)
    state_bytes = sum(array.nbytes for array in agent.state.values())
    tracemalloc.start()
    try:
        call(agent, path)
        assert tracemalloc.get_traced_memory()[1] < (copy_count + 0.4) * state_bytes
    finally:
        tracemalloc.stop()

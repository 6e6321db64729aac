"""Other libraries, each by its fastest public call, on a prefix of each headline workload."""

from dataclasses import replace
from importlib.metadata import version
from importlib.util import find_spec

import pytest

import pybandit as pb
from bench.pybandit_calls import POLICIES, create_agent_call, create_timed_call
from bench.timing import RemoteCall, TimedCall
from bench.workloads import HEADLINE_WORKLOADS

COMMON_WORKLOADS = "epsilon-lab", "ucb1-coins", "thompson-coins", "linucb-10x20"
PEER_WORKLOADS = {
    "pymab": (
        *COMMON_WORKLOADS,
        "exp3-coins",
        "klucb-coins",
        "lints-10x20",
        "linucb-50x64",
        "replay-10x20",
    ),
    "river": (*COMMON_WORKLOADS, "exp3-coins"),
    "mabwiser": (*COMMON_WORKLOADS, "lints-10x20", "linucb-50x64"),
    "vowpalwabbit": ("linucb-10x20",),
}
PURE_PYTHON_PEERS = "river", "mabwiser"
NUMPY_TARGETS = {"linucb": 1, "ucb1": 1 / 1.5, "thompson": 1 / 3}
ALGORITHM_DIFFERENCES = {
    ("pymab", "klucb"): "its threshold has a log log t term",
    ("pymab", "lints"): "it draws each arm's weights, not its score",
    ("mabwiser", "lints"): "it draws each arm's weights, not its score",
    ("river", "linucb"): "its bonus includes the noise",
    ("vowpalwabbit", "linucb"): "epsilon-greedy over gradient descent",
}


def make_case(peer, name):
    slow = peer == "mabwiser" or name not in ("ucb1-coins", "linucb-10x20")
    skip_if_missing = pytest.mark.skipif(not find_spec(peer), reason=f"{peer} is not installed")
    return pytest.param(peer, name, marks=[skip_if_missing, *[pytest.mark.slow] * slow])


def get_prefix(workload):
    return replace(workload, runs=1, horizon={0: 2000, 20: 1000, 64: 300}[workload.features])


def get_peer_calls(peer, workload):
    """Map each call of `peer` (`bench.peers.create_<call>`) to the workload prefix that it runs."""
    if workload.replay:
        return {"pymab_replay": workload.truncate(3000)}
    loop_calls = {f"{peer}_loop": get_prefix(workload)}
    if peer != "pymab":
        return loop_calls
    prefix = get_prefix(workload) if workload.features else workload.truncate(20_000)
    return loop_calls | {"pymab_experiment": prefix}


def assert_learns(workload, mean_reward):
    """A uniform policy's mean reward is about 0 on linear arms, 0.44 on lab arms, and else 0.5."""
    assert mean_reward > (0.1 if workload.features and not workload.replay else 0.53)


@pytest.mark.parametrize(
    ("peer", "name"),
    [make_case(peer, name) for peer, names in PEER_WORKLOADS.items() for name in names],
)
def test_peer(peer, name, compare_timings, record_row, worker_pool):
    workload = HEADLINE_WORKLOADS[name]
    peer_calls = [
        RemoteCall(call, worker_pool, f"bench.peers:create_{call}", prefix)
        for call, prefix in get_peer_calls(peer, workload).items()
    ]
    julia, numpy = (
        create_timed_call(workload, "julia"),
        create_timed_call(get_prefix(workload), "numpy"),
    )
    compare_timings(julia, numpy, *peer_calls)
    fastest = min(peer_calls, key=lambda call: call.unit_seconds)
    assert_learns(workload, fastest.result)
    note = f"{peer} {version(peer)}"
    if difference := ALGORITHM_DIFFERENCES.get((peer, workload.policy)):
        note += f", different algorithm: {difference}"
    targets = {julia: 1}
    if peer in PURE_PYTHON_PEERS:
        targets[numpy] = NUMPY_TARGETS.get(workload.policy)
    for subject, target in targets.items():
        label, ratio = f"{name}-{subject.name}-{peer}", fastest.unit_seconds / subject.unit_seconds
        record_row(label, ratio, "x peer", subject, fastest, at_least=target, note=note)


@pytest.mark.skipif(not find_spec("pymab"), reason="pymab is not installed")
@pytest.mark.parametrize(("name", "target"), [("ucb1-coins", 2), ("linucb-10x20", 8)])
def test_agent_against_pymab(name, target, compare_timings, record_row, worker_pool):
    workload = get_prefix(HEADLINE_WORKLOADS[name])
    contexts, rewards = workload.sample_steps()
    agent = pb.Agent(POLICIES[workload.policy], workload.arms, workload.features, 1, "julia")
    agent_call = create_agent_call(agent, contexts if workload.features else None, rewards)
    julia = TimedCall("julia", agent_call, workload.decisions)
    pymab = RemoteCall("pymab_loop", worker_pool, "bench.peers:create_pymab_loop", workload)
    compare_timings(julia, pymab)
    assert_learns(workload, min(julia.result, pymab.result))
    speedup = pymab.unit_seconds / julia.unit_seconds
    record_row(f"{name}-agent-pymab", speedup, "x peer", julia, pymab, at_least=target)

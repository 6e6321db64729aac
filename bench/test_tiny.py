"""Jobs so small that fixed overhead dominates their time."""

import pytest

import pybandit as pb
from bench.pybandit_calls import create_call
from bench.timing import TimedCall
from bench.workloads import Workload

CALL_COUNT = 20
WORKLOADS = [
    *(Workload(policy, 10, 100) for policy in ("epsilon", "ucb1", "exp3", "thompson")),
    Workload("ucb1", 2, 1),
    Workload("linucb", 10, 100, features=3),
    Workload("linucb", 10, 100, features=3, replay=True),
]


def create_repeated_call(name, call, count):
    return TimedCall(name, lambda: [call() for _ in range(count)][-1], count)


@pytest.mark.parametrize("workload", WORKLOADS, ids=str)
def test_tiny_job(workload, compare_timings, record_row):
    julia = create_repeated_call("julia", create_call(workload, "julia", workers=None), CALL_COUNT)
    numpy = create_repeated_call("numpy", create_call(workload, "numpy", workers=None), 1)
    compare_timings(julia, numpy, rounds=10)
    assert julia.result.reward == numpy.result.reward
    target = None if workload.replay else 200
    record_row(workload, julia.unit_seconds * 1e6, " µs", julia, numpy, at_most=target)


def test_new_agent_first_decision(compare_timings, record_row):
    def create_first_decision_call(backend):
        def call():
            return pb.Agent(pb.UCB1(), 10, seed=1, backend=backend).select()

        return create_repeated_call(backend, call, CALL_COUNT)

    julia, numpy = create_first_decision_call("julia"), create_first_decision_call("numpy")
    compare_timings(julia, numpy)
    assert julia.result == numpy.result
    record_row("new-agent-and-first-decision", julia.unit_seconds * 1e6, " µs", julia, numpy)

"""Best-arm identification against Numba loops that stop early, per pull up to the stop."""

import pytest

import pybandit as pb
from bench.pybandit_calls import create_environment
from bench.timing import RemoteCall, TimedCall
from bench.workloads import Workload

POLICIES = {
    "elimination": pb.SuccessiveElimination(),
    "lucb": pb.LUCB(),
    "top_two": pb.TopTwoThompson(),
    "halving": pb.SequentialHalving(),
}
# With tied arms no run stops before the horizon.
WORKLOADS = [
    Workload(name, 10, 10_000, 512, tied=tied) for name in POLICIES for tied in (False, True)
]


@pytest.mark.parametrize("workload", WORKLOADS, ids=str)
def test_identification(workload, worker_pool, compare_timings, record_row):
    arguments = create_environment(workload), None, workload.horizon, workload.runs, 0, "julia", 1
    julia = TimedCall("julia", lambda: pb.identify_best_arm(POLICIES[workload.policy], *arguments))
    baseline = RemoteCall(
        "baseline", worker_pool, "bench.numba_identification:create_call", workload
    )
    compare_timings(julia, baseline)
    assert julia.result.stopping_times.mean() == pytest.approx(baseline.result, rel=0.1)
    julia.decisions = julia.result.stopping_times.sum()
    baseline.decisions = baseline.result * workload.runs
    speedup = baseline.unit_seconds / julia.unit_seconds
    record_row(workload, speedup, "x baseline", julia, baseline, at_least=2)

"""The ten headline workloads that the kernels are tuned for, with one worker."""

import pytest

from bench.pybandit_calls import compute_metric, create_timed_call
from bench.workloads import HEADLINE_WORKLOADS


@pytest.mark.parametrize("name", HEADLINE_WORKLOADS)
def test_headline_workload(name, compare_timings, record_row, numba_baseline):
    workload = HEADLINE_WORKLOADS[name]
    julia, numba = create_timed_call(workload, "julia"), numba_baseline(workload)
    numpy = create_timed_call(workload.truncate(200 if workload.features > 20 else 1000), "numpy")
    compare_timings(julia, numba, numpy)
    assert compute_metric(workload, julia.result) == pytest.approx(numba.result, rel=0.3)
    target = 3 if name == "ucb1-lab" else 2
    speedup = numba.unit_seconds / julia.unit_seconds
    record_row(name, speedup, "x baseline", julia, numba, numpy, at_least=target)

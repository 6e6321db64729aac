"""Two workers against one, by the wall clock."""

from concurrent.futures import ThreadPoolExecutor
from hashlib import pbkdf2_hmac
from time import perf_counter

import pytest

from bench.pybandit_calls import create_call
from bench.timing import TimedCall
from bench.workloads import HEADLINE_WORKLOADS, Workload
from pybandit.core.parallelism import resolve_worker_count

pytestmark = pytest.mark.skipif(resolve_worker_count(None) < 2, reason="there is only one core")


def create_control(threads):
    """Return a control: hashing that shares no state, so only the machine limits its speedup."""

    def call():
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda salt: pbkdf2_hmac("sha512", b"", salt, 50_000), [b"a", b"b"]))

    return TimedCall("control", call, clock=perf_counter)


@pytest.mark.parametrize(
    ("workload", "backend", "target"),
    [
        (HEADLINE_WORKLOADS["ucb1-lab"], "julia", 1.8),
        (Workload("thompson", 10, 2000, 1024), "julia", 1.8),
        (Workload("linucb", 10, 10_000, 64, features=20), "julia", 1.8),
        (Workload("linucb", 10, 200_000, 8, features=20, replay=True), "julia", 1.8),
        pytest.param(Workload("ucb1", 10, 100, 100_000), "julia", 1.8, marks=pytest.mark.slow),
        pytest.param(Workload("ucb1", 10, 1000, 512), "numpy", None, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_two_workers(workload, backend, target, compare_timings, record_row):
    serial, parallel = (
        TimedCall(name, create_call(workload, backend, count), workload.decisions, perf_counter)
        for name, count in (("one worker", 1), ("two workers", 2))
    )
    serial_control, parallel_control = create_control(1), create_control(2)
    compare_timings(
        parallel, serial, serial_control, parallel_control, rounds=1 if backend == "numpy" else None
    )
    assert (serial.result.reward == parallel.result.reward).all()
    speedup = serial.unit_seconds / parallel.unit_seconds
    note = f"control speedup {serial_control.unit_seconds / parallel_control.unit_seconds:.2f}x"
    case = f"{workload}-{backend}"
    record_row(case, speedup, "x one worker", parallel, serial, at_least=target, note=note)

"""Time and peak memory at ten times the size, and a billion decisions."""

from dataclasses import replace

import pytest

from bench.pybandit_calls import create_call
from bench.timing import ProcessCall, TimedCall
from bench.workloads import Workload

BASE_WORKLOADS = [Workload("ucb1", 10, 10_000, 256), Workload("linucb", 10, 5000, 16, features=20)]
SETUP_SCRIPT = "import pybandit as pb\nenv = pb.BernoulliBandit([0.3, 0.55, 0.1, 0.8, 0.45])\n"
INTERRUPT_SCRIPT = f"""{SETUP_SCRIPT}
import os, signal, threading, time

def send_interrupt():
    global signal_time
    signal_time = time.perf_counter()
    os.kill(os.getpid(), signal.SIGINT)

expected = pb.simulate(pb.UCB1(), env, 100, seed=1, backend="julia").regret
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.3, send_interrupt).start()
try:
    pb.simulate(pb.UCB1(), env, 10**6, 1000, 1, "julia")
except KeyboardInterrupt:
    print(time.perf_counter() - signal_time)
assert pb.simulate(pb.UCB1(), env, 100, seed=1, backend="julia").regret == expected
"""


def create_simulation_process(horizon, runs, backend="julia"):
    code = f"print(pb.simulate(pb.UCB1(), env, {horizon}, {runs}, 1, {backend!r}).pulls.sum())"
    return ProcessCall(f"{runs}x{horizon}", "-c", SETUP_SCRIPT + code)


@pytest.mark.parametrize("dimension", ["horizon", "runs"])
@pytest.mark.parametrize(
    "workload",
    [BASE_WORKLOADS[0], pytest.param(BASE_WORKLOADS[1], marks=pytest.mark.slow)],
    ids=str,
)
def test_time_scaling(workload, dimension, compare_timings, record_row):
    base = TimedCall("base", create_call(workload, "julia"))
    larger = replace(workload, **{dimension: 10 * getattr(workload, dimension)})
    tenfold = TimedCall("tenfold", create_call(larger, "julia"))
    compare_timings(tenfold, base)
    assert tenfold.result.pulls.sum() == 10 * base.result.pulls.sum()
    ratio = tenfold.unit_seconds / base.unit_seconds
    record_row(
        f"time-{workload}-tenfold-{dimension}", ratio, "x the time", tenfold, base, at_most=11
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("backend", "horizon", "runs", "dimension"),
    [
        ("julia", 10**7, 1, "horizon"),
        ("julia", 10**4, 1000, "horizon"),
        ("numpy", 10**5, 1, "horizon"),
        ("julia", 1000, 10**4, "runs"),
    ],
)
def test_memory_scaling(backend, horizon, runs, dimension, compare_timings, record_row):
    base = create_simulation_process(horizon, runs, backend)
    size = (10 * horizon, runs) if dimension == "horizon" else (horizon, 10 * runs)
    compare_timings(tenfold := create_simulation_process(*size, backend), base, rounds=1)
    assert int(tenfold.result) == 10 * int(base.result)
    record_row(
        f"memory-ucb1-{base.name}-{backend}-tenfold-{dimension}",
        tenfold.megabytes / base.megabytes,
        "x the memory",
        at_most=1.05 if dimension == "horizon" else None,  # results grow with the run count
        note=f"{base.megabytes:.0f} MB, then {tenfold.megabytes:.0f} MB",
    )


@pytest.mark.slow
@pytest.mark.parametrize(("horizon", "runs"), [(10**6, 1000), (1000, 10**6)])
def test_billion_decisions_memory(horizon, runs, compare_timings, record_row):
    compare_timings(process := create_simulation_process(horizon, runs), rounds=1)
    assert int(process.result) == 10**9
    record_row(f"billion-decisions-{process.name}", process.megabytes, " MB", process, at_most=500)


def test_interrupt_latency(compare_timings, record_row):
    compare_timings(interrupted := ProcessCall("interrupted", "-c", INTERRUPT_SCRIPT), rounds=1)
    assert float(interrupted.result) > 0
    record_row("ctrl-c-in-a-billion-decisions", float(interrupted.result), " s", at_most=0.5)

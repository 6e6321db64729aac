"""The memory limit, and the absence of leaks."""

import gc
import re
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import pybandit as pb

ENVIRONMENT = pb.BernoulliBandit([0.2, 0.8])


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with RLIMIT_AS")
def test_oversized_job_under_memory_cap_reports_size_and_remedy():
    code = """
import resource, numpy as np, pybandit as pb
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2)
bernoulli, wide = pb.BernoulliBandit([0.2, 0.8]), pb.LinearBandit(np.ones((20, 80_000)))
for call in (
    lambda: pb.simulate(pb.UCB1(), bernoulli, 10**8, 1000, trace=True, backend="julia"),
    lambda: pb.simulate(pb.UCB1(), pb.BernoulliBandit(np.zeros(1000)), 9, 10**8),
    lambda: pb.simulate(pb.LinUCB(), wide, 9, backend="julia"),
    lambda: pb.compare([pb.LinUCB()], wide, 9),
    lambda: pb.Agent(pb.LinUCB(), 20, 80_000),
    lambda: pb.Agent(pb.PerContext(max_contexts=10**7), 5000, 9),
    lambda: pb.Agent(pb.EXP4(), 90_000, 100_000),
    lambda: pb.Agent(pb.HybridLinUCB(), 10_000, 100, arm_features=100_000),
    lambda: pb.Agent(pb.ILoveToConBandits(sample=10**5), 1000, 9),
    lambda: pb.replay(pb.LinUCB(), pb.Log(np.ones((20, 80_000)), actions=range(20),
                                          rewards=[0] * 20, propensity=0.05)),
):
    try:
        print(call())
    except pb.InputError as error:
        print(error)
"""
    lines = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert len(lines) == 10
    for line in lines:
        assert re.search(r" GB, over the limit of half the memory \(1\.0 GB\): (use|reduce) ", line)


def measure_retained_bytes(run_workload):
    """Return the bytes that Python and NumPy retain after the second call of a workload."""
    run_workload()
    tracemalloc.start()
    try:
        run_workload()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


def test_agent_steps_and_simulations_do_not_leak():
    agent, context = pb.Agent(pb.LinUCB(), 3, 2, backend="julia"), np.ones(2)

    def run_workload():
        for _ in range(20_000):
            agent.update(agent.select(context), 1.0)
        for _ in range(500):
            pb.simulate(pb.UCB1(), ENVIRONMENT, 10, backend="julia")

    assert measure_retained_bytes(run_workload) < 10_000

"""The same bits from any executor, and a long job that stops on Ctrl-C."""

import os
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_all_start_methods, get_context

import numpy as np
import pytest
from distributed import Client, LocalCluster
from joblib import Parallel, delayed, parallel_config

import pybandit as pb
from pybandit.backends import job
from pybandit.simulation import execution

from support.cases import assert_same_result

ENVIRONMENT = pb.BernoulliBandit([0.2, 0.5, 0.6], shuffle=True)


def simulate(backend, workers, seed=3):
    return pb.simulate(pb.BetaThompson(), ENVIRONMENT, 40, 70, seed, backend, workers, trace=True)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(job, "_BLOCK_COST", 1)


@pytest.mark.usefixtures("small_blocks")
class TestExecutors:
    def test_thread_pool_gives_the_same_bits(self, backend):
        with ThreadPoolExecutor(3) as pool:
            assert_same_result(simulate("julia", 1), simulate(backend, pool))

    @pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
    @pytest.mark.parametrize("method", sorted({"spawn", "fork"} & {*get_all_start_methods()}))
    def test_process_pool_gives_the_same_bits(self, method, backend):
        expected = simulate("julia", 2)
        with ProcessPoolExecutor(2, get_context(method)) as pool:
            assert_same_result(expected, simulate(backend, pool))
            workers = list(pool._processes.values())
        assert [worker.exitcode for worker in workers] == [0] * len(workers)

    def test_numpy_backend_uses_processes_only_for_a_long_job(self, monkeypatch):
        class ProcessIdPolicy(pb.Uniform):
            def start(self, problem):
                return {"process": np.array([os.getpid()])}

        def get_process_ids():
            return set(
                pb.simulate(ProcessIdPolicy(), ENVIRONMENT, 5, 40, workers=2)
                .state["process"]
                .ravel()
            )

        assert get_process_ids() == {os.getpid()}
        monkeypatch.setattr(execution, "_PROCESS_START_SECONDS", 0)
        assert os.getpid() not in get_process_ids()
        assert_same_result(simulate("julia", 1), simulate("numpy", 2))

    @pytest.mark.parametrize("joblib_backend", ["multiprocessing", "threading", "sequential"])
    def test_joblib_configuration_gives_the_same_bits(self, joblib_backend, monkeypatch):
        monkeypatch.setattr(execution, "_PROCESS_START_SECONDS", 0)
        with parallel_config(joblib_backend):
            assert_same_result(simulate("julia", 1), simulate("numpy", 2))


@pytest.mark.parametrize("joblib_backend", ["loky", "multiprocessing"])
def test_julia_backend_runs_in_joblib_workers(joblib_backend):
    results = Parallel(2, joblib_backend)(
        delayed(pb.simulate)(pb.UCB1(), ENVIRONMENT, 50, 20, seed, "julia") for seed in range(4)
    )
    for seed, result in enumerate(results):
        assert_same_result(pb.simulate(pb.UCB1(), ENVIRONMENT, 50, 20, seed, "numpy"), result)


def test_dask_gives_the_same_bits_after_losing_a_worker(tmp_path):
    """The expert kills the first worker process that calls it three times."""
    flag = tmp_path / "killed"

    def kill_worker_once(contexts):
        calls = os.environ["CALLS"] = os.environ.get("CALLS", "") + "."
        if len(calls) == 3 and not flag.exists():
            flag.touch()
            os._exit(1)
        return np.zeros(len(contexts), int)

    def simulate_with_expert(expert, workers):
        policy = pb.EXP4([pb.ConstantExperts(), expert])
        return pb.simulate(policy, clicks, 1000, 600, 1, "julia", workers)

    clicks = pb.LogisticBandit([[1.0, 0.0], [0.0, 1.0]])
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster) as c:
        assert_same_result(simulate("julia", 1), simulate("julia", c.get_executor()))
        result = simulate_with_expert(kill_worker_once, c.get_executor())
    assert flag.exists()
    expected = simulate_with_expert(lambda contexts: np.zeros(len(contexts), int), 1)
    assert_same_result(expected, result, ignoring=["policy"])


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.parametrize("workers", [1, 2])
def test_sigint_stops_a_long_job_and_leaves_julia_usable(workers):
    code = f"""
        import os, signal, threading, pybandit as pb
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def simulate(horizon):
            environment = pb.BernoulliBandit([0.2, 0.8])
            result = pb.simulate(pb.UCB1(), environment, horizon, 32, 0, "julia", {workers})
            return result.reward.tolist()
        before = simulate(100)
        threading.Timer(0.2, os.kill, (os.getpid(), {signal.SIGINT:d})).start()
        try:
            simulate(10**12)
        except KeyboardInterrupt:
            print(simulate(100) == before)
    """
    command = [sys.executable, "-c", textwrap.dedent(code)]
    assert subprocess.check_output(command, text=True, timeout=60) == "True\n"

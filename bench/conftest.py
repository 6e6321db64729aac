import os
import platform
import shutil
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil
import pytest
from cpuinfo import get_cpu_info

import pybandit as pb
from bench import rows, timing
from pybandit.backends.julia import runtime
from pybandit.core.parallelism import resolve_worker_count
from pybandit.experiments.thesis_data import write_synthetic_log

ROWS_KEY = pytest.StashKey[list]()
SINGLE_THREAD_ENVIRONMENT = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"], "1"
)


def pytest_addoption(parser):
    add = parser.getgroup("pybandit's benchmarks").addoption
    add("--quick", action="store_true", help="Run fewer rounds, and skip the slow cases.")
    add("--huge", action="store_true", help="Use a CSV of 40 million rows: 6 GB of disk.")
    add("--rows", type=Path, default=Path(".benchmarks/rows.json"), help="Where to save the rows.")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: deselected by --quick")
    config.stash[ROWS_KEY] = []
    config.option.benchmark_quiet = not config.option.benchmark_verbose


def pytest_collection_modifyitems(config, items):
    if config.option.quick:
        config.hook.pytest_deselected(items=[item for item in items if "slow" in item.keywords])
        items[:] = [item for item in items if "slow" not in item.keywords]


@pytest.fixture(scope="session", autouse=True)
def _start_julia():
    pb.simulate(pb.UCB1(), pb.BernoulliBandit([0.5]), 1, backend="julia")


@pytest.fixture(scope="session")
def worker_pool():
    """The single-threaded process in which the Numba baseline and the peers run."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        with pytest.MonkeyPatch.context() as patch:
            for name, value in SINGLE_THREAD_ENVIRONMENT.items():
                patch.setenv(name, value)
            pool.submit(os.getpid).result()
        yield pool


@pytest.fixture
def numba_baseline(worker_pool):
    return partial(timing.RemoteCall, "baseline", worker_pool, "bench.numba_baseline:create_call")


@pytest.fixture
def compare_timings(benchmark, pytestconfig):
    """`compare_timings(subject, *references)` interleaves calls. `rounds=` fixes the count."""
    min_rounds, max_rounds, seconds = (2, 5, 0.1) if pytestconfig.option.quick else (3, 15, 0.6)

    def run(subject, *references, rounds=None):
        bounds = {"min_rounds": rounds or min_rounds, "max_rounds": rounds or max_rounds}
        timing.compare_timings(benchmark, subject, references, seconds=seconds, **bounds)

    return run


@pytest.fixture
def record_row(request, benchmark):
    """Add a result row to the group named after the test's file."""
    group = benchmark.group = request.path.stem.removeprefix("test_")

    def add_row(case, value, unit, *timed_calls, **details):
        times = {call.name: call.unit_seconds for call in timed_calls}
        request.config.stash[ROWS_KEY].append(
            rows.Row(group, str(case), value, unit, times=times, **details)
        )
        benchmark.extra_info[str(case)] = value

    return add_row


@pytest.fixture(scope="session")
def get_ads_csv(tmp_path_factory):
    """`get_ads_csv(row_count)` returns the path of a synthetic CSV with Avazu's columns."""
    directory = tmp_path_factory.mktemp("ads")

    @cache
    def write_csv(row_count):
        write_synthetic_log(path := directory / f"{row_count}.csv", row_count)
        return path

    yield write_csv
    shutil.rmtree(directory)


def pytest_terminal_summary(terminalreporter, config):
    if not config.stash[ROWS_KEY]:
        return
    result_rows, julia = rows.append_geometric_mean(config.stash[ROWS_KEY]), runtime.start()
    machine = {
        "command": " ".join(["python -m pytest", *config.invocation_params.args]),
        "date": date.today().isoformat(),
        "CPU": f"{get_cpu_info().get('brand_raw')}, {resolve_worker_count(None)} cores",
        "memory": f"{psutil.virtual_memory().total / 1e9:.0f} GB",
        "system": f"{platform.system()} {platform.machine()}",
        "Python": platform.python_version(),
        "NumPy": np.__version__,
        "Julia": f"{julia.julia_version}, {julia.host} host",
    }
    rows.save_rows(config.option.rows, machine, result_rows)
    terminalreporter.section("results against their targets, worst first")
    for line in rows.format_worst_first(result_rows):
        terminalreporter.line(line)
    missed_count = sum(row.margin < 1 for row in result_rows)
    terminalreporter.line(
        f"{missed_count} of {len(result_rows)} missed. Saved in {config.option.rows}"
    )

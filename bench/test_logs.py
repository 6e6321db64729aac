"""Estimators on a million rows, and a CSV with Avazu's columns from file to result table."""

import json
from time import perf_counter

import numpy as np
import pytest

import pybandit as pb
from bench.pybandit_calls import create_replay_call
from bench.timing import TimedCall, create_cli_call
from pybandit.experiments.thesis import ARM_COUNT, read_avazu_log

FULL_ROW_COUNT = 40_000_000


@pytest.mark.parametrize("arms", [2, 10])
def test_evaluate(arms, compare_timings, record_row):
    rng, row_count, rates = np.random.default_rng(0), 10**6, np.linspace(0.1, 0.5, arms)
    actions = rng.integers(arms, size=row_count)
    clicks = rng.random(row_count) < rates[actions]
    log = pb.Log(actions=actions, rewards=clicks, propensity=np.full(row_count, 1 / arms))
    probabilities = rng.dirichlet(np.ones(arms), row_count)
    predictions = np.tile(rates, (row_count, 1))

    def call():
        return pb.evaluate(probabilities, log, predictions=predictions, progress=False)

    compare_timings(estimators := TimedCall("evaluate", call, clock=perf_counter))
    for name in "ips", "snips", "dr":
        assert estimators.result[name].value == pytest.approx(rates.mean(), abs=0.01)
    record_row(f"evaluate-million-rows-{arms}arms", estimators.unit_seconds, " s", at_most=0.1)


@pytest.mark.parametrize("logging_policy", ["uniform", "confounded"])
def test_from_log(logging_policy, compare_timings, record_row):
    rng, row_count = np.random.default_rng(0), 10**6
    is_active = rng.random(row_count) < 0.5
    shares = 0.9 - 0.8 * is_active if logging_policy == "confounded" else np.full(row_count, 0.5)
    actions, clicks = rng.random((2, row_count)) < [shares, 0.1 + 0.2 * is_active]
    propensities = np.where(actions, shares, 1 - shares)
    log = pb.Log(actions=actions.astype(int), rewards=clicks, propensity=propensities)

    def call():
        return pb.Agent.from_log(pb.BetaThompson(), log, backend="julia").estimates()

    compare_timings(warm_start := TimedCall("from_log", call, clock=perf_counter))
    assert warm_start.result == pytest.approx({0: 0.2, 1: 0.2}, abs=0.01)
    record_row(f"from-log-million-rows-{logging_policy}", warm_start.unit_seconds, " s")


def test_file_replay(get_ads_csv, compare_timings, record_row, pytestconfig):
    row_count = 400_000 if pytestconfig.option.quick else 4_000_000
    path = get_ads_csv(row_count)
    log = read_avazu_log(path, 1 / ARM_COUNT, progress=False)
    reading = TimedCall(
        "read_log", lambda: len(read_avazu_log(path, 1 / ARM_COUNT, False)), row_count, perf_counter
    )
    serial, overlapped = (
        TimedCall(
            name, create_replay_call(pb.LinUCB(), log, "julia", workers), row_count, perf_counter
        )
        for name, workers in (("one worker", 1), ("two workers", 2))
    )
    compare_timings(overlapped, serial, reading)
    assert (reading.result, overlapped.result.mean) == (row_count, serial.result.mean)
    throughput = 1e-6 / (reading.unit_seconds + overlapped.unit_seconds)
    record_row(
        f"read-and-replay-linucb-{row_count}rows", throughput, " M rows/s", reading, overlapped
    )
    # With one run, a second worker helps only by reading and accumulating during scoring.
    speedup = serial.unit_seconds / overlapped.unit_seconds
    record_row(
        "reading-overlaps-scoring", speedup, "x one worker", overlapped, serial, at_least=1.1
    )


@pytest.mark.slow
def test_thesis(get_ads_csv, compare_timings, record_row, pytestconfig):
    row_count = FULL_ROW_COUNT if pytestconfig.option.huge else FULL_ROW_COUNT // 10
    arguments = "reproduce", "thesis", "--backend", "julia", "--runs", "1", "--json", "--data"
    full = create_cli_call("full size", *arguments, get_ads_csv(row_count))
    tenth = create_cli_call("one tenth", *arguments, get_ads_csv(row_count // 10))
    compare_timings(full, tenth, rounds=1)
    study = json.loads(full.result)
    assert study["rows"] == row_count
    plain = next(table for table in study["tables"] if table["key"] == "plain")
    case, limit = f"thesis-{row_count}rows", 30 if row_count == FULL_ROW_COUNT else None
    record_row(f"{case}-plain-replay", plain["seconds"], " s", at_most=limit, note="file to table")
    record_row(f"{case}-memory", full.megabytes, " MB", at_most=1000)
    ratio = full.unit_seconds / tenth.unit_seconds
    record_row(f"{case}-growth", ratio, "x the time", full, tenth, at_most=11)

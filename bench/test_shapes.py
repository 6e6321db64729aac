"""Shapes that the kernels were not tuned for, against the Numba baseline, with one worker."""

from dataclasses import replace
from itertools import product

import pytest

from bench.pybandit_calls import compute_metric, create_timed_call
from bench.workloads import TIED_GAP, Workload

# Approximate time per decision relative to UCB1, used to equalize the durations of the jobs.
RELATIVE_COST = {"epsilon": 1, "ucb1": 1, "exp3": 1, "thompson": 10, "klucb": 10}
ARMS_AND_FEATURES = (10, 3), (2, 20), (10, 20), (100, 20), (1000, 20), (10, 64), (10, 250)


def make_case(workload, slow=False):
    return pytest.param(workload, id=str(workload), marks=[pytest.mark.slow] * slow)


def generate_context_free_cases():
    for (policy, cost), tied in product(RELATIVE_COST.items(), (False, True)):
        for arms, steps in (2, 50_000), (10, 50_000), (100, 10_000), (1000, 3000):
            horizon, runs = min(max(steps // cost, 3 * arms), 10_000), 32
            runs *= max(1, steps // cost // horizon)
            slow = cost * arms > 1000 or (tied and arms in (2, 1000))
            yield make_case(Workload(policy, arms, horizon, runs, tied=tied), slow)
    for policy, cost in RELATIVE_COST.items():
        yield make_case(Workload(policy, 10, 1_000_000 // cost))
        yield make_case(Workload(policy, 10, 1_000_000 // cost, tied=True), slow=True)
        for runs in 7, 33:
            yield make_case(Workload(policy, 10, 10_000, runs))
        yield make_case(
            Workload(policy, 10, 100, 100_000 // cost), slow=cost == 1 and policy != "ucb1"
        )


def generate_linear_cases():
    for (arms, d), one_hot, tied in product(ARMS_AND_FEATURES, (False, True), (False, True)):
        scoring_nanoseconds = arms * (25 if one_hot else 10 + d * d / 8)
        nanoseconds = 50 + scoring_nanoseconds + d * d / 2
        workload = Workload(
            "linucb", arms, estimate_step_count(nanoseconds), features=d, one_hot=one_hot, tied=tied
        )
        slow = (arms, d) in ((2, 20), (1000, 20), (10, 250)) and tied == one_hot
        yield make_case(workload, slow)
        yield make_case(
            replace(workload, policy="lints"), slow=(arms, d) not in ((10, 20), (100, 20))
        )
        row_count = estimate_step_count(scoring_nanoseconds + d * d / 2 / arms)
        yield make_case(replace(workload, replay=True, horizon=row_count), slow)
    for runs, horizon in (7, 10_000), (33, 2000), (1000, 100):
        yield make_case(Workload("linucb", 10, horizon, runs, features=20))


def estimate_step_count(nanoseconds):
    """Return a round step count that takes the baseline about 50 ms, at `nanoseconds` per step."""
    return int(float(f"{max(1000, 5e7 / nanoseconds):.0g}"))


def get_target(workload):
    if workload.features:
        return 1.5 if workload.tied else 1
    return 0.9 if workload.runs < 4 else 1


@pytest.fixture
def compare_with_baseline(compare_timings, record_row, numba_baseline):
    def run(workload, rounds=None):
        julia, numba = create_timed_call(workload, "julia"), numba_baseline(workload)
        compare_timings(julia, numba, rounds=rounds)
        # The two use different random streams, and on tied arms can converge to any arm.
        tolerance = 20 + workload.tied * TIED_GAP * workload.horizon
        expected = pytest.approx(numba.result, rel=0.5, abs=tolerance)
        assert compute_metric(workload, julia.result) == expected
        speedup = numba.unit_seconds / julia.unit_seconds
        record_row(workload, speedup, "x baseline", julia, numba, at_least=get_target(workload))

    return run


@pytest.mark.parametrize("workload", [*generate_context_free_cases(), *generate_linear_cases()])
def test_shape(workload, compare_with_baseline):
    compare_with_baseline(workload)


@pytest.mark.slow
def test_one_long_run(compare_with_baseline):
    compare_with_baseline(Workload("ucb1", 10, 10**8), rounds=2)

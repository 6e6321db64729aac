"""The rotated runs of a learner, and the variance of their mean."""

import numpy as np
import pytest
from scipy import stats

import pybandit as pb
from pybandit.offline.replay.replay import replay_many

from support.known_logs import GENERATORS


class RewardRecorder(pb.Policy):
    """Selects arm 0, and records its rewards in order."""

    def start(self, problem):
        return {"rewards": np.zeros(problem.horizon)}

    def select(self, state, step, rng):
        return 0

    def update(self, state, step, arm, reward):
        state["rewards"][int(step.t) - 1] = reward


@pytest.mark.parametrize("chunk_rows", [1, 3, None])
def test_each_run_replays_every_row_once_from_its_start_row(chunk_rows):
    log = pb.Log(actions=[0] * 16, rewards=range(16), propensity=1.0)
    batch = replay_many({"p": RewardRecorder()}, log, 4, checkpoints=8, chunk_rows=chunk_rows)
    result = batch.results["p"]
    windows = [[0, 1, 2, 3], [3, 0, 1, 2], [2, 3, 0, 1], [1, 2, 3, 0]]
    assert result.state["rewards"].tolist() == [[*rows, *range(4, 16)] for rows in windows]
    # The curve follows each run's own order.
    assert result.curve.events.tolist() == list(range(2, 17, 2))
    assert result.curve.value[:3].tolist() == [1.5, 1.5, 2.5]


def test_rotated_run_equals_replay_of_rotated_log(backend):
    log, _ = GENERATORS["uniform"].sample_log(400, 0)
    (rows,) = log.iter_chunks()
    rotated = rows[np.r_[50:100, 0:50, 100:400]]
    rotated_log = pb.Log(
        rotated.values, actions=rotated.actions, rewards=rotated.rewards, propensity=0.25
    )
    result = replay_many({"p": pb.LinUCB()}, log, 2, backend=backend).results["p"]
    expected = [pb.replay(pb.LinUCB(), x, backend=backend) for x in (log, rotated_log)]
    assert result.value.tolist() == [replay.mean for replay in expected]


def test_rotation_keeps_accepted_rows_and_results_of_fixed_policy(backend):
    log, _ = GENERATORS["dropped"].sample_log(600, 0)
    policies = {"ucb": pb.UCB1(), "uniform": pb.Uniform()}
    results = replay_many(policies, log, 3, seed=0, backend=backend).results
    assert results["uniform"] == pb.replay(pb.Uniform(), log, runs=3, seed=0, backend=backend)
    assert results["ucb"].rejected.tolist() == results["uniform"].rejected.tolist()


def test_variance_of_identical_runs_is_twice_that_over_rows():
    # Every run matches every row, so the runs agree with each other and with Uniform.
    log = pb.Log(actions=[0] * 200, rewards=np.arange(200) % 5 == 0, propensity=1.0)
    result = replay_many({"p": pb.Greedy()}, log, backend="numpy").results["p"]
    wilson = stats.binomtest(20, 100).proportion_ci(method="wilson")
    assert result.interval == pytest.approx((wilson.low, wilson.high))


def test_interval_allows_for_lock_in_that_every_run_missed():
    # Greedy earns 10 in every run, and Uniform 5. A lock-in would cost twice that lift.
    log = pb.Log(actions=[0, 1] * 5000, rewards=[10, 0] * 5000, propensity=0.5)
    result = replay_many({"p": pb.Greedy()}, log, 10, backend="julia").results["p"]
    margin = 2 * 5 * 2.303 / 10
    assert result.interval == pytest.approx((10 - margin, 10 + margin), abs=0.02)


@pytest.mark.parametrize("row_count", [1, 3, 5])
def test_log_shorter_than_run_count_has_estimate(row_count):
    log = pb.Log(actions=[0] * row_count, rewards=[1] * row_count, propensity=1.0)
    result = replay_many({"p": pb.Greedy()}, log, backend="numpy").results["p"]
    assert (result.mean, result.matched.tolist()) == (1, [row_count] * 32)
    assert result.interval[0] < 0.5


def test_constant_rewards_separate_no_policies():
    log = pb.Log(actions=[0, 1] * 150, rewards=[7.3] * 300, propensity=0.5)
    comparison = pb.compare([pb.Greedy(), pb.Uniform()], log, seed=0, backend="julia")
    assert [result.mean for result in comparison.values()] == [7.3, 7.3]
    assert len(comparison.contenders) == 2

import numpy as np
import pytest

import pybandit as pb
from pybandit.offline.estimators import ESTIMATORS
from pybandit.offline.estimators.base import Estimator

from support.known_logs import GENERATORS, SKEWED, create_target_policy


def test_estimators_match_hand_computed_values():
    log = pb.Log(actions=list("abab"), rewards=[1, 0, 0, 1], propensity=[0.5, 0.25, 0.8, 0.5])
    estimates = pb.evaluate([0.4, 0.6], log, predictions=[0.5, 0.25])
    # The weights are 0.8, 2.4, 0.5 and 1.2.
    assert estimates["ips"].value == pytest.approx(2 / 4)
    assert estimates["snips"].value == pytest.approx(2 / 4.9)
    assert estimates["dm"].value == pytest.approx(0.35)
    assert estimates["dr"].value == pytest.approx(0.35 + (0.4 - 0.6 - 0.25 + 0.9) / 4)
    assert estimates.effective_rows == pytest.approx(4.9**2 / 8.09)
    assert (estimates.mean_weight, estimates.largest_weight) == pytest.approx((1.225, 2.4))
    assert not estimates.reliable
    assert "unreliable" in repr(estimates["snips"])


def test_estimators_satisfy_algebraic_identities():
    log, contexts = GENERATORS["skewed"].sample_log(20_000, 0)
    (batch,) = log.iter_chunks()
    estimates = pb.evaluate(create_target_policy(4)[contexts], log, predictions=np.zeros(4))
    assert estimates["dr"] == estimates["ips"]

    on_policy = pb.evaluate(SKEWED[contexts], log)
    assert on_policy["ips"].value == on_policy["snips"].value == pytest.approx(batch.rewards.mean())

    shifted_log = pb.Log(
        actions=batch.actions, rewards=batch.rewards + 7, propensity=batch.propensities
    )
    shifted = pb.evaluate(create_target_policy(4)[contexts], shifted_log)
    assert shifted["snips"].value == pytest.approx(estimates["snips"].value + 7)


def test_evaluate_includes_estimator_added_to_list(monkeypatch):
    class DoubledIPS(Estimator):
        name = "doubled"

        def compute_row_values(self, rows):
            return 2 * rows.weights * rows.rewards

    log, _ = GENERATORS["skewed"].sample_log(1000, 0)
    monkeypatch.setattr("pybandit.offline.evaluate.ESTIMATORS", [*ESTIMATORS, DoubledIPS()])
    estimates = pb.evaluate(pb.Uniform(), log, predictions=np.zeros(4))
    assert list(estimates) == ["ips", "snips", "dm", "dr", "doubled"]
    low, high = estimates["doubled"].interval
    assert low < estimates["doubled"].value == 2 * estimates["ips"].value < high
    assert "doubled" in repr(estimates)

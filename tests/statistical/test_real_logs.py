"""`read_log` on public data sets."""

import pytest

from pybandit.errors import InputError
from pybandit.logs import read_log


def test_read_log_matches_avazu_counts(data):
    options = {"action": "C18", "reward": "click", "context": ["site_category", "device_ip"]}
    log = read_log(data / "avazu/sample.csv", **options, propensity=0.25)
    assert log.arm_counts.tolist() == [8390, 1404, 3563, 6643]
    assert sum(rows.rewards.sum() for rows in log.iter_chunks()) == 3354
    assert sum(name.startswith("device_ip=") for name in log.feature_names) == 101
    with pytest.raises(InputError, match='"uniform" contradicts'):
        read_log(data / "avazu/sample.csv", **options, propensity="uniform")


def test_read_log_matches_open_bandit_dataset_values(data):
    options = {"action": "item_id", "reward": "click", "order_by": "timestamp"}
    log = read_log(data / "obd/men-random.csv", **options, propensity="uniform")
    assert (log.arms, log.propensity_range) == (tuple(range(34)), (1 / 34, 1 / 34))
    rows = next(
        read_log(data / "obd/men-bts.csv", **options, propensity="propensity_score").iter_chunks()
    )
    assert (rows.rewards / rows.propensities / 34).mean() == pytest.approx(0.003009, abs=5e-7)


def test_read_log_matches_shuttle_class_counts(data):
    log = read_log(
        data / "uci/shuttle.txt", action=9, reward=0, context=range(1, 9), propensity=1.0
    )
    assert (len(log), log.arms) == (43500, tuple(range(1, 8)))
    assert log.arm_counts[0] / len(log) == pytest.approx(0.784, abs=5e-4)


@pytest.mark.parametrize("propensity", ["uniform", "estimate", "propensity_score"])
def test_open_bandit_dataset_uniform_log_has_no_mismatch(data, propensity):
    options = {"action": "item_id", "reward": "click", "order_by": "timestamp"}
    log = read_log(data / "obd/men-random.csv", **options, propensity=propensity)
    assert (log.propensity_mismatch, log.is_grouped_by_action) == (None, False)

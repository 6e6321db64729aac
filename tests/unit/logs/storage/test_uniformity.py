"""The hypothesis test of `propensity="uniform"`."""

import numpy as np
import pytest
from scipy import stats

from pybandit.errors import InputError
from pybandit.logs import Log, read_log
from pybandit.logs.storage.uniformity import compute_uniformity_p_value

from support.sample_logs import ROLES


def test_uniform_is_rejected_only_below_significance_level():
    def make_log(true_count):
        actions = np.arange(1000) < true_count
        return Log(actions=actions, rewards=np.zeros(1000), propensity="uniform")

    assert make_log(570).propensity_range == (0.5, 0.5)  # p = 1e-5
    with pytest.raises(InputError, match="420 rows where about 500"):
        make_log(580)  # p = 4e-7


def test_p_value_equals_pearson_unless_expected_counts_are_small():
    counts = np.array([120, 80] * 10)
    assert compute_uniformity_p_value(counts, np.full(20, 100.0)) == pytest.approx(
        stats.chisquare(counts).pvalue
    )
    sparse = np.array([2] + [0] * 999)
    assert (
        stats.chisquare(sparse).pvalue
        < 1e-6
        < compute_uniformity_p_value(sparse, np.full(1000, 0.002))
    )


def test_uniform_accounts_for_available_mask():
    rng = np.random.default_rng(0)
    available = rng.random((5000, 3)) < [1, 0.5, 0.1]
    actions = np.argmax(rng.random((5000, 3)) * available, axis=1)
    arguments = {"actions": actions, "rewards": np.zeros(5000), "propensity": "uniform"}
    rows = next(Log(**arguments, available=available).iter_chunks())
    assert np.array_equal(rows.propensities, 1 / available.sum(axis=1))
    with pytest.raises(InputError, match="contradicts"):
        Log(**arguments)
    with pytest.raises(InputError, match="contradicts"):
        Log(**arguments | {"actions": 2 - available[:, ::-1].argmax(axis=1)}, available=available)


def test_uniform_accounts_for_available_column(write_file):
    text = "a,r,on\n" + "1,0,1\n" * 400 + "1,0,1|2\n2,0,1|2\n" * 50
    options = ROLES | {"propensity": "uniform", "available": "on"}
    assert read_log(write_file(text), **options).arm_counts.tolist() == [450, 50]
    with pytest.raises(InputError, match="contradicts"):
        read_log(write_file(text + "2,0,1|2\n" * 400), **options)

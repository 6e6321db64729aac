import numpy as np
import polars as pl
import pytest

from pybandit.logs import Log, read_log
from pybandit.logs.storage import propensity


def concatenate_chunks(log, chunk_size=None):
    """Return the arrays of `log` as lists, read `chunk_size` rows at a time."""
    chunks = list(log.iter_chunks(chunk_size))
    return {
        name: np.concatenate([getattr(chunk, name) for chunk in chunks]).tolist()
        for name in ("values", "indices", "actions", "rewards", "propensities")
    } | {"arms": log.arms, "feature_names": log.feature_names}


def test_fit_propensities_samples_whole_log_deterministically(monkeypatch):
    monkeypatch.setattr(propensity, "_MAX_SAMPLE_ROWS", 3000)
    is_early = np.arange(20_000) < 10_000
    actions = np.random.default_rng(0).random(20_000) < np.where(is_early, 0.2, 0.7)
    frame = pl.DataFrame({"a": actions, "c": is_early, "r": 0})
    options = {"action": "a", "reward": "r", "context": "c", "categorical": "c"}
    log, repeated = (read_log(frame, **options, propensity="estimate") for _ in range(2))
    first, second = log.split(0.5)
    assert first.propensity_range == pytest.approx((0.2, 0.8), abs=0.03)
    assert second.propensity_range == pytest.approx((0.3, 0.7), abs=0.03)
    assert concatenate_chunks(repeated, 999) == concatenate_chunks(log)


def test_fit_propensities_accepts_single_row():
    log = Log([[1.5]], actions=["a"], rewards=[1], propensity="estimate")
    assert log.propensity_range == (1, 1)

"""The thesis study on a 20,000-row sample of Avazu's log."""

import numpy as np
import polars as pl
import pytest

import pybandit as pb
from pybandit.experiments.thesis import read_avazu_log, reproduce_thesis
from pybandit.experiments.thesis_data import generate_synthetic_log


@pytest.fixture
def sample_path(data):
    return data / "avazu" / "sample.csv"


def test_reproduce_thesis_ranks_linucb_first_on_avazu_sample(sample_path):
    study = reproduce_thesis(sample_path, backend="julia")
    plain, corrected, simulated = study.tables
    assert (study.rows, study.synthetic) == (20_000, False)
    assert plain.rows[-1].interval[0] < 3354 / 20_000 < plain.rows[-1].interval[1]
    assert 700 < corrected.rows[-1].events < 900
    click_rates = {row.policy: row.click_rate for row in simulated.rows}
    assert click_rates["LinUCB"] > click_rates["EXP4"] > click_rates["Uniform"]


def test_replay_without_floor_has_no_estimate_on_avazu_sample(sample_path):
    result = pb.replay(pb.LinUCB(), read_avazu_log(sample_path, "estimate"), seed=0)
    assert np.isnan(result.mean)
    assert "floor=0.05" in result.notes[0]


def test_synthetic_log_has_avazu_columns(sample_path):
    header = pl.read_csv(sample_path, n_rows=0, infer_schema=False)
    assert generate_synthetic_log(5).columns == header.columns

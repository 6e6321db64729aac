from dataclasses import asdict

import numpy as np
import polars as pl
import pytest

import pybandit as pb
from pybandit.experiments.thesis import reproduce_thesis
from pybandit.experiments.thesis_data import generate_synthetic_log, write_synthetic_log


def get_results_without_times(study):
    return [
        ([asdict(row) | {"seconds": 0} for row in table.rows], list(map(asdict, table.curves)))
        for table in study.tables
    ]


def test_reproduce_thesis_gives_identical_results_on_both_backends(tmp_path):
    write_synthetic_log(path := tmp_path / "ads.csv", 1200)
    on_numpy, on_julia = (
        reproduce_thesis(path, runs=2, backend=name) for name in ("numpy", "julia")
    )
    np.testing.assert_equal(
        get_results_without_times(on_numpy), get_results_without_times(on_julia)
    )
    assert (on_numpy.backend, on_julia.backend) == ("numpy", "julia")


def test_reproduce_thesis_without_data_labels_log_as_synthetic():
    study = reproduce_thesis(all_policies=True, backend="julia")
    assert study.synthetic
    assert "synthetic" in study.title
    assert "Kaggle" in study.notes[0]
    assert any("claim no match" in note for note in study.notes)
    assert [table.key for table in study.tables] == ["plain", "corrected", "simulator"]
    assert [len(table.rows) for table in study.tables] == [9, 9, 9]
    simulated = {row.policy: row for row in study.tables[2].rows}
    assert simulated["LinUCB"].separated
    assert simulated["LinUCB"].lift > 0.1
    assert (simulated["Uniform"].lift, simulated["Uniform"].separated) == (0, False)


def test_reproduce_thesis_with_one_run_gives_no_verdict_on_learners():
    plain, single_run = (reproduce_thesis(runs=n, backend="julia").tables[0] for n in (None, 1))
    assert [row.separated for row in plain.rows] == [False, True, False]
    assert [row.separated for row in single_run.rows] == [False, False, False]
    assert [row.interval is None for row in single_run.rows] == [True, True, False]
    assert plain.rows[1].interval[0] < single_run.rows[1].click_rate < plain.rows[1].interval[1]


def test_write_synthetic_log_matches_data_frame_and_does_not_overwrite(tmp_path):
    write_synthetic_log(tmp_path / "ads.csv", 140_000, seed=3)
    table = generate_synthetic_log(140_000, seed=3)
    assert pl.read_csv(tmp_path / "ads.csv", schema=table.schema).equals(table)
    assert table["hour"].n_unique() == 240
    with pytest.raises(FileExistsError):
        write_synthetic_log(tmp_path / "ads.csv", 1)


def test_reproduce_thesis_rejects_wrong_arm_count(tmp_path):
    generate_synthetic_log(500).with_columns(C18=pl.col("C21") % 7).write_csv(
        tmp_path / "other.csv"
    )
    with pytest.raises(pb.InputError, match="but C18 has 7"):
        reproduce_thesis(tmp_path / "other.csv")

import numpy as np
import polars as pl

from pybandit.logs import read_log
from pybandit.models.design import Standardizer, build_design_matrix


def test_design_matrix_standardizes_numeric_columns_only():
    frame = pl.DataFrame({"a": [0, 1], "r": 0, "x": [10.0, 30.0], "k": 5.0, "c": ["u", "v"]})
    options = {"action": "a", "reward": "r", "context": ["x", "k", "c"], "standardize": False}
    (batch,) = read_log(frame, **options, propensity=0.5).iter_chunks()
    design = build_design_matrix(batch, Standardizer(batch.values))
    # The columns are the intercept, x, the constant k, and the indicators of c.
    assert design.toarray().tolist() == [[1, -1, 0, 1, 0], [1, 1, 0, 0, 1]]


def test_standardizer_without_rows_is_identity():
    values = np.array([[3.0, 4.0]])
    assert Standardizer(values[:0]).transform(values).tolist() == values.tolist()


def test_standardizer_for_rewards_sums_single_column_sequentially():
    values = np.random.default_rng(0).normal(size=(1000, 1))
    sequential_mean = np.cumsum(values)[-1] / 1000
    assert Standardizer(values, for_rewards=True).center[0] == sequential_mean
    assert Standardizer(values).center[0] == values.mean() != sequential_mean


def test_standardizer_scale_of_constant_column_depends_on_model():
    values = np.full((4, 1), 5.0)
    assert Standardizer(values, for_rewards=True).scale.tolist() == [1]
    assert Standardizer(values).scale.tolist() == [6]

"""Small logs and helpers for the tests of `pybandit.logs`."""

import numpy as np
import polars as pl

from pybandit.logs import read_log

CLEAN_CSV = """item,click,p,age,city
café,1,0.25,31.5,Huế
tea,0,0.5,40,São Paulo
café,0,0.125,22,Huế
tea,1,0.5,1234.5,Hanoi
"""
CLEAN_ROLES = {"action": "item", "reward": "click", "propensity": "p", "context": ["age", "city"]}
CLEAN_CONTENTS = {
    "arms": ("café", "tea"),
    "names": ("intercept", "age", "city=Hanoi", "city=Huế", "city=São Paulo"),
    "actions": [0, 1, 0, 1],
    "rewards": [1, 0, 0, 1],
    "propensities": [0.25, 0.5, 0.125, 0.5],
    "contexts": [[1, 31.5, 0, 1, 0], [1, 40, 0, 0, 1], [1, 22, 0, 1, 0], [1, 1234.5, 1, 0, 0]],
}
CSV_HEADER, CSV_BODY = CLEAN_CSV.split("\n", 1)
CLEAN_FRAME = pl.read_csv(CLEAN_CSV.encode())
CLEAN_JSON_LINES = CLEAN_FRAME.write_ndjson()
ROLES = {"action": "a", "reward": "r", "propensity": 0.25}


def make_frame(row_count=200):
    rng = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "a": rng.choice([10, 2, 33], row_count, p=[0.5, 0.1, 0.4]),
            "r": rng.normal(size=row_count),
            "p": rng.uniform(0.1, 1, row_count),
            "x": np.where(np.arange(row_count) < row_count / 2, 1, rng.normal(size=row_count)),
            "c": [f"c{value}" for value in rng.zipf(1.5, row_count)],
            "t": rng.integers(12, size=row_count),
        }
    )


def read_context_column(cells, **options):
    return read_log(
        pl.DataFrame({"c": cells}).with_columns(a=0, r=0), **ROLES, context="c", **options
    )


def get_contents(log, size=None):
    """Return a log's rows, arms and feature names as plain values that compare with ==."""
    batches = list(log.iter_chunks(size))
    contents = {
        name: np.concatenate([getattr(batch, name) for batch in batches]).tolist()
        for name in ("actions", "rewards", "propensities", "available")
        if getattr(batches[0], name) is not None
    }
    contents["contexts"] = np.concatenate([batch.to_dense_contexts() for batch in batches]).tolist()
    return contents | {"arms": log.arms, "names": log.feature_names}

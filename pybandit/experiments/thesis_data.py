"""A seeded synthetic log with the 24 columns of Avazu's mobile-ad log.

As in the real log, the action is confounded: both the ad's class, C18, and the click rate depend on
the site's category. Every constant below is invented, to approximate the skew of the real data.
"""

from collections.abc import Iterator
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from pybandit.core.arrays import IntArray
from pybandit.core.limits import MAX_HORIZON
from pybandit.core.seeds import MAX_SEED
from pybandit.core.validation import validate_int

if TYPE_CHECKING:
    import polars as pl

_BLOCK_ROW_COUNT = 2**17
_FIRST_DAY, _DAY_COUNT = 141021, 10
_SITE_CATEGORY_COUNT, _APP_CATEGORY_COUNT = 16, 18
# Both matrices have a row per group of site categories, and a column per value of C18.
_LOGGING_PROBABILITIES = np.array(
    [
        [0.55, 0.10, 0.05, 0.30],
        [0.25, 0.06, 0.29, 0.40],
        [0.45, 0.01, 0.44, 0.10],
        [0.20, 0.25, 0.15, 0.40],
    ]
)
_CLICK_RATES = np.array(
    [
        [0.09, 0.03, 0.12, 0.20],
        [0.14, 0.04, 0.27, 0.11],
        [0.33, 0.08, 0.24, 0.15],
        [0.10, 0.22, 0.14, 0.08],
    ]
)


def generate_synthetic_log(row_count: int, seed: int = 0) -> "pl.DataFrame":
    """Return the synthetic log as a data frame."""
    import polars as pl

    return pl.concat(_generate_blocks(row_count, seed))


def write_synthetic_log(path: str | PathLike[str], row_count: int, seed: int = 0) -> None:
    """Write the synthetic log to a new CSV file, in memory independent of `row_count`."""
    blocks = _generate_blocks(row_count, seed)  # validates before the file is created
    with open(path, "xb") as file:
        for index, block in enumerate(blocks):
            block.write_csv(file, include_header=index == 0)


def _generate_blocks(row_count: int, seed: int) -> Iterator["pl.DataFrame"]:
    row_count = validate_int("row_count", row_count, 1, MAX_HORIZON)
    rng = np.random.default_rng(validate_int("seed", seed, 0, MAX_SEED))
    starts = range(0, row_count, _BLOCK_ROW_COUNT)
    row_indices = (np.arange(start, min(start + _BLOCK_ROW_COUNT, row_count)) for start in starts)
    return (_generate_block(rows * (24 * _DAY_COUNT) // row_count, rng) for rows in row_indices)


def _generate_block(hours: IntArray, rng: np.random.Generator) -> "pl.DataFrame":
    import polars as pl

    row_count = len(hours)

    def sample_skewed(value_count: int) -> IntArray:
        uniform = rng.random(row_count)
        return (value_count * uniform * uniform * uniform * uniform).astype(np.int64)

    def sample_categorical(values: list[int], probabilities: list[float]) -> IntArray:
        thresholds = np.cumsum(probabilities)[:-1]
        return np.array(values)[np.searchsorted(thresholds, rng.random(row_count))]

    def hash_ids(ids: IntArray, salt: int) -> "pl.Series":
        hashes = ((ids + 1) * 2654435761 + salt * 40503).astype(">u4")
        digits = np.frombuffer(hashes.tobytes().hex().encode(), "S8")
        return pl.Series(digits).cast(pl.String)

    site_category = sample_skewed(_SITE_CATEGORY_COUNT)
    # Category 0 is a placeholder: an in-app ad has no site, and an on-site ad has no app.
    app_category = np.where(site_category == 0, 1 + sample_skewed(_APP_CATEGORY_COUNT - 1), 0)
    site = site_category + _SITE_CATEGORY_COUNT * sample_skewed(200)
    app = app_category + _APP_CATEGORY_COUNT * sample_skewed(200)
    group = site_category % len(_LOGGING_PROBABILITIES)
    banner = sample_categorical([0, 1, 7], [0.72, 0.27, 0.01])
    connection = sample_categorical([0, 2, 3, 5], [0.86, 0.08, 0.05, 0.01])
    thresholds = _LOGGING_PROBABILITIES.cumsum(axis=1)[group, :-1]
    arm = (rng.random((row_count, 1)) > thresholds).sum(axis=1)
    click_rate = _CLICK_RATES[group, arm] + 0.02 * (banner == 1) - 0.02 * (connection == 3)
    ad = len(_LOGGING_PROBABILITIES[0]) * sample_skewed(300) + arm
    columns: dict[str, Any] = {
        "id": rng.integers(2**64, size=row_count, dtype=np.uint64),
        "click": (rng.random(row_count) < click_rate).astype(np.int64),
        "hour": 100 * (_FIRST_DAY + hours // 24) + hours % 24,
        "C1": sample_categorical([1005, 1002, 1010], [0.92, 0.055, 0.025]),
        "banner_pos": banner,
        "site_id": hash_ids(site, 1),
        "site_domain": hash_ids(site // 2, 2),
        "site_category": hash_ids(site_category, 3),
        "app_id": hash_ids(app, 4),
        "app_domain": hash_ids(app // 40, 5),
        "app_category": hash_ids(app_category, 6),
        "device_id": hash_ids(sample_skewed(2_500_000), 7),
        "device_ip": hash_ids(sample_skewed(6_500_000), 8),
        "device_model": hash_ids(sample_skewed(8_000), 9),
        "device_type": sample_categorical([1, 0, 4, 5], [0.92, 0.055, 0.02, 0.005]),
        "device_conn_type": connection,
        "C14": 15_000 + ad,
        "C15": np.where(ad % 17 == 16, 300, 320),
        "C16": np.where(ad % 17 == 16, 250, 50),
        "C17": 1_700 + ad % 400,
        "C18": arm,
        "C19": 35 + 4 * (ad % 60),
        "C20": np.where(rng.random(row_count) < 0.47, -1, 100_000 + ad % 170),
        "C21": 20 + ad % 60,
    }
    return pl.DataFrame(columns)

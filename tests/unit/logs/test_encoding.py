"""`Encoding`: applying it to new rows, and saving it."""

import json
import pickle
from datetime import date

import numpy as np
import polars as pl
import pytest

from pybandit.errors import InputError
from pybandit.logs import Encoding, read_log

from support.paths import SAVED_DIRECTORY
from support.sample_logs import ROLES, get_contents, read_context_column

SAVED_PATH = SAVED_DIRECTORY / "encoding-1.pybandit"
FRAME = pl.DataFrame(
    {
        "age": [10, 30, 10, 30, 10, 30],
        "city": ["Huế", "Huế", None, None, "Hanoi", "Vinh"],
        "slot": [1, 2, 1, 2, 1, 2],
    }
).with_columns(a=0, r=0)
OPTIONS = {"context": ["city", "age", "slot"], "categorical": ["slot"], "standardize": True}
FEATURE_NAMES = (
    "intercept",
    "age",
    "city=(missing)",
    "city=Huế",
    "city=(other)",
    "slot=1",
    "slot=2",
)


@pytest.fixture
def encoding():
    return read_log(FRAME, **ROLES, **OPTIONS, max_categories=2).encoding


def test_encode_returns_expected_features(encoding):
    assert (encoding.names, encoding.features) == (FEATURE_NAMES, 7)
    for context, features in [
        ({"age": 25, "city": " Huế", "slot": 2.0, "else": 0}, [1, 0.5, 0, 1, 0, 0, 1]),
        ({"age": np.int8(0), "city": np.nan, "slot": "1"}, [1, -2, 1, 0, 0, 1, 0]),
        ({"age": 20.0, "city": "Paris", "slot": 3}, [1, 0, 0, 0, 1, 0, 0]),
    ]:
        assert encoding.encode(context).tolist() == features


def test_encode_encode_rows_and_read_log_give_identical_bits(encoding, write_file):
    rng = np.random.default_rng(0)
    new = pl.DataFrame(
        {
            "age": rng.normal(size=50) * 1e3,
            "city": rng.choice(["Huế", "Vinh", "Paris", ""], 50),
            "slot": rng.integers(4, size=50).astype(float),
        }
    )
    expected = [encoding.encode(row).tolist() for row in new.iter_rows(named=True)]
    assert encoding.encode_rows(new).tolist() == expected
    log = read_log(write_file(new.with_columns(a=0, r=0).write_csv()), **ROLES, encoding=encoding)
    assert get_contents(log)["contexts"] == expected
    assert (np.diff(next(log.iter_chunks()).indices) > 0).all()
    with pytest.raises(InputError, match="determines the context"):
        read_log(FRAME, **ROLES, encoding=encoding, context=["age"])


@pytest.mark.parametrize(
    "cells",
    [[True, False, None], [0.5, 2.0, float("nan"), None], [date(2024, 1, 2), None], ["1,5", "2,0"]],
)
def test_encode_matches_logged_category_of_any_type(cells):
    log = read_context_column(cells, categorical="c")
    assert [log.encoding.encode({"c": cell}).tolist() for cell in cells] == get_contents(log)[
        "contexts"
    ]


@pytest.mark.parametrize("age", [None, "31", float("nan"), 1e200, 10**400])
def test_encode_invalid_number_raises_input_error(age, encoding):
    with pytest.raises(InputError, match="'age'"):
        encoding.encode({"age": age, "city": "Huế", "slot": 1})


def test_encode_missing_column_raises_input_error(encoding):
    with pytest.raises(InputError, match="with key 'slot'"):
        encoding.encode({"age": 1, "city": "Huế"})


def test_encoding_round_trips_through_json_pickle_and_file(encoding, tmp_path):
    assert Encoding.from_dict(json.loads(json.dumps(encoding.to_dict()))) == encoding
    assert pickle.loads(pickle.dumps(encoding)) == encoding
    encoding.save(tmp_path / "encoding")
    assert Encoding.load(tmp_path / "encoding") == encoding


def test_load_reads_format_version_1():
    saved = Encoding.load(SAVED_PATH)
    assert saved.names == FEATURE_NAMES
    assert saved.encode({"age": 25, "city": "Vinh", "slot": 2}).tolist() == [1, 0.5, 0, 0, 1, 0, 1]


def test_save_reproduces_format_version_2_bytes(encoding, tmp_path):
    encoding.save(tmp_path / "encoding")
    assert (tmp_path / "encoding").read_bytes() == SAVED_PATH.with_stem("encoding-2").read_bytes()


@pytest.mark.parametrize(
    "override",
    [
        {"version": 2},
        {"numeric": None},
        {"numeric": [{"column": "age", "mean": 0, "scale": 0}]},
        {"numeric": [{"column": "city", "mean": 0, "scale": 1}]},
        {"numeric": [{"column": None, "mean": 0, "scale": 1}]},
        {"categorical": [{"column": "c", "categories": ["a", "a"], "pooled": False}]},
        {"categorical": [{"column": "c", "categories": [], "pooled": False}]},
        {"categorical": [{"column": "c"}]},
    ],
)
def test_from_dict_malformed_record_raises_input_error(override, encoding):
    with pytest.raises(InputError, match="cannot use this encoding"):
        Encoding.from_dict(encoding.to_dict() | override)


def test_encode_ignores_case_and_padding(encoding):
    rows = [{"age": 20, "city": city, "slot": 1} for city in ("Huế", " HUẾ", "huế ")]
    assert encoding.encode_rows(rows).tolist() == [[1, 0, 0, 1, 0, 1, 0]] * 3
    assert encoding.encode_rows(pl.DataFrame(rows)).tolist() == [[1, 0, 0, 1, 0, 1, 0]] * 3


@pytest.mark.parametrize("id_count", [0, 300])
def test_saved_categories_that_differ_in_case_keep_their_features(id_count):
    column = {"column": "c", "categories": ["Hue", "Vinh", "hue"], "pooled": True}
    saved = Encoding.from_dict({"version": 1, "numeric": [], "categorical": [column]})
    frame = pl.DataFrame({"c": ["Hue", "hue", "HUE", "VINH", *map(str, range(id_count))]})
    for source in frame, frame.to_dicts():
        assert saved.encode_rows(source)[:4, 1:].argmax(axis=1).tolist() == [0, 2, 3, 1]


def test_labelled_rows_are_encoded_by_name(encoding):
    pandas = pytest.importorskip("pandas")
    columns = {"slot": [2, 1], "id": [7, 8], "city": ["Huế", None], "age": [25, 10]}
    expected = [[1, 0.5, 0, 1, 0, 0, 1], [1, -1, 1, 0, 0, 1, 0]]
    frame = pandas.DataFrame(columns).convert_dtypes()
    for row in frame.iloc[1], frame.iloc[1:], pl.DataFrame(columns)[1]:
        assert encoding.encode(row).tolist() == expected[1]
        assert encoding.encode_rows(row).tolist() == expected[1:]
    assert encoding.encode_rows([frame.iloc[0], frame.iloc[1, ::-1]]).tolist() == expected
    with pytest.raises(InputError, match="one row, not 2"):
        encoding.encode(frame)
    with pytest.raises(InputError, match=r"context\['city'\] must be one category"):
        encoding.encode({"age": 1, "city": ["Huế"], "slot": 1})


def test_encode_rows_takes_decimal_mark(encoding, write_file):
    path = write_file("age\tcity\tslot\n1.020\tHuế\t1\n")
    assert encoding.encode_rows(path, decimal=",")[0, 1] == 100


def test_saved_column_with_only_pooled_feature_encodes_any_label():
    column = {"column": "c", "categories": [], "pooled": True}
    saved = Encoding.from_dict({"version": 1, "numeric": [], "categorical": [column]})
    frame = pl.DataFrame({"c": [f"Id{row}" for row in range(300)]}).with_columns(a=0, r=0)
    assert get_contents(read_log(frame, **ROLES, encoding=saved))["contexts"] == [[1, 1]] * 300

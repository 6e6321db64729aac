from types import MappingProxyType

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from pybandit.core.labels import align_labels, align_rows
from pybandit.errors import InputError

TABLES = [dict, MappingProxyType, pd.DataFrame, pl.DataFrame, pa.table]


def align_to_list(values, labels, axis=-1):
    return np.asarray(align_labels("x", values, labels, axis)).tolist()


@pytest.mark.parametrize("container", TABLES)
@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["c", "^a.*$", "b"], ("^a.*$", "b", "c")),
        (["10", "2", "3.0"], (2, 3, 10)),
        (["x", "false", "true"], (False, True, "x")),
    ],
)
def test_columns_are_matched_by_label(container, names, labels):
    table = container(dict(zip(names, [[3, 30], [1, 10], [2, 20]], strict=True)))
    assert align_to_list(table, labels) == [[1, 2, 3], [10, 20, 30]]


@pytest.mark.parametrize("container", [dict, pd.Series])
def test_vectors_and_lists_of_rows_are_matched_by_label(container):
    rows = [container({"b": 2, "a": 1}), container({"a": 3, "b": 4})]
    assert align_to_list(rows[0], ("a", "b")) == [1, 2]
    assert align_to_list(rows, ("a", "b")) == [[1, 2], [3, 4]]


def test_exact_label_takes_precedence_over_its_text():
    assert align_to_list({"1": 20, 1: 10}, (1, "1")) == [10, 20]


def test_axis_0_matches_rows():
    rows = {"b": [3, 4], "a": [1, 2]}
    for values in rows, pd.DataFrame(rows).T:
        assert align_to_list(values, ("a", "b"), axis=0) == [[1, 2], [3, 4]]


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    ("labels", "expected"), [(("b", "a"), [5, 6]), ((2, 1), [5, 6]), ((1, 0), [6, 5])]
)
def test_default_labels_count_only_for_those_integers(container, labels, expected):
    assert align_to_list(container(np.array([[5, 6]])), labels) == [expected]


@pytest.mark.parametrize(
    "values", [np.ones((3, 2)), [1, 2], pl.Series([1, 2]), None, pd.DataFrame({"a": [1], "b": [2]})]
)
def test_unlabelled_or_ordered_input_is_not_copied(values):
    assert align_labels("x", values, ("a", "b")) is values


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"a": 1}, r"labels of x must be the arms \('a', 'b'\): missing \['b'\]\."),
        ({0: 1, 1: 2}, r"missing \['a', 'b'\], unknown \[0, 1\]"),
        (pl.DataFrame({"a": [1], "b": [2], "id": [3]}), r": unknown \['id'\]"),
        (pd.Series([1, 2, 3], ["a", "b", "a"]), r": repeated \['a'\]"),
        ([{"a": 1, "b": 2}, {"a": 1}], r"labels of x\[1\]"),
        ({"a": [1, 2], "b": [1, 2, 3]}, "values of x must have the same shape"),
    ],
)
def test_label_mismatch_raises_input_error(values, message):
    with pytest.raises(InputError, match=message):
        align_labels("x", values, ("a", "b"))


def test_rows_follow_first_index():
    first, array = pd.Series([1, 2, 3], [7, 5, 6]), np.arange(3)
    default = pd.Series([1, 2, 3])
    aligned = align_rows({"a": array, "b": default, "c": first, "d": first.sort_index()})
    assert aligned[0] is array
    assert [values.tolist() for values in aligned[1:]] == [[1, 2, 3]] * 3
    assert align_to_list({"a": default, "b": default[::-1]}, ("a", "b")) == [[1, 1], [2, 2], [3, 3]]


@pytest.mark.parametrize("index", [[5, 6, 8], [5, 5, 6]])
def test_rows_with_other_index_raise_input_error(index):
    with pytest.raises(InputError, match="row index of b differs from that of a"):
        align_rows({"a": pd.Series([1, 2, 3], [7, 5, 6]), "b": pd.Series([1, 2, 3], index)})

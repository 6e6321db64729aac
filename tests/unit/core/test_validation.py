from collections import UserDict

import numpy as np
import pandas as pd
import pytest

from pybandit.core.validation import validate_array
from pybandit.errors import InputError


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({0: 0.5, 1: 0.2}, "x must be a list or an array, not a dict"),
        (UserDict({0: 0.5, 1: 0.2}), "not a UserDict"),
        ({0.5, 0.2}, "not a set"),
        ([UserDict({0: 0.5})], r"x\[0\] must be a list or an array"),
        (np.ma.masked_less([1, -99], 0), "x has masked entries"),
        ([pd.Series({"a": 1}), pd.Series({"b": 1})], r"x\[1\] must be the labels of the first row"),
    ],
)
def test_validate_array_rejects_what_numpy_misreads(values, message):
    with pytest.raises(InputError, match=message):
        validate_array("x", values, (1, 2))


def test_validate_array_orders_series_like_the_first():
    rows = [pd.Series({"a": 1, "b": 2}), pd.Series({"b": 4, "a": 3})]
    assert validate_array("x", rows, 2).tolist() == [[1, 2], [3, 4]]

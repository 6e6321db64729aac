import math

import pytest

from pybandit.reporting.tables import NumberFormat, TextTable


def test_table_in_narrow_terminal_wraps_only_names(monkeypatch):
    monkeypatch.setenv("COLUMNS", "31")
    comparison = TextTable(
        "", ["Name", "Figure"], [["a name that is too long to fit", "1,234.567"], ["名前", "1"]]
    )
    assert str(comparison).splitlines()[2:] == [
        "a name that is too    1,234.567",
        "long to fit",
        "名前                          1",
    ]


@pytest.mark.parametrize(
    ("estimate", "expected"),
    [
        ((1234.5678, 1230.0, 1239.0), "1,234.6"),
        ((0.0046, 0.0034, 0.0061), "0.00460"),
        ((500.0, math.nan, math.nan), "500.0"),
        ((0.0, 0.0, 0.0), "0.000"),
        ((3e25, 2e25, 4e25), "3e+25"),
        ((0.5, -math.inf, math.inf), "0.5000"),
        ((math.nan,) * 3, "-"),
    ],
)
def test_number_format_precision_follows_interval_width(estimate, expected):
    assert NumberFormat.from_estimates([estimate]).format_value(estimate[0]) == expected

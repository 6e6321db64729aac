"""Decimal marks and thousands separators."""

import pytest

from pybandit.errors import InputError
from pybandit.logs import read_log

from support.sample_logs import get_contents


def test_ambiguous_mark_is_resolved_by_other_cells_or_decimal_argument(
    write_file, use_small_blocks
):
    def read_rewards(*cells, separator=";", **options):
        path = write_file(f"a{separator}r\n" + "".join(f"x{separator}{cell}\n" for cell in cells))
        log = read_log(path, action="a", reward="r", propensity=1.0, **options)
        return get_contents(log)["rewards"]

    use_small_blocks(20)
    assert read_rewards("1,234", *["7"] * 150, "0,5")[0] == 1.234
    assert read_rewards("1.234", "950", separator=",") == [1.234, 950]
    assert read_rewards("1.234", "2.000.000,5", decimal=",") == [1234, 2000000.5]
    assert read_rewards("1,234", decimal=".") == [1234]
    for cells in (["1,234"], ["1.234"], ["1.234", "0,5"], ["1,234", "2,000,000"]):
        with pytest.raises(InputError, match=r"row 2, column 'r'.*decimal="):
            read_rewards(*cells)
    with pytest.raises(InputError, match=r"'0\.5' is not a number with the mark"):
        read_rewards("0.5", decimal=",")


@pytest.mark.parametrize("separator", ["\t", ";", "|", " "])
def test_period_before_three_digits_is_ambiguous_without_comma_separator(separator, write_file):
    text, roles = "a,r\nx,1.234\nx,950\n", {"action": "a", "reward": "r", "propensity": 1.0}
    path = write_file(text.replace(",", separator))
    with pytest.raises(InputError, match=r"row 2, column 'r'.*decimal="):
        read_log(path, **roles)
    assert read_log(path, **roles, decimal=",").reward_range == (950, 1234)
    resolved = write_file((text + "x,0.5\n").replace(",", separator))
    assert get_contents(read_log(resolved, **roles))["rewards"] == [1.234, 950, 0.5]

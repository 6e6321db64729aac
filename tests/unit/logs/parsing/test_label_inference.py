"""Type inference for labels, and the detection of mistyped labels."""

import polars as pl
import pytest

from pybandit.errors import InputError
from pybandit.logs import read_log

from support.sample_logs import ROLES, read_context_column


@pytest.mark.parametrize("typo", ["VINH.", "Vinh.", "\uff36inh"])
def test_near_duplicate_category_raises_unless_declared_categorical(typo):
    cells = ["Vinh", "Hanoi", typo, "Vinh", ".", None]
    with pytest.raises(InputError, match=f"column 'c': the value '{typo}' looks like 'Vinh'"):
        read_context_column(cells)
    assert read_context_column(cells, categorical="c").features == 6


def test_hexadecimal_ids_are_inferred_as_categories(write_file):
    log = read_log(
        write_file("a,r,c\n0,0,50e219e0\n0,0,12e45678\n0,0,f028772b\n"),
        **ROLES,
        context="c",
    )
    assert log.feature_names[1:] == ("c=12e45678", "c=50e219e0", "c=f028772b")


@pytest.mark.parametrize(
    "cells",
    [
        ["oops", "1", "2"],
        ["1", "n/a", "n/a", "?", "unknown"],
        ["$5", "$6"],
        ["soon"] * 40 + [str(value) for value in range(50)],
    ],
)
def test_word_in_numeric_column_raises_unless_declared_categorical(
    cells, write_file, use_small_blocks
):
    use_small_blocks()
    path = write_file("a,r,c\n" + "".join(f"0.0000,0.0000,{cell}\n" for cell in cells))
    with pytest.raises(InputError, match=r"row \d, column 'c'.*not a number.*categorical="):
        read_log(path, **ROLES, context="c")
    assert read_log(path, **ROLES, context="c", categorical="c").features == 1 + len(set(cells))


@pytest.mark.parametrize(
    ("cells", "arms"),
    [
        (["10", "2", "2.0"], (2, 10)),
        (["0.5", "2"], (0.5, 2.0)),
        (["007", "7"], ("007", "7")),
        (["1.1", "1.10"], ("1.1", "1.10")),
        (["14489770110436898243", "1"], (1, 14489770110436898243)),
        (["1", "2", "control"], ("1", "2", "control")),
    ],
)
def test_arm_labels_in_text_get_narrowest_type(cells, arms, write_file):
    actual = read_log(write_file("a,r\n" + "".join(f"{cell},0\n" for cell in cells)), **ROLES).arms
    assert repr(actual) == repr(arms)


@pytest.mark.parametrize("arms", [("1", "2"), (1, 2), (1.0, 2.0), (1e-7, 0.5), (False, True)])
def test_arm_labels_in_frame_keep_column_type(arms):
    assert repr(read_log(pl.DataFrame({"a": arms[::-1], "r": [0, 1]}), **ROLES).arms) == repr(arms)


def test_word_among_numeric_actions_raises_unless_declared_categorical(write_file):
    path = write_file("a,r\n" + "1,0\n2,0\n" * 5 + "x,0\n")
    with pytest.raises(InputError, match="row 12, column 'a': the action 'x' is not a number"):
        read_log(path, **ROLES)
    assert read_log(path, **ROLES, categorical=["a"]).arms == ("1", "2", "x")

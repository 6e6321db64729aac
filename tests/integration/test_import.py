import subprocess
import sys

import pytest

import pybandit as pb


def test_import_defers_modules_that_a_simulation_does_not_need():
    code = """
import sys, pybandit as pb
pb.simulate(pb.UCB1(), pb.BernoulliBandit([0.5]), 1, backend="numpy")
print(*{"pybandit.logs", "polars", "scipy", "matplotlib", "juliacall"} & sys.modules.keys())
assert "replay" in dir(pb)
print(all(getattr(pb, name).__qualname__ == name for name in pb.__all__))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["True"]


def test_deferred_name_imports_no_unrelated_package():
    code = "import sys, pybandit as pb; pb.replay; print('pybandit.agent' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_unknown_attribute_raises_attribute_error():
    with pytest.raises(AttributeError, match="no attribute 'replay_many'"):
        _ = pb.replay_many

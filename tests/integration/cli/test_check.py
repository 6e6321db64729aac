from dataclasses import replace

import numpy as np
import pytest

import pybandit as pb
from pybandit.core.registry import get_classes
from pybandit.testing import backends


@pytest.fixture(autouse=True)
def shorten_horizons(monkeypatch):
    monkeypatch.setattr(backends, "_TIMED_HORIZON", 20)
    monkeypatch.setattr(backends, "_HORIZON", 8)


def test_check_reports_parity_of_every_registered_policy(run_command):
    data = run_command("check --json").json
    assert data["agree"]
    assert [row["policy"] for row in data["policies"]] == list(get_classes("policy"))


def test_check_exits_1_on_one_ulp_difference(run_command, monkeypatch):
    def simulate_with_one_ulp_error(*arguments, **options):
        result = pb.simulate(*arguments, **options)
        perturbed = replace(result, regret=np.nextafter(result.regret, np.inf))
        return perturbed if result.backend == "julia" else result

    monkeypatch.setattr(backends, "simulate", simulate_with_one_ulp_error)
    monkeypatch.setattr(backends, "get_classes", lambda category: {"UCB1": pb.UCB1})
    result = run_command("check")
    assert result.exit_code == 1
    assert "UCB1: regret on BernoulliBandit" in result.stdout

"""The command line, timed from process start to exit."""

import json

import pytest

from bench.timing import create_cli_call
from pybandit.core.registry import get_classes
from pybandit.experiments.thesis import ARM_COLUMN, ARM_COUNT

METADATA_KEYS = "backend", "backends", "versions", "seconds"
EVERY_POLICY_EXPERIMENT = """
environment = "LogisticBandit([[0.5, -0.5], [-0.5, 0.5], [0.3, 0.3]], shared=[0.2])"
horizon = 500
runs = 8
seed = 1
[policies]
""" + "\n".join(f'{name} = "{name}()"' for name in get_classes("policy"))


@pytest.fixture
def compare_backends(compare_timings, record_row):
    def run(case, *arguments):
        julia, numpy = (
            create_cli_call(backend, *arguments, "--backend", backend, "--json")
            for backend in ("julia", "numpy")
        )
        compare_timings(julia, numpy, rounds=1)
        assert parse_results(julia.result) == parse_results(numpy.result)
        record_row(
            case, julia.unit_seconds, " s", julia, numpy, note=f"{julia.megabytes:.0f} MB on Julia"
        )
        return julia.result

    return run


def parse_results(output):
    def drop_metadata(pairs):
        return {key: value for key, value in pairs if key not in METADATA_KEYS}

    return json.loads(output, object_pairs_hook=drop_metadata)


def test_help(compare_timings, record_row):
    compare_timings(help_command := create_cli_call("help", "--help"))
    assert "reproduce" in help_command.result
    record_row("help", help_command.unit_seconds, " s")


def test_reproduce_lab(compare_timings, record_row):
    compare_timings(
        lab := create_cli_call("lab", "reproduce", "lab", "--backend", "julia", "--json"), rounds=1
    )
    assert len(json.loads(lab.result)["lab"]) == 5
    record_row("reproduce-lab", lab.unit_seconds, " s", note="on Julia")


@pytest.mark.slow
def test_reproduce_lab_100_runs(compare_backends):
    compare_backends("reproduce-lab-100runs", "reproduce", "lab", "--runs", 100)


@pytest.mark.slow
def test_reproduce_thesis_4000_rows(compare_backends, get_ads_csv):
    compare_backends(
        "reproduce-thesis-4000rows", "reproduce", "thesis", "--data", get_ads_csv(4000)
    )


@pytest.mark.slow
def test_replay_every_policy(compare_backends, get_ads_csv):
    names = [name for name, cls in get_classes("policy").items() if not cls.needs_arm_features]
    output = compare_backends(
        f"replay-{len(names)}policies-4x4000rows",
        *(
            "replay",
            get_ads_csv(4000),
            "--action",
            ARM_COLUMN,
            "--reward",
            "click",
            "--propensity",
            1 / ARM_COUNT,
        ),
        *(f"--{option}=site_category,app_category" for option in ("context", "categorical")),
        *(f"--policy={name}" for name in names),
        "--runs=4",  # the default of 32 takes NumPy minutes
    )
    assert all(name in output for name in names)


@pytest.mark.slow
def test_run_every_policy(compare_backends, tmp_path):
    (path := tmp_path / "experiment.toml").write_text(EVERY_POLICY_EXPERIMENT)
    output = compare_backends(f"run-{len(get_classes('policy'))}policies-8x500", "run", path)
    assert all(name in output for name in get_classes("policy"))

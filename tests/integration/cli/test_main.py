import subprocess
import sys

import pytest

import pybandit as pb

COMMANDS = ["run", "replay", "policies", "check", "setup", "doctor"]
COMMANDS += [f"reproduce {study}" for study in ("lab", "testbed", "thesis")]
REPLAY = "replay clicks.csv --action item --reward click"


@pytest.mark.parametrize("command", COMMANDS)
def test_help_lists_examples_and_json_option(run_command, command):
    output = run_command(f"{command} --help").stdout
    assert f"pybandit {command}" in output.partition("Examples:")[2]
    assert "--json" in output


@pytest.mark.parametrize("group", ["", "reproduce"])
def test_group_without_subcommand_prints_help(run_command, group):
    result = run_command(group)
    assert result.exit_code == 0
    assert "Commands:" in result.stdout


def test_version_option_prints_only_the_version(run_command):
    result = run_command("--version")
    assert (result.exit_code, result.stdout) == (0, f"pybandit {pb.__version__}\n")


@pytest.mark.parametrize(
    ("command_line", "exit_code", "message"),
    [
        ("reproduse", 2, "No such command"),
        ("reproduce lab --runs many", 2, "--runs"),
        ("reproduce lab --runs 0", 1, "runs must be between"),
        ("reproduce lab --backend jullia", 1, "Did you mean 'julia'?"),
        ("reproduce lab --out clicks.csv", 1, "is a file"),
        ("reproduce thesis --data clicks.csv", 1, "C18"),
        ("run missing.toml", 1, "missing.toml: No such file"),
        ("run missing.toml --data clicks.csv", 2, "requires a .pybandit record"),
        ("policies linucb", 1, "Did you mean 'LinUCB'?"),
        (f"{REPLAY} --policy UCB1", 2, "--propensity"),
        (f"{REPLAY} --policy UCB1 --propensity p --context cty", 1, "'city'"),
        (f"{REPLAY} --policy LinUCB --propensity p", 1, "needs contexts"),
        (f"{REPLAY} --policy UCB1 --propensity p --by-position", 2, "columns must be indices"),
    ],
)
@pytest.mark.usefixtures("click_log_path")
def test_invalid_command_prints_one_error_line(run_command, command_line, exit_code, message):
    result = run_command(command_line)
    assert (result.exit_code, result.stdout) == (exit_code, "")
    assert message in result.error


def test_help_does_not_import_slow_dependencies():
    command = [sys.executable, "-X", "importtime", "-m", "pybandit", "--help"]
    import_log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    modules = {line.rpartition("|")[2].strip() for line in import_log.splitlines()}
    assert "typer" in modules
    assert not modules & {"polars", "scipy", "matplotlib", "juliacall", "pandas"}

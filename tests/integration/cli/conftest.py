import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from pybandit.cli import main


@dataclass
class CommandResult:
    exit_code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        """The parsed output of a successful command. NaN and infinity fail the test."""
        assert self.exit_code == 0, self.stderr
        return json.loads(self.stdout, parse_constant=pytest.fail)

    @property
    def error(self):
        """The one-line error message of a failed command."""
        assert self.exit_code != 0
        [line] = self.stderr.splitlines()
        return line.removeprefix("error: ")


@pytest.fixture
def run_command(capsys, monkeypatch, tmp_path):
    """Return a function that runs a command in process, in an empty working directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYBANDIT_BACKEND", "numpy")
    monkeypatch.setenv("COLUMNS", "200")

    def run_command(command_line, *arguments):
        exit_code = main([*command_line.split(), *map(str, arguments)])
        return CommandResult(exit_code, *capsys.readouterr())

    return run_command


@pytest.fixture
def click_log_path(tmp_path):
    """A uniformly logged CSV file in which item 1 is best in Hue, and item 0 in Vinh."""
    rng, lines = np.random.default_rng(0), ["item,click,city,p"]
    for item, city, noise in zip(*rng.integers(2, size=(2, 400)), rng.random(400), strict=True):
        click = int(noise < 0.1 + 0.8 * (item == city))
        lines.append(f"{item},{click},{['Vinh', 'Hue'][city]},0.5")
    (path := tmp_path / "clicks.csv").write_text("\n".join(lines))
    return path


@pytest.fixture
def is_png():
    return lambda path: Path(path).read_bytes().startswith(b"\x89PNG")

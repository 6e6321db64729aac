"""Directories that tests read."""

from pathlib import Path

ROOT_DIRECTORY = Path(__file__).parents[2]
SAVED_DIRECTORY = ROOT_DIRECTORY / "tests" / "saved"

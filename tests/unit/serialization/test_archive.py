import zipfile

import numpy as np
import pytest

import pybandit as pb
from pybandit.core.values import deep_equal
from pybandit.serialization.archive import read_archive, write_archive

from support.agents import create_agent
from support.paths import SAVED_DIRECTORY


@pytest.fixture
def path(tmp_path):
    return tmp_path / "agent.pybandit"


def test_arrays_of_any_layout_and_size_round_trip(path):
    large = np.arange(120_000.0).reshape(300, 400)
    arrays = {
        "strided": large[:, :399],
        "transposed": large.T,
        "scalar": np.array(2.5),
        "empty": np.zeros((0, 3)),
        "mask": large > 7,
        "narrow": np.arange(5, dtype=">i2"),
    }
    write_archive(path, "test", {}, arrays)
    assert deep_equal(read_archive(path, "test")[1], arrays)


def test_load_corrupt_file_raises_input_error_with_cause(path, monkeypatch):
    agent = create_agent(pb.UCB1(), "numpy")
    agent.save(path)
    original = path.read_bytes()
    for size in range(0, len(original), 97):
        path.write_bytes(original[:size])
        with pytest.raises(pb.InputError, match="truncated, corrupt"):
            pb.Agent.load(path)
    path.write_bytes(original)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content.replace(b'"red"', b'"rod"'))
    with pytest.raises(pb.InputError, match="checksum does not match"):
        pb.Agent.load(path)
    with monkeypatch.context() as patch:
        patch.setattr("pybandit.serialization.archive.FORMAT_VERSION", 3)
        agent.save(path)
    with pytest.raises(pb.InputError, match=r"format version 3.*upgrade"):
        pb.Agent.load(path)
    with pytest.raises(pb.InputError, match="holds a saved encoding"):
        pb.Agent.load(SAVED_DIRECTORY / "encoding-1.pybandit")

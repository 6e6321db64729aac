import subprocess
import sys

import pytest

import pybandit as pb

from support.agents import create_agent


@pytest.mark.parametrize(
    "function", ["zipfile.ZipFile.writestr", "os.fsync", "pathlib.Path.replace"]
)
def test_save_killed_midway_keeps_old_file(function, tmp_path):
    path = tmp_path / "agent.pybandit"
    create_agent(pb.UCB1(), "numpy").save(path)
    old = path.read_bytes()
    code = f"""
import os, pathlib, sys, zipfile, pybandit as pb
agent = pb.Agent.load(sys.argv[1], "numpy")
agent.update(agent.select(), 1)
{function} = lambda *_: os._exit(9)
agent.save(sys.argv[1])
"""
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == 9
    assert path.read_bytes() == old

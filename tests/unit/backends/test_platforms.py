"""The branches for Windows and macOS, with the operating system's calls mocked."""

import ctypes
import os
import platform
import sys
from unittest.mock import MagicMock

import numpy as np
import pytest

from pybandit.backends.julia.runtime import cpu, embedded_host, settings
from pybandit.backends.julia.runtime.installation import Julia
from pybandit.backends.julia.runtime.library import Library


@pytest.mark.parametrize(
    ("system", "text", "expected"),
    [
        ("win32", r"-O3 --sysimage=C:\O'Neil\a.dll", ("-O3", r"--sysimage=C:\O'Neil\a.dll")),
        ("win32", r'--sysimage="\\host\a b\#1.dll"', (r"--sysimage=\\host\a b\#1.dll",)),
        ("linux", r"-J/a\ b/#1.so '-C a'", ("-J/a b/#1.so", "-C a")),
    ],
)
def test_julia_options_follow_the_platforms_quoting(monkeypatch, system, text, expected):
    monkeypatch.setenv("PYBANDIT_JULIA_OPTIONS", text)
    monkeypatch.setattr(sys, "platform", system)
    assert settings.get_julia_options() == expected


@pytest.mark.parametrize(("system", "expected"), [("win32", "libjulia.dll"), ("darwin", None)])
def test_loaded_libjulia_is_opened_by_name_only_on_windows(monkeypatch, system, expected):
    monkeypatch.setattr(ctypes, "PyDLL", open_library := MagicMock())
    monkeypatch.setattr(sys, "platform", system)
    Library(None)
    assert open_library.call_args.args == (expected,)


@pytest.mark.parametrize(
    ("system", "expected"), [("win32", f"julia-bin{os.pathsep}other"), ("linux", "other")]
)
def test_bindir_is_on_path_before_libjulia_loads_only_on_windows(monkeypatch, system, expected):
    paths = []

    def open_library(path):
        paths.append(os.environ["PATH"])
        return MagicMock()

    monkeypatch.setenv("PATH", "other")
    monkeypatch.setattr(embedded_host, "Library", open_library)
    monkeypatch.setattr(sys, "platform", system)
    embedded_host.start(Julia("1.12.5", "julia-bin", "libjulia.dll"))
    assert paths == [expected]


@pytest.mark.parametrize("system", ["Darwin", "Windows"])
def test_cpu_description_depends_on_model_and_features_but_not_host_name(monkeypatch, system):
    def describe(host_name, model, features):
        config = {"SIMD Extensions": {"found": features}}
        monkeypatch.setattr(platform, "system", lambda: system)
        monkeypatch.setattr(platform, "node", lambda: host_name)
        monkeypatch.setattr(platform, "processor", lambda: "arm" if system == "Darwin" else model)
        monkeypatch.setattr(cpu, "_SYSCTL_COMMAND", [sys.executable, "-Sc", f"print({model!r})"])
        monkeypatch.setattr(np, "show_config", lambda mode: config)
        return cpu.describe_cpu.__wrapped__()

    expected = describe("home.local", "M1", ["A"])
    assert describe("dhcp-17", "M1", ["A"]) == expected
    assert describe("home.local", "M3", ["A"]) != expected
    assert describe("home.local", "M1", ["A", "B"]) != expected

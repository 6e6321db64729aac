"""Limits read from directory trees laid out as in cgroups(7) and proc_pid_mountinfo(5)."""

import os

import pytest

import pybandit as pb
from pybandit.core import cgroups, limits
from pybandit.core.parallelism import resolve_worker_count

V1_UNLIMITED = 9223372036854771712


@pytest.fixture
def create_cgroups(tmp_path, monkeypatch):
    """Takes the lines of /proc/self/cgroup, (root, directory, type, options) mounts, and files."""

    def clear_caches():
        for function in cgroups.get_cpu_limit, cgroups.get_memory_limit, limits._get_total_memory:
            function.cache_clear()

    def create(memberships, mounts, files):
        parent = tmp_path / "sys fs"
        escaped_parent = str(parent).replace("\\", r"\134").replace(" ", r"\040")
        rows = ["22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw"] + [
            f"36 22 0:32 {root} {escaped_parent}/{name} rw shared:9 - {kind} cgroup {options}"
            for root, name, kind, options in mounts
        ]
        (tmp_path / "cgroup").write_text("\n".join(memberships) + "\n")
        (tmp_path / "mountinfo").write_text("\n".join(rows) + "\n")
        for name, content in files.items():
            (parent / name).parent.mkdir(parents=True, exist_ok=True)
            (parent / name).write_text(f"{content}\n")

    monkeypatch.setattr(cgroups, "_PROCESS_DIRECTORY", tmp_path)
    clear_caches()
    yield create
    clear_caches()


def get_limits():
    return cgroups.get_cpu_limit(), cgroups.get_memory_limit()


@pytest.mark.usefixtures("create_cgroups")
def test_system_without_cgroups_has_no_limits():
    assert get_limits() == (None, None)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, (None, None)),
        ({"v2/cpu.max": "150000 100000", "v2/memory.max": 500}, (2, 500)),
        ({"v2/job/cpu.max": "300000 100000", "v2/job/memory.max": 700}, (3, 700)),
        ({"v2/job/cpu.max": "8000 1000", "v2/job/step/cpu.max": "50 1000"}, (1, None)),
        ({"v2/job/memory.max": 700, "v2/job/step/memory.high": 600}, (None, 600)),
        ({"v2/other/cpu.max": "1000 1000", "v2/other/memory.max": 1}, (None, None)),
    ],
)
def test_version_2_takes_the_lowest_limit_of_all_ancestors(create_cgroups, files, expected):
    unlimited = {"v2/job/step/cpu.max": "max 100000", "v2/job/step/memory.max": "max"}
    create_cgroups(["0::/job/step"], [("/", "v2", "cgroup2", "rw")], unlimited | files)
    assert get_limits() == expected


def test_version_1_follows_each_controllers_own_hierarchy(create_cgroups):
    create_cgroups(
        ["5:cpuset:/c", "4:memory:/m/step", "2:cpu,cpuacct:/c/step", "0::/"],
        [
            ("/", "cpuset", "cgroup", "rw,cpuset"),
            ("/", "cpu", "cgroup", "rw,cpu,cpuacct"),
            ("/", "memory", "cgroup", "rw,memory"),
            ("/", "unified", "cgroup2", "rw"),
        ],
        {
            "cpu/c/step/cpu.cfs_quota_us": -1,
            "cpu/c/step/cpu.cfs_period_us": 100_000,
            "cpu/c/cpu.cfs_quota_us": 200_000,
            "cpu/c/cpu.cfs_period_us": 50_000,
            "memory/m/step/memory.limit_in_bytes": V1_UNLIMITED,
            "memory/m/memory.limit_in_bytes": 900,
            "memory/c/memory.limit_in_bytes": 1,
        },
    )
    assert get_limits() == (4, 900)


def test_version_1_container_is_bound_by_an_unmounted_ancestor(create_cgroups):
    create_cgroups(
        [r"4:memory:/task\x2d1/container"],
        [(r"/task\134x2d1/container", "memory", "cgroup", "rw,memory")],
        {
            "memory/memory.limit_in_bytes": V1_UNLIMITED,
            "memory/memory.stat": "rss 5\nhierarchical_memory_limit 800\ntotal_rss 5",
        },
    )
    assert get_limits() == (None, 800)


@pytest.mark.parametrize(("cgroup", "root"), [("/../other", "/"), ("/other", "/container")])
def test_mount_of_another_cgroup_is_ignored(create_cgroups, cgroup, root):
    create_cgroups([f"0::{cgroup}"], [(root, "v2", "cgroup2", "rw")], {"v2/memory.max": 1})
    assert get_limits() == (None, None)


def test_default_workers_and_memory_check_follow_the_limits(create_cgroups, monkeypatch, backend):
    files = {"v2/cpu.max": "300000 100000", "v2/memory.max": 4 * 10**8}
    create_cgroups(["0::/"], [("/", "v2", "cgroup2", "rw")], files)
    for core_count, expected in (64, 3), (2, 2):
        monkeypatch.setattr(os, "process_cpu_count", lambda count=core_count: count)
        assert resolve_worker_count(None) == expected
    assert resolve_worker_count(8) == 8
    with pytest.raises(pb.InputError, match=r"0\.3 GB, over .* \(0\.2 GB\)"):
        pb.simulate(pb.UCB1(), pb.BernoulliBandit([0.5]), 2 * 10**7, trace=True, backend=backend)

import pybandit as pb


def test_doctor_prints_julia_version_of_setup(run_command):
    pb.simulate(pb.UCB1(), pb.BernoulliBandit([0.5]), 1, backend="julia")
    assert run_command("setup --json").json["julia"] in run_command("doctor").stdout


def test_doctor_exits_1_before_setup(run_command, monkeypatch, tmp_path):
    monkeypatch.setenv("PYBANDIT_CACHE", str(tmp_path / "empty"))
    result = run_command("doctor")
    assert result.exit_code == 1
    assert "pybandit setup" in result.stdout

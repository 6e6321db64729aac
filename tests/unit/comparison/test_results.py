import csv
import html
import math

import pytest
from scipy import stats

import pybandit as pb
from pybandit.reporting.tables import escape_control_characters


def test_gap_of_two_policies_is_paired_t_interval(bernoulli_bandit):
    comparison = pb.compare(
        {"a": pb.UCB1(), "b": pb.EpsilonGreedy()}, bernoulli_bandit, 50, 12, 0, "numpy"
    )
    expected = stats.ttest_rel(comparison["a"].regret, comparison["b"].regret).confidence_interval()
    assert comparison.gap("a", "b").interval == pytest.approx(tuple(expected))


def test_gap_of_three_policies_has_bonferroni_correction(simulated):
    paired = stats.ttest_rel(simulated["uniform"].regret, simulated["ucb"].regret)
    expected = paired.confidence_interval(1 - 0.05 / 3)
    assert simulated.gap("uniform", "ucb").interval == pytest.approx(tuple(expected))


def test_leader_has_lowest_regret_or_highest_reward(simulated, replayed):
    for comparison in (simulated, replayed):
        rows = {row["policy"]: row for row in comparison.to_dicts()}
        assert comparison.ranking[-1] == "uniform"
        assert rows["uniform"]["separated"]
        assert rows["uniform"]["behind_low"] > 0 == rows[comparison.leader]["behind"]
    assert "ucb leads, and is separated from all the rest." in str(simulated)


def test_table_reports_leader_that_is_not_separated(bernoulli_bandit):
    comparison = pb.compare(
        {"a": pb.UCB1(), "b": pb.UCB1(), "c": pb.Greedy()}, bernoulli_bandit, 50, 9, 0, "numpy"
    )
    assert comparison.contenders == ("a", "b")
    assert "a leads, but is not separated from b." in str(comparison)
    single_run = pb.compare([pb.UCB1(), pb.Greedy()], bernoulli_bandit, 50, 1, 0, "numpy")
    assert len(single_run.contenders) == 2
    assert "one run cannot separate" in str(single_run)


def test_one_run_on_log_separates_only_fixed_policies(log, tmp_path):
    class BestArm(pb.Uniform):
        def select(self, state, step, rng):
            return 1

    policies = {"best": BestArm(), "uniform": pb.Uniform(), "greedy": pb.Greedy()}
    original = pb.compare(policies, log, runs=1, seed=0, backend="numpy")
    original.save(tmp_path / "comparison")
    for comparison in (original, pb.Comparison.load(tmp_path / "comparison")):
        gap = comparison.gap("best", "greedy")
        assert gap.value > 0.5
        assert all(map(math.isnan, gap.interval))
        assert comparison.to_frame()["separated"].to_list() == [False, True, False]
        assert comparison.contenders == ("best", "greedy")
        assert "best leads, and is separated from uniform." in str(comparison)
        assert "greedy: the interval is for the actions selected" in str(comparison)


def test_leader_without_estimates_is_none(without_estimates):
    assert (without_estimates.leader, without_estimates.contenders) == (None, ())
    assert "No estimate" in str(without_estimates)
    assert "nan" not in str(without_estimates)
    assert without_estimates.to_frame()["value"].to_list() == [None, None]


def test_to_frame_and_to_pandas_hold_summary_statistics(simulated):
    frame, pandas_frame = simulated.to_frame(), simulated.to_pandas()
    assert frame["policy"].to_list() == list(pandas_frame["policy"]) == list(simulated)
    assert frame["regret"][1] == pytest.approx(simulated["ucb"].regret.mean())
    assert pandas_frame["best_share"][1] == pytest.approx(simulated["ucb"].pulls[:, 2].mean() / 60)


def test_table_and_csv_escape_policy_names(special_name_comparison, special_names, tmp_path):
    text, markup = str(special_name_comparison), special_name_comparison._repr_html_()
    for name in special_names:
        assert f"\n{escape_control_characters(name)} " in text
        assert f">{html.escape(escape_control_characters(name))}</td>" in markup
    assert "\x1b" not in text + markup
    assert "<b>" not in markup
    assert "tex2jax_ignore" in markup
    special_name_comparison.to_csv(tmp_path / "table.csv")
    with (tmp_path / "table.csv").open(newline="") as file:
        assert [row["policy"] for row in csv.DictReader(file)][:5] == ["'=1+1", *special_names[1:5]]

"""Learning on the UCI mushroom and shuttle data sets and the Upworthy Research Archive."""

import numpy as np
import polars as pl

import pybandit as pb

from support.policy_harness import simulate_on_julia


def test_linucb_classifies_mushroom_data(data):
    table = pl.read_csv(data / "uci/mushroom.csv")
    environment = pb.DatasetBandit(table.drop("edibility").to_dummies(), table["edibility"])
    assert environment.arms == ["e", "p"]
    assert simulate_on_julia(pb.LinUCB(), environment, 5000, 2).reward.min() / 5000 > 0.97


def test_linucb_beats_best_constant_arm_on_unscaled_shuttle_data(data):
    table = np.loadtxt(data / "uci/shuttle.txt")
    environment = pb.DatasetBandit(table[:, :-1], table[:, -1])
    constant = environment.mean_table.mean(axis=0).max()
    assert round(constant, 3) == 0.784
    result = simulate_on_julia(pb.LinUCB(), environment, 20_000, 4)
    assert result.reward.min() / 20_000 > constant + 0.08


def test_beta_thompson_beats_uniform_on_upworthy_data(data):
    impression_table, click_table = (
        pl.read_csv(data / f"upworthy/{name}.csv")[::25, 1:].to_numpy()
        for name in ("impressions", "clicks")
    )
    thompson_reward = uniform_reward = 0
    for seed, (views, clicks) in enumerate(zip(impression_table, click_table, strict=True)):
        rates = clicks[views > 0] / views[views > 0]
        environment = pb.BernoulliBandit(rates, shuffle=True)  # the file sorts them by clicks
        result = simulate_on_julia(pb.BetaThompson(), environment, views.sum(), 1, seed)
        thompson_reward += result.reward[0]
        uniform_reward += rates.mean() * views.sum()
    assert thompson_reward > 1.1 * uniform_reward

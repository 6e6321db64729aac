import matplotlib
import numpy as np
import pytest

import pybandit as pb

matplotlib.use("Agg")


@pytest.fixture(scope="session")
def special_names():
    return ["=1+1", "<b>", "$x^$", "[red]", "../x", "_hidden", "a\x1b[31m\nb"]


@pytest.fixture(scope="session")
def bernoulli_bandit():
    return pb.BernoulliBandit([0.2, 0.5, 0.8])


@pytest.fixture(scope="session")
def log():
    rng = np.random.default_rng(0)
    actions = rng.integers(2, size=600)
    return pb.Log(
        np.c_[np.ones(600), rng.standard_normal(600)],
        actions=actions,
        rewards=rng.random(600) < 0.2 + 0.6 * actions,
        propensity="uniform",
    )


@pytest.fixture(scope="session")
def simulated(bernoulli_bandit):
    policies = {"uniform": pb.Uniform(), "ucb": pb.UCB1(0.5), "exp4": pb.EXP4()}
    return pb.compare(policies, bernoulli_bandit, 60, 8, 0, "numpy", checkpoints=6)


@pytest.fixture(scope="session")
def replayed(log):
    policies = {"uniform": pb.Uniform(), "ucb": pb.UCB1(0.5), "linear": pb.LinUCB()}
    return pb.compare(policies, log, seed=0, backend="numpy", checkpoints=6)


@pytest.fixture(scope="session")
def special_name_comparison(special_names):
    environment = pb.DatasetBandit(np.eye(len(special_names)), special_names)
    return pb.compare(dict.fromkeys(special_names, pb.Uniform()), environment, 10, 2, 0, "numpy")


@pytest.fixture(scope="session")
def without_estimates():
    actions = np.arange(2000) % 2
    propensities = np.r_[1e-6, np.full(1999, 0.5)]
    sparse_log = pb.Log(actions=actions, rewards=actions, propensity=propensities)
    return pb.compare([pb.UCB1(), pb.Uniform()], sparse_log, seed=0, backend="numpy")

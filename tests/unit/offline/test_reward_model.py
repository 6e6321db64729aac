import numpy as np

import pybandit as pb
from pybandit.offline.reward_model import CrossFittedModel


def test_cross_fitted_prediction_ignores_own_reward():
    rng = np.random.default_rng(0)
    contexts, actions = rng.normal(size=(300, 4)), rng.integers(3, size=300)
    rewards = (rng.random(300) < 0.4).astype(float)

    def predict_rewards():
        log = pb.Log(contexts, actions=actions, rewards=rewards, propensity="uniform")
        return CrossFittedModel(log).predict(next(log.iter_chunks()), slice(0, 300))

    before = predict_rewards()
    rewards[17] = 1 - rewards[17]
    changed = (predict_rewards() != before).any(axis=1)
    assert not changed[17]
    assert changed.mean() > 0.5


def test_reward_model_fits_raw_timestamps_and_arm_features():
    rng = np.random.default_rng(0)
    ages, prices = rng.normal(size=5000), rng.normal(size=(5000, 3, 1))
    means = 10 + ages[:, None] * [1, 0, -1] + 2 * prices[..., 0]
    actions = rng.integers(3, size=5000)
    log = pb.Log(
        np.column_stack([1.7e9 + 1e4 * ages, np.full(5000, 3.3)]),
        actions=actions,
        rewards=means[np.arange(5000), actions] + rng.normal(size=5000),
        propensity="uniform",
        arm_features=50 + 7 * prices,
    )
    errors = CrossFittedModel(log).predict(next(log.iter_chunks()), slice(0, 5000)) - means
    assert np.sqrt(np.mean(errors**2)) < 0.1

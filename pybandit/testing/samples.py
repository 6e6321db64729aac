"""The small environments in which the checks run a policy."""

import numpy as np

from pybandit.environments.base import Environment
from pybandit.environments.budgeted import BudgetedBandit
from pybandit.environments.context_free import BernoulliBandit, GaussianBandit
from pybandit.environments.discrete import DiscreteBandit
from pybandit.environments.linear import LinearBandit, LogisticBandit
from pybandit.environments.scheduled import SwitchingBandit
from pybandit.errors import InputError
from pybandit.policies.base import Policy

HORIZON = 40


def create_sample_environments(policy: Policy) -> list[Environment]:
    """Return the sample environments that `policy` accepts: at least one. Any horizon is valid."""
    rng = np.random.default_rng(0)
    uniform, normal = rng.random, rng.standard_normal
    candidates: list[Environment] = [
        BernoulliBandit([0.2, 0.5, 0.8, 0.4, 0.6]),
        BernoulliBandit([0.5]),
        SwitchingBandit(uniform((3, 2)), every=7, sd=0.0),
        GaussianBandit([-1.0, 0.5, 3.0]),
        DiscreteBandit(uniform((4, 3))),
        LinearBandit(normal((3, 5)), shared=normal(2)),
        LogisticBandit(normal((4, 3)), shared=normal(2)),
        BudgetedBandit(uniform((2, 3)), uniform((2, 3, 2)), budgets=[10, 15]),
    ]
    compatible, errors = [], []
    for environment in candidates:
        try:
            policy.resolve(environment.get_problem(HORIZON))
            compatible.append(environment)
        except InputError as error:
            errors.append(error)
    if not compatible:
        raise InputError(f"policy accepts no sample environment ({errors[-1]}): pass environments")
    return compatible

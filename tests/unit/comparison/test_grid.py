import numpy as np
import pytest

import pybandit as pb
from pybandit.comparison.grid import PolicyParameters, find_sweeps, grid


def test_grid_returns_named_copies():
    assert grid(pb.EpsilonGreedy(initial=2), epsilon=np.array([0.1, 0.5]), step_size=[None]) == {
        "EpsilonGreedy(epsilon=0.1, initial=2, step_size=None)": pb.EpsilonGreedy(0.1, 2),
        "EpsilonGreedy(epsilon=0.5, initial=2, step_size=None)": pb.EpsilonGreedy(0.5, 2),
    }


def test_find_sweeps_groups_policies_that_differ_in_one_parameter():
    policies = grid(pb.LinUCB(), alpha=[2, 1], ridge=[1, 5]) | {"other": pb.UCB1()}
    policies |= grid(pb.PerContext(), policy=grid(pb.EXP3(), gamma=[0.1, 0.2]))
    parameters = {name: PolicyParameters.from_policy(policy) for name, policy in policies.items()}
    assert find_sweeps(parameters, "alpha") == {
        f"LinUCB(ridge={ridge})": {a: f"LinUCB(alpha={a}, ridge={ridge})" for a in (1, 2)}
        for ridge in (1, 5)
    }
    assert list(find_sweeps(parameters, "policy.gamma")["PerContext"]) == [0.1, 0.2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: grid(pb.UCB1(), C=[1]), "Did you mean 'c'"),
        (lambda: grid(pb.UCB1(), c=1), "list of values"),
        (lambda: grid(pb.UCB1(), c=[]), "between 1 and 1,000"),
        (lambda: grid(pb.UCB1()), "a parameter to vary"),
        (lambda: grid(pb.EpsilonGreedy(), epsilon=[2]), "epsilon must be"),
    ],
)
def test_grid_invalid_argument_raises_input_error(call, message):
    with pytest.raises(pb.InputError, match=message):
        call()

"""Invalid or oversized jobs raise `InputError` on both backends."""

import numpy as np
import pytest

import pybandit as pb

ENVIRONMENT = pb.BernoulliBandit([0.2, 0.8])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda b: pb.simulate(pb.UCB1(), pb.BernoulliBandit([]), 9, backend=b), "number of arms"),
        (lambda b: pb.simulate(pb.UCB1(), pb.GaussianBandit([np.nan]), 9, backend=b), "not nan"),
        (
            lambda b: pb.simulate(pb.EpsilonGreedy(1.5), ENVIRONMENT, 9, backend=b),
            "epsilon .* not 1.5",
        ),
        (lambda b: pb.simulate(pb.UCB1(), ENVIRONMENT, 0, backend=b), "horizon must be between 1"),
        (
            lambda b: pb.simulate(pb.UCB1(), ENVIRONMENT, 10**13, backend=b),
            "horizon must be between 1",
        ),
        (
            lambda b: pb.simulate(pb.UCB1(), ENVIRONMENT, 9, 10**9, backend=b),
            "runs must be between 1",
        ),
        (lambda b: pb.simulate(pb.UCB1(), ENVIRONMENT, 9, backend=b[:-1]), "Did you mean"),
        (lambda b: pb.simulate(pb.UCB1(), ENVIRONMENT, 9, backend=b, workers=0), "workers must be"),
        (lambda b: pb.simulate(pb.UCB1(), ENVIRONMENT, 9, seed=-1, backend=b), "seed must be"),
        (lambda b: pb.simulate(pb.UCB1, ENVIRONMENT, 9, backend=b), "expected a policy"),
        (lambda b: pb.simulate(pb.LinUCB(), ENVIRONMENT, 9, backend=b), "needs contexts"),
        (lambda b: pb.Agent(pb.UCB1(), 10**6, backend=b), "between 1 and 100,000"),
        (lambda b: pb.Agent(pb.LinUCB(), 2, 10**6, backend=b), "features must be between"),
    ],
)
def test_invalid_argument_raises_input_error(call, message, backend):
    with pytest.raises(pb.InputError, match=message):
        call(backend)

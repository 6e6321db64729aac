"""Invalid policy parameters, and incompatible policies and environments, raise `InputError`."""

from dataclasses import fields

import numpy as np
import pytest

import pybandit as pb

from support.cases import POLICY_CLASSES

BERNOULLI, CONTEXTUAL = pb.BernoulliBandit([0.2, 0.8]), pb.DiscreteBandit([[0.2, 0.8], [0.5, 0.1]])
PARAMETERS = [
    pytest.param(cls, field.name, id=f"{cls.__name__}.{field.name}")
    for cls in POLICY_CLASSES
    for field in fields(cls)
    if field.name not in ("experts", "policy")
]


@pytest.mark.parametrize(("cls", "name"), PARAMETERS)
def test_policy_parameter_rejects_invalid_numbers(cls, name):
    allows_negative = name in ("initial", "prior_mean")
    for value in (np.nan, np.inf, 10**400, "0.1", 1j, [[0.1]], -np.inf if allows_negative else -1):
        with pytest.raises(pb.InputError, match=name):
            cls(**{name: value})


@pytest.mark.parametrize(
    ("construct", "pattern"),
    [
        (lambda: pb.EpsilonGreedy(1.5), "epsilon must be between 0 and 1, not 1.5"),
        (lambda: pb.Softmax(0), "temperature must be above 0"),
        (lambda: pb.EXP3(0), "gamma must be above 0"),
        (lambda: pb.Greedy(step_size=2), "step_size must be between"),
        (lambda: pb.Gittins(1), "discount must be between 0 and 0.999"),
        (lambda: pb.gittins_index(0, 1), "a must be above 0"),
        (lambda: pb.BetaThompson([1, 0]), r"alpha\[1\] must be between 0.01"),
        (lambda: pb.SlidingWindowUCB(2.5), "window must be an integer"),
        (lambda: pb.PerContext(pb.LinUCB()), "must be a context-free policy"),
        (lambda: pb.PerContext(pb.UCB1), "must be a context-free policy"),
        (lambda: pb.ConstantExperts([0.5]), r"arms\[0\] must be an integer"),
        (lambda: pb.LinearExperts([[1, 2]]), "must be 3-dimensional"),
        (lambda: pb.RandomExperts(0), "count must be between 1"),
        (lambda: pb.TableExperts([[]]), "advice is empty"),
        (lambda: pb.TableExperts([[0, 1]], [[1], [1]]), "2 distinct rows"),
        (lambda: pb.TableExperts(np.zeros((1, 10**6))), "one-hot contexts would take"),
    ],
)
def test_invalid_constructor_argument_raises_input_error(construct, pattern):
    with pytest.raises(pb.InputError, match=pattern):
        construct()


@pytest.mark.parametrize(
    ("policy", "environment", "options", "pattern"),
    [
        (pb.UCB1, BERNOULLI, {}, r"expected a policy such as pb.UCB1\(\)"),
        (pb.UCB1(), [0.2, 0.8], {}, "takes an environment"),
        (pb.UCB1(), BERNOULLI, {"horizon": 0}, "horizon must be between 1"),
        (pb.UCB1(), BERNOULLI, {"runs": 1.5}, "runs must be an integer"),
        (pb.UCB1(), BERNOULLI, {"seed": -1}, "seed must be between 0"),
        (pb.UCB1(), BERNOULLI, {"discount": 2}, "discount must be between 0 and 1"),
        (pb.UCB1(), BERNOULLI, {"horizon": 10**12, "trace": True}, "the trace would take"),
        (pb.UCB1(), pb.TableBandit([[0, 1]]), {}, "the table has 1 rows"),
        (pb.LinUCB(), BERNOULLI, {}, "LinUCB needs contexts"),
        (pb.LinUCB(), pb.LinearBandit(np.zeros((10, 10**5))), {}, "state would take"),
        (pb.PerContext(), BERNOULLI, {}, "PerContext needs contexts"),
        (pb.PerContext(max_contexts=1), CONTEXTUAL, {}, "more than max_contexts=1 distinct"),
        (pb.HybridLinUCB(), CONTEXTUAL, {}, "needs features for each arm"),
        (pb.Gittins(), pb.TableBandit(np.full((50, 2), 0.5)), {}, "rewards that are 0 or 1"),
        (pb.BetaThompson([1, 1, 1]), BERNOULLI, {}, "alpha has 3 entries for 2 arms"),
        (pb.LinearKnapsack(rates=[0.1]), CONTEXTUAL, {}, "1 entries for 0 budgets"),
        (pb.EXP4(0.1), BERNOULLI, {}, "0.1 is not an expert"),
        (pb.EXP4(pb.UniformExpert), BERNOULLI, {}, "is not an expert"),
        (pb.EXP4([]), BERNOULLI, {}, "number of experts must be between 1"),
        (pb.EXP4(pb.ConstantExperts([2])), BERNOULLI, {}, "advises arm 2, but the arms are 0 to 1"),
        (pb.EXP4(pb.RandomExperts()), BERNOULLI, {}, "linear experts need contexts"),
        (pb.EXP4(pb.LinearExperts(np.ones((1, 3, 2)))), CONTEXTUAL, {}, r"shape \(1, 2, 2\)"),
        (pb.EXP4(pb.TableExperts([[0, 1, 0]])), CONTEXTUAL, {}, "the problem's 2 features"),
        (pb.EXP4(pb.TableExperts(np.ones((1, 2, 2)))), CONTEXTUAL, {}, "do not sum to 1"),
        (pb.EXP4(lambda x: [0]), CONTEXTUAL, {}, "the output of expert 0 has shape"),
        (pb.EXP4(lambda x: x * np.nan), CONTEXTUAL, {}, "the output of expert 0.*nan"),
        (pb.EXP4(lambda x: ["red"] * len(x)), CONTEXTUAL, {}, "the output of expert 0"),
    ],
)
def test_invalid_simulation_raises_same_error_on_both_backends(
    policy, environment, options, pattern
):
    messages = set()
    for backend in ("numpy", "julia"):
        with pytest.raises(pb.InputError, match=pattern) as caught:
            pb.simulate(
                policy, environment, **{"horizon": 50, "seed": 0} | options, backend=backend
            )
        messages.add(str(caught.value))
    assert len(messages) == 1


def test_misspelled_backend_error_suggests_nearest_name():
    with pytest.raises(pb.InputError, match="Did you mean 'julia'"):
        pb.simulate(pb.UCB1(), BERNOULLI, 10, backend="jullia")

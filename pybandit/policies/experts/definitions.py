"""The expert types that an `ExpertPolicy` accepts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from pybandit.core.arrays import FloatArray
from pybandit.core.fields import int_field, validated_dataclass, validated_field
from pybandit.core.limits import MAX_ARMS, MAX_EXPERTS
from pybandit.core.registry import register
from pybandit.core.seeds import MAX_SEED
from pybandit.core.validation import validate_array, validate_context_table, validate_int
from pybandit.core.values import ArrayDataclass, set_frozen_fields
from pybandit.errors import InputError


@register("expert")
@dataclass(frozen=True)
class UniformExpert:
    """One expert that advises the uniform distribution over the arms.

    The regret bounds of `EXP4` and `EXP4P` assume that the experts include it.

    Examples:
        >>> import pybandit as pb
        >>> environment = pb.BernoulliBandit([0.2, 0.5, 0.8])
        >>> result = pb.simulate(pb.EXP4(pb.UniformExpert()), environment, horizon=100, seed=0)
        >>> result.pulls.tolist()
        [[24, 38, 38]]
    """


def _validate_arm_indices(name: str, value: object) -> tuple[int, ...]:
    arms = validate_array(name, value, 1).tolist()
    return tuple(validate_int(f"{name}[{i}]", arm, 0, MAX_ARMS) for i, arm in enumerate(arms))


@register("expert")
@validated_dataclass
class ConstantExperts:
    """One expert for each listed arm, which always advises that arm.

    If every arm has such an expert, `Agent.add_arm` adds one for the new arm.

    Args:
        arms: Arm indices, counted from 0, or None for every arm.

    Raises:
        InputError: If an entry of `arms` is not a non-negative integer.

    Examples:
        >>> import pybandit as pb
        >>> environment = pb.BernoulliBandit([0.2, 0.5, 0.8])
        >>> policy = pb.EXP4(pb.ConstantExperts([0, 2]))
        >>> result = pb.simulate(policy, environment, horizon=100, seed=0)
        >>> result.pulls.tolist()
        [[20, 3, 77]]
    """

    arms: Sequence[int] | None = validated_field(_validate_arm_indices, default=None)


@register("expert")
@dataclass(frozen=True, eq=False, repr=False, init=False)
class LinearExperts(ArrayDataclass):
    """Experts that each advise the arm with the highest `weights[expert, arm] @ context`.

    Args:
        weights: (experts, arms, features) finite numbers.

    Raises:
        InputError: If `weights` is not a 3-dimensional array of finite numbers.

    Examples:
        >>> import pybandit as pb
        >>> environment = pb.DiscreteBandit([[0.9, 0.1], [0.1, 0.9]])
        >>> policy = pb.EXP4(pb.LinearExperts([[[0, 1], [1, 0]], [[1, 0], [0, 1]]]))
        >>> result = pb.simulate(policy, environment, horizon=100, seed=0)
        >>> result.state["log_weight"].argmax().item()
        1
    """

    weights: FloatArray

    def __init__(self, weights: ArrayLike) -> None:
        weights = validate_array("weights (experts, arms, features)", weights, 3)
        set_frozen_fields(self, weights=weights)


@register("expert")
@validated_dataclass
class RandomExperts:
    """Linear experts with standard normal weights from `numpy.random.default_rng(seed)`.

    Args:
        count: The number of experts, an integer in [1, 100,000].
        seed: The seed of the weights, an integer in [0, 2^1024).

    Raises:
        InputError: If a parameter is out of range.

    Examples:
        >>> import pybandit as pb
        >>> environment = pb.DiscreteBandit([[0.9, 0.1], [0.1, 0.9]])
        >>> policy = pb.EXP4(pb.RandomExperts(8, seed=1))
        >>> result = pb.simulate(policy, environment, horizon=100, seed=0)
        >>> result.state["log_weight"].shape
        (1, 8)
    """

    count: int = int_field(32, low=1, high=MAX_EXPERTS)
    seed: int = int_field(0, low=0, high=MAX_SEED)


@register("expert")
@dataclass(frozen=True, eq=False, repr=False, init=False)
class TableExperts(ArrayDataclass):
    """Experts that look up their advice by context. For an unlisted context the advice is uniform.

    Args:
        advice: (experts, contexts) arm indices, or (experts, contexts, arms) probabilities.
        contexts: (contexts, features) distinct rows. By default one-hot, as in `DiscreteBandit`.

    Raises:
        InputError: If `advice` is empty or negative, or `contexts` does not match it.

    Examples:
        >>> import pybandit as pb
        >>> environment = pb.DiscreteBandit([[0.9, 0.1], [0.1, 0.9]])
        >>> policy = pb.EXP4(pb.TableExperts([[1, 0], [0, 1]]))
        >>> result = pb.simulate(policy, environment, horizon=100, seed=0)
        >>> result.state["log_weight"].argmax().item()
        1
    """

    advice: FloatArray
    contexts: FloatArray

    def __init__(self, advice: ArrayLike, contexts: ArrayLike | None = None) -> None:
        table = validate_array("advice", advice, (2, 3), 0)
        if not table.size:
            raise InputError(f"advice is empty: it has shape {table.shape}")
        contexts = validate_context_table(contexts, table.shape[1])
        if len(np.unique(contexts, axis=0)) < len(contexts):
            raise InputError(f"contexts must have {len(contexts):,} distinct rows, but one repeats")
        set_frozen_fields(self, advice=table, contexts=contexts)


class Predictor(Protocol):
    def predict(self, contexts: Any, /) -> Any: ...


PythonExpert = Callable[[FloatArray], ArrayLike] | Predictor
Expert = (
    UniformExpert | ConstantExperts | LinearExperts | RandomExperts | TableExperts | PythonExpert
)


def convert_advice(name: str, advice: FloatArray, shape: tuple[int, ...], arms: int) -> FloatArray:
    """Convert arm indices, or validate probabilities, to get (*shape, arms) probabilities."""
    if advice.shape == shape:
        invalid = advice[(advice >= arms) | (advice % 1 != 0)]
        if invalid.size:
            raise InputError(f"{name} advises arm {invalid[0]:g}, but the arms are 0 to {arms - 1}")
        return np.equal.outer(advice, np.arange(arms)).astype(np.float64)
    if advice.shape != (*shape, arms):
        raise InputError(f"{name} has shape {advice.shape}, not {shape} or {(*shape, arms)}")
    if not np.allclose(np.add.reduce(advice, axis=-1), 1, rtol=0, atol=1e-5):
        raise InputError(f"{name} gives probabilities that do not sum to 1")
    return advice


def find_context(table: FloatArray, context: FloatArray) -> int:
    """Return the index of `context` among the rows of `table`, or `len(table)` if it is absent."""
    matches = (table == context).all(axis=1).nonzero()[0]
    return int(matches[0]) if len(matches) else len(table)

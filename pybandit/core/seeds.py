"""Seeds, and the random streams of each run."""

import secrets

import numpy as np

from pybandit.core.fields import validated_dataclass, validated_field
from pybandit.core.registry import register
from pybandit.core.validation import validate_int

MAX_SEED = 2**1024 - 1
ENVIRONMENT_STREAM, POLICY_STREAM = 0, 1


def _validate_seed(name: str, value: object) -> int:
    return validate_int(f"the {name} seed", value, 0, MAX_SEED)


@register("record", keys="environment policy")
@validated_dataclass
class Seeds:
    """Separate seeds for the environment and the policy of a single run.

    Pass it as `seed` to give each of them the stream of `numpy.random.default_rng(seed)`.

    Args:
        environment: The environment's seed, an integer in [0, 2^1024).
        policy: The policy's seed, in the same range.

    Raises:
        InputError: If a seed is not an integer in that range.

    Examples:
        >>> import pybandit as pb
        >>> import numpy as np
        >>> environment, seed = pb.GaussianBandit([0.0]), pb.Seeds(environment=42, policy=7)
        >>> result = pb.simulate(pb.Uniform(), environment, horizon=3, seed=seed, trace=True)
        >>> np.array_equal(result.rewards[0], np.random.default_rng(42).standard_normal(3))
        True
    """

    environment: int = validated_field(_validate_seed)
    policy: int = validated_field(_validate_seed)


Seed = int | Seeds


def resolve_seed(seed: Seed | None, runs: int = 1) -> Seed:
    """Validate `seed`, or generate one if it is None."""
    if seed is None:
        return secrets.randbits(53)  # exact in JSON readers that parse numbers as floats
    if isinstance(seed, Seeds):
        validate_int("with Seeds, which describes one run, runs", runs, 1, 1)
        return seed
    return validate_int("seed", seed, 0, MAX_SEED)


def get_entropy(seed: Seed, stream: int) -> int:
    """Return the integer that seeds `stream`."""
    return (seed.environment, seed.policy)[stream] if isinstance(seed, Seeds) else seed


def create_rng(seed: Seed, run: int, stream: int) -> np.random.Generator:
    """Create the environment's or the policy's random generator for one run."""
    spawn_key = () if isinstance(seed, Seeds) else (run, stream)
    sequence = np.random.SeedSequence(get_entropy(seed, stream), spawn_key=spawn_key)
    return np.random.Generator(np.random.PCG64(sequence))

"""Field validation of the built-in classes, and of user-defined subclasses."""

import inspect
from dataclasses import dataclass, replace

import numpy as np
import pytest

import pybandit as pb


@dataclass(frozen=True)
class RedeclaresField(pb.UCB1):
    c: float = 2


@dataclass(frozen=True)
class ExtendsPostInit(pb.UCB1):
    def __post_init__(self):
        super().__post_init__()
        assert self.c is None or type(self.c) is float


class PlainSubclass(pb.UCB1):
    pass


@pytest.mark.parametrize("policy_class", [pb.UCB1, RedeclaresField, ExtendsPostInit, PlainSubclass])
def test_constructor_replace_and_grid_validate_fields(policy_class):
    assert type(policy_class(c=np.int64(3)).c) is float
    for build in (
        lambda: policy_class(c=-1),
        lambda: replace(policy_class(), c=-1),
        lambda: pb.grid(policy_class(), c=[1, -1]),
    ):
        with pytest.raises(pb.InputError, match="c must be between 0"):
            build()


def test_post_init_without_super_call_skips_validation():
    @dataclass(frozen=True)
    class Unvalidated(pb.UCB1):
        def __post_init__(self):
            pass

    assert Unvalidated(c=-1).c == -1


def test_policy_base_does_not_shadow_post_init_of_mixin():
    class Mixin:
        def __post_init__(self):
            raise LookupError

    @dataclass(frozen=True)
    class Mixed(pb.Uniform, Mixin):
        pass

    with pytest.raises(LookupError):
        Mixed()


@pytest.mark.parametrize("order", [1, -1])
def test_class_with_two_built_in_bases_validates_fields_of_both(order):
    @dataclass(frozen=True)
    class Combined(*(pb.UCB1, pb.EXP4)[::order]):
        pass

    assert Combined(experts=[pb.UniformExpert()]).experts == (pb.UniformExpert(),)
    for name in "c", "gamma":
        with pytest.raises(pb.InputError, match=f"{name} must be"):
            Combined(**{name: -1})


def test_none_is_valid_only_where_it_is_the_default():
    assert pb.Greedy(step_size=None).step_size is None
    with pytest.raises(pb.InputError, match="initial must be a number, not None"):
        pb.Greedy(initial=None)


def test_inherited_post_init_runs_after_validation():
    assert pb.EXP4([pb.UniformExpert()], gamma=1).experts == (pb.UniformExpert(),)


def test_signature_shows_plain_defaults():
    assert str(inspect.signature(pb.KLUCB)) == "(c: float = 0.0) -> None"

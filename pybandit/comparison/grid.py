"""Parameter grids, and the names and parameters that identify the policies of a comparison."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import Field, dataclass, fields, is_dataclass, replace
from itertools import product
from numbers import Real
from typing import Any, Self, cast

from pybandit.core.labels import get_labels
from pybandit.core.registry import register
from pybandit.core.validation import make_unknown_name_error, validate_int
from pybandit.errors import InputError
from pybandit.policies.base import Policy, validate_policy

MAX_POLICIES = 1_000


@register("result", name="Setting", keys="family numbers others")
@dataclass(frozen=True)
class PolicyParameters:
    """A policy's parameters as passed. Those of an inner policy have names like `policy.gamma`.

    Attributes:
        class_name: The name of the policy's class.
        numeric: The parameters that are numbers.
        non_numeric: The `repr` of each other parameter, or the class name of an inner policy.
    """

    class_name: str
    numeric: dict[str, float]
    non_numeric: dict[str, str]

    @classmethod
    def from_policy(cls, policy: Policy) -> Self:
        numeric: dict[str, float] = {}
        non_numeric: dict[str, str] = {}
        for name, value in _get_parameters(policy).items():
            if isinstance(value, Policy):
                inner = cls.from_policy(value)
                numeric |= {f"{name}.{key}": item for key, item in inner.numeric.items()}
                non_numeric |= {f"{name}.{key}": item for key, item in inner.non_numeric.items()}
                non_numeric[name] = inner.class_name
            elif isinstance(value, Real):
                numeric[name] = float(value)
            else:
                non_numeric[name] = repr(value)
        return cls(type(policy).__name__, numeric, non_numeric)


def grid(policy: Policy, /, **values: Iterable[Any]) -> dict[str, Policy]:
    """Copy a policy once for each combination of parameter values, for a grid search.

    Args:
        policy: The policy to copy. Parameters that `values` omits keep their values.
        **values: The values of each parameter to vary, as an iterable or as the values of a
            mapping such as another grid. There must be from 1 to 1,000 combinations.

    Returns:
        The copies by name, for `compare`. Join several grids with `|`.

    Raises:
        InputError: A parameter is unknown, a value is invalid or repeated, or the number of
            combinations is out of range.

    Examples:
        >>> import pybandit as pb
        >>> list(pb.grid(pb.LinUCB(), alpha=[0.1, 1], ridge=[10]))
        ['LinUCB(alpha=0.1, ridge=10)', 'LinUCB(alpha=1, ridge=10)']
    """
    validate_policy(policy)
    axes, parameters = {}, _get_parameters(policy)
    for name, axis in values.items():
        if name not in parameters:
            raise make_unknown_name_error(f"parameter of {type(policy).__name__}", name, parameters)
        if isinstance(axis, str) or not isinstance(axis, Iterable):
            raise InputError(f"{name} must be a list of values, not {axis!r}")
        axes[name] = list(axis.values() if isinstance(axis, Mapping) else axis)
    combination_count = math.prod(map(len, axes.values()))
    validate_int("the number of policies in a grid", combination_count, 1, MAX_POLICIES)
    if not axes:
        raise InputError("grid needs a parameter to vary, such as epsilon=[0.01, 0.1]")
    copies = [
        replace(policy, **dict(zip(axes, point, strict=True)))  # type: ignore[type-var]
        for point in product(*axes.values())
    ]
    return index_by_name((format_policy_name(copy, axes), copy) for copy in copies)


def name_policies(policies: Mapping[str, Policy] | Iterable[Policy]) -> dict[str, Policy]:
    """Validate the `policies` argument of `compare`, and return it as a dict by name."""
    if isinstance(policies, str) or not isinstance(policies, Iterable):
        raise InputError(f"policies must be a list of policies or a dict by name, not {policies!r}")
    if (labels := get_labels(policies)) and all(isinstance(label, str) for label in labels):
        policies = index_by_name(cast(Mapping[str, Policy], policies).items())  # a Series too
    values = list(policies.values() if isinstance(policies, Mapping) else policies)
    validate_int("the number of policies", len(values), 1, MAX_POLICIES)
    for policy in values:
        validate_policy(policy)
    names = list(policies if isinstance(policies, Mapping) else map(format_policy_name, values))
    for name in names:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"a key of policies must be a non-blank string, not {name!r}")
    return index_by_name(zip(names, values, strict=True))


def index_by_name(pairs: Iterable[tuple[str, Policy]]) -> dict[str, Policy]:
    """Return `pairs` as a dict. A repeated name raises `InputError`."""
    policies = {}
    for name, policy in pairs:
        if name in policies:
            raise InputError(f"two policies are both named {name!r}: give each a unique name")
        policies[name] = policy
    return policies


def format_policy_name(policy: Policy, included: Iterable[str] = ()) -> str:
    """Return the policy's class name, with the `included` parameters and the non-default ones."""
    defaults = {field.name: field.default for field in _get_init_fields(policy)}
    arguments = ", ".join(
        f"{name}={_format_value(value)}"
        for name, value in _get_parameters(policy).items()
        if name in included or repr(value) != repr(defaults[name])
    )
    return type(policy).__name__ + (f"({arguments})" if arguments else "")


def find_varied_parameters(policies: Iterable[PolicyParameters]) -> list[str]:
    """Return the numeric parameters that take several values within one policy class."""
    seen: dict[tuple[str, str], set[float]] = {}
    for policy in policies:
        for name, value in policy.numeric.items():
            seen.setdefault((policy.class_name, name), set()).add(value)
    return list(dict.fromkeys(name for (_, name), values in seen.items() if len(values) > 1))


def find_sweeps(
    policies: Mapping[str, PolicyParameters], parameter: str
) -> dict[str, dict[float, str]]:
    """Group the policies that differ only in `parameter`. A group maps its values to names."""
    swept = {name: policy for name, policy in policies.items() if parameter in policy.numeric}
    if not swept:
        valid = dict.fromkeys(name for policy in policies.values() for name in policy.numeric)
        raise make_unknown_name_error("parameter", parameter, valid)
    values = {name: policy.numeric | policy.non_numeric for name, policy in swept.items()}
    groups: dict[str, dict[float, str]] = {}
    for name, policy in swept.items():
        same_class = [values[n] for n in swept if swept[n].class_name == policy.class_name]
        arguments = ", ".join(
            f"{key}={value if isinstance(value, str) else _format_value(value)}"
            for key, value in values[name].items()
            if key != parameter and any(other.get(key) != value for other in same_class)
        )
        group = groups.setdefault(policy.class_name + (f"({arguments})" if arguments else ""), {})
        if group.setdefault(policy.numeric[parameter], name) != name:
            groups[name] = {policy.numeric[parameter]: name}
    return {label: dict(sorted(group.items())) for label, group in groups.items()}


def _get_init_fields(policy: Any) -> list[Field[Any]]:
    return [field for field in fields(policy) if field.init] if is_dataclass(policy) else []


def _get_parameters(policy: Policy) -> dict[str, Any]:
    return {field.name: getattr(policy, field.name) for field in _get_init_fields(policy)}


def _format_value(value: object) -> str:
    if isinstance(value, Policy):
        return format_policy_name(value)
    return f"{value:.6g}" if isinstance(value, float) else repr(value)

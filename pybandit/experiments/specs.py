"""The parser of specs such as `PerContext(EXP3(gamma=0.1))`. A spec is never evaluated as code."""

import ast
import inspect
import reprlib
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, cast

from pybandit.comparison.grid import format_policy_name, grid
from pybandit.core.registry import get_classes
from pybandit.core.validation import make_unknown_name_error
from pybandit.environments.base import Environment
from pybandit.errors import InputError
from pybandit.policies.base import Policy

MAX_SPEC_CHARACTERS = 1_000_000
_MAX_INTEGER_BITS = 1024
_SHORT_REPR = reprlib.Repr(maxlevel=1, maxstring=60)


def parse_policies(spec: object, name: str | None = None) -> dict[str, Policy]:
    """Return the policy of `spec`, or the policies of a `grid(...)`, by name.

    `name` replaces a single policy's generated name, or the class name in those of a grid.
    """
    constructors = get_classes("policy", "expert") | {"grid": grid}
    parsed = _SpecParser("policy", constructors, "UCB1(c=1)").parse(spec, Policy | dict)
    if isinstance(parsed, Policy):
        return {format_policy_name(parsed) if name is None else name: parsed}
    return {
        key if name is None else name + key.removeprefix(type(policy).__name__): policy
        for key, policy in parsed.items()
    }


def parse_environment(spec: object) -> Environment:
    """Return the environment of `spec`."""
    constructors = get_classes("environment", "prior")
    parser = _SpecParser("environment", constructors, "BernoulliBandit([0.2, 0.8])")
    return cast(Environment, parser.parse(spec, Environment))


@dataclass(frozen=True)
class _SpecParser:
    """Builds objects from a syntax tree. `category` and `example` are for error messages."""

    category: str
    constructors: Mapping[str, Callable[..., Any]]
    example: str

    def parse(self, spec: object, expected_type: Any) -> Any:
        subject = f"the {self.category} {_SHORT_REPR.repr(spec)}"
        if not isinstance(spec, str):
            raise InputError(f'{subject} must be a string such as "{self.example}"')
        try:
            value = self._build_value(self._parse_syntax(spec))
            if not isinstance(value, expected_type):
                raise InputError(f"expected a spec such as {self.example}")
        except InputError as error:
            raise InputError(f"in {subject}: {error}") from None
        except RecursionError:
            raise InputError(f"{subject} is nested too deeply") from None
        return value

    def _parse_syntax(self, spec: str) -> ast.expr:
        if len(spec) > MAX_SPEC_CHARACTERS:
            raise InputError(f"the spec is longer than {MAX_SPEC_CHARACTERS:,} characters")
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(spec.replace("\N{NO-BREAK SPACE}", " ").strip(), mode="eval").body
        except SyntaxError as error:
            raise InputError(f"{error.msg}. Expected a spec such as {self.example}") from None
        except MemoryError:  # CPython's parser raises it on stack overflow
            raise InputError("the spec is nested too deeply") from None
        except ValueError as error:  # null bytes or lone surrogates
            raise InputError(str(error)) from None

    def _build_value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(int(value)) if value.bit_length() > _MAX_INTEGER_BITS:
                raise InputError(f"an integer is too large: the limit is {_MAX_INTEGER_BITS} bits")
            case ast.Constant(None | int() | float() | str() as value):
                return value
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float()) as operand):
                return -self._build_value(operand)
            case ast.Name("true" | "false" as literal):
                return literal == "true"
            case ast.List(items) | ast.Tuple(items):
                return [self._build_value(item) for item in items]
            case ast.Name(name) | ast.Attribute(ast.Name("pb"), name):
                return self._build_call(name, [], [])
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("pb"), name), args, keywords):
                return self._build_call(name, args, keywords)
        raise InputError(
            f"unsupported expression at character {node.col_offset + 1}: a spec may contain "
            "only numbers, strings, lists and pybandit's classes"
        )

    def _build_call(self, name: str, args: list[ast.expr], keywords: list[ast.keyword]) -> Any:
        if name not in self.constructors:
            raise make_unknown_name_error(self.category, name, self.constructors)
        constructor, keyword_values = self.constructors[name], {}
        signature = inspect.signature(constructor)
        for keyword in keywords:
            key = keyword.arg or "**"
            if key == "**" or not (constructor is grid or key in signature.parameters):
                raise make_unknown_name_error(f"parameter of {name}", key, signature.parameters)
            if key in keyword_values:
                raise InputError(f"parameter {key} of {name} is passed twice")
            keyword_values[key] = self._build_value(keyword.value)
        positional_values = [self._build_value(node) for node in args]
        try:
            signature.bind(*positional_values, **keyword_values)
        except TypeError as error:
            parameter_names = ", ".join(signature.parameters) or "no parameters"
            raise InputError(f"{name} takes {parameter_names}: {error}") from None
        return constructor(*positional_values, **keyword_values)

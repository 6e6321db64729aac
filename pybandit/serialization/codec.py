"""Convert registered objects to JSON-ready data and back, checking types against annotations.

A class opts in with `core.registry.register`, which declares its saved keys. Its category selects
its representation:

    "struct"    {key: value, ...}, after "version" if the class declares one
    "result"    {"result": name, "fields": {key: value, ...}}
    any other   {"class": name, "fields": {key: value, ...}}

Decoding checks types, and leaves ranges to the constructor (`__post_init__`). For example:

    @register("struct", keys="column mean", version=1)
    @dataclass(frozen=True)
    class Offset:
        column_name: str | int
        value: float

    data = Codec().encode(Offset("age", 20.0))  # {"version": 1, "column": "age", "mean": 20.0}
    with convert_errors("cannot use this offset"):
        offset = Codec().decode(data, Offset)
"""

import reprlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from pybandit.core.arrays import FloatArray, IntArray
from pybandit.core.registry import REGISTRY, Category, get_classes
from pybandit.errors import InputError
from pybandit.serialization.archive import Arrays

# The constructors of these validate every argument, and supply the default of a missing one.
_PUBLIC_CATEGORIES: tuple[Category, ...] = ("policy", "expert", "environment", "prior")
# What such a constructor may be passed. `object` stands for any registered class.
type Argument = bool | int | float | str | FloatArray | tuple[Argument, ...] | object | None
_DTYPES = {FloatArray: np.float64, IntArray: np.int64}


class Codec:
    """Encodes and decodes one record.

    Attributes:
        arrays: The arrays that the record refers to by name. `encode` adds to them.
    """

    def __init__(self, arrays: Arrays | None = None) -> None:
        self.arrays = {} if arrays is None else arrays

    def encode(self, value: object) -> Any:
        """Return `value` as JSON-ready data. An unregistered class raises `InputError`."""
        if entry := REGISTRY.get(type(value)):
            fields = {key: self.encode(item) for key, item in get_fields_by_key(value).items()}
            tag = "result" if entry.category == "result" else "class"
            return fields if entry.category == "struct" else {tag: entry.name, "fields": fields}
        match value:
            case None | int() | float() | str():
                return value
            case tuple() | list():
                return [self.encode(item) for item in value]
            case dict():
                return {key: self.encode(item) for key, item in value.items()}
            case np.ndarray():
                self.arrays[name := f"parameter {len(self.arrays)}"] = value
                return {"array": name}
        raise InputError(f"cannot save {value!r}: {type(value).__name__} is not a built-in class")

    def decode(self, data: Any, hint: Any, key: str = "record") -> Any:
        """Return the value of type `hint` that `data` encodes. For `Any` that is `data` itself.

        Raises:
            InputError: `data` does not match `hint`. The message has the path from `key` down.
        """
        hint = hint.__value__ if hint is Argument else hint
        options = get_args(hint) if get_origin(hint) is Union else (hint,)
        for option in options:
            origin, args = get_origin(option), get_args(option)
            if option is Any or type(data) is option or (origin is Literal and data in args):
                return data
            match data:
                case [*items] if origin is tuple and (... in args or len(args) == len(items)):
                    hints = args[:1] * len(items) if ... in args else args
                    keys = (f"{key}[{index}]" for index in range(len(items)))
                    return tuple(map(self.decode, items, hints, keys, strict=True))
                case {} if origin is dict:
                    return {k: self.decode(data[k], args[1], f"{key}[{k!r}]") for k in data}
                case {} if option in REGISTRY and REGISTRY[option].category == "struct":
                    return self._decode_fields(data, option, key)
                case {"array": str(name)} if option in _DTYPES:
                    if name not in self.arrays or self.arrays[name].dtype != _DTYPES[option]:
                        raise InputError(f"{key} needs an array {name!r} of type {option}")
                    return self.arrays[name]
                case {"class": str(name), "fields": {}} | {"result": str(name), "fields": {}}:
                    cls = get_classes(*_PUBLIC_CATEGORIES, "record", "result").get(name)
                    if cls and option in cls.__mro__:
                        return self._decode_fields(data["fields"], cls, key)
        if float in options and isinstance(data, int | float) and not isinstance(data, bool):
            return float(data)
        expected = " or ".join(getattr(option, "__name__", str(option)) for option in options)
        raise InputError(f"{key} must be a valid {expected}, not {reprlib.repr(data)}")

    def _decode_fields(self, data: Mapping[str, Any], cls: type, key: str) -> Any:
        entry = REGISTRY[cls]
        if entry.category in _PUBLIC_CATEGORIES:
            names = {saved_key: name for name, saved_key in entry.keys.items()}
            values = {names.get(k, k): self.decode(data[k], Argument, f"{key}.{k}") for k in data}
        else:
            values = {
                name: self.decode(item, _get_hints(cls)[name], f"{key}.{entry.keys[name]}")
                for name, item in get_fields_by_name(data, cls, key).items()
            }
        with convert_errors(key):
            return cls(**values)


_get_hints = cache(get_type_hints)


def get_fields_by_key(value: object, cls: type | None = None) -> dict[str, Any]:
    """Return the version and the unencoded fields of `value`, as `cls` or its class saves them."""
    entry = REGISTRY[cls or type(value)]
    fields = {key: getattr(value, name) for name, key in entry.keys.items()}
    return {"version": entry.version, **fields} if entry.version else fields


def get_fields_by_name(data: Mapping[str, Any], cls: type, key: str = "record") -> dict[str, Any]:
    """Return the undecoded fields of a `cls` in `data`, after checking its version and keys."""
    entry = REGISTRY[cls]
    if entry.version and (version := data.get("version")) != entry.version:
        remedy = "if a later release wrote it, upgrade pybandit"
        raise InputError(f"{key}.version must be {entry.version}, not {version!r}: {remedy}")
    try:
        return {name: data[saved_key] for name, saved_key in entry.keys.items()}
    except KeyError as error:
        raise InputError(f"{key} has no key {error}") from None


@contextmanager
def convert_errors(prefix: str) -> Iterator[None]:
    """Turn an error that malformed data causes into an `InputError` that starts with `prefix`."""
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as e:
        cause = e if isinstance(e, InputError) else f"malformed data ({e!r})"
        raise InputError(f"{prefix}: {cause}") from None

"""The one registry of built-in classes, for specs, saved files, kernels and the command line."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

Category = Literal["policy", "expert", "environment", "prior", "record", "result", "struct"]


@dataclass(frozen=True)
class Registration:
    """What a class declares about itself. A subclass inherits none of it. See `register`."""

    category: Category
    name: str
    kernel: str | None
    keys: Mapping[str, str]
    version: int | None


REGISTRY: dict[type[Any], Registration] = {}


def register[T: type[Any]](
    category: Category,
    *,
    name: str | None = None,
    kernel: str | None = None,
    keys: str | None = None,
    version: int | None = None,
) -> Callable[[T], T]:
    """Return a decorator that adds a dataclass or a named tuple to `REGISTRY`.

    Args:
        category: The role of the class. A "record", a "result" and a "struct" are only data to be
            saved, and differ in the tag that `serialization.codec` writes for them.
        name: Its name in specs and saved files. By default the name of the class.
        kernel: Its Julia source file, relative to `julia/src`.
        keys: The saved key of every field, in field order and separated by spaces, so that renaming
            a field changes no file. By default each field is its own key, which suits only
            constructor parameters that are public API.
        version: A format version, saved under the key "version".
    """

    def add_class(cls: T) -> T:
        names = getattr(cls, "_fields", None) or [field.name for field in fields(cls)]
        key_by_name = dict(zip(names, keys.split() if keys else names, strict=True))
        REGISTRY[cls] = Registration(category, name or cls.__name__, kernel, key_by_name, version)
        return cls

    return add_class


def get_classes(*categories: Category) -> dict[str, type[Any]]:
    """Return the registered classes of `categories`, keyed and sorted by name."""
    classes = {entry.name: cls for cls, entry in REGISTRY.items() if entry.category in categories}
    return dict(sorted(classes.items()))

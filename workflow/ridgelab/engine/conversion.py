"""Turn the plain values of the cache and the config into the types that a step declares."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from ridgelab.engine.loading import importing


@cache
def as_type(kind: Any) -> Callable[[Any], Any]:
    """Return a function that turns plain values into a type: dicts into dataclasses, and so on."""
    adapter = TypeAdapter(tuple[kind], config=ConfigDict(arbitrary_types_allowed=True))
    return lambda value: adapter.validate_python((value,))[0]


@cache
def class_named(module: str, name: str) -> type:
    """Find one of the package's own classes that is stored under its name."""
    if not module.startswith("ridgelab."):
        raise ValueError(f"{module} is no module of ridgelab")
    with importing:
        kind = vars(import_module(module))[name]
    if not getattr(kind, "stored_with_class", False):
        raise ValueError(f"{name} is not stored in the cache")
    return kind

"""Find a family by its name, which is that of its file."""

from importlib import import_module
from typing import Any

from ridgelab.regression.families import NAMES
from ridgelab.regression.families.family import Family


def family_named(name: str, **parameters: Any) -> Family:
    """Return the family whose class is named like its file, as `Poisson` is in poisson.py."""
    module = import_module(f"ridgelab.regression.families.{name}")
    kind = getattr(module, name.title().replace("_", ""))
    return kind(**parameters)


def every_family() -> list[Family]:
    """Return one of each family, with its default parameters."""
    return [family_named(name) for name in NAMES]

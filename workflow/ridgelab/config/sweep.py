"""The configs that a sweep stands for."""

import math
from functools import reduce
from itertools import product
from operator import getitem
from typing import Any

from ridgelab.config.schema import Config, Resolved
from ridgelab.config.validate import is_section, keys_of, varied
from ridgelab.errors import InputError, suggest

MAX_POINTS = 2000
SWEEPABLE = [
    name
    for name, field in keys_of(Config)
    if name.startswith(("data.", "ridge.", "descent.")) and not is_section(field)
]


def with_points(config: Resolved) -> Resolved:
    """Add a config for each combination of the swept values, or say which one is wrong."""
    if not config.sweep:
        return config
    _check(config.sweep)
    found = {}
    for combination in product(*config.sweep.values()):
        changes = dict(zip(config.sweep, combination, strict=True))
        try:
            variant = varied(config, changes)
        except InputError as error:
            raise InputError(f"{error}{whereabouts(changes)}") from None
        # As validated, so that 1e-3 and 0.001 are one point.
        point = {name: reduce(getitem, name.split("."), variant.given) for name in changes}
        found[repr(point)] = variant.model_copy(update={"point": point})
    return config.model_copy(update={"points": list(found.values())})


def _check(sweep: dict[str, list[Any]]) -> None:
    for name, values in sweep.items():
        if name not in SWEEPABLE:
            raise InputError(
                f"sweep: {name!r} is not a key of data, ridge or descent.{suggest(name, SWEEPABLE)}"
            )
        if not values:
            raise InputError(f"sweep: {name} has an empty list. Give it at least one value.")
    count = math.prod(map(len, sweep.values()))
    if count > MAX_POINTS:
        raise InputError(f"sweep has {count:,} combinations; the limit is {MAX_POINTS:,}.")


def whereabouts(point: dict[str, object]) -> str:
    """Return the words that end a message about one point of a sweep."""
    values = ", ".join(f"{name} = {value}" for name, value in point.items())
    return f" (In the sweep, at {values}.)" if point else ""

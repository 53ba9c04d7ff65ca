"""Turn a raw config into a valid one with no `auto` left to guess, or say what is wrong with it."""

import json
import math
from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import reduce
from itertools import product
from operator import getitem
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import ValidationError

from ridgelab.config.conflicts import conflicts, dialect_conflicts, search_conflicts
from ridgelab.config.schema import FEW_LAMBDAS, LAMBDAS, Config, Data, Resolved
from ridgelab.config.values import Range, RangeTooLong, Section
from ridgelab.errors import InputError, suggest
from ridgelab.regression import families
from ridgelab.wording import setting

__all__ = [
    "allowed_by",
    "dialect_conflicts",
    "is_section",
    "keys_of",
    "parse",
    "resolve",
    "search_conflicts",
    "settle",
    "varied",
]

MOST_PROBLEMS = 10
HELD_OUT = 0.3
PUBLISHED_GRID = Range(start=0.01, stop=10, num=500, log=True).values()

S = TypeVar("S", bound=Section)


def parse(model: type[S], raw: Mapping[str, Any]) -> S:
    """Check each key by itself, of a config or of a part of its section `data`."""
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        problems = [_describe(model, raw, problem) for problem in error.errors()]
        distinct = list(dict.fromkeys(problems))
        raise InputError("\n".join(distinct[:MOST_PROBLEMS])) from None


def resolve(raw: Mapping[str, Any]) -> Resolved:
    """Validate a config, and replace each `auto` that does not depend on the data's content."""
    resolved = settle(parse(Config, raw))
    if conflict := next(conflicts(resolved), None):
        raise InputError(conflict)
    return resolved


def settle(config: Config) -> Resolved:
    """Replace those values, with no check that the keys agree."""
    sections = dict(config)
    for name, automatic in _automatic(config.data).items():
        section = sections[name]
        settled = {
            key: value for key, value in automatic.items() if getattr(section, key) == "auto"
        }
        sections[name] = section.model_copy(update=settled)
    sections = _following_effects(sections)
    if config.data.problem.name:
        sections["data"] = sections["data"].model_copy(update={"test_fraction": 0.0})
    if config.data.is_matrix and config.data.target is None:
        sections["data"] = sections["data"].model_copy(update={"target": "y"})
    given = config.model_dump(by_alias=True)
    # Left to their factories, these would take pydantic longer than all the checks.
    return Resolved.model_construct(**sections, given=given, refitted=[], searching=[], known={})


def _following_effects(sections: dict[str, Any]) -> dict[str, Any]:
    """Settle the keys whose `auto` depends on ridge.effects, and on the kind of weights."""
    data, ridge = sections["data"], sections["ridge"]
    is_linear = ridge.effects == "linear"
    of_data: dict[str, Any] = {}
    of_ridge: dict[str, Any] = {}
    if data.transform == "auto" and ridge.effects != "auto":
        of_data["transform"] = "none"
    if data.keep_time == "auto" and data.split == "time":
        of_data["keep_time"] = not is_linear
    if data.keep_group == "auto" and data.split == "group":
        of_data["keep_group"] = not is_linear
    if data.binary == "auto":
        of_data["binary"] = not is_linear
    if data.trials and data.family == "auto":
        of_data["family"] = families.TWO_CLASSES
    if data.trials and data.weighting == "auto":
        of_data["weighting"] = "counts"
    if ridge.intervals == "auto":
        of_ridge["intervals"] = "local"
    if ridge.lambdas == LAMBDAS and not is_linear:
        of_ridge["lambdas"] = FEW_LAMBDAS
    return sections | {
        "data": data.model_copy(update=of_data),
        "ridge": ridge.model_copy(update=of_ridge),
    }


def _automatic(data: Data) -> dict[str, dict[str, Any]]:
    """Return what `auto` stands for with this kind of data, by section and key."""
    if data.path is None and not data.problem.name:
        fraction = HELD_OUT if data.test_fraction == "auto" else data.test_fraction
        criterion = "test_mse" if round(data.synthetic.rows * fraction) else "loo"
        return {
            "data": {"intercept": False, "standardize": False, "test_fraction": HELD_OUT},
            "ridge": {"select": criterion, "grid": PUBLISHED_GRID},
            "descent": {"lam": 1.2, "tolerance": 1e-3},
        }
    is_table = not (data.is_matrix or data.problem.name)
    fraction = HELD_OUT if is_table else 0.0
    return {
        "data": {"intercept": is_table, "standardize": is_table, "test_fraction": fraction},
        "ridge": {"select": "discrepancy" if data.problem.name else "loo", "grid": []},
        "descent": {"lam": 0.0 if data.problem.name == "spectrum" else "selected"},
    }


def varied(config: Resolved, changes: Mapping[str, Any]) -> Resolved:
    """Return a config with other values for some dotted keys, and no sweep of its own."""
    raw: Any = deepcopy(config.given | {"sweep": {}})
    for dotted, value in changes.items():
        *sections, name = dotted.split(".")
        section = reduce(getitem, sections, raw)
        section[name] = value
    return resolve(raw)


def is_section(kind: Any) -> bool:
    """Tell the class of a group of keys from a key's type or field."""
    return isinstance(kind, type) and issubclass(kind, Section)


def keys_of(section: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each dotted key with its field, and each section with its class."""
    for name, field in _fields(section).items():
        if is_section(field.annotation):
            yield prefix + name, field.annotation
            yield from keys_of(field.annotation, f"{prefix}{name}.")
        else:
            yield prefix + name, field


def allowed_by(field: Any) -> str:
    """Return what a key allows, in words."""
    if get_origin(field.annotation) is not Literal:
        return field.title or "a group of keys"
    *others, last = map(_spelt, get_args(field.annotation))
    return f"{', '.join(others)} or {last}"


def _spelt(value: Any) -> str:
    return value if isinstance(value, str) and value.isalnum() else json.dumps(value)


def _fields(section: Any) -> dict[str, Any]:
    """Return a section's fields, by their names in a config."""
    return {field.alias or name: field for name, field in section.model_fields.items()}


def _describe(model: Any, raw: Any, problem: Mapping[str, Any]) -> str:
    """Name the key that an error is about, and say what that key allows."""
    path = ["data"] if issubclass(Data, model) else []
    allowed = "a group of keys"
    for name in problem["loc"]:
        if not is_section(model):
            break
        fields = _fields(model)
        path.append(str(name))
        if name not in fields:
            return (
                f"{'.'.join(path)} is not a config key.{suggest(str(name), fields)} "
                f"Allowed here: {', '.join(fields)}."
            )
        model = fields[name].annotation
        raw = raw[name]
        allowed = allowed_by(fields[name])
    description = f"{setting('.'.join(path))} must be {allowed}; got {repr(raw)[:120]}."
    reason = problem.get("ctx", {}).get("error")
    return f"{description} {reason}" if isinstance(reason, RangeTooLong) else description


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

"""Turn a raw config into a valid one with no `auto` left to guess, or say what is wrong with it."""

import codecs
import json
import math
import re
import time
from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import ValidationError

from ridgelab import families
from ridgelab.config.schema import SEARCHES, Config, Data, Dialect, Problem, Resolved, Roles
from ridgelab.config.values import MAX_JOBS, Range, Section
from ridgelab.errors import InputError, suggest

MAX_RUNGS = 100_000
HELD_OUT = 0.3
MAX_SYNTHETIC_VALUES = 100_000_000
PUBLISHED_GRID = Range(start=0.01, stop=10, num=500, log=True).values()

S = TypeVar("S", bound=Section)


def parse(model: type[S], raw: Mapping[str, Any]) -> S:
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        problems = dict.fromkeys(_describe(model, raw, problem) for problem in error.errors())
        raise InputError("\n".join(list(problems)[:10])) from None


def resolve(raw: Mapping[str, Any]) -> Resolved:
    """Validate a config, and replace each `auto` that does not depend on the data's content."""
    config = parse(Config, raw)
    sections = dict(config)
    for name, values in _automatic(config.data).items():
        settled = {k: v for k, v in values.items() if getattr(sections[name], k) == "auto"}
        sections[name] = sections[name].model_copy(update=settled)
    if config.data.problem.name:
        sections["data"] = sections["data"].model_copy(update={"test_fraction": 0.0})
    if config.data.is_matrix and config.data.target is None:
        sections["data"] = sections["data"].model_copy(update={"target": "y"})
    resolved = Resolved.model_construct(**sections, given=config.model_dump(by_alias=True))
    if problem := next(_conflicts(resolved), None):
        raise InputError(problem)
    return resolved


def _automatic(data: Data) -> dict[str, dict[str, Any]]:
    if data.path is None and not data.problem.name:
        fraction = HELD_OUT if data.test_fraction == "auto" else data.test_fraction
        criterion = "test_mse" if round(data.synthetic.rows * fraction) else "loo"
        return {
            "data": {"intercept": False, "standardize": False, "test_fraction": HELD_OUT},
            "ridge": {"select": criterion, "grid": PUBLISHED_GRID},
            "descent": {"lam": 1.2, "tolerance": 1e-3},
        }
    table = not (data.is_matrix or data.problem.name)
    return {
        "data": {"intercept": table, "standardize": table, "test_fraction": HELD_OUT * table},
        "ridge": {"select": "discrepancy" if data.problem.name else "loo", "grid": []},
        "descent": {"lam": 0.0 if data.problem.name == "spectrum" else "selected"},
    }


def varied(config: Resolved, changes: Mapping[str, Any]) -> Resolved:
    """Return a config with other values for some dotted keys, and no sweep of its own."""
    raw: Any = deepcopy(config.given | {"sweep": {}})
    for dotted, value in changes.items():
        *sections, name = dotted.split(".")
        reduce(getitem, sections, raw)[name] = value
    return resolve(raw)


def keys_of(section: type[Section], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each dotted key with its field, and each section with its class."""
    for name, field in section.model_fields.items():
        dotted, kind = prefix + (field.alias or name), field.annotation
        if isinstance(kind, type) and issubclass(kind, Section):
            yield dotted, kind
            yield from keys_of(kind, f"{dotted}.")
        else:
            yield dotted, field


def allowed_by(field: Any) -> str:
    """Return what a key allows, in words."""
    if get_origin(field.annotation) is not Literal:
        return field.title or "a group of keys"
    values = get_args(field.annotation)
    *others, last = (v if isinstance(v, str) and v.isalnum() else json.dumps(v) for v in values)
    return f"{', '.join(others)} or {last}"


def _describe(model: Any, raw: Any, problem: Mapping[str, Any]) -> str:
    """Name the key that an error is about, and say what that key allows."""
    path, allowed = [], "a group of keys"
    for name in problem["loc"]:
        if not (isinstance(model, type) and issubclass(model, Section)):
            break
        fields = {field.alias or known: field for known, field in model.model_fields.items()}
        path.append(str(name))
        if name not in fields:
            return (
                f"{'.'.join(path)} is not a config key.{suggest(str(name), fields)} "
                f"Allowed here: {', '.join(fields)}."
            )
        model, raw = fields[name].annotation, raw[name]
        allowed = allowed_by(fields[name])
    reason = str(problem.get("ctx", {}).get("error", ""))
    detail = f" {reason}" if reason.startswith("A range") else ""
    return f"{'.'.join(path)} must be {allowed}; got {repr(raw)[:120]}.{detail}"


def _conflicts(config: Config) -> Iterator[str]:
    """Yield what is wrong with combinations of keys."""
    yield from _data_conflicts(config.data)
    yield from search_conflicts(config)
    descent, usual = config.descent, "test_mse" if config.data.test_fraction else "loo"
    data = config.data
    yield from _family_conflicts(data)
    if config.ridge.errors == "cluster" and config.data.split not in ("group", "time"):
        yield "ridge.errors can be cluster only if data.split is group or time."
    if config.data.path is None and (config.ridge.unpenalized or config.data.transform != "none"):
        yield "ridge.unpenalized and data.transform apply to a table, so data.path must name one."
    if isinstance(select := config.ridge.select, str) and select not in (
        "loo",
        "discrepancy",
        usual,
    ):
        from ridgelab.numerics.linear.criteria import (  # slow, and seldom needed
            CRITERIA,
            NEEDS_TRUTH,
        )

        lacks_truth = config.data.path and not config.data.is_matrix
        known = [name for name in CRITERIA if not (lacks_truth and name in NEEDS_TRUTH)]
        known += ["discrepancy", "test_deviance"]
        if select not in known:
            yield (
                f"ridge.select must be auto, a number or one of {', '.join(known)}; got {select!r}."
            )
        if select.startswith("test_") and not data.test_fraction and data.split != "flag":
            yield f"ridge.select can be {select} only if data.test_fraction is above 0."
    # A multiple of 1/L is checked when L is known.
    step = (
        max(1.0, descent.min_step)
        if isinstance(descent.initial_step, str)
        else descent.initial_step
    )
    if descent.min_step > step:
        yield "descent.min_step must be at most descent.initial_step."
    if config.atlas.points == 1:
        yield "atlas.points must be 0, or a whole number from 2 to 1001; got 1."
    largest = math.exp((math.log(descent.min_step) - math.log(step)) / MAX_RUNGS)
    for name, beta in (
        ("descent.betas", descent.betas[-1]),
        ("atlas.beta_range", config.atlas.beta_range[-1]),
        ("solvers.beta", config.solvers.beta),
    ):
        if beta > largest:
            yield (
                f"{name} must be at most {largest:.6f}, so that a line search has at most "
                f"{MAX_RUNGS:,} steps between descent.initial_step and descent.min_step."
            )
    per_beta = len(descent.alphas) * (3 if config.replicates.seeds else 2)
    per_beta += 2 * len(config.roundoff.alphas) + bool(config.resonance.phases)
    jobs = per_beta * len(descent.betas) + len(config.ridge.lambdas)
    if jobs > MAX_JOBS:
        yield (
            f"The grids ask for {jobs:,} jobs, and at most {MAX_JOBS:,} are allowed. Shorten "
            "descent.alphas, descent.betas or ridge.lambdas; for a dense map, raise atlas.points."
        )


def _family_conflicts(data: Data) -> Iterator[str]:
    if data.family in ("auto", families.DEFAULT) and data.exposure is None:
        return
    from ridgelab.families.registry import every_family  # slow, and seldom needed

    by_name = {family.name: family for family in every_family()}
    if data.family in by_name and not by_name[data.family].is_quadratic:
        if data.path is None:
            yield "data.family applies to a table, so data.path must name one."
        if data.transform != "none" or len(data.targets) > 1:
            yield f"data.family {data.family} takes one target, and no data.transform."
    with_exposure = [name for name, family in by_name.items() if family.takes_exposure]
    if data.exposure is not None and data.family not in with_exposure:
        names = " or ".join(with_exposure)
        yield f"data.exposure (--exposure) needs data.family (--family) to be {names}."


def search_conflicts(config: Config) -> Iterator[str]:
    names = list(SEARCHES)
    for file in map(Path, config.plugins):
        if file.suffix != ".py" or not file.expanduser().is_file():
            yield f"plugins: there is no Python file {str(file)!r}."
        if file.stem in names:
            yield f"plugins: there is already a search called {file.stem!r}. Rename {file}."
        names.append(file.stem)
    if (search := config.descent.search) not in names:
        yield (
            f"descent.search must be one of {', '.join(names)}; got {search!r}."
            f"{suggest(search, names)} A search of your own needs its file under plugins."
        )
    if config.descent.start and config.ridge.unpenalized:
        yield "descent.start must be 0 if ridge.unpenalized is set."


def dialect_conflicts(dialect: Dialect) -> Iterator[str]:
    try:
        codecs.lookup(dialect.encoding)
        "".encode(dialect.encoding)
    except (LookupError, ValueError):
        yield (
            "data.encoding must name a text encoding, such as utf-8, cp1252, gb18030 or utf-16; "
            f"got {dialect.encoding!r}."
        )
    if dialect.thousands == dialect.decimal:
        yield "data.thousands must differ from data.decimal."
    if not dialect.quote.isascii() or dialect.separator == dialect.quote:
        yield "data.quote must be an ASCII character other than data.separator, or none."
    try:
        time.strptime("", dialect.date_format)
    except (ValueError, re.error) as error:
        if "does not match" not in str(error):
            yield f"data.date_format is no pattern for dates: {error}."


def _problem_conflicts(data: Data) -> Iterator[str]:
    problem, usual = data.problem, Problem()
    changed = [name for name, value in problem if value != getattr(usual, name)]
    if problem.name and data.path:
        yield "data.problem and data.path both name the data. Set one of them to null."
    if changed and not problem.name:
        yield f"data.problem.{changed[0]} needs data.problem.name."
    for name in changed:
        if name in ("condition", "shape", "values") and problem.name != "spectrum":
            yield f"data.problem.{name} applies only if data.problem.name is spectrum."
    if len(problem.values) == 1:
        yield "data.problem.values must have at least two eigenvalues."


def _data_conflicts(data: Data) -> Iterator[str]:
    yield from dialect_conflicts(data)
    yield from _problem_conflicts(data)
    if data.path is None:
        for name in Roles.model_fields:
            if getattr(data, name) != Roles.model_fields[name].default:
                yield f"data.{name} applies to a table, so data.path must name one."
        recipe = data.synthetic
        if recipe.signal > recipe.features:
            yield (
                f"data.synthetic.signal must be at most data.synthetic.features "
                f"({recipe.features}); got {recipe.signal}."
            )
        if recipe.rows * max(recipe.features, recipe.factors) > MAX_SYNTHETIC_VALUES:
            yield "data.synthetic.rows times the features or the factors must be at most 1e8."
        return
    if data.target is None:
        yield "data.target (or --target) must name the column to predict."
    if (data.split == "random") != (data.split_column is None):
        yield "data.split_column must name a column exactly when data.split is flag, group or time."

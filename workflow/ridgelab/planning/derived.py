"""What rules need of a config, where that is more than one key."""

from collections.abc import Callable
from dataclasses import fields
from operator import attrgetter
from pathlib import Path
from typing import Any

from ridgelab import families
from ridgelab.config import plugins
from ridgelab.config.schema import (
    CLASSIC_SEARCHES,
    RELATIVE_TOLERANCE,
    SEARCHES,
    Config,
    Dialect,
    Preparation,
    Resolved,
    Roles,
)
from ridgelab.config.validate import varied
from ridgelab.config.values import Range
from ridgelab.files.source import holds
from ridgelab.planning import methods

ATLAS_TILE = 12
"""Columns of β in one job."""
SEED_BATCH = 25
"""Replicates in one job."""
TUNING_SEEDS = 50
EARLY_STOPPING = 20
"""That run is so many times as long as one of fixed epochs."""

MAP_WORK = 5_000_000
REPLICATE_WORK = 25_000_000
"""Epochs times components that one run may spend if its cap is `auto`."""
ROUNDOFF_WORK = 2 * 10**10
"""The same in epochs times matrix entries, for float64: a few seconds."""

Member = dict[str, Any]
"""Values for the wildcards of one job."""


def is_table(config: Config) -> bool:
    """Say whether the data is the user's own."""
    return config.data.path is not None


def is_synthetic(config: Config) -> bool:
    """Say whether the data comes from the recipe, and is no table or test problem."""
    return config.data.path is None and not config.data.problem.name


def has_truth(config: Config) -> bool:
    """Say whether the true coefficients are known."""
    if not is_table(config):
        return True
    return config.data.is_matrix and holds(Path(str(config.data.path)).expanduser(), "w_true")


def is_inverse_problem(config: Config) -> bool:
    """Say whether the data is a test problem, or a user's matrix with its true solution."""
    return has_truth(config) and not is_synthetic(config) and not config.descent.objective


def has_operator(config: Config) -> bool:
    """Say whether the penalty is on Lw."""
    in_file = config.data.is_matrix and holds(Path(str(config.data.path)).expanduser(), "L")
    return bool(config.ridge.operator or in_file)


def noise(config: Config) -> float | str | None:
    """Return the noise for the discrepancy principle, or None if that is not among the criteria."""
    asked_for = config.ridge.select == "discrepancy" or config.ridge.noise != "auto"
    if asked_for or config.data.problem.name or config.data.is_matrix:
        return config.ridge.noise
    return None


def points(config: Resolved) -> list[Resolved]:
    """Return a config for each point of the sweep."""
    return config.points


def at_points(config: Resolved, name: str) -> list[Any]:
    """Return a dotted key's value at each point of the sweep."""
    return list(map(attrgetter(name), config.points))


def file_name(config: Config) -> str | None:
    """Name the user's table, without any folder."""
    path = config.data.path
    if not path:
        return None
    if isinstance(path, str):
        return Path(path).name or "this folder"
    first = Path(path[0]).name
    if len(path) == 1:
        return first
    return f"{first} and {len(path) - 1:,} more"


def data_call(config: Config, function: str) -> str:
    """Name the function `read` or `prepare` for this kind of source."""
    if not is_table(config):
        return f"data.synthetic:{function}"
    module = {"read": "parsing.scan", "prepare": "preparation"}[function]
    return f"data.{module}:{function}"


def dialect(config: Config) -> dict[str, Any]:
    """Return the keys that say how a file spells its table."""
    return config.data.model_dump(include=set(Dialect.model_fields))


def roles(config: Config) -> dict[str, Any]:
    """Return the keys that say which columns are what."""
    return config.data.model_dump(include=set(Roles.model_fields))


def recipe(config: Config) -> dict[str, Any] | None:
    """Return the keys that the data is generated from, or None for a table."""
    if is_table(config):
        return None
    if config.data.problem.name:
        return config.data.problem.model_dump()
    return config.data.synthetic.model_dump()


def unused_by_source(config: Config, step: str) -> list[str]:
    """Name what the rule `data` or `design` has, but does not pass for this kind of source."""
    if is_table(config):
        return ["table", "recipe"] if step == "data" else []
    if step == "data":
        return ["table", "source", "dialect", "roles"]
    return [
        "rows",
        "views",
        "preparation",
        "missing",
        "unpenalized",
        "every_level",
        "copies",
        "skipped",
        "labels",
    ]


def chooses_effects(config: Config) -> bool:
    """Say whether a step chooses the terms."""
    return config.ridge.effects != "linear"


def estimates_family(config: Config) -> bool:
    """Say whether the family has parameters that the config leaves to the data."""
    if config.data.power != "auto" or config.data.family in ("auto", families.DEFAULT):
        return False
    from ridgelab.families.registry import family_named  # slow, and seldom needed

    return bool(fields(family_named(config.data.family)))


def chooses_design(config: Config) -> bool:
    """Say whether trials on the rows settle anything of the design."""
    return chooses_effects(config) or estimates_family(config)


def keeps_design(config: Config) -> bool:
    """Say whether the design is fitted as it was prepared."""
    return not chooses_design(config)


def effects(config: Config) -> dict[str, Any] | None:
    """Return the settings that the choice of a design depends on, if there is one to make."""
    if not chooses_design(config):
        return None
    return config.ridge.model_dump(include={"effects", "linear", "pairs"}) | {
        "estimates_family": estimates_family(config),
        "suggests_family": config.data.family == "auto",
        "may_take_log": config.data.transform == "auto",
        "counts": config.data.weighting == "counts",
        "intercept": config.data.intercept,
        "standardize": config.data.standardize,
    }


def scoring(config: Config) -> dict[str, Any]:
    """Return the settings that scores and remarks depend on."""
    of_data = config.data.model_dump(include={"intercept", "standardize", "family"})
    of_ridge = config.ridge.model_dump(include={"level", "intervals", "errors"})
    return of_data | of_ridge | {"effects": effects(config)}


def saving(config: Config) -> dict[str, Any]:
    """Return the settings that a saved model keeps."""
    return {
        "level": config.ridge.level,
        "intervals": config.ridge.intervals,
        "dialect": dialect(config),
        "weighting": config.data.weighting,
        "file": file_name(config),
    }


def preparation(config: Config) -> dict[str, Any]:
    """Return the keys that say how columns become features."""
    return config.data.model_dump(include=set(Preparation.model_fields))


def final(config: Resolved) -> Resolved:
    """Return the config of the model that predicts."""
    if not refits(config):
        return config
    if not config.refitted:
        changes = {"data.test_fraction": 0, "ridge.select": final_criterion(config)}
        variant = varied(config, changes)
        config.refitted.append(variant.model_copy(update={"all_rows": True}))
    return config.refitted[0]


def final_criterion(config: Resolved) -> str | float:
    """Return what chooses the λ of the model that predicts, which may have no test rows."""
    if refits(config) and str(config.ridge.select).startswith("test_"):
        return "loo"
    return config.ridge.select


def refits(config: Config) -> bool:
    """Say whether the model that predicts is fitted again, on all the rows."""
    return config.ridge.refit


def partition(config: Resolved) -> dict[str, Any]:
    """Return the keys that deal the rows into test rows and folds."""
    names = {"test_fraction", "folds"}
    if is_table(config):
        names |= {"split", "split_seed", "train_flag"}
    keys = config.data.model_dump(include=names)
    if config.all_rows and config.data.split == "flag":
        keys["split"] = "random"
    return keys


def drawing(config: Config) -> dict[str, Any]:
    """Return how replicates are drawn."""
    replicates = config.replicates
    keys = config.data.model_dump(include={"test_fraction", "folds", "intercept", "standardize"})
    keys["recipe"] = recipe(config)
    keys["max_minutes"] = replicates.max_minutes
    keys["many"] = replicates.seeds > SEED_BATCH
    if is_table(config):
        keys["max_rows"] = replicates.max_rows
    return keys


def selects_lambda(config: Config) -> bool:
    """Say whether descent waits for a criterion to choose its λ."""
    return isinstance(descent_lambda(config), str)


def descent_lambda(config: Config) -> float | str:
    """Return a number, or the criterion that chooses one."""
    return config.ridge.select if config.descent.lam == "selected" else config.descent.lam


def is_textbook(config: Config) -> bool:
    """Say whether the cells run in the textbook's float64 arithmetic."""
    return config.descent.arithmetic == "float64"


def cell_call(config: Config) -> str:
    """Name the function that runs a cell in the config's arithmetic."""
    return f"descent.{config.descent.arithmetic}:cell"


def unused_by_arithmetic(config: Config) -> list[str]:
    """Name the input of a cell that only the textbook's arithmetic takes."""
    return [] if is_textbook(config) else ["matrices"]


def plugin(config: Config) -> bool:
    """Say whether the method has a user's code, or the objective is a user's."""
    return bool(methods.workers(config) or config.descent.objective)


def is_armijo(config: Config) -> bool:
    """Say whether the line search is plain backtracking."""
    return config.descent.search == "armijo"


def searches(config: Resolved) -> list[Resolved]:
    """Return a config for each search that is tuned."""
    if config.tuning.trials and not config.searching:
        is_classic = config.descent.direction == methods.STEEPEST
        built_in = [*(CLASSIC_SEARCHES if is_classic else SEARCHES)]
        built_in += set(SEARCHES) & {config.descent.search} - set(built_in)
        names = [*built_in, *plugins.defining(config, plugins.SEARCH)]
        config.searching.extend(varied(config, {"descent.search": name}) for name in names)
    return config.searching


def other_searches(config: Resolved) -> list[Resolved]:
    """Return those of the built-in ones that the config does not map in full."""
    others = set(SEARCHES) - {config.descent.search}
    return [each for each in searches(config) if each.descent.search in others]


def other_names(config: Resolved) -> list[str]:
    """Name the searches of `other_searches`."""
    return [each.descent.search for each in other_searches(config)]


def subject(config: Config) -> str:
    """Name the data, without any folder."""
    if problem := config.data.problem.name:
        return f"the test problem {problem}"
    return file_name(config) or "synthetic data"


def tuning_terms(config: Config) -> dict[str, Any]:
    """Return the limits of the tuner's runs.

    The tuner chooses the initial step, so the config's must not be in its key.
    """
    return terms(config, "tuning") | {"initial_step": config.descent.min_step}


def tuning_batches(config: Config) -> list[Member]:
    """Return a job for each batch of the replicates that tuning uses."""
    seeds = config.tuning.seeds
    if seeds == "auto":
        seeds = TUNING_SEEDS if config.replicates.seeds else 0
    return _batches(seeds, SEED_BATCH)


def terms(config: Config, part: str = "descent") -> dict[str, Any]:
    """Return the limits of runs to the tolerance, with the cap of one section of the config."""
    descent = config.descent
    cap = getattr(config, part).max_epochs
    return {
        "initial_step": descent.initial_step,
        "min_step": descent.min_step,
        "max_epochs": descent.max_epochs if cap == "auto" else cap,
        "tolerance": RELATIVE_TOLERANCE if descent.tolerance == "auto" else descent.tolerance,
        "relative": descent.tolerance == "auto",
        "max_work": descent.max_work,
        "discrepancy": descent.stop == "discrepancy",
    }


def fixed_terms(config: Config) -> dict[str, Any]:
    """Return the limits of runs of a fixed number of epochs."""
    endless = {"tolerance": 0, "relative": False, "discrepancy": False}
    return terms(config) | endless | {"max_epochs": config.descent.epochs}


def early_stopping_terms(config: Config) -> dict[str, Any]:
    """Return the limits of the one long run that shows an error falling and rising again."""
    factor = 1 if plugin(config) else EARLY_STOPPING
    epochs = min(factor * config.descent.epochs, config.descent.max_epochs)
    return fixed_terms(config) | {"max_epochs": epochs}


def work(config: Config, part: str) -> int | None:
    """Return what one run of a section may spend, unless the config gives that section's cap."""
    if getattr(config, part).max_epochs != "auto":
        return None
    return {"atlas": MAP_WORK, "roundoff": ROUNDOFF_WORK}.get(part, REPLICATE_WORK)


def may_skip(part: str) -> Callable[[Config], bool]:
    """Return a test of whether a section may skip hopeless runs. A user's own cap is run to."""
    return lambda config: getattr(config, part).max_epochs == "auto"


def lambdas(config: Config) -> list[Member]:
    """Return a job for each configured λ."""
    return [{"lam": lam} for lam in config.ridge.lambdas]


def grid(config: Config) -> list[Member]:
    """Return a job for each (α, β)."""
    return [{"alpha": a, "beta": b} for a in config.descent.alphas for b in config.descent.betas]


def roundoff_cells(config: Config) -> list[Member]:
    """Return the cells that run in both arithmetics."""
    descent = config.descent
    is_plain = descent.direction == methods.STEEPEST and descent.stop == "gradient"
    applies = is_armijo(config) and is_plain and not (descent.objective or has_operator(config))
    alphas = config.roundoff.alphas if applies else []
    return [{"alpha": a, "beta": b} for a in alphas for b in config.descent.betas]


def atlas_points(config: Config) -> int:
    """Return how many values each side of the atlas has."""
    atlas = config.atlas
    return min(atlas.points, atlas.slow_points) if plugin(config) else atlas.points


def atlas_axis(config: Config, name: str) -> list[float]:
    """Return the atlas's values of "alpha" or "beta"."""
    count = atlas_points(config)
    if not count:
        return []
    start, stop = getattr(config.atlas, f"{name}_range")
    return Range(start=start, stop=stop, num=count).values()


def atlas_tiles(config: Config) -> list[Member]:
    """Return a job for each batch of the atlas's columns."""
    columns = 1 if plugin(config) else ATLAS_TILE
    return _batches(atlas_points(config), columns)


def seed_batches(config: Config) -> list[Member]:
    """Return a job for each batch of replicates."""
    return _batches(config.replicates.seeds, SEED_BATCH)


def descent_seeds(config: Config) -> int:
    """Return on how many of the replicates the grid runs."""
    replicates = config.replicates
    return min(replicates.seeds, replicates.slow_seeds) if plugin(config) else replicates.seeds


def descent_batches(config: Config) -> list[Member]:
    """Return a job for each batch of those replicates."""
    return _batches(descent_seeds(config), SEED_BATCH)


def replicate_cells(config: Config) -> list[Member]:
    """Return the cells that run on the replicates."""
    return grid(config) if config.replicates.seeds else []


def slid_betas(config: Config) -> list[Member]:
    """Return a job for each β of the test of resonance."""
    if not (config.resonance.phases and config.resonance.alphas and is_armijo(config)):
        return []
    return [{"beta": beta} for beta in config.descent.betas]


def demonstrated(config: Config) -> list[Member]:
    """Return the one cell whose whole run is shown."""
    return _nearest(config, [(0.5, 0.5)])


def views(config: Config) -> dict[str, list[Member]]:
    """Return the cells of the grid that are nearest to those in each of the published figures."""
    panels = [(a, b) for a in (0.1, 0.3, 0.4, 0.5, 0.7, 0.9) for b in (0.2, 0.4, 0.6, 0.9)]
    return {
        "samples": _nearest(config, [(0.1, 0.9), (0.3, 0.5), (0.4, 0.6), (0.7, 0.8), (0.9, 0.2)]),
        "panels": _nearest(config, panels),
        "pair": _nearest(config, [(0.4, 0.6), (0.5, 0.9)]),
    }


def viewed(config: Config) -> list[Member]:
    """Return the cells that any of those figures shows, in the grid's order."""
    shown = [cell for cells in views(config).values() for cell in cells]
    return [cell for cell in grid(config) if cell in shown]


def _nearest(config: Config, pairs: list[tuple[float, float]]) -> list[Member]:
    found = set()
    for alpha, beta in pairs:
        found.add((_closest(config.descent.alphas, alpha), _closest(config.descent.betas, beta)))
    return [{"alpha": alpha, "beta": beta} for alpha, beta in sorted(found)]


def _closest(values: list[float], wanted: float) -> float:
    return min(values, key=lambda value: abs(value - wanted))


def _batches(count: int, size: int) -> list[Member]:
    return [{"first": at, "last": min(at + size, count) - 1} for at in range(0, count, size)]


def runs(config: Config) -> dict[str, tuple[int, int, int | None]]:
    """Return, for each part of descent, its cells, their cap and the work that each may spend."""
    cells = len(grid(config))
    slides = len(slid_betas(config)) * len(config.resonance.alphas) * config.resonance.phases
    atlas_cap = terms(config, "atlas")["max_epochs"]
    replicates_cap = terms(config, "replicates")["max_epochs"]
    return {
        "fixed_epochs": (cells, config.descent.epochs, None),
        "fixed_tolerance": (cells, config.descent.max_epochs, None),
        "atlas": (atlas_points(config) ** 2, atlas_cap, work(config, "atlas")),
        "resonance": (slides, atlas_cap, work(config, "atlas")),
        "replicate_cells": (cells, replicates_cap, work(config, "replicates")),
    }

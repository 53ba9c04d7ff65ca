"""What the rules of descent and the replicates need of a config: their jobs and their limits."""

from collections.abc import Callable
from typing import Any

from ridgelab.config import plugins
from ridgelab.config.schema import (
    CLASSIC_SEARCHES,
    RELATIVE_TOLERANCE,
    SEARCHES,
    Config,
    Resolved,
)
from ridgelab.config.validate import varied
from ridgelab.config.values import Range
from ridgelab.workflow.plan import per_config
from ridgelab.workflow.planning import methods
from ridgelab.workflow.planning.derived import Member, has_operator, is_table, recipe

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


def plugin(config: Config) -> bool:
    """Say whether the method has a user's code, or the objective is a user's."""
    return bool(methods.workers(config) or config.descent.objective)


def is_armijo(config: Config) -> bool:
    """Say whether the line search is plain backtracking."""
    return config.descent.search == "armijo"


@per_config
def searches(config: Resolved) -> list[Resolved]:
    """Return a config for each search that is tuned."""
    if not config.tuning.trials:
        return []
    is_classic = config.descent.direction == methods.STEEPEST
    built_in = [*(CLASSIC_SEARCHES if is_classic else SEARCHES)]
    built_in += set(SEARCHES) & {config.descent.search} - set(built_in)
    names = [*built_in, *plugins.defining(config, plugins.SEARCH)]
    return [varied(config, {"descent.search": name}) for name in names]


def other_searches(config: Resolved) -> list[Resolved]:
    """Return a config for each built-in search that the config does not map in full."""
    others = set(SEARCHES) - {config.descent.search}
    return [each for each in searches(config) if each.descent.search in others]


def other_names(config: Resolved) -> list[str]:
    """Name the searches of `other_searches`."""
    return [each.descent.search for each in other_searches(config)]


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


def grid(config: Config) -> list[Member]:
    """Return a job for each (α, β)."""
    return [{"alpha": a, "beta": b} for a in config.descent.alphas for b in config.descent.betas]


def roundoff_cells(config: Config) -> list[Member]:
    """Return a job for each of the cells that run in both arithmetics, in each of those."""
    descent = config.descent
    is_plain = descent.direction == methods.STEEPEST and descent.stop == "gradient"
    applies = is_armijo(config) and is_plain and not (descent.objective or has_operator(config))
    alphas = config.roundoff.alphas if applies else []
    return [
        {"arithmetic": arithmetic, "alpha": alpha, "beta": beta}
        for arithmetic in ("exact", "float64")
        for alpha in alphas
        for beta in descent.betas
    ]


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

"""What rules need of a config, where that is more than one key."""

from collections.abc import Callable
from operator import attrgetter
from pathlib import Path
from typing import Any

from ridgelab.config.schema import (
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
from ridgelab.engine.fingerprint import Code
from ridgelab.files.source import holds_truth

ATLAS_TILE = 12
"""Columns of β in one job."""
SEED_BATCH, TUNING_SEEDS = 25, 50
MAP_WORK, REPLICATE_WORK = 5_000_000, 25_000_000
"""Epochs times components that one run may spend if its cap is `auto`."""
ROUNDOFF_WORK = 2 * 10**10
"""The same in epochs times matrix entries, for float64: a few seconds."""

Member = dict[str, Any]
"""Values for the wildcards of one job."""


def is_table(config: Config) -> bool:
    return config.data.path is not None


def is_synthetic(config: Config) -> bool:
    return config.data.path is None and not config.data.problem.name


def has_truth(config: Config) -> bool:
    path = config.data.path
    return path is None or (config.data.is_matrix and holds_truth(Path(str(path)).expanduser()))


def noise(config: Config) -> float | str | None:
    """Return None if the discrepancy principle is not among the criteria."""
    wanted = config.ridge.select == "discrepancy" or config.ridge.noise != "auto"
    return (
        config.ridge.noise if wanted or config.data.problem.name or config.data.is_matrix else None
    )


def points(config: Resolved) -> list[Resolved]:
    return config.points


def at_points(config: Resolved, name: str) -> list[Any]:
    return list(map(attrgetter(name), config.points))


def file_name(config: Config) -> str | None:
    if isinstance(path := config.data.path, list):
        return (
            f"{Path(path[0]).name} and {len(path) - 1:,} more" if path[1:] else Path(path[0]).name
        )
    return path and (Path(path).name or "this folder")


def data_call(config: Config, function: str) -> str:
    module = {"read": "parsing.scan", "prepare": "preparation"}[function]
    return f"data.{module if is_table(config) else 'synthetic'}:{function}"


def dialect(config: Config) -> dict[str, Any]:
    return config.data.model_dump(include=set(Dialect.model_fields))


def roles(config: Config) -> dict[str, Any]:
    return config.data.model_dump(include=set(Roles.model_fields))


def recipe(config: Config) -> dict[str, Any] | None:
    made = config.data.problem if config.data.problem.name else config.data.synthetic
    return None if is_table(config) else made.model_dump()


def unused_by_source(config: Config, step: str) -> list[str]:
    """Name what the rule `data` or `design` has, but does not pass for this kind of source."""
    if is_table(config):
        return ["table", "recipe"] if step == "data" else []
    if step == "data":
        return ["table", "source", "dialect", "roles"]
    return ["rows", "views", "preparation", "missing", "unpenalized", "copies", "labels"]


def saving(config: Config) -> dict[str, Any]:
    """Return the settings that a saved model keeps."""
    return {"level": config.ridge.level, "dialect": dialect(config), "file": file_name(config)}


def preparation(config: Config) -> dict[str, Any]:
    return config.data.model_dump(include=set(Preparation.model_fields))


def final(config: Resolved) -> Resolved:
    """Return the config of the model that predicts."""
    if not refits(config):
        return config
    if not config.refitted:
        changes = {"data.test_fraction": 0, "ridge.select": final_criterion(config)}
        config.refitted.append(varied(config, changes).model_copy(update={"all_rows": True}))
    return config.refitted[0]


def final_criterion(config: Resolved) -> str | float:
    """With no test rows, they cannot choose its λ."""
    return (
        "loo"
        if refits(config) and str(config.ridge.select).startswith("test_")
        else config.ridge.select
    )


def refits(config: Config) -> bool:
    return config.ridge.refit


def partition(config: Resolved) -> dict[str, Any]:
    for_a_table = {"split", "split_seed", "train_flag"} if is_table(config) else set()
    keys = config.data.model_dump(include={"test_fraction", "folds", *for_a_table})
    return keys | {"split": "random"} if config.all_rows and config.data.split == "flag" else keys


def drawing(config: Config) -> dict[str, Any]:
    """Return how replicates are drawn."""
    replicates = config.replicates
    thinning = {"max_rows": replicates.max_rows} if is_table(config) else {}
    given = {"recipe": recipe(config), "max_minutes": replicates.max_minutes, **thinning}
    given["many"] = replicates.seeds > SEED_BATCH
    return given | config.data.model_dump(
        include={"test_fraction", "folds", "intercept", "standardize"}
    )


def selects_lambda(config: Config) -> bool:
    return isinstance(descent_lambda(config), str)


def descent_lambda(config: Config) -> float | str:
    """Return a number, or the criterion that chooses one."""
    return config.ridge.select if config.descent.lam == "selected" else config.descent.lam


def is_textbook(config: Config) -> bool:
    return config.descent.arithmetic == "float64"


def cell_call(config: Config) -> str:
    return f"descent.{config.descent.arithmetic}:cell"


def unused_by_arithmetic(config: Config) -> list[str]:
    """Name the input of a cell that only the textbook's arithmetic takes."""
    return [] if is_textbook(config) else ["matrices"]


def search(config: Config) -> dict[str, Any]:
    name, files = config.descent.search, [Path(file).expanduser() for file in config.plugins]
    plugin = next((Code(f"{file}:Search") for file in files if file.stem == name), None)
    memory = config.descent.memory if name == "nonmonotone" else 1
    return {"name": name, "memory": memory, "plugin": plugin}


def plugin(config: Config) -> str:
    """Name the worker processes that a plug-in runs in, where a timer can interrupt it."""
    return "" if config.descent.search in SEARCHES else f"the plug-in {config.descent.search}.py"


def is_armijo(config: Config) -> bool:
    return config.descent.search == "armijo"


def searches(config: Resolved) -> list[Resolved]:
    """Return a config for each search that is tuned."""
    if config.tuning.trials and not config.searching:
        names = SEARCHES + [Path(file).stem for file in config.plugins]
        config.searching.extend(varied(config, {"descent.search": name}) for name in names)
    return config.searching


def other_searches(config: Resolved) -> list[Resolved]:
    """Return those of the built-in ones that the config does not map in full."""
    others = set(SEARCHES) - {config.descent.search}
    return [each for each in searches(config) if each.descent.search in others]


def other_names(config: Resolved) -> list[str]:
    return [each.descent.search for each in other_searches(config)]


def subject(config: Config) -> str:
    """Name the data, without any folder."""
    problem = config.data.problem.name
    return file_name(config) or (f"the test problem {problem}" if problem else "synthetic data")


def tuning_terms(config: Config) -> dict[str, Any]:
    """The tuner chooses the initial step, so the config's must not be in its key."""
    return terms(config, "tuning") | {"initial_step": config.descent.min_step}


def tuning_batches(config: Config) -> list[Member]:
    usual = TUNING_SEEDS if config.replicates.seeds else 0
    return _batches(usual if config.tuning.seeds == "auto" else config.tuning.seeds, SEED_BATCH)


def terms(config: Config, part: str = "descent") -> dict[str, Any]:
    """Return the limits of runs to the tolerance, with the cap of one section of the config."""
    descent, cap = config.descent, getattr(config, part).max_epochs
    return {
        "initial_step": descent.initial_step,
        "min_step": descent.min_step,
        "max_epochs": descent.max_epochs if cap == "auto" else cap,
        "tolerance": RELATIVE_TOLERANCE if descent.tolerance == "auto" else descent.tolerance,
        "relative": descent.tolerance == "auto",
        "max_work": descent.max_work,
    }


def fixed_terms(config: Config) -> dict[str, Any]:
    return terms(config) | {"max_epochs": config.descent.epochs, "tolerance": 0, "relative": False}


def work(config: Config, part: str) -> int | None:
    """Return what one run of a section may spend, unless the config gives that section's cap."""
    allowed = {"atlas": MAP_WORK, "roundoff": ROUNDOFF_WORK}
    return allowed.get(part, REPLICATE_WORK) if getattr(config, part).max_epochs == "auto" else None


def may_skip(part: str) -> Callable[[Config], bool]:
    """A cap that the user gave is run to, however hopeless."""
    return lambda config: getattr(config, part).max_epochs == "auto"


def lambdas(config: Config) -> list[Member]:
    return [{"lam": lam} for lam in config.ridge.lambdas]


def grid(config: Config) -> list[Member]:
    return [{"alpha": a, "beta": b} for a in config.descent.alphas for b in config.descent.betas]


def roundoff_cells(config: Config) -> list[Member]:
    alphas = config.roundoff.alphas if is_armijo(config) else []
    return [{"alpha": a, "beta": b} for a in alphas for b in config.descent.betas]


def atlas_points(config: Config) -> int:
    atlas = config.atlas
    return min(atlas.points, atlas.slow_points) if plugin(config) else atlas.points


def atlas_axis(config: Config, name: str) -> list[float]:
    (start, stop), points = getattr(config.atlas, f"{name}_range"), atlas_points(config)
    return Range(start=start, stop=stop, num=points).values() if points else []


def atlas_tiles(config: Config) -> list[Member]:
    return _batches(atlas_points(config), 1 if plugin(config) else ATLAS_TILE)


def seed_batches(config: Config) -> list[Member]:
    return _batches(config.replicates.seeds, SEED_BATCH)


def descent_seeds(config: Config) -> int:
    replicates = config.replicates
    return min(replicates.seeds, replicates.slow_seeds) if plugin(config) else replicates.seeds


def descent_batches(config: Config) -> list[Member]:
    return _batches(descent_seeds(config), SEED_BATCH)


def replicate_cells(config: Config) -> list[Member]:
    return grid(config) if config.replicates.seeds else []


def slid_betas(config: Config) -> list[Member]:
    wanted = config.resonance.phases and config.resonance.alphas and is_armijo(config)
    return [{"beta": beta} for beta in config.descent.betas if wanted]


def demonstrated(config: Config) -> list[Member]:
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
    shown = [cell for cells in views(config).values() for cell in cells]
    return [cell for cell in grid(config) if cell in shown]


def _nearest(config: Config, pairs: list[tuple[float, float]]) -> list[Member]:
    alphas, betas = config.descent.alphas, config.descent.betas
    found = {
        (min(alphas, key=lambda a: abs(a - alpha)), min(betas, key=lambda b: abs(b - beta)))
        for alpha, beta in pairs
    }
    return [{"alpha": alpha, "beta": beta} for alpha, beta in sorted(found)]


def _batches(count: int, size: int) -> list[Member]:
    return [{"first": at, "last": min(at + size, count) - 1} for at in range(0, count, size)]


def runs(config: Config) -> dict[str, tuple[int, int, int | None]]:
    """Return, for each part of descent, its cells, their cap and the work that each may spend."""
    cells, slides = len(grid(config)), len(config.resonance.alphas) * config.resonance.phases
    mapped = terms(config, "atlas")["max_epochs"], work(config, "atlas")
    repeated = terms(config, "replicates")["max_epochs"], work(config, "replicates")
    return {
        "fixed_epochs": (cells, config.descent.epochs, None),
        "fixed_tolerance": (cells, config.descent.max_epochs, None),
        "atlas": (atlas_points(config) ** 2, *mapped),
        "resonance": (len(slid_betas(config)) * slides, *mapped),
        "replicate_cells": (cells, *repeated),
    }

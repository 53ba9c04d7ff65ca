"""Batches of cells: the atlas, resonance, other searches' grids, their spread, and sweeps."""

import json
import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ridgelab.descent.cell import run_cell
from ridgelab.descent.kernels.choice import is_compiled, kernel_for
from ridgelab.descent.kernels.float64 import Matrices
from ridgelab.descent.objective import Objective
from ridgelab.descent.plugins import Method
from ridgelab.descent.run import Limits, Run, RunSettings
from ridgelab.descent.studies.budget import budget_for, is_hopeless
from ridgelab.descent.studies.dynamics import detuning, shaken
from ridgelab.descent.tables import GOALS, PAIR, to_tolerance, with_costs
from ridgelab.regression.solvers.solver import Paths

COUNTS = ["status", "epochs", "backtracks", "calls"]

KINDS = {
    "seed": pa.int64(),
    "status": pa.string(),
    "epochs": pa.int64(),
    "backtracks": pa.int64(),
    "calls": pa.int64(),
}
"""The types of the columns that are not floats."""


def _schema(columns: Iterable[str]) -> pa.Schema:
    return pa.schema({name: KINDS.get(name, pa.float64()) for name in columns})


def counted(runs: list[Run], **settings: list[Any]) -> pa.Table:
    """Keep the counts of some runs. `settings` are the columns that tell the runs apart."""
    columns = settings | {name: [getattr(run, name) for run in runs] for name in COUNTS}
    return pa.table(columns, _schema(columns))


def table(
    batches: list[pa.Table], by: list[str], name: str | None = None, direction: str | None = None
) -> pd.DataFrame:
    """Join batches, whose settings are `by`, in the order of those. `name` is the search's."""
    chosen = [batch.select(by + COUNTS) for batch in batches]
    every = pa.concat_tables([_schema(by + COUNTS).empty_table(), *chosen])
    frame = every.to_pandas().sort_values(by, ignore_index=True)
    labels = {"search": name, "direction": direction}
    return frame.assign(**{column: text for column, text in labels.items() if text})


def mapped(
    objective: Objective, method: Method, limits: Limits, alphas: list[float], betas: list[float]
) -> pa.Table:
    """Run every pair of some α and some β."""
    kernel = kernel_for(method, objective, limits)
    runs = [run for beta in betas for run in kernel.descend(alphas, beta)]
    return counted(runs, alpha=alphas * len(betas), beta=[beta for beta in betas for _ in alphas])


def atlas_tile(
    objective: Objective,
    outlook: pd.DataFrame | None,
    method: Method,
    settings: RunSettings,
    work: int | None,
    alphas: list[float],
    betas: list[float],
    loss_points: int,
    slow_points: int,
    first: int,
    last: int,
) -> pa.Table:
    """Run the atlas's columns from `first` to `last`. Dearer epochs get a coarser atlas."""
    if not is_compiled(method, objective):
        points = slow_points
    elif objective.is_costly:
        points = loss_points
    else:
        points = len(betas)
    stride = math.ceil((len(betas) - 1) / (points - 1)) if len(betas) > points else 1
    columns = [betas[place] for place in range(first, last + 1) if place % stride == 0]
    if is_hopeless(outlook, "atlas"):
        columns = []
    return mapped(objective, method, settings.limits(objective, work), alphas[::stride], columns)


def resonance(
    objective: Objective,
    outlook: pd.DataFrame | None,
    method: Method,
    settings: RunSettings,
    work: int | None,
    alphas: list[float],
    phases: int,
    beta: float,
) -> pa.Table:
    """Slide Armijo's ladder of one β past 1/L, by lowering the initial step through one rung."""
    limits = settings.limits(objective, work)
    spectrum = objective.spectrum
    # A step can resonate only with a curvature that stays as it is.
    if not (spectrum and spectrum.is_constant) or is_hopeless(outlook, "atlas"):
        return counted([], alpha=[], beta=[], initial_step=[], detuning=[])

    # Half a spacing off t·L = 1, where the stiffest component would vanish or not by rounding.
    wanted = beta ** ((np.arange(phases) - phases // 2 + 0.5) / phases)
    turns = np.log(wanted / (limits.initial_step * spectrum.lipschitz)) / np.log(beta) % 1
    starts = np.maximum(limits.initial_step * beta**turns, limits.min_step).tolist()
    runs = []
    for start in starts:
        kernel = kernel_for(method, objective, replace(limits, initial_step=start))
        runs += kernel.descend(alphas, beta)
    return counted(
        runs,
        alpha=alphas * phases,
        beta=[beta] * len(runs),
        initial_step=[start for start in starts for _ in alphas],
        detuning=[detuning(start, beta, spectrum.lipschitz) for start in starts for _ in alphas],
    )


def search_grid(
    objective: Objective,
    method: Method,
    settings: RunSettings,
    work: int,
    alphas: list[float],
    betas: list[float],
) -> pa.Table:
    """Run the grid to the tolerance with another search, if that is compiled for the objective."""
    columns = betas if is_compiled(method, objective) else []
    return mapped(objective, method, settings.limits(objective, work), alphas, columns)


def search_grids(batches: list[pa.Table], names: list[str], descent: pd.DataFrame) -> pd.DataFrame:
    """Make the table `search_grids`: the main grid, and then those of the searches in `names`."""
    own = descent[descent["mode"] == "fixed_tolerance"][[*PAIR, *COUNTS, "search"]]
    others = (table([batch], PAIR, name) for batch, name in zip(batches, names, strict=True))
    return pd.concat([own, *others], ignore_index=True).assign(direction=descent.direction.iloc[0])


SHAKES = 8

WORK = 1e9
"""The fastest cells are run again, as far as their epochs times the components stay within that."""


def spread_table(
    objective: Objective, descent: pd.DataFrame, method: Method, settings: RunSettings
) -> pd.DataFrame:
    """Make the table `spread`: each cell's least and greatest costs over `SHAKES` more runs."""
    cells = _affordable(to_tolerance(descent).query("status == 'converged'"), objective, method)
    limits = settings.limits(objective)
    rows = []
    for other in shaken(objective, SHAKES):
        kernel = kernel_for(method, other, limits)
        for alpha, beta in cells.index:
            (run,) = kernel.descend([alpha], beta)
            rows.append((alpha, beta, *(getattr(run, name) for name in COUNTS)))
    again = with_costs(pd.DataFrame(rows, columns=PAIR + COUNTS))
    every = pd.concat([again, cells.reset_index()[list(again)]]).astype(dict.fromkeys(PAIR, float))
    by_cell = every.groupby(PAIR)
    ends = {}
    for goal in GOALS:
        ends[f"{goal}_low"] = by_cell[goal].min()
        ends[f"{goal}_high"] = by_cell[goal].max()
    return pd.DataFrame(ends).reset_index()


def _affordable(cells: pd.DataFrame, objective: Objective, method: Method) -> pd.DataFrame:
    if most := budget_for(method, objective).spread_cells:
        return cells.nsmallest(most, "epochs").sort_index()
    spent = cells.epochs.sort_values(kind="stable").cumsum().reindex(cells.index)
    return cells[spent * len(objective.start) <= WORK]


Point = dict[str, Any]

CONSTANTS = ("lambda", "initial_step", "lipschitz")


def cells(
    objective: Objective,
    matrices: Matrices | None,
    arithmetic: str,
    method: Method,
    settings: RunSettings,
    grid: list[dict[str, float]],
) -> pa.Table:
    """Run a whole grid to the tolerance, as each cell of the main grid is run."""
    run = partial(run_cell, objective, matrices, settings, arithmetic=arithmetic, method=method)
    runs = [run(pair["alpha"], pair["beta"]).run.counts_only() for pair in grid]
    alphas = [pair["alpha"] for pair in grid]
    betas = [pair["beta"] for pair in grid]
    constants = {
        "lambda": objective.lam,
        "initial_step": settings.limits(objective).initial_step,
        "lipschitz": objective.spectrum.lipschitz if objective.spectrum else np.nan,
    }
    repeated = {name: [float(value)] * len(grid) for name, value in constants.items()}
    return counted(runs, alpha=alphas, beta=betas, **repeated)


def descent(
    batches: list[pa.Table], searches: list[str], directions: list[str], points: list[Point]
) -> pd.DataFrame:
    """Make the table `sweep_descent`."""
    frames = [
        table([batch], by=["alpha", "beta"], name=search, direction=direction).assign(
            **{name: batch[name][0].as_py() for name in CONSTANTS}
        )
        for batch, search, direction in zip(batches, searches, directions, strict=True)
    ]
    return _labelled(frames, points)


def lambdas(paths: list[Paths], criteria: list[str | float], points: list[Point]) -> pd.DataFrame:
    """Make the table `sweep_lambdas`, of each point's first target."""
    frames = []
    for (path, *_), selected in zip(paths, criteria, strict=True):
        rows = [
            (name, choice.lam if choice else np.nan, name == path.name(selected))
            for name, choice in path.beside(selected).items()
        ]
        frames.append(pd.DataFrame(rows, columns=["criterion", "lambda", "selected"]))
    return _labelled(frames, points)


def _labelled(frames: list[pd.DataFrame], points: list[Point]) -> pd.DataFrame:
    """Join the points' frames, with a column for each swept key."""
    keys = pd.DataFrame({name: _column([point[name] for point in points]) for name in points[0]})
    repeated = keys.loc[keys.index.repeat([len(frame) for frame in frames])].reset_index(drop=True)
    return repeated.join(pd.concat(frames, ignore_index=True))


def _column(values: list[Any]) -> list[Any]:
    """Parquet has one type a column, so lists, and values of several types, become text."""
    if {type(value) for value in values} in ({int}, {float}, {int, float}, {bool}):
        return values
    return [v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values]

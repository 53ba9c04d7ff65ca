"""The grid and the choice of λ at every point of a sweep."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.descent.cell import Cell
from ridgelab.descent.method import Method
from ridgelab.explanation import counts
from ridgelab.explanation.counts import Counts
from ridgelab.numerics.descent.float64 import Matrices
from ridgelab.numerics.descent.objective import Objective
from ridgelab.numerics.descent.problem import RunSettings
from ridgelab.ridge.path import Paths

Point = dict[str, Any]

CONSTANTS = ("lambda", "initial_step", "lipschitz")


def cells(
    objective: Objective,
    matrices: Matrices | None,
    cell: Callable[..., Cell],
    method: Method,
    settings: RunSettings,
    textbook: bool,
    grid: list[dict[str, float]],
) -> Counts:
    """Run a whole grid to the tolerance, with the function that makes one cell of the main grid."""
    posed = (objective, matrices) if textbook else (objective,)
    runs = [cell(*posed, settings, **pair, method=method).run.counts_only() for pair in grid]
    alphas = [pair["alpha"] for pair in grid]
    betas = [pair["beta"] for pair in grid]
    constants = {
        "lambda": objective.lam,
        "initial_step": settings.limits(objective).initial_step,
        "lipschitz": objective.spectrum.lipschitz if objective.spectrum else np.nan,
    }
    repeated = {name: [float(value)] * len(grid) for name, value in constants.items()}
    return counts.counted(runs, alpha=alphas, beta=betas, **repeated)


def descent(
    batches: list[Counts], searches: list[str], directions: list[str], points: list[Point]
) -> pd.DataFrame:
    """Make the table `sweep_descent`."""
    frames = [
        counts.table([batch], by=["alpha", "beta"], name=search, direction=direction).assign(
            **{name: batch.columns[name][0] for name in CONSTANTS}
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

"""The grid and the choice of λ at every point of a sweep."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.descent.cell import Cell
from ridgelab.descent.search import Searcher
from ridgelab.explanation import counts
from ridgelab.explanation.counts import Counts
from ridgelab.numerics.descent.float64 import Matrices
from ridgelab.numerics.descent.problem import Quadratic, Terms
from ridgelab.ridge.path import Paths

Point = dict[str, Any]


def cells(
    problem: Quadratic,
    matrices: Matrices | None,
    cell: Callable[..., Cell],
    search: Searcher,
    terms: Terms,
    textbook: bool,
    grid: list[dict[str, float]],
) -> Counts:
    """Run a whole grid to the tolerance, with the function that makes one cell of the main grid."""
    posed = (problem, matrices) if textbook else (problem,)
    runs = [cell(*posed, terms, **pair, search=search).run.counts_only() for pair in grid]
    return counts.counted(runs, **{name: [pair[name] for pair in grid] for name in grid[0]})


def descent(batches: list[Counts], searches: list[str], points: list[Point]) -> pd.DataFrame:
    pairs = zip(batches, searches, strict=True)
    return _labelled([counts.table([one], ["alpha", "beta"], name) for one, name in pairs], points)


def lambdas(paths: list[Paths], criteria: list[str | float], points: list[Point]) -> pd.DataFrame:
    frames = [
        pd.DataFrame(
            [
                (name, c.lam if c else np.nan, name == path.name(selected))
                for name, c in path.beside(selected).items()
            ],
            columns=["criterion", "lambda", "selected"],
        )
        for (path, *_), selected in zip(paths, criteria, strict=True)
    ]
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

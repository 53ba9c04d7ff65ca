"""One row for each descent cell."""

from typing import Any

import numpy as np
import pandas as pd

from ridgelab.descent.cell import Cell
from ridgelab.numerics.descent.objective import Objective

COLUMNS = {
    "mode": "str",
    "alpha": "float64",
    "beta": "float64",
    "lambda": "float64",
    "status": "str",
    "epochs": "int64",
    "backtracks": "int64",
    "grad_norm": "float64",
    "distance": "float64",
    "relative_distance": "float64",
    "calls": "int64",
    "search": "str",
    "direction": "str",
}


def grid(
    objective: Objective, fixed_epochs: list[Cell], fixed_tolerance: list[Cell]
) -> pd.DataFrame:
    """Make the table `descent`, of both stopping modes."""
    rows = [_row(objective, cell, "fixed_epochs") for cell in fixed_epochs]
    rows += [_row(objective, cell, "fixed_tolerance") for cell in fixed_tolerance]
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def roundoff(objective: Objective, cells: list[Cell]) -> pd.DataFrame:
    """Make the table `roundoff`, of cells in both arithmetics."""
    kinds = {"arithmetic": "str"} | COLUMNS
    rows = [_row(objective, cell, "fixed_tolerance") for cell in cells]
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)


def _row(objective: Objective, cell: Cell, mode: str) -> dict[str, Any]:
    run = cell.run
    return {
        "arithmetic": cell.arithmetic,
        "mode": mode,
        "alpha": cell.alpha,
        "beta": cell.beta,
        "lambda": objective.lam,
        "status": run.status.value,
        "epochs": run.epochs,
        "backtracks": run.backtracks,
        "grad_norm": run.grad_norm,
        "distance": run.distance,
        "relative_distance": run.distance / (objective.solution_norm or np.nan),
        "calls": run.calls,
        "search": cell.search,
        "direction": cell.direction,
    }

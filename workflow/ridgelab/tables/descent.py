"""One row for each descent cell."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.numerics.descent.problem import Quadratic
from ridgelab.storage.runs import read_problem, read_run
from ridgelab.tables.publish import Tables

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
}


def grid(
    data: list[Path],
    spectrum: Path,
    problem: Path,
    fixed_epochs: list[Path],
    fixed_tolerance: list[Path],
) -> Tables:
    quadratic = read_problem(problem)
    rows = [_row("fixed_epochs", quadratic, path) for path in fixed_epochs]
    rows += [_row("fixed_tolerance", quadratic, path) for path in fixed_tolerance]
    table = _frame(rows, COLUMNS)
    # Where `load_history` finds what it replays, relative to the results folder.
    files = {"spectrum": spectrum, "problem": problem}
    files |= {"fixed_epochs": fixed_epochs[0], "fixed_tolerance": fixed_tolerance[0]}
    files |= {path.stem: path for path in data}
    table.attrs = {"cache": {name: "/".join(path.parts[-4:]) for name, path in files.items()}}
    return {"descent": table}


def roundoff(problem: Path, exact: list[Path], float64: list[Path]) -> Tables:
    quadratic = read_problem(problem)
    rows = [_row("fixed_tolerance", quadratic, path) for path in exact + float64]
    return {"roundoff": _frame(rows, {"arithmetic": "str"} | COLUMNS)}


def _row(mode: str, problem: Quadratic, path: Path) -> dict[str, Any]:
    cell, run = read_run(path)
    size = np.linalg.norm(problem.solution)
    derived = {"lambda": problem.lam, "relative_distance": run.distance / size if size else np.nan}
    return cell | vars(run) | derived | {"mode": mode, "status": run.status.value, "rungs": None}


def _frame(rows: list[dict[str, Any]], columns: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)

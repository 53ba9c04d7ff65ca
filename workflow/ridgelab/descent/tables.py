"""One row for each descent cell, and what other steps read off such tables."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ridgelab.descent.cell import COLUMNS
from ridgelab.regression import families
from ridgelab.regression.families.registry import family_named


@dataclass(frozen=True)
class CellRow:
    """A cell's row, without the steps that would fill the memory of a whole grid."""

    table: pa.Table
    arithmetic: str

    @classmethod
    def from_table(cls, table: pa.Table, about: dict[str, Any]) -> "CellRow":
        """Read a cell's file."""
        return cls(table.select(COLUMNS.names), about["cell"]["arithmetic"])


def grid(fixed_epochs: list[CellRow], fixed_tolerance: list[CellRow]) -> pd.DataFrame:
    """Make the table `descent`, of both stopping modes."""
    return _joined([*fixed_epochs, *fixed_tolerance])


def roundoff(cells: list[CellRow]) -> pd.DataFrame:
    """Make the table `roundoff`, of cells in both arithmetics."""
    frame = _joined(cells)
    frame.insert(0, "arithmetic", pd.array([cell.arithmetic for cell in cells], "str"))
    return frame


def _joined(cells: list[CellRow]) -> pd.DataFrame:
    return pa.concat_tables([COLUMNS.empty_table(), *(cell.table for cell in cells)]).to_pandas()


GOALS = ("epochs", "total_loops")
CALLS = ["gradient_calls", "objective_calls", "hessian_products"]
PAIR = ["alpha", "beta"]
LADDERED = ("armijo", "warm", "nonmonotone")
"""The searches whose every step is s·βʲ."""
FAR = 0.01
"""A run that stops with ‖w − w*‖ above this share of ‖w*‖ has not found the solution."""


def with_costs(runs: pd.DataFrame) -> pd.DataFrame:
    """Add the column `total_loops`, and make each cost infinite where a run did not converge."""
    converged = runs.status == "converged"
    return runs.assign(
        epochs=runs.epochs.where(converged, np.inf).astype(float),
        total_loops=(runs.epochs + runs.backtracks).where(converged, np.inf).astype(float),
        calls=runs.calls.where(converged, np.inf).astype(float),
    )


def held_out(seeds: pd.Series, count: int) -> pd.Series:
    """Mark the first `count` of the replicates that tuning never sees."""
    return (seeds % 2 == 1) & (seeds < 2 * count)


def to_tolerance(descent: pd.DataFrame) -> pd.DataFrame:
    """Return the fixed-tolerance cells with their costs, indexed by (α, β)."""
    return with_costs(descent[descent["mode"] == "fixed_tolerance"]).set_index(PAIR)


def after_fixed_epochs(descent: pd.DataFrame) -> pd.DataFrame:
    """Return the fixed-epoch cells, indexed by (α, β)."""
    return descent[descent["mode"] == "fixed_epochs"].set_index(PAIR)


def is_least_squares(objective: pd.DataFrame) -> bool:
    """Say whether descent ran on the squared error of a regression."""
    name = objective.family.iloc[0]
    return name in families.NAMES and family_named(name).is_quadratic

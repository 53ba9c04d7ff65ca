"""What a run costs. One that never reached the tolerance costs infinitely much."""

import numpy as np
import pandas as pd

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

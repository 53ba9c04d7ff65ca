"""Run descent on arrays, or replay a cell of a finished study. See docs/python.md."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ridgelab.api.arrays import dataset
from ridgelab.config.schema import RELATIVE_TOLERANCE
from ridgelab.config.validate import resolve
from ridgelab.descent import exact, float64
from ridgelab.descent.costs import FAR
from ridgelab.descent.problem import pose
from ridgelab.descent.replay import Replay
from ridgelab.descent.search import Searcher
from ridgelab.descent.stored import stored
from ridgelab.errors import InputError
from ridgelab.numerics.descent.problem import Terms
from ridgelab.numerics.linear.ridge import intercepts
from ridgelab.numerics.rows import Array
from ridgelab.planning import derived
from ridgelab.ridge.in_memory import Regression


@dataclass(frozen=True)
class Descent:
    """How a run ended, its last iterate in original units, and one row of `history` an epoch."""

    status: str
    epochs: int
    backtracks: int
    grad_norm: float
    distance: float
    coefficients: Array
    intercept: float
    history: pd.DataFrame
    calls: int = 0


def descend(
    x: ArrayLike,
    y: ArrayLike,
    *,
    lam: float,
    alpha: float,
    beta: float,
    intercept: bool = True,
    standardize: bool = True,
    weights: ArrayLike | None = None,
    tolerance: float | None = None,
    max_epochs: int = 1_000_000,
    initial_step: float | str = 1.0,
    min_step: float = 1e-16,
    arithmetic: Literal["exact", "float64"] = "exact",
    search: str = "armijo",
    start: ArrayLike = 0,
) -> Descent:
    """Run descent with a line search. No `tolerance` means 1e-8 of the first gradient norm."""
    given = {"lambda": float(lam), "alphas": [alpha], "betas": [beta], "arithmetic": arithmetic}
    given |= {"initial_step": initial_step, "min_step": min_step, "max_epochs": max_epochs}
    given |= {"search": search, "start": np.asarray(start).tolist()}
    # A tolerance of 0 asks for a fixed number of epochs, which the config spells another way.
    config = resolve({"descent": given | {"tolerance": tolerance or RELATIVE_TOLERANCE}})
    goal = {"relative": True} if tolerance is None else {"tolerance": float(tolerance)}
    (alpha,), (beta,) = config.descent.alphas, config.descent.betas
    settings = (
        Terms(**derived.terms(config) | goal),
        alpha,
        beta,
        Searcher(**derived.search(config)),
    )
    regression = Regression(dataset(x, y, weights), intercept, standardize)
    data = regression.data
    spectrum = regression.spectrum
    problem = pose(data, spectrum, None, lam, config.descent.start)
    matrices = float64.lay_out(data, spectrum) if arithmetic == "float64" else None
    cell = (
        float64.cell(problem, matrices, *settings) if matrices else exact.cell(problem, *settings)
    )
    run, (history, error) = cell.run, Replay(cell, problem, matrices).history()
    ends = problem.coefficients(spectrum, np.array([error, np.zeros(len(error))]))
    constants = [float(intercepts(spectrum, end)) for end in ends]
    reached, exact_fit = data.with_intercepts(np.column_stack([constants, ends]))
    slopes = reached[1:]
    if run.status == "converged" and run.distance > FAR * np.linalg.norm(problem.solution):
        worst = np.abs((reached - exact_fit)[1:] * data.scale(spectrum)).argmax()
        name, right = data.design.features[worst], exact_fit[1 + worst]
        text = (
            f"Descent met the tolerance far from the closed form: {name!r} is at "
            f"{slopes[worst]:.3g} "
            f"and not at {right:.5g}. Standardise, raise lam, or give a smaller tolerance."
        )
        if tolerance is None:
            raise InputError(text)
        warnings.warn(text, stacklevel=2)
    counts = run.epochs, run.backtracks, run.grad_norm, run.distance
    return Descent(run.status.value, *counts, slopes, float(reached[0]), history, run.calls)


def load_history(
    results: str | Path, mode: Literal["fixed_epochs", "fixed_tolerance"], alpha: float, beta: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Replay a cell of a finished study. Return its history, and its coefficients at each epoch."""
    if mode not in ("fixed_epochs", "fixed_tolerance"):
        raise InputError(f"mode must be fixed_epochs or fixed_tolerance; got {mode!r}.")
    replay, spectrum, data = stored(Path(results), mode, alpha, beta)
    weights = [replay.problem.coefficients(spectrum, e) for _, e in replay.blocks()]
    return replay.history()[0], pd.DataFrame(
        data.expanded(np.vstack(weights)), columns=data.design.features
    )

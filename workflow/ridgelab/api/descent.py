"""Run descent on arrays, or replay a cell of a finished study. See docs/python.md."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ridgelab.api.arrays import dataset
from ridgelab.api.descent_settings import method_of, settings_of
from ridgelab.config.schema import RELATIVE_TOLERANCE
from ridgelab.config.validate import resolve
from ridgelab.data.dataset import Dataset
from ridgelab.descent import exact, float64
from ridgelab.descent.costs import FAR
from ridgelab.descent.own_objective import OwnObjective
from ridgelab.descent.problem import pose
from ridgelab.descent.replay import Replay
from ridgelab.descent.stored import stored
from ridgelab.errors import InputError
from ridgelab.numerics.descent.run import Status
from ridgelab.numerics.linear.ridge import intercepts
from ridgelab.numerics.linear.spectrum import Spectrum
from ridgelab.numerics.rows import Array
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
    direction: str = "gradient",
) -> Descent:
    """Run descent with a line search. No `tolerance` means 1e-8 of the first gradient norm."""
    given = {
        "lambda": float(lam),
        "alphas": [alpha],
        "betas": [beta],
        "arithmetic": arithmetic,
        "initial_step": initial_step,
        "min_step": min_step,
        "max_epochs": max_epochs,
        "search": search,
        "direction": direction,
        "start": np.asarray(start).tolist(),
        # A tolerance of 0 asks for a fixed number of epochs, which the config spells another way.
        "tolerance": tolerance or RELATIVE_TOLERANCE,
    }
    config = resolve({"descent": given})
    (alpha,) = config.descent.alphas
    (beta,) = config.descent.betas
    settings = settings_of(config, tolerance)
    method = method_of(config)

    regression = Regression(dataset(x, y, weights), intercept, standardize)
    data = regression.data
    spectrum = regression.spectrum
    objective = pose(data, spectrum, paths=None, lam=lam, start=config.descent.start)
    if arithmetic == "float64":
        matrices = float64.lay_out(data, spectrum)
        cell = float64.cell(objective, matrices, settings, alpha=alpha, beta=beta, method=method)
    else:
        matrices = None
        cell = exact.cell(objective, settings, alpha=alpha, beta=beta, method=method)

    history, error = Replay(cell, objective, matrices).history()
    ends = objective.coefficients(spectrum, np.array([error, np.zeros(len(error))]))
    constants = [float(intercepts(spectrum, end)) for end in ends]
    reached, closed_form = data.with_intercepts(np.column_stack([constants, ends]))
    run = cell.run
    if run.status == Status.CONVERGED and run.distance > FAR * objective.solution_norm:
        text = _far_from_closed_form(reached[1:], closed_form[1:], data, spectrum)
        if tolerance is None:
            raise InputError(text)
        warnings.warn(text, stacklevel=2)
    return Descent(
        status=run.status.value,
        epochs=run.epochs,
        backtracks=run.backtracks,
        grad_norm=run.grad_norm,
        distance=run.distance,
        coefficients=reached[1:],
        intercept=float(reached[0]),
        history=history,
        calls=run.calls,
    )


def _far_from_closed_form(slopes: Array, right: Array, data: Dataset, spectrum: Spectrum) -> str:
    """Name the slope that is furthest off, on the fitted scale."""
    worst = np.abs((slopes - right) * data.scale(spectrum)).argmax()
    return (
        f"Descent met the tolerance far from the closed form: {data.design.features[worst]!r} is "
        f"at {slopes[worst]:.3g} and not at {right[worst]:.5g}. Standardise, raise lam, or give a "
        "smaller tolerance."
    )


def load_history(
    results: str | Path, mode: Literal["fixed_epochs", "fixed_tolerance"], alpha: float, beta: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Replay a cell of a finished study. Return its history, and its coefficients at each epoch."""
    if mode not in ("fixed_epochs", "fixed_tolerance"):
        raise InputError(f"mode must be fixed_epochs or fixed_tolerance; got {mode!r}.")
    replay, spectrum, data = stored(Path(results), mode, alpha, beta)
    history, _ = replay.history()
    blocks = [replay.objective.coefficients(spectrum, errors) for _, errors in replay.blocks()]
    if isinstance(replay.objective, OwnObjective):
        return history, pd.DataFrame(np.vstack(blocks), columns=replay.objective.names)
    weights = pd.DataFrame(data.expanded(np.vstack(blocks)), columns=data.design.features)
    return history, weights

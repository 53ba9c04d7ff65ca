"""Run descent on arrays, map a bare spectrum, or replay a cell of a study. See docs/python.md."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ridgelab.api.arrays import dataset
from ridgelab.config.schema import RELATIVE_TOLERANCE, Config
from ridgelab.config.validate import parse, resolve, search_conflicts
from ridgelab.descent.cell import lay_out, run_cell
from ridgelab.descent.plugins import Method
from ridgelab.descent.problem import OwnObjective, pose
from ridgelab.descent.quadratic import WORST_CONDITION, Quadratic
from ridgelab.descent.replay import Replay
from ridgelab.descent.run import RunSettings, Status
from ridgelab.descent.studies import maps
from ridgelab.descent.studies.maps import mapped
from ridgelab.descent.tables import FAR, PAIR
from ridgelab.design.dataset import Dataset
from ridgelab.errors import InputError
from ridgelab.migrations import stored
from ridgelab.numerics.ridge import intercepts
from ridgelab.numerics.rows import Array
from ridgelab.numerics.spectrum import Spectrum
from ridgelab.regression.fit import Fitting, Recipe
from ridgelab.workflow.entries import as_type
from ridgelab.workflow.planning import descents, methods


def method_of(config: Config) -> Method:
    """Return the config's direction and search."""
    return as_type(Method)(methods.method(config))


def settings_of(config: Config, tolerance: float | None) -> RunSettings:
    """Return the config's limits, with a tolerance that may be 0, or None for a relative one."""
    settings = RunSettings(**descents.terms(config))
    if tolerance is None:
        return replace(settings, relative=True)
    return replace(settings, tolerance=float(tolerance))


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

    fitting = Fitting(dataset(x, y, weights), Recipe(intercept, standardize))
    data = fitting.data
    spectrum = fitting.spectrum
    objective = pose(data, spectrum, paths=None, lam=lam, start=config.descent.start)
    matrices = lay_out(data, spectrum) if arithmetic == "float64" else None
    cell = run_cell(objective, matrices, settings, alpha, beta, arithmetic, method)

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


def atlas(
    eigenvalues: ArrayLike,
    gradient: ArrayLike,
    alphas: ArrayLike,
    betas: ArrayLike,
    *,
    search: str = "armijo",
    direction: str = "gradient",
    initial_step: float | str = 1.0,
    tolerance: float | None = None,
    max_epochs: int = 1_000_000,
    min_step: float = 1e-16,
    memory: int = 10,
) -> pd.DataFrame:
    """Run each (α, β) on the quadratic whose Hessian has these eigenvalues.

    `gradient` is the first one, in the basis of their eigenvectors. No `tolerance` means 1e-8 of
    its norm, and 0 runs all of `max_epochs`.
    """
    given = {
        "alphas": np.ravel(alphas).tolist(),
        "betas": np.ravel(betas).tolist(),
        "search": search,
        "direction": direction,
        "initial_step": initial_step,
        "min_step": min_step,
        "memory": memory,
        "max_epochs": max_epochs,
        "tolerance": tolerance or RELATIVE_TOLERANCE,
    }
    config = parse(Config, {"descent": given})
    if conflict := next(search_conflicts(config), None):
        raise InputError(conflict)
    objective = _posed(_vector("eigenvalues", eigenvalues), _vector("gradient", gradient))
    cells = mapped(
        objective,
        method=method_of(config),
        limits=settings_of(config, tolerance).limits(objective),
        alphas=config.descent.alphas,
        betas=config.descent.betas,
    )
    return maps.table([cells], by=PAIR, name=search, direction=direction)


def _vector(name: str, values: ArrayLike) -> Array:
    vector = np.asarray(values)
    if vector.dtype.kind not in "iuf" or vector.ndim != 1 or not (np.abs(vector) < 1e100).all():
        raise InputError(f"{name} must be a list of finite real numbers, below 1e100 in size.")
    return vector.astype(float)


def _posed(curvature: Array, gradient: Array) -> Quadratic:
    if len(curvature) != len(gradient) or not len(curvature):
        raise InputError(
            f"gradient must have one entry for each eigenvalue, and there must be some. "
            f"There are {len(gradient):,} and {len(curvature):,}."
        )
    moves = (curvature != 0) | (gradient != 0)  # a flat direction with no slope plays no part
    curvature = curvature[moves]
    gradient = gradient[moves]
    if not len(curvature) or not 1e-100 < curvature.min() >= curvature.max() / WORST_CONDITION:
        raise InputError(
            f"eigenvalues must be positive, and within a factor of {WORST_CONDITION:g} of each "
            "other. One may be 0 only where the gradient is."
        )
    return Quadratic.of(curvature, solution=-gradient / curvature)

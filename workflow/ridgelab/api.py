"""The public Python API, for notebooks. See docs/python.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ridgelab.config.schema import RELATIVE_TOLERANCE
from ridgelab.config.validate import resolve
from ridgelab.errors import InputError
from ridgelab.numerics import criteria, ridge, split
from ridgelab.numerics.collinearity import Diagnosis, diagnose_columns
from ridgelab.numerics.descent import exact, float64
from ridgelab.numerics.descent.history import exact_iterates, summarise
from ridgelab.numerics.descent.problem import Limits, quadratic
from ridgelab.numerics.factor import factorise, merge
from ridgelab.numerics.path import search_grid, trace
from ridgelab.numerics.refinement import refined
from ridgelab.numerics.rows import LARGEST, Array, Rows
from ridgelab.numerics.spectrum import decompose
from ridgelab.storage.dataset import read_design
from ridgelab.storage.names import cell_name
from ridgelab.storage.published import read_metadata
from ridgelab.tables.replay import Replayer, history_frame


@dataclass(frozen=True)
class RidgeFit:
    """The fit at the chosen λ, in original units. `lambdas` holds every criterion's choice."""

    lam: float
    at_edge: bool
    coefficients: Array
    intercept: float
    lambdas: dict[str, float | None]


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


def diagnose(
    x: ArrayLike,
    *,
    names: Sequence[str] | None = None,
    intercept: bool = True,
    weights: ArrayLike | None = None,
) -> Diagnosis:
    """Measure how ill-conditioned the columns of `x` are, and name those that cause it."""
    rows = _rows(x, None, weights)
    p = rows.values.shape[1] - 1
    if names is None:
        names = list(getattr(x, "columns", (f"x{number}" for number in range(1, p + 1))))
    if len(labels := [str(name) for name in names]) != p:
        raise InputError(f"names must have one entry for each of the {p} columns.")
    return diagnose_columns(merge(factorise([rows], intercept).folds), intercept, labels)


def choose_lambda(
    x: ArrayLike,
    y: ArrayLike,
    *,
    criterion: str = "loo",
    intercept: bool = True,
    standardize: bool = True,
    weights: ArrayLike | None = None,
    folds: int = 10,
    seed: int = 0,
) -> RidgeFit:
    """Choose the ridge penalty from these rows alone, and fit them all with it."""
    data = resolve({"data": {"folds": folds, "split_seed": seed}}).data
    rows = _rows(x, y, weights, data.folds, data.split_seed)
    factors = factorise([rows], intercept)
    spectrum = refined(decompose(merge(factors.folds), intercept, standardize), [rows])
    lambdas = search_grid(spectrum)
    path = trace(
        spectrum, factors, [rows], lambdas, truth=None, standardize=standardize, ordered=False
    )
    choices = criteria.choose(spectrum, path)
    del choices["test_mse"]
    if (choice := choices.get(criterion)) is None:
        defined = ", ".join(name for name, found in choices.items() if found)
        raise InputError(f"For this data, criterion must be one of {defined}; got {criterion!r}.")
    slopes = ridge.coefficients(spectrum, np.array([choice.lam]))[0]
    every = {name: found.lam if found else None for name, found in choices.items()}
    return RidgeFit(
        choice.lam, choice.at_edge, slopes, float(ridge.intercepts(spectrum, slopes)), every
    )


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
    initial_step: float = 1.0,
    min_step: float = 1e-16,
    arithmetic: Literal["exact", "float64"] = "exact",
) -> Descent:
    """Run Armijo descent from w = 0. No `tolerance` means 1e-8 of the first gradient norm."""
    given = {"lambda": float(lam), "alphas": [alpha], "betas": [beta], "arithmetic": arithmetic}
    given |= {"initial_step": initial_step, "min_step": min_step, "max_epochs": max_epochs}
    # A tolerance of 0 asks for a fixed number of epochs, which the config spells another way.
    settings = resolve({"descent": given | {"tolerance": tolerance or "auto"}}).descent
    goal = RELATIVE_TOLERANCE if tolerance is None else tolerance
    limits = Limits(
        settings.initial_step,
        settings.min_step,
        settings.max_epochs,
        float(goal),
        relative=tolerance is None,
    )
    (alpha,), (beta,) = settings.alphas, settings.betas
    rows = _rows(x, y, weights)
    train = merge(factorise([rows], intercept).folds)
    spectrum = refined(decompose(train, intercept, standardize), [rows])
    problem = quadratic(spectrum, float(lam))
    if arithmetic == "exact":
        (run,) = exact.descend(problem, [alpha], beta, limits, record=True)
        steps = limits.ladder(beta)[run.rungs]
        history = summarise(problem, steps, exact_iterates(problem, steps))
    else:
        matrices = float64.matrices(spectrum, [rows])
        run = float64.descend(matrices, problem, alpha, beta, limits)
        steps = limits.ladder(beta)[run.rungs]
        history = summarise(problem, steps, float64.iterates(matrices, problem, steps))
    slopes = spectrum.in_original_units(problem.solution + history.last_error)
    fit = slopes, float(ridge.intercepts(spectrum, slopes))
    counts = run.epochs, run.backtracks, run.grad_norm, run.distance
    return Descent(run.status.value, *counts, *fit, history_frame(history))


def load_history(
    results: str | Path, mode: Literal["fixed_epochs", "fixed_tolerance"], alpha: float, beta: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Replay a cell of a finished study. Return its history, and its coefficients at each epoch."""
    named = read_metadata(Path(results, "tables", "descent.parquet"))["cache"]
    files = {name: Path(results, path) for name, path in named.items()}
    if mode not in ("fixed_epochs", "fixed_tolerance"):
        raise InputError(f"mode must be fixed_epochs or fixed_tolerance; got {mode!r}.")
    cell = files[mode].with_name(f"{cell_name(alpha, beta)}.parquet")
    if not all(path.exists() for path in (cell, *files.values())):
        raise InputError(f"The cache under {results} has no {mode} cell ({alpha}, {beta}).")
    data = [files[name] for name in ("rows", "layout", "design")]
    replayer = Replayer(data, files["spectrum"], files["problem"])
    steps, iterates = replayer.iterates(cell)
    blocks = list(iterates)
    weights = np.vstack([replayer.coefficients(errors) for errors, _ in blocks])
    history = history_frame(summarise(replayer.problem, steps, blocks))
    return history, pd.DataFrame(weights, columns=read_design(files["design"]).features)


def _rows(
    x: ArrayLike, y: ArrayLike | None, weights: ArrayLike | None, folds: int = 1, seed: int = 0
) -> Rows:
    features = _checked(x, "x")
    features = features[:, None] if features.ndim == 1 else features
    if features.ndim != 2 or 0 in features.shape:
        raise InputError(f"x must have rows and columns; its shape is {features.shape}.")
    count = len(features)
    target = np.zeros(count) if y is None else _checked(y, "y")
    weight = np.ones(count) if weights is None else _checked(weights, "weights")
    if target.shape != (count,) or weight.shape != (count,):
        raise InputError(f"y and weights must each have one value for each of the {count} rows.")
    if (weight < 0).any() or (weight > 0).sum() < 2:
        raise InputError("A fit needs at least 2 rows of positive weight, and no negative weight.")
    values = np.column_stack([features, target])[weight > 0]
    largest = np.abs(values).max(axis=0)
    if ((largest > 0) & (largest < 1 / LARGEST)).any():
        raise InputError(f"A column's values are all below {1 / LARGEST:g}. Use smaller units.")
    return Rows(values, weight[weight > 0], split.at_random(len(values), 0, folds, seed))


def _checked(values: ArrayLike, name: str) -> Array:
    try:
        array = np.asarray(values).astype(
            float, casting="same_kind" if np.iscomplexobj(values) else "unsafe"
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold real numbers: {error}") from None
    if len(bad := np.argwhere(~(np.abs(array) <= LARGEST))):
        raise InputError(
            f"{name}{bad[0].tolist()} is {array[tuple(bad[0])]}. "
            f"Values must be finite, and at most {LARGEST:g} in size."
        )
    return array

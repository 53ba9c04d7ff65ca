"""Batches of cells on the main objective: the atlas, the test of resonance, and other grids."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from ridgelab.descent.costs import PAIR
from ridgelab.descent.kernels import is_compiled, kernel_for
from ridgelab.descent.method import Method
from ridgelab.explanation.counts import COUNTS, Counts, counted, table
from ridgelab.explanation.outlook import is_hopeless
from ridgelab.numerics.descent.dynamics import detuning
from ridgelab.numerics.descent.objective import Objective
from ridgelab.numerics.descent.problem import Limits, RunSettings


def mapped(
    objective: Objective, method: Method, limits: Limits, alphas: list[float], betas: list[float]
) -> Counts:
    """Run every pair of some α and some β."""
    kernel = kernel_for(method, objective, limits)
    runs = [run for beta in betas for run in kernel.descend(alphas, beta)]
    return counted(runs, alpha=alphas * len(betas), beta=[beta for beta in betas for _ in alphas])


def atlas_tile(
    objective: Objective,
    outlook: pd.DataFrame | None,
    method: Method,
    settings: RunSettings,
    work: int | None,
    alphas: list[float],
    betas: list[float],
    loss_points: int,
    slow_points: int,
    first: int,
    last: int,
) -> Counts:
    """Run the atlas's columns from `first` to `last`. Dearer epochs get a coarser atlas."""
    if not is_compiled(method, objective):
        points = slow_points
    elif objective.is_costly:
        points = loss_points
    else:
        points = len(betas)
    stride = math.ceil((len(betas) - 1) / (points - 1)) if len(betas) > points else 1
    columns = [betas[place] for place in range(first, last + 1) if place % stride == 0]
    if is_hopeless(outlook, "atlas"):
        columns = []
    return mapped(objective, method, settings.limits(objective, work), alphas[::stride], columns)


def resonance(
    objective: Objective,
    outlook: pd.DataFrame | None,
    method: Method,
    settings: RunSettings,
    work: int | None,
    alphas: list[float],
    phases: int,
    beta: float,
) -> Counts:
    """Slide Armijo's ladder of one β past 1/L, by lowering the initial step through one rung."""
    limits = settings.limits(objective, work)
    spectrum = objective.spectrum
    # A step can resonate only with a curvature that stays as it is.
    if not (spectrum and spectrum.is_constant) or is_hopeless(outlook, "atlas"):
        return counted([], alpha=[], beta=[], initial_step=[], detuning=[])

    # Half a spacing off t·L = 1, where the stiffest component would vanish or not by rounding.
    wanted = beta ** ((np.arange(phases) - phases // 2 + 0.5) / phases)
    turns = np.log(wanted / (limits.initial_step * spectrum.lipschitz)) / np.log(beta) % 1
    starts = np.maximum(limits.initial_step * beta**turns, limits.min_step).tolist()
    runs = []
    for start in starts:
        kernel = kernel_for(method, objective, replace(limits, initial_step=start))
        runs += kernel.descend(alphas, beta)
    return counted(
        runs,
        alpha=alphas * phases,
        beta=[beta] * len(runs),
        initial_step=[start for start in starts for _ in alphas],
        detuning=[detuning(start, beta, spectrum.lipschitz) for start in starts for _ in alphas],
    )


def search_grid(
    objective: Objective,
    method: Method,
    settings: RunSettings,
    work: int,
    alphas: list[float],
    betas: list[float],
) -> Counts:
    """Run the grid to the tolerance with another search, if that is compiled for the objective."""
    columns = betas if is_compiled(method, objective) else []
    return mapped(objective, method, settings.limits(objective, work), alphas, columns)


def search_grids(batches: list[Counts], names: list[str], descent: pd.DataFrame) -> pd.DataFrame:
    """Make the table `search_grids`: the main grid, and then those of the searches in `names`."""
    own = descent[descent["mode"] == "fixed_tolerance"][[*PAIR, *COUNTS, "search"]]
    others = (table([batch], PAIR, name) for batch, name in zip(batches, names, strict=True))
    return pd.concat([own, *others], ignore_index=True).assign(direction=descent.direction.iloc[0])

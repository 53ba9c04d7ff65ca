"""What single runs show: why a cell takes the epochs that it does, and how stopping early works."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.descent.cell import Cell, in_exact
from ridgelab.descent.directions import STEEPEST
from ridgelab.descent.kernels.float64 import Matrices
from ridgelab.descent.kernels.history import MEASURES
from ridgelab.descent.objective import HessianSpectrum, Objective
from ridgelab.descent.plugins import Method
from ridgelab.descent.problem import at
from ridgelab.descent.replay import Replay
from ridgelab.descent.run import RunSettings
from ridgelab.descent.tables import LADDERED
from ridgelab.design.dataset import Dataset
from ridgelab.numerics.rows import Array
from ridgelab.numerics.spectrum import Spectrum

WINDOW = 2000
"""The epochs in which to look for a cycle, from the middle of a run, and for oscillation."""
LONGEST_CYCLE = 64
LOCKED = 0.95
"""The share of epochs that must repeat the step of one period earlier."""
SHAKE = 1e-7


def flow_time(spectrum: HessianSpectrum, goal: float) -> float:
    """Return when gradient flow, the limit of tiny steps, has ‖g·exp(−h·T)‖ down to the goal."""
    first = float(np.linalg.norm(spectrum.gradient))
    if first <= goal:
        return 0.0
    low, high = np.log(first / goal) / np.array([spectrum.lipschitz, spectrum.convexity])
    while high > low * (1 + 1e-12):
        middle = np.sqrt(low * high)
        left = spectrum.gradient / goal * np.exp(-spectrum.curvature * middle)
        if np.linalg.norm(left) <= 1:
            high = middle
        else:
            low = middle
    return float(high)


def cycle(later: Array) -> int | None:
    """Return the shortest period with which a stretch of steps repeats, if it does."""
    for period in range(1, min(LONGEST_CYCLE, len(later) // 4) + 1):
        if np.mean(np.abs(later[period:] - later[:-period]) <= 1e-6 * later[period:]) >= LOCKED:
            return period
    return None


def oscillation(grad_norms: Array) -> float:
    """Return the mean change of log₁₀‖∇J‖ from one epoch to the next, over a run's later half."""
    later = grad_norms[len(grad_norms) // 2 :]
    changes = np.abs(np.diff(np.log10(later[later > 0])))
    return float(changes.mean()) if len(changes) else np.nan


def detuning(initial_step: float, beta: float, lipschitz: float) -> float:
    """Return t·L for the rung nearest to 1/L. At exactly 1 it removes the stiffest component."""
    rung = max(round(np.log(initial_step * lipschitz) / -np.log(beta)), 0)
    return float(initial_step * lipschitz * beta**rung)


def shaken(objective: Objective, times: int) -> list[Objective]:
    """Return the objective with its curvatures moved at random, by `SHAKE` of their size."""
    moves = np.random.RandomState(0).uniform(-1, 1, (times, len(objective.start)))
    return [objective.nudged(factors) for factors in 1 + SHAKE * moves]


def power_iterations(spectrum: HessianSpectrum) -> int:
    """Count the products H·v, from the first gradient, until ‖Hv‖/‖v‖ is within 1% of L."""
    shares = spectrum.curvature / spectrum.lipschitz
    vector = spectrum.gradient
    if not vector[shares >= 0.99].any():  # a user would start from a random vector
        vector = np.ones(len(shares))
    products = 0
    while True:
        vector = vector / np.abs(vector).max()
        image = shares * vector
        products += 1
        if not np.linalg.norm(image) < 0.99 * np.linalg.norm(vector):
            return products
        vector = image


def widest_gap(spectrum: HessianSpectrum) -> tuple[int, float, float]:
    """Return how many curvatures lie above their widest gap, and its two ends over L."""
    falling = np.sort(spectrum.curvature)[::-1] / spectrum.lipschitz
    if len(falling) == 1:
        return 1, 1.0, 1.0
    above = int((falling[:-1] / falling[1:]).argmax()) + 1
    return above, float(falling[above - 1]), float(falling[above])


POINTS = 300
ALPHA = 0.5
BETA = 0.5


def early_stopping_table(
    data: Dataset, spectrum: Spectrum, method: Method, settings: RunSettings, noise: float | str
) -> pd.DataFrame:
    """Give the error at some epochs, among them the best and the discrepancy principle's."""
    truth = data.design.truth
    if truth is None or not data.family.is_quadratic:
        return pd.DataFrame({"epoch": 0, "error": 0.0, "within_noise": False}, index=[])
    objective = at(data, spectrum, lam=0.0, start=0, noise=noise)
    cell = in_exact(objective, settings, alpha=ALPHA, beta=BETA, method=method)
    distances = []
    within = []
    for measures, errors in Replay(cell, objective, matrices=None).blocks():
        distances.append(measures[:, MEASURES.index("true_distance")])
        assert objective.misfit is not None
        within.append(objective.misfit.is_met(errors))
    error = np.concatenate(distances) / (np.linalg.norm(truth.weights) or np.nan)
    frame = pd.DataFrame({"error": error, "within_noise": np.concatenate(within)})

    spaced = np.geomspace(1, len(frame), POINTS).astype(int) - 1
    kept = np.union1d(spaced, [np.nan_to_num(error).argmin(), frame.within_noise.argmax()])
    return frame.iloc[kept].rename_axis("epoch").reset_index()


def constants(objective: Objective, settings: RunSettings) -> pd.DataFrame:
    """Make the table `objective`. What follows from the spectrum is NaN if there is none."""
    limits = settings.limits(objective)
    goal = limits.goal(objective)
    spectrum = objective.spectrum
    above, top, bottom = widest_gap(spectrum) if spectrum else np.full(3, np.nan)
    row = {
        "lambda": objective.lam,
        "minimum": objective.minimum,
        "lipschitz": spectrum.lipschitz if spectrum else np.nan,
        "convexity": spectrum.convexity if spectrum else np.nan,
        "first_grad_norm": objective.first_grad_norm,
        "tolerance": goal,
        "flow_time": flow_time(spectrum, goal) if spectrum else np.nan,
        "initial_step": limits.initial_step,
        "family": objective.name,
        "components": len(spectrum.curvature if spectrum else objective.start),
        "above_gap": above,
        "gap_top_l": top,
        "gap_bottom_l": bottom,
        "stop": "discrepancy" if limits.misfit_of(objective) else "gradient",
    }
    return pd.DataFrame([row])


def table(objective: Objective, matrices: Matrices | None, cells: list[Cell]) -> pd.DataFrame:
    """Make the table `dynamics`: each cell's steps, beside the time that gradient flow needs."""
    spectrum = objective.spectrum
    goal = cells[0].limits.goal(objective)
    is_flow = cells[0].direction == STEEPEST and not cells[0].limits.discrepancy
    time = flow_time(spectrum, goal) if spectrum and is_flow else np.nan
    lipschitz = spectrum.lipschitz if spectrum else np.nan
    rows = [_explain(Replay(cell, objective, matrices), time, lipschitz) for cell in cells]
    whole = dict.fromkeys(("lowest_rung", "highest_rung", "cycle_length"), "Int64")
    return pd.DataFrame(rows).astype(whole)


def _explain(replay: Replay, time: float, lipschitz: float) -> dict[str, Any]:
    cell = replay.cell
    steps = _summarise(replay)
    early, _ = replay.history(most=WINDOW)
    is_laddered = cell.search in LADDERED
    off_resonance = np.nan
    if is_laddered and replay.objective.spectrum:
        off_resonance = detuning(cell.limits.initial_step, cell.beta, lipschitz)
    return {
        "alpha": cell.alpha,
        "beta": cell.beta,
        "status": cell.run.status.value,
        "epochs": cell.run.epochs,
        "predicted_epochs": time / steps.mean,
        "mean_step_l": steps.mean * lipschitz,
        "step_variation": steps.deviation / steps.mean,
        "lowest_rung": min(steps.rungs, default=None),
        "highest_rung": max(steps.rungs, default=None),
        "rungs_used": len(steps.rungs) if is_laddered else np.nan,
        "locked": steps.period is not None,
        "cycle_length": steps.period,
        "detuning": off_resonance,
        "oscillation": oscillation(early.grad_norm.to_numpy()),
        "search": cell.search,
    }


@dataclass(frozen=True)
class _Steps:
    mean: float
    deviation: float

    rungs: set[int]
    """Those that were used, if the search has a ladder."""

    period: int | None
    """That with which the steps repeat from the middle of the run on, if they do."""


def _summarise(replay: Replay) -> _Steps:
    """Go through a run's steps a stage at a time."""
    cell = replay.cell
    rungs = set[int]()
    moments = []
    later = np.empty(0)
    to_middle = cell.run.epochs // 2
    for steps in filter(len, replay.steps()):
        if cell.search in LADDERED:
            powers = np.log(np.unique(steps) / cell.limits.initial_step) / np.log(cell.beta)
            rungs.update(np.rint(powers).astype(int))
        moments.append((len(steps) / cell.run.epochs, steps.mean(), steps.var()))
        later = np.append(later, steps[to_middle:][: WINDOW - len(later)])
        to_middle = max(to_middle - len(steps), 0)
    shares, means, variances = np.array(moments or [(np.nan, np.nan, np.nan)], float).T
    mean = shares @ means
    deviation = np.sqrt(shares @ (variances + np.square(means - mean)))
    return _Steps(mean=mean, deviation=deviation, rungs=rungs, period=cycle(later))

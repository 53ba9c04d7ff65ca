"""Why each cell takes the epochs that it does."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.descent.cell import Cell
from ridgelab.descent.costs import LADDERED
from ridgelab.descent.replay import Replay
from ridgelab.numerics.descent import dynamics
from ridgelab.numerics.descent.directions import STEEPEST
from ridgelab.numerics.descent.float64 import Matrices
from ridgelab.numerics.descent.objective import Objective
from ridgelab.numerics.descent.problem import RunSettings


def constants(objective: Objective, settings: RunSettings) -> pd.DataFrame:
    """Make the table `objective`. What follows from the spectrum is NaN if there is none."""
    limits = settings.limits(objective)
    goal = limits.goal(objective)
    spectrum = objective.spectrum
    above, top, bottom = dynamics.widest_gap(spectrum) if spectrum else np.full(3, np.nan)
    row = {
        "lambda": objective.lam,
        "minimum": objective.minimum,
        "lipschitz": spectrum.lipschitz if spectrum else np.nan,
        "convexity": spectrum.convexity if spectrum else np.nan,
        "first_grad_norm": objective.first_grad_norm,
        "tolerance": goal,
        "flow_time": dynamics.flow_time(spectrum, goal) if spectrum else np.nan,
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
    flow_time = dynamics.flow_time(spectrum, goal) if spectrum and is_flow else np.nan
    lipschitz = spectrum.lipschitz if spectrum else np.nan
    rows = [_explain(Replay(cell, objective, matrices), flow_time, lipschitz) for cell in cells]
    whole = dict.fromkeys(("lowest_rung", "highest_rung", "cycle_length"), "Int64")
    return pd.DataFrame(rows).astype(whole)


def _explain(replay: Replay, flow_time: float, lipschitz: float) -> dict[str, Any]:
    cell = replay.cell
    steps = _summarise(replay)
    early, _ = replay.history(most=dynamics.WINDOW)
    is_laddered = cell.search in LADDERED
    detuning = np.nan
    if is_laddered and replay.objective.spectrum:
        detuning = dynamics.detuning(cell.limits.initial_step, cell.beta, lipschitz)
    return {
        "alpha": cell.alpha,
        "beta": cell.beta,
        "status": cell.run.status.value,
        "epochs": cell.run.epochs,
        "predicted_epochs": flow_time / steps.mean,
        "mean_step_l": steps.mean * lipschitz,
        "step_variation": steps.deviation / steps.mean,
        "lowest_rung": min(steps.rungs, default=None),
        "highest_rung": max(steps.rungs, default=None),
        "rungs_used": len(steps.rungs) if is_laddered else np.nan,
        "locked": steps.period is not None,
        "cycle_length": steps.period,
        "detuning": detuning,
        "oscillation": dynamics.oscillation(early.grad_norm.to_numpy()),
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
        later = np.append(later, steps[to_middle:][: dynamics.WINDOW - len(later)])
        to_middle = max(to_middle - len(steps), 0)
    shares, means, variances = np.array(moments or [(np.nan, np.nan, np.nan)], float).T
    mean = shares @ means
    deviation = np.sqrt(shares @ (variances + np.square(means - mean)))
    return _Steps(mean=mean, deviation=deviation, rungs=rungs, period=dynamics.cycle(later))

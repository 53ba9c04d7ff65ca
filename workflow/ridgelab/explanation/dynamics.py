"""Why each cell takes the epochs that it does."""

from typing import Any

import numpy as np
import pandas as pd

from ridgelab import families
from ridgelab.descent.cell import Cell
from ridgelab.descent.costs import LADDERED
from ridgelab.descent.replay import Replay
from ridgelab.numerics.descent import dynamics
from ridgelab.numerics.descent.float64 import Matrices
from ridgelab.numerics.descent.problem import Quadratic, Terms


def objective(problem: Quadratic, terms: Terms) -> pd.DataFrame:
    limits, gap = terms.on(problem), dynamics.widest_gap(problem)
    constants = {
        "lambda": problem.lam,
        "minimum": problem.minimum,
        "lipschitz": problem.lipschitz,
        "convexity": problem.curvature.min(),
        "first_grad_norm": np.linalg.norm(problem.gradient),
        "tolerance": limits.goal(problem),
        "flow_time": dynamics.flow_time(problem, limits.goal(problem)),
        "initial_step": limits.initial_step,
        "family": problem.curved.loss.name if problem.curved else families.DEFAULT,
        "components": len(problem.curvature),
        **dict(zip(("above_gap", "gap_top_l", "gap_bottom_l"), gap, strict=True)),
    }
    return pd.DataFrame([constants])


def table(problem: Quadratic, matrices: Matrices | None, cells: list[Cell]) -> pd.DataFrame:
    flow_time = dynamics.flow_time(problem, cells[0].limits.goal(problem))
    frame = pd.DataFrame([_explain(Replay(cell, problem, matrices), flow_time) for cell in cells])
    return frame.astype(dict.fromkeys(("lowest_rung", "highest_rung", "cycle_length"), "Int64"))


def _explain(replay: Replay, flow_time: float) -> dict[str, Any]:
    cell, run, lipschitz = replay.cell, replay.cell.run, replay.problem.lipschitz
    laddered, start = cell.search in LADDERED, cell.limits.initial_step
    later, to_middle, used, moments = np.empty(0), run.epochs // 2, set[int](), []
    for steps in filter(len, replay.steps()):
        if laddered:
            used.update(np.rint(np.log(np.unique(steps) / start) / np.log(cell.beta)).astype(int))
        moments.append((len(steps) / run.epochs, steps.mean(), steps.var()))
        later = np.append(later, steps[to_middle:][: dynamics.WINDOW - len(later)])
        to_middle = max(to_middle - len(steps), 0)
    shares, means, variances = np.array(moments or [(np.nan, np.nan, np.nan)], float).T
    mean, period = shares @ means, dynamics.cycle(later)
    early, _ = replay.history(most=dynamics.WINDOW)
    return {
        "alpha": cell.alpha,
        "beta": cell.beta,
        "status": run.status.value,
        "epochs": run.epochs,
        "predicted_epochs": flow_time / mean,
        "mean_step_l": mean * lipschitz,
        "step_variation": np.sqrt(shares @ (variances + np.square(means - mean))) / mean,
        "lowest_rung": min(used, default=None),
        "highest_rung": max(used, default=None),
        "rungs_used": len(used) if laddered else np.nan,
        "locked": period is not None,
        "cycle_length": period,
        "detuning": dynamics.detuning(start, cell.beta, lipschitz) if laddered else np.nan,
        "oscillation": dynamics.oscillation(early.grad_norm.to_numpy()),
        "search": cell.search,
    }

"""Why each cell takes the epochs that it does."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.numerics.descent import dynamics
from ridgelab.numerics.descent.problem import Limits
from ridgelab.storage.runs import read_problem, read_run
from ridgelab.tables.publish import Tables
from ridgelab.tables.replay import Replayer


def objective(problem: Path, limits: dict[str, Any]) -> Tables:
    quadratic, stop = read_problem(problem), Limits(**limits)
    constants = {
        "lambda": quadratic.lam,
        "minimum": quadratic.minimum,
        "lipschitz": quadratic.lipschitz,
        "convexity": quadratic.curvature.min(),
        "first_grad_norm": np.linalg.norm(quadratic.gradient),
        "tolerance": stop.goal(quadratic),
        "flow_time": dynamics.flow_time(quadratic, stop.goal(quadratic)),
        "initial_step": stop.initial_step,
    }
    return {"objective": pd.DataFrame([constants])}


def aggregate(data: list[Path], spectrum: Path, problem: Path, cells: list[Path]) -> Tables:
    replayer = Replayer(data, spectrum, problem)
    goal = Limits(**read_run(cells[0])[0]["limits"]).goal(replayer.problem)
    flow_time = dynamics.flow_time(replayer.problem, goal)
    frame = pd.DataFrame([_explain(replayer, path, flow_time) for path in cells])
    whole = dict.fromkeys(("lowest_rung", "highest_rung", "cycle_length"), "Int64")
    return {"dynamics": frame.astype(whole)}


def _explain(replayer: Replayer, path: Path, flow_time: float) -> dict[str, Any]:
    cell, run = read_run(path)
    limits, lipschitz = Limits(**cell["limits"]), replayer.problem.lipschitz
    steps = limits.ladder(cell["beta"])[run.rungs] if run.epochs else np.array([np.nan])
    rungs, period = np.unique(run.rungs).tolist(), dynamics.cycle(run.rungs)
    early = replayer.history(path, dynamics.WINDOW)
    return {
        "alpha": cell["alpha"],
        "beta": cell["beta"],
        "status": run.status.value,
        "epochs": run.epochs,
        "predicted_epochs": flow_time / steps.mean(),
        "mean_step_l": steps.mean() * lipschitz,
        "step_variation": steps.std() / steps.mean(),
        "lowest_rung": min(rungs, default=None),
        "highest_rung": max(rungs, default=None),
        "rungs_used": len(rungs),
        "locked": period is not None,
        "cycle_length": period,
        "detuning": dynamics.detuning(limits.initial_step, cell["beta"], lipschitz),
        "oscillation": dynamics.oscillation(early.grad_norm),
    }

"""Every baseline, on the objective and tolerance of the descent grid."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.engine.tables import Tables
from ridgelab.numerics.descent.baselines import BASELINES, Given
from ridgelab.numerics.descent.loop import Loop
from ridgelab.numerics.descent.objective import Objective
from ridgelab.numerics.descent.problem import RunSettings
from ridgelab.numerics.descent.run import Run, Status

COSTLY_WORK = 5_000_000
"""What one baseline may spend on an objective that reads its rows."""

GROWTH = 1.02
"""A history has every early epoch, and later ones this factor apart."""


@dataclass(frozen=True)
class Outcome:
    """How one baseline ended. `history` has rows of epoch, calls, gap and gradient norm."""

    end: dict[str, Any]
    history: list[tuple[int, int, float, float]]


def run(
    objective: Objective, settings: RunSettings, alpha: float, beta: float, memory: int
) -> list[Outcome]:
    """Run each baseline for which the objective has what it needs."""
    limits = settings.limits(objective, COSTLY_WORK if objective.is_costly else None)
    goal = limits.goal(objective)
    given = Given(
        objective=objective,
        alpha=alpha,
        beta=beta,
        initial_step=limits.initial_step,
        min_step=limits.min_step,
        memory=memory,
    )
    outcomes = []
    for name, make in BASELINES.items():
        if baseline := make(given):
            loop = Loop(
                objective,
                baseline.direction,
                baseline.search,
                goal=goal,
                min_step=baseline.min_step,
                misfit=limits.misfit_of(objective),
            )
            outcomes.append(_followed(name, loop, limits.max_epochs))
    return outcomes


def _followed(name: str, loop: Loop, max_epochs: int) -> Outcome:
    """Take a loop to its end, stopping on the way to write its history."""
    so_far = loop.until(0)
    by_epoch = {so_far.epochs: _measures(loop, so_far)}
    while so_far.status == Status.MAX_EPOCHS and so_far.epochs < max_epochs:
        so_far = loop.until(min(int(so_far.epochs * GROWTH) + 1, max_epochs))
        by_epoch[so_far.epochs] = _measures(loop, so_far)
    end = {
        "method": name,
        "status": so_far.status,
        "epochs": so_far.epochs,
        **loop.calls,
        "grad_norm": so_far.grad_norm,
        "distance": so_far.distance,
        "calls": so_far.calls,
    }
    return Outcome(end, list(by_epoch.values()))


def _measures(loop: Loop, so_far: Run) -> tuple[int, int, float, float]:
    gap = math.inf
    if so_far.status != Status.DIVERGED:
        with np.errstate(over="ignore", invalid="ignore"):  # J may overflow before its gradient
            _, (gap,) = loop.objective.levels(loop.objective.errors(loop.point[None]))
    return so_far.epochs, so_far.calls, gap, so_far.grad_norm


def tables(outcomes: tuple[Outcome, ...]) -> Tables:
    """Make the tables `solvers` and `solver_histories`."""
    drawn = [(outcome.end["method"], *row) for outcome in outcomes for row in outcome.history]
    columns = ["method", "epoch", "calls", "gap", "grad_norm"]
    return {
        "solvers": pd.DataFrame([outcome.end for outcome in outcomes]),
        "solver_histories": pd.DataFrame(drawn, columns=columns),
    }

"""Untuned methods to compare a line search with, and the step that runs them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.descent.directions import Direction, Momentum
from ridgelab.descent.loop import Loop
from ridgelab.descent.objective import HessianSpectrum, Line, LineSearch, Objective
from ridgelab.descent.run import Limits, Run, RunSettings, Status
from ridgelab.descent.searches import SEARCHES, Wolfe
from ridgelab.numerics.rows import Array
from ridgelab.workflow.tables import Tables

NO_FLOOR = 1e-300


@dataclass(frozen=True)
class Given:
    """What a baseline may know for nothing: the objective, and the settings of the searches."""

    objective: Objective
    alpha: float
    beta: float
    limits: Limits
    memory: int

    @property
    def size(self) -> int:
        """The length of the objective's vectors."""
        return len(self.objective.start)


@dataclass(frozen=True)
class Baseline:
    """A search and a direction, ready for one run."""

    search: LineSearch
    direction: Direction | None = None
    """None stands for steepest descent."""

    min_step: float = NO_FLOOR
    """A floor is for searches that backtrack. Any other step stands, however short."""


class HeavyBall(Momentum):
    """Polyak's momentum, with no safeguard."""

    def keep_downhill(self, gradient: Array, direction: Array) -> None:
        """Leave the direction as it is, as the textbook does."""


class Conjugate(Direction):
    """Fletcher and Reeves's momentum: gᵀg over its previous value."""

    def choose(self, gradient: Array, move: Array, direction: Array) -> None:
        squared = gradient @ gradient
        direction *= squared / (self.products[0] or 1.0)
        direction -= gradient
        self.products[0] = squared


class Nesterov(Direction):
    """Take each gradient ahead of the last point, by a constant `momentum` times the last move."""

    def look_ahead(self, point: Array, gradient: Array) -> bool:
        move = point - self.last
        self.last[:] = point
        point += self.momentum * move
        return True


@dataclass(frozen=True)
class Fixed:
    """A search that takes a step of one length in every epoch."""

    length: float

    def step(self, line: Line, state: None) -> tuple[float, None]:
        """Return the fixed step, without looking at the line."""
        return self.length, None


class Exact:
    """The minimum of a parabola."""

    def step(self, line: Line, state: None) -> tuple[float, None]:
        """Return the step to the minimum. Its product H·d also updates the gradient."""
        return line.rate / line.curvature(), None


class BarzilaiBorwein:
    """t = sᵀs / sᵀ(g − g_previous), where s is the last move. The first step is exact."""

    def step(
        self, line: Line, state: tuple[Array, Array] | None
    ) -> tuple[float, tuple[Array, Array]]:
        """Return the step. The state is the last move, and the gradient before it."""
        if state is None:
            t = line.rate / line.curvature()
            line.carries_gradient = False  # it takes every gradient anew, on any loss
        else:
            move, previous = state
            with np.errstate(divide="ignore"):  # where a loss is straight, the run diverges
                t = float(move @ move / (move @ (line.gradient - previous)))
        return t, (t * line.direction, line.gradient)


def _fixed_step(given: Given) -> Baseline | None:
    spectrum = given.objective.spectrum
    return Baseline(Fixed(1 / spectrum.lipschitz)) if spectrum else None


def _optimal_fixed_step(given: Given) -> Baseline | None:
    spectrum = given.objective.spectrum
    return Baseline(Fixed(2 / (spectrum.lipschitz + spectrum.convexity))) if spectrum else None


def _nesterov(given: Given) -> Baseline | None:
    spectrum = given.objective.spectrum
    if spectrum is None:
        return None
    direction = Nesterov.of(given.size, momentum=_best_rate(spectrum))
    direction.last[:] = given.objective.start
    return Baseline(Fixed(1 / spectrum.lipschitz), direction)


def _heavy_ball(given: Given) -> Baseline | None:
    spectrum = given.objective.spectrum
    if spectrum is None:
        return None
    step = 4 / (math.sqrt(spectrum.lipschitz) + math.sqrt(spectrum.convexity)) ** 2
    return Baseline(Fixed(step), HeavyBall.of(given.size, momentum=_best_rate(spectrum) ** 2))


def _best_rate(spectrum: HessianSpectrum) -> float:
    """Return (√κ − 1)/(√κ + 1), where κ = L/μ."""
    root = math.sqrt(spectrum.lipschitz / spectrum.convexity)
    return (root - 1) / (root + 1)


def _exact(given: Given, direction: Direction) -> Baseline | None:
    """J is a parabola along a line only if its Hessian is constant."""
    spectrum = given.objective.spectrum
    return Baseline(Exact(), direction) if spectrum and spectrum.is_constant else None


def _backtracking(given: Given, name: str) -> Baseline:
    search = SEARCHES[name].of(given.alpha, given.beta, given.limits, given.memory)
    return Baseline(search, min_step=given.limits.min_step)


def _wolfe(given: Given) -> Baseline:
    """Return Wolfe's search with the usual c₁ and c₂."""
    search = Wolfe.of(alpha=1e-4, beta=0.9, limits=given.limits)
    return Baseline(search, min_step=given.limits.min_step)


BASELINES: dict[str, Callable[[Given], Baseline | None]] = {
    "fixed_step": _fixed_step,
    "optimal_fixed_step": _optimal_fixed_step,
    "exact_line_search": lambda given: _exact(given, Direction.of(given.size)),
    "armijo": lambda given: _backtracking(given, "armijo"),
    "armijo_warm_start": lambda given: _backtracking(given, "warm"),
    "barzilai_borwein": lambda given: Baseline(BarzilaiBorwein()),
    "nesterov": _nesterov,
    "conjugate_gradient": lambda given: _exact(given, Conjugate.of(given.size)),
    "heavy_ball": _heavy_ball,
    "adaptive": lambda given: _backtracking(given, "adaptive"),
    "nonmonotone": lambda given: _backtracking(given, "nonmonotone"),
    "wolfe": _wolfe,
}
"""Each gives None if the objective lacks what it needs."""


COSTLY_WORK = 5_000_000
"""What one baseline may spend on an objective that reads its rows."""

GROWTH = 1.02
"""A history has every early epoch, and later ones this factor apart."""


@dataclass(frozen=True)
class BaselineRun:
    """How one baseline ended. `history` has rows of epoch, calls, gap and gradient norm."""

    end: dict[str, Any]
    history: list[tuple[int, int, float, float]]


def run(
    objective: Objective, settings: RunSettings, alpha: float, beta: float, memory: int
) -> list[BaselineRun]:
    """Run each baseline for which the objective has what it needs."""
    limits = settings.limits(objective, COSTLY_WORK if objective.is_costly else None)
    goal = limits.goal(objective)
    given = Given(
        objective=objective,
        alpha=alpha,
        beta=beta,
        limits=limits,
        memory=memory,
    )
    outcomes = []
    for name, make in BASELINES.items():
        if baseline := make(given):
            loop = Loop(
                objective,
                baseline.direction or Direction.of(given.size),
                baseline.search,
                goal=goal,
                min_step=baseline.min_step,
                misfit=limits.misfit_of(objective),
            )
            outcomes.append(_followed(name, loop, limits.max_epochs))
    return outcomes


def _followed(name: str, loop: Loop, max_epochs: int) -> BaselineRun:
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
    return BaselineRun(end, list(by_epoch.values()))


def _measures(loop: Loop, so_far: Run) -> tuple[int, int, float, float]:
    gap = math.inf
    if so_far.status != Status.DIVERGED:
        with np.errstate(over="ignore", invalid="ignore"):  # J may overflow before its gradient
            _, (gap,) = loop.objective.levels(loop.objective.errors(loop.point[None]))
    return so_far.epochs, so_far.calls, gap, so_far.grad_norm


def tables(outcomes: tuple[BaselineRun, ...]) -> Tables:
    """Make the tables `solvers` and `solver_histories`."""
    drawn = [(outcome.end["method"], *row) for outcome in outcomes for row in outcome.history]
    columns = ["method", "epoch", "calls", "gap", "grad_norm"]
    return {
        "solvers": pd.DataFrame([outcome.end for outcome in outcomes]),
        "solver_histories": pd.DataFrame(drawn, columns=columns),
    }

"""Untuned methods to compare a line search with. Each is a direction and a search."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from ridgelab.numerics.descent.directions import Direction
from ridgelab.numerics.descent.line import Line, Search
from ridgelab.numerics.descent.objective import HessianSpectrum, Objective
from ridgelab.numerics.descent.searches import SEARCHES, Wolfe
from ridgelab.numerics.rows import Array

NO_FLOOR = 1e-300


@dataclass(frozen=True)
class Given:
    """What a baseline may know for nothing: the objective, and the settings of the searches."""

    objective: Objective
    alpha: float
    beta: float
    initial_step: float
    min_step: float
    memory: int


@dataclass(frozen=True)
class Baseline:
    """A search and a direction, ready for one run."""

    search: Search
    direction: Direction = field(default_factory=Direction)

    min_step: float = NO_FLOOR
    """A floor is for searches that backtrack. Any other step stands, however short."""


class HeavyBall(Direction):
    """Polyak's momentum, with no safeguard: d = −g + `momentum`·d_previous."""

    last: Array | None = None

    def __init__(self, momentum: float = 0.0) -> None:
        self.momentum = momentum

    def choose(self, gradient: Array, move: Array | None) -> Array:
        self.last = -gradient if self.last is None else self.momentum * self.last - gradient
        return self.last


class Conjugate(HeavyBall):
    """Fletcher and Reeves's momentum: gᵀg over its previous value."""

    squared = 1.0

    def choose(self, gradient: Array, move: Array | None) -> Array:
        squared = float(gradient @ gradient)
        self.momentum = squared / self.squared
        self.squared = squared
        return super().choose(gradient, move)


@dataclass
class Nesterov(Direction):
    """Take each gradient ahead of the last point, by `momentum` times the last move."""

    momentum: float
    last: Array

    def move(self, point: Array) -> Array:
        ahead = point + self.momentum * (point - self.last)
        self.last = point
        return ahead


@dataclass(frozen=True)
class Fixed:
    """The same step in every epoch."""

    length: float

    def step(self, line: Line, state: None) -> tuple[float, None]:
        """Return that step, without looking at the line."""
        return self.length, None


class Exact:
    """The minimum of a parabola."""

    def step(self, line: Line, state: None) -> tuple[float, None]:
        """Return that minimum. The product H·d that finds it also updates the gradient."""
        return line.rate / line.curvature(), None


class BarzilaiBorwein:
    """t = sᵀs / sᵀ(g − g_previous), where s is the last move. The first step is exact."""

    def step(
        self, line: Line, state: tuple[Array, Array] | None
    ) -> tuple[float, tuple[Array, Array]]:
        """Return that step. The state is the last move, and the gradient before it."""
        if state is None:
            t = line.rate / line.curvature()
            line.carries_gradient = False  # it takes every gradient anew, on any loss
        else:
            move, previous = state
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
    direction = Nesterov(momentum=_best_rate(spectrum), last=given.objective.start)
    return Baseline(Fixed(1 / spectrum.lipschitz), direction)


def _heavy_ball(given: Given) -> Baseline | None:
    spectrum = given.objective.spectrum
    if spectrum is None:
        return None
    step = 4 / (math.sqrt(spectrum.lipschitz) + math.sqrt(spectrum.convexity)) ** 2
    return Baseline(Fixed(step), HeavyBall(_best_rate(spectrum) ** 2))


def _best_rate(spectrum: HessianSpectrum) -> float:
    """Return (√κ − 1)/(√κ + 1), where κ = L/μ."""
    root = math.sqrt(spectrum.lipschitz / spectrum.convexity)
    return (root - 1) / (root + 1)


def _exact(given: Given, direction: Direction) -> Baseline | None:
    """J is a parabola along a line only if its Hessian is constant."""
    spectrum = given.objective.spectrum
    return Baseline(Exact(), direction) if spectrum and spectrum.is_constant else None


def _backtracking(given: Given, name: str) -> Baseline:
    search = SEARCHES[name](given.alpha, given.beta, given.initial_step, given.memory)
    return Baseline(search, min_step=given.min_step)


def _wolfe(given: Given) -> Baseline:
    """It has the usual c₁ and c₂."""
    search = Wolfe(alpha=1e-4, beta=0.9, initial_step=given.initial_step)
    return Baseline(search, min_step=given.min_step)


BASELINES: dict[str, Callable[[Given], Baseline | None]] = {
    "fixed_step": _fixed_step,
    "optimal_fixed_step": _optimal_fixed_step,
    "exact_line_search": lambda given: _exact(given, Direction()),
    "armijo": lambda given: _backtracking(given, "armijo"),
    "armijo_warm_start": lambda given: _backtracking(given, "warm"),
    "barzilai_borwein": lambda given: Baseline(BarzilaiBorwein()),
    "nesterov": _nesterov,
    "conjugate_gradient": lambda given: _exact(given, Conjugate()),
    "heavy_ball": _heavy_ball,
    "adaptive": lambda given: _backtracking(given, "adaptive"),
    "nonmonotone": lambda given: _backtracking(given, "nonmonotone"),
    "wolfe": _wolfe,
}
"""Each gives None if the objective lacks what it needs."""

"""What descent solves, how it is configured, and what it returns."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np

from ridgelab.errors import InputError
from ridgelab.numerics.descent.curved import Curved
from ridgelab.numerics.glm.newton import Solution
from ridgelab.numerics.linear import ridge
from ridgelab.numerics.linear.spectrum import Spectrum
from ridgelab.numerics.linear.svd import svd
from ridgelab.numerics.rows import Array

WORST_CONDITION = 1e60
MAX_RUNGS = 100_000
STAGE = 1_000_000
"""A run that keeps its rungs goes this many epochs at a time, so that its memory has a bound."""


class Status(StrEnum):
    CONVERGED = "converged"
    MAX_EPOCHS = "max_epochs"
    STEP_UNDERFLOW = "step_underflow"
    STALLED = "stalled"
    DIVERGED = "diverged"


STATUSES = list(Status)
CONVERGED, MAX_EPOCHS, STEP_UNDERFLOW, STALLED = range(4)
"""Compiled kernels return a status as its position in `STATUSES`."""


@dataclass(frozen=True, eq=False)
class Quadratic:
    """J(w) = ‖Zw − y‖² + λ‖w‖² in the basis V, where its Hessian is diag(`curvature`).

    Descent begins at `start`, or at 0. What a starting point has `outside` the span of V is given
    in the fitted coordinates. A penalty makes it one more component; without one it stays.

    For another loss, J itself is `curved`, and this is the quadratic that it nears at its minimum.
    """

    lam: float
    curvature: Array
    solution: Array
    minimum: float
    start: Array | None = None
    outside: Array | None = None
    curved: Curved | None = None

    @property
    def error(self) -> Array:
        """w − w* at the start."""
        return -self.solution if self.start is None else self.start - self.solution

    @property
    def gradient(self) -> Array:
        """The gradient at the start."""
        return (
            self.curved.first_gradient @ self.curved.axes
            if self.curved
            else self.curvature * self.error
        )

    def gaps(self, errors: Array) -> Array:
        """Return J − J(w*) for each row of w − w*."""
        return self.curved.gaps(errors) if self.curved else np.square(errors) @ self.curvature / 2

    def basis(self, v: Array) -> Array:
        if self.outside is None or not self.lam:
            return v
        return np.column_stack([v, self.outside / np.linalg.norm(self.outside)])

    @property
    def resting(self) -> Array | float:
        """The part of w, in the fitted coordinates, that descent never moves."""
        return 0.0 if self.outside is None or self.lam else self.outside

    def coefficients(self, spectrum: Spectrum, errors: Array) -> Array:
        """Return w in original units, for each row of w − w*."""
        if self.curved:
            return (self.solution + errors)[..., : spectrum.p] / spectrum.scale
        within = replace(spectrum, v=self.basis(spectrum.v))
        return within.in_original_units(self.solution + errors) + self.resting / spectrum.scale

    @cached_property
    def lipschitz(self) -> float:
        return float(self.curvature.max())

    @property
    def entries(self) -> int:
        return max(self.curved.x.size, 5000) if self.curved else 0

    def affords(self, work: int | None) -> int | None:
        """Return the epochs that `work` updates of a component buy. Below 50, none is cheaper.

        Another loss takes far longer, and gets as many entries of X for 50 times the work.
        """
        if self.curved:
            return work and max(50 * work // self.entries, 1)
        return work and work // max(len(self.curvature), 50)


def quadratic(spectrum: Spectrum, lam: float, start: float | list[float] = 0) -> Quadratic:
    """`start` has coefficients in original units: one for all features, or one for each."""
    if spectrum.rank == 0:
        raise InputError("Every feature is constant on the training rows: there is nothing to fit.")
    if not ridge.has_minimum(spectrum, lam):
        allowed = f"above {-(spectrum.sigma[-1] ** 2):.6g}" if spectrum.full_rank else "at least 0"
        raise InputError(
            f"At λ = {lam:g} the objective has no minimum to descend to. "
            f"For this data, descent.lambda must be {allowed}."
        )
    curvature = 2 * (spectrum.sigma**2 + lam)
    solution = ridge.components(spectrum, np.array([lam]))[0]
    minimum = spectrum.residual + (2 * lam * spectrum.projection**2 / curvature).sum()
    problem = Quadratic(lam, curvature, solution, float(minimum))
    if np.any(start):
        problem = _from(np.array(start) * spectrum.scale, problem, spectrum)
    if problem.lipschitz > WORST_CONDITION * problem.curvature.min():
        raise InputError(
            f"Descent handles condition numbers up to {WORST_CONDITION:g}. "
            "Raise descent.lambda, or set data.standardize to true."
        )
    return problem


def around(fit: Solution, z: Array, spectrum: Spectrum, start: float | list[float]) -> Quadratic:
    """Pose another loss on the fitted features `z`. Descent finds its intercept too, from 0."""
    sample, constant, slopes = fit.rows, int(spectrum.intercept), fit.coefficients[1:]
    x, penalty = np.column_stack([z, np.ones((len(z), constant))]), np.full(spectrum.p, fit.lam)
    penalty[list(spectrum.unpenalized)] = 0
    level = fit.coefficients[0] + slopes @ spectrum.train.mean[:-1]
    solution, penalty = (
        np.append(slopes * spectrum.scale, [level] * constant),
        np.pad(penalty, (0, constant)),
    )
    point = np.pad(np.array(start) * spectrum.scale, (0, constant))
    roots = np.sqrt(sample.weights * sample.loss.curvature(fit.eta, sample.y))
    factor: Any = np.linalg.qr(np.vstack([x * roots[:, None], np.diag(np.sqrt(penalty))]), mode="r")
    _, sigma, axes = svd(factor)
    kept, rows = sigma > 1e-14 * sigma[0], (x, sample.y, sample.weights, fit.eta, penalty)
    curved = Curved(sample.loss, *rows, axes[kept].T, point - solution, solution)
    minimum = sample.deviance(fit.eta) * sample.weights.sum() + penalty @ solution**2
    return Quadratic(fit.lam, 2 * sigma[kept] ** 2, solution, float(minimum), point, None, curved)


def _from(point: Array, problem: Quadratic, spectrum: Spectrum) -> Quadratic:
    start = point @ spectrum.v
    outside = point - spectrum.v @ start
    if (size := np.linalg.norm(outside)) <= 1e-12 * np.linalg.norm(point) or spectrum.full_rank:
        return replace(problem, start=start)
    if not problem.lam:
        return replace(problem, start=start, outside=outside)
    curvature, solution = (
        np.append(problem.curvature, 2 * problem.lam),
        np.append(problem.solution, 0),
    )
    return Quadratic(
        problem.lam, curvature, solution, problem.minimum, np.append(start, size), outside
    )


@dataclass(frozen=True)
class Limits:
    """Where each line search starts and gives up, and when a run ends.

    A `relative` tolerance is a multiple of the first gradient norm.
    """

    initial_step: float
    min_step: float
    max_epochs: int
    tolerance: float
    relative: bool = False

    def goal(self, problem: Quadratic) -> float:
        """Return the gradient norm at which a run has converged."""
        return self.tolerance * (float(np.linalg.norm(problem.gradient)) if self.relative else 1.0)

    def within(self, affordable: int | None) -> "Limits":
        """Lower the cap to the epochs that a budget affords, if there is one."""
        if affordable is None or affordable >= self.max_epochs:
            return self
        return replace(self, max_epochs=max(affordable, 1))

    def ladder(self, beta: float) -> Array:
        """Return the steps s, sβ, sβ², … down to the floor, rounded as a loop would round them."""
        count = int((math.log(self.min_step) - math.log(self.initial_step)) / math.log(beta)) + 2
        if count > MAX_RUNGS + 2:
            raise InputError(
                f"At β = {beta}, a line search has over {MAX_RUNGS:,} steps between "
                "descent.initial_step and descent.min_step. Use a smaller β."
            )
        factors = np.full(count + 1, float(beta))
        factors[0] = self.initial_step
        steps = factors.cumprod()
        return steps[steps >= self.min_step]

    def steps(self, beta: float, run: "Run") -> Array:
        """Return the steps that a run has kept, in either form."""
        return self.ladder(beta)[run.rungs] if len(run.rungs) else run.steps


@dataclass(frozen=True)
class Terms:
    """Limits as a config gives them. The initial step may be a multiple of 1/L, as in "10/L"."""

    initial_step: float | str
    min_step: float
    max_epochs: int
    tolerance: float
    relative: bool = False
    max_work: int | None = None

    def on(self, problem: Quadratic, work: int | None = None) -> Limits:
        """Return the limits of runs on one problem, each of which may spend `work`."""
        if isinstance(step := self.initial_step, str):
            step = float(step.removesuffix("/L")) / problem.lipschitz
        if not self.min_step <= step < np.inf:
            raise InputError(
                f"descent.initial_step, {self.initial_step}, is {step:.3g} here. It must be finite "
                f"and at least descent.min_step, which is {self.min_step:g}."
            )
        limits = Limits(step, self.min_step, self.max_epochs, self.tolerance, self.relative)
        if problem.curved and self.max_work:
            limits = limits.within(self.max_work // problem.entries)
        return limits.within(problem.affords(work))


@dataclass(frozen=True)
class Run:
    """How a run ended. A backtrack is a trial step that was not taken.

    As far as they are kept, Armijo's kernels give `rungs`, the backtracks of each epoch, and the
    other loops give `steps`. `surplus` counts the calls beyond those of plain backtracking.
    """

    status: Status
    epochs: int
    backtracks: int
    grad_norm: float
    distance: float
    rungs: Array = field(default_factory=lambda: np.empty(0, np.uint32))
    steps: Array = field(default_factory=lambda: np.empty(0))
    surplus: int = 0

    @property
    def calls(self) -> int:
        """J at each trial, ∇J at each iterate, and J at the start if any trial needed it."""
        trials = self.epochs + self.backtracks
        return trials + bool(trials) + self.epochs + 1 + self.surplus

    def counts_only(self) -> "Run":
        return replace(self, rungs=np.empty(0, np.uint32), steps=np.empty(0))

    def costing(self, calls: int) -> "Run":
        return replace(self, surplus=self.surplus + calls - self.calls)


def in_stages(advance: Callable[[int], Run], max_epochs: int) -> Iterator[Run]:
    """Yield a run's stages. `advance` takes up to so many more epochs, and keeps their rungs."""
    for done in range(0, max_epochs, STAGE):
        yield (stage := advance(min(STAGE, max_epochs - done)))
        if stage.status != Status.MAX_EPOCHS:
            return


def joined(stages: Iterable[Run]) -> Run:
    """Return the whole run, with the rungs or steps of its first stage."""
    run = next(stages := iter(stages))
    for stage in stages:
        epochs, backtracks = run.epochs + stage.epochs, run.backtracks + stage.backtracks
        ending = {name: getattr(stage, name) for name in ("status", "grad_norm", "distance")}
        surplus = run.surplus + stage.surplus
        run = replace(run, epochs=epochs, backtracks=backtracks, surplus=surplus, **ending)
    return run

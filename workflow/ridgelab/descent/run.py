"""The limits of a run of descent, and what it returns."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from ridgelab.descent.objective import Misfit, Objective
from ridgelab.errors import InputError
from ridgelab.numerics.rows import Array


class Status(StrEnum):
    """Why a run ended."""

    CONVERGED = "converged"
    MAX_EPOCHS = "max_epochs"
    STEP_UNDERFLOW = "step_underflow"
    STALLED = "stalled"
    DIVERGED = "diverged"


STATUSES = list(Status)
CONVERGED, MAX_EPOCHS, STEP_UNDERFLOW, STALLED, DIVERGED = range(5)
"""Compiled kernels return a status as its position in `STATUSES`."""


@dataclass(frozen=True)
class Run:
    """How a run ended. A backtrack is a trial step that was not taken."""

    status: Status
    epochs: int
    backtracks: int
    grad_norm: float
    distance: float

    rungs: Array = field(default_factory=lambda: np.empty(0, np.uint32))
    """The backtracks of each epoch, as far as they are kept. Armijo's kernels give these."""

    steps: Array = field(default_factory=lambda: np.empty(0))
    """The step of each epoch, as far as they are kept. The other loops give these."""

    surplus: int = 0
    """The calls beyond those of plain backtracking."""

    replaced: int = 0
    """The epochs in which −∇J was used for a user's direction that did not lead downhill."""

    @property
    def calls(self) -> int:
        """J at each trial, ∇J at each iterate, and J at the start if any trial needed it."""
        trials = self.epochs + self.backtracks
        values = trials + 1 if trials else 0
        gradients = self.epochs + 1
        return values + gradients + self.surplus

    def counts_only(self) -> "Run":
        """Drop what grows with the epochs."""
        return replace(self, rungs=np.empty(0, np.uint32), steps=np.empty(0))

    def costing(self, calls: int) -> "Run":
        """Return the same run, charged so many calls in all."""
        return replace(self, surplus=self.surplus + calls - self.calls)


def joined(stages: Iterable[Run]) -> Run:
    """Return the whole run, with the rungs or steps of its first stage."""
    remaining = iter(stages)
    run = next(remaining)
    for stage in remaining:
        run = replace(
            run,
            status=stage.status,
            epochs=run.epochs + stage.epochs,
            backtracks=run.backtracks + stage.backtracks,
            grad_norm=stage.grad_norm,
            distance=stage.distance,
            surplus=run.surplus + stage.surplus,
        )
    return run


MAX_RUNGS = 100_000

STAGE = 1_000_000
"""A run that keeps its rungs goes this many epochs at a time, so that its memory has a bound."""


@dataclass(frozen=True)
class Limits:
    """Where each line search starts and gives up, and when a run ends."""

    initial_step: float
    min_step: float
    max_epochs: int
    tolerance: float

    relative: bool = False
    """Whether the tolerance is a multiple of the first gradient norm."""

    discrepancy: bool = False
    """Whether a run also ends once the training rows' error is down to the noise."""

    max_calls: int | None = None
    """The general loop also stops at so many calls."""

    def misfit_of(self, objective: Objective) -> Misfit | None:
        """Return the test of the discrepancy principle, if a run stops by it."""
        if self.discrepancy and objective.misfit is None:
            raise InputError(
                "descent.stop: discrepancy needs squared error, and a noise that is known or given "
                "in ridge.noise. With a penalty operator it needs a descent.lambda of 0."
            )
        return objective.misfit if self.discrepancy else None

    def goal(self, objective: Objective) -> float:
        """Return the gradient norm at which a run has converged."""
        return self.tolerance * (objective.first_grad_norm if self.relative else 1.0)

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

    def steps(self, beta: float, run: Run) -> Array:
        """Return the steps that a run has kept, in either form."""
        return self.ladder(beta)[run.rungs] if len(run.rungs) else run.steps


@dataclass(frozen=True)
class RunSettings:
    """Limits as a config gives them, before the objective is known."""

    initial_step: float | str
    """A number, or a multiple of 1/L, as in "10/L"."""

    min_step: float
    max_epochs: int
    tolerance: float
    relative: bool = False

    max_work: int | None = None
    """The most entries of data that a run may read."""

    discrepancy: bool = False

    def limits(self, objective: Objective, work: int | None = None) -> Limits:
        """Return the limits of runs on one objective, each of which may spend `work`."""
        limits = Limits(
            initial_step=self._first_step(objective),
            min_step=self.min_step,
            max_epochs=self.max_epochs,
            tolerance=self.tolerance,
            relative=self.relative,
            discrepancy=self.discrepancy,
        )
        if self.max_work and objective.entries:
            limits = limits.within(self.max_work // objective.entries)
        if work:
            limits = limits.within(objective.affords(work))
        return limits

    def _first_step(self, objective: Objective) -> float:
        step = self.initial_step
        if isinstance(step, str):
            spectrum = objective.spectrum_for(f"descent.initial_step: {step}")
            step = float(step.removesuffix("/L")) / spectrum.lipschitz
        if not self.min_step <= step < np.inf:
            raise InputError(
                f"descent.initial_step, {self.initial_step}, is {step:.3g} here. It must be finite "
                f"and at least descent.min_step, which is {self.min_step:g}."
            )
        return step


def in_stages(advance: Callable[[int], Run], max_epochs: int) -> Iterator[Run]:
    """Yield a run's stages. `advance` takes up to so many more epochs, and keeps their rungs."""
    for done in range(0, max_epochs, STAGE):
        stage = advance(min(STAGE, max_epochs - done))
        yield stage
        if stage.status != Status.MAX_EPOCHS:
            return

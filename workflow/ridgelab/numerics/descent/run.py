"""What a run of descent returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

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

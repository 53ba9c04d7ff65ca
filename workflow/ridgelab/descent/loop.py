"""The general loop: any search, in any direction, on any objective."""

import math
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ridgelab.descent.directions import Direction
from ridgelab.descent.objective import (
    LIPSCHITZ_PRICE,
    Line,
    LineSearch,
    Misfit,
    Objective,
    StepUnderflow,
)
from ridgelab.descent.run import Run, Status
from ridgelab.numerics.rows import Array

NOTHING = 1e-120
TOO_MUCH = 1e130
"""Gradient norms that count as 0 and as divergence. Beyond them, float64 cannot hold a decrease."""


class Loop:
    """One run. `calls` has the objective calls, gradient calls and Hessian products so far."""

    def __init__(
        self,
        objective: Objective,
        direction: Direction,
        search: LineSearch,
        *,
        goal: float,
        min_step: float,
        misfit: Misfit | None = None,
    ) -> None:
        self.objective = objective
        self.direction = direction
        self.search = search
        self.goal = max(goal, NOTHING)
        self.min_step = min_step
        self.misfit = misfit
        self.point = objective.start
        self.move = np.zeros(len(self.point))
        self.chosen = np.zeros(len(self.point))
        self.knows_lipschitz = False
        self.state: Any = None
        self.knows_value = False
        self.steps = array("d")
        self.backtracks = 0
        self.calls = Counter(objective_calls=0, gradient_calls=1, hessian_products=0)

    def until(self, max_epochs: int, max_calls: int | None = None) -> Run:
        """Go on to this epoch, or so many calls, at most, and return the run so far."""
        status = None
        with np.errstate(over="ignore", invalid="ignore"):
            while status is None:
                is_spent = max_calls and self.calls.total() >= max_calls
                status = self._epoch(0 if is_spent else max_epochs)
            distance = self.objective.distance(self.point)
        norm = self.norm if self.norm > NOTHING else 0.0
        if status == Status.DIVERGED:
            norm = distance = math.inf
        run = Run(
            status=status,
            epochs=len(self.steps),
            backtracks=self.backtracks,
            grad_norm=norm,
            distance=distance,
            steps=np.array(self.steps),
            replaced=self.direction.replaced,
        )
        return run.costing(self.calls.total())

    def _epoch(self, max_epochs: int) -> Status | None:
        """Take one step, or say why the run ends here."""
        gradient = self.objective.gradient(self.point)
        self.norm = math.sqrt(gradient @ gradient)
        if not self.goal < self.norm < TOO_MUCH:
            return Status.CONVERGED if self.norm <= self.goal else Status.DIVERGED
        if self.misfit and self.misfit.is_met(self.objective.errors(self.point)):
            return Status.CONVERGED
        if len(self.steps) >= max_epochs:
            return Status.MAX_EPOCHS
        self.direction.choose(gradient, self.move, self.chosen)
        line = self.objective.along(self.point, gradient, self.chosen.copy(), self.min_step)
        line.here = self.objective, self.point
        line.is_scaled = self.direction.is_scaled
        step = self._searched(line)
        self._charge(line, step)
        if step is None:
            return Status.STEP_UNDERFLOW

        ahead = self.point + step * self.chosen
        has_stayed = not self.direction.look_ahead(ahead, gradient)
        # What the search found out at the step taken serves the next epoch, and is paid once.
        if not (has_stayed and (step in line.sloped or line.carries_gradient)):
            self.calls["gradient_calls"] += 1
        self.knows_value = has_stayed and step in line.valued
        self.move = ahead - self.point
        self.point = ahead
        self.steps.append(step)
        return None

    def _searched(self, line: Line) -> float | None:
        try:
            step, self.state = self.search.step(line, self.state)
        except StepUnderflow:
            return None
        return step if step and step >= self.min_step else None

    def _charge(self, line: Line, step: float | None) -> None:
        self.calls["objective_calls"] += len(line.valued)
        self.calls["gradient_calls"] += len(line.sloped)
        self.calls["hessian_products"] += line.products
        if (line.valued or line.asks_value) and not self.knows_value:
            self.calls["objective_calls"] += 1
        if line.asks_lipschitz and not self.knows_lipschitz:
            self.calls["hessian_products"] += LIPSCHITZ_PRICE
            self.knows_lipschitz = True
        self.backtracks += len({*line.valued, *line.sloped} - {step})


def iterates(
    objective: Objective, direction: Direction, steps: Iterable[Array]
) -> Iterator[tuple[Array, Array, Array]]:
    """Take blocks of steps again, rounding as the general loop did."""
    point = objective.start
    move = np.zeros(len(point))
    chosen = np.zeros(len(point))
    for block in steps:
        points = np.empty((len(block), len(point)))
        norms = np.empty(len(block))
        for epoch, step in enumerate(block):
            gradient = objective.gradient(point)
            points[epoch] = point
            norms[epoch] = np.linalg.norm(gradient)
            if not math.isnan(step):  # none is taken from the last iterate
                direction.choose(gradient, move, chosen)
                ahead = point + step * chosen
                direction.look_ahead(ahead, gradient)
                move = ahead - point
                point = ahead
        yield block, objective.errors(points), norms

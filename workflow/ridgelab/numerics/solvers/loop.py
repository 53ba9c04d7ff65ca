"""The loop that every baseline shares, and the two parts that a method supplies."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ridgelab.numerics.descent.problem import Limits, Quadratic, Status
from ridgelab.numerics.rows import Array


@dataclass
class Oracle:
    """What a method may know, and a tally of what it would pay in the original coordinates."""

    problem: Quadratic
    limits: Limits
    alpha: float
    beta: float
    objective_calls: int = 0
    hessian_products: int = 0


class Direction:
    """Which way to go. This base is steepest descent."""

    def __init__(self, oracle: Oracle) -> None:
        self.oracle = oracle

    def choose(self, gradient: Array) -> Array:
        """Return d, for a step to w − t·d."""
        return gradient

    def move(self, point: Array) -> Array:
        """Return where to take the next gradient, given the point that the step reached."""
        return point


class StepRule:
    """How far to go."""

    def __init__(self, oracle: Oracle) -> None:
        self.oracle = oracle
        self.curvature = oracle.problem.curvature

    def choose(self, gradient: Array, direction: Array) -> float | None:
        """Return t, or None if no step above the floor will do."""
        raise NotImplementedError


@dataclass(frozen=True)
class Outcome:
    status: Status
    epochs: int
    objective_calls: int
    gradient_calls: int
    hessian_products: int
    grad_norm: float
    distance: float


def solve(
    oracle: Oracle,
    make_direction: Callable[[Oracle], Direction],
    make_step_rule: Callable[[Oracle], StepRule],
) -> Outcome:
    """Run one method from w = 0. The iterate is w − w* in the basis V, so nothing cancels."""
    direction, step_rule = make_direction(oracle), make_step_rule(oracle)
    problem, goal = oracle.problem, oracle.limits.goal(oracle.problem)
    error, epochs, status = -problem.solution, 0, Status.CONVERGED
    while (norm := math.sqrt((gradient := problem.curvature * error) @ gradient)) > goal:
        if epochs == oracle.limits.max_epochs:
            status = Status.MAX_EPOCHS
            break
        way = direction.choose(gradient)
        if (step := step_rule.choose(gradient, way)) is None:
            status = Status.STEP_UNDERFLOW
            break
        error = direction.move(error - step * way)
        epochs += 1
    calls = (oracle.objective_calls, epochs + 1, oracle.hessian_products)
    return Outcome(status, epochs, *calls, norm, float(np.linalg.norm(error)))

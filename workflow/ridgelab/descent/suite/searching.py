"""Directions with line searches, and the baselines, as whole methods that ask an oracle."""

from dataclasses import dataclass, field, replace

from ridgelab.descent.baselines import BASELINES, Given
from ridgelab.descent.directions import Direction, Lbfgs
from ridgelab.descent.loop import Loop
from ridgelab.descent.objective import (
    LIPSCHITZ_PRICE,
    EvaluatedLine,
    Line,
    LineSearch,
    Objective,
)
from ridgelab.descent.plugins import Method
from ridgelab.descent.run import Limits, Status
from ridgelab.descent.searches import Interpolating
from ridgelab.descent.suite.frugal import Frugal
from ridgelab.descent.suite.oracle import Oracle
from ridgelab.descent.suite.outcome import NOT_APPLICABLE
from ridgelab.numerics.rows import Array

MIN_STEP = 1e-30

ENDINGS = {
    Status.CONVERGED: (Status.STALLED, "Its gradient vanished away from the minimum."),
    Status.MAX_EPOCHS: (Status.STALLED, "Its steps no longer moved it."),
    Status.STEP_UNDERFLOW: (Status.STEP_UNDERFLOW, "Its line search found no step."),
    Status.DIVERGED: (Status.DIVERGED, "Its gradient was NaN, or grew without bound."),
}
"""How the general loop may end before the oracle ends it."""


@dataclass
class _Known:
    """What a run has paid for along its last line, by the bytes of each point."""

    values: dict[bytes, float] = field(default_factory=dict)
    gradients: dict[bytes, Array] = field(default_factory=dict)
    line: Line | None = None
    has_lipschitz: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Asked(Objective):
    """A problem behind its oracle. What a search learns at the step taken is paid for once."""

    oracle: Oracle
    known: _Known = field(default_factory=_Known)

    @classmethod
    def of(cls, oracle: Oracle) -> "Asked":
        """Make it for one run. A search may ask for J* and L where the problem gives them."""
        problem = oracle.problem
        return cls(
            start=problem.start,
            minimiser=problem.minimiser,
            spectrum=problem.spectrum,
            oracle=oracle,
        )

    def value(self, point: Array) -> float:
        values = self.known.values
        if (key := point.tobytes()) not in values:
            values[key] = self.oracle.value(point)
        return values[key]

    def gradient(self, point: Array) -> Array:
        gradients = self.known.gradients
        if (key := point.tobytes()) not in gradients:
            line = self.known.line
            is_carried = line is not None and line.carries_gradient
            gradients[key] = self.oracle.gradient(point, price=0 if is_carried else 1)
        return gradients[key]

    def hessian_product(self, point: Array, vector: Array) -> Array:
        if self.known.line and self.spectrum and self.spectrum.is_constant:
            self.known.line.carries_gradient = True  # the product H·d also updates the gradient
        return self.oracle.hessian_product(point, vector)

    def along(self, point: Array, gradient: Array, direction: Array, min_step: float) -> Line:
        known = self.known
        key = point.tobytes()
        known.values = {key: known.values[key]} if key in known.values else {}
        known.gradients = {key: gradient}
        known.line = _AskedLine(self, point, gradient, direction, min_step)
        return known.line


class _AskedLine(EvaluatedLine):
    _objective: Asked

    def gap(self) -> float:
        minimum = self.minimum()
        return self.value() - minimum

    def lipschitz(self) -> float:
        lipschitz = super().lipschitz()
        known = self._objective.known
        if not known.has_lipschitz:
            known.has_lipschitz = True
            self._objective.oracle.visit(self._point, LIPSCHITZ_PRICE)
        return lipschitz


def with_search(
    method: Method,
    oracle: Oracle,
    start: Array,
    alpha: float,
    beta: float,
    initial_step: float = 1.0,
    memory: int | None = None,
) -> None:
    """Descend along a direction with a search. A `memory` replaces the direction's own."""
    direction = replace(method, memory=memory or method.memory).direction_for(len(start))
    with method.search.running(alpha, beta, _limits(oracle, initial_step)) as search:
        _descend(oracle, direction, search, MIN_STEP)


def frugal_lbfgs(oracle: Oracle, start: Array, memory: int) -> None:
    """Descend by L-BFGS, with the usual c₁ and c₂, and mostly by gradients alone."""
    careful = Interpolating.of(alpha=1e-4, beta=0.9, limits=_limits(oracle, 1.0))
    _descend(oracle, Lbfgs.of(len(start), memory=memory), Frugal(careful), MIN_STEP)


def baseline(name: str, oracle: Oracle, start: Array) -> None:
    """Run a baseline, unless the problem lacks what it needs."""
    given = Given(oracle.problem, alpha=0.5, beta=0.5, limits=_limits(oracle, 1.0), memory=10)
    if made := BASELINES[name](given):
        _descend(oracle, made.direction or Direction.of(len(start)), made.search, made.min_step)
    elif oracle.problem.spectrum:
        oracle.end(NOT_APPLICABLE, "It needs a quadratic.")
    else:
        oracle.end(NOT_APPLICABLE, "It needs the Hessian's eigenvalues, which are not known.")


def _limits(oracle: Oracle, initial_step: float) -> Limits:
    return Limits(initial_step, MIN_STEP, max_epochs=oracle.max_calls, tolerance=0.0)


def _descend(oracle: Oracle, direction: Direction, search: LineSearch, min_step: float) -> None:
    loop = Loop(Asked.of(oracle), direction, search, goal=0.0, min_step=min_step)
    try:
        oracle.end(*ENDINGS[loop.until(oracle.max_calls + 1).status])
    finally:
        oracle.replaced = direction.replaced

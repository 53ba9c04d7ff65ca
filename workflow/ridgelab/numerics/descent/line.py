"""Where objectives and searches meet. Neither knows anything else of the other."""

import math
from abc import ABC, abstractmethod
from typing import Any, Protocol

from ridgelab.numerics.rows import Array

MOST_CALLS = 250_000
"""Along one line. The longest ladder that a config allows has 100,000 steps."""

LIPSCHITZ_PRICE = 10
"""The Hessian products that a run pays for L, once. Power iteration takes about so many."""


class StepUnderflow(BaseException):
    """A search tried a step below the floor. Its own `except Exception` must not catch this."""


class Misuse(BaseException):
    """A search broke the rules of the line. The message goes on from the search's name."""


class Line(ABC):
    """J along w + t·`direction`. It notes each step that it is asked about, and so its calls.

    `rate` is how fast J falls at t = 0, which is ‖∇J‖² in steepest descent.
    """

    def __init__(self, gradient: Array, direction: Array, min_step: float) -> None:
        self.gradient = gradient
        self.direction = direction
        self.min_step = min_step
        self.rate = -float(gradient @ direction)
        self.valued: list[float] = []
        self.sloped: list[float] = []
        self.products = 0
        self.carries_gradient = False
        self.is_scaled = False
        self.asks_value = False
        self.asks_lipschitz = False
        self.here: Any = None
        """The objective and the point, which the loop gives it."""

    def decrease(self, t: float) -> float:
        """Return J(w) − J(w + t·d), for one objective call."""
        return self._decrease(t) if self._noted(t, self.valued) else 0.0

    def slope(self, t: float) -> float:
        """Return dJ/dt, for one gradient call. Those at 0 and at the step taken are free."""
        return self._slope(t) if self._noted(t, self.sloped) else -self.rate

    def curvature(self) -> float:
        """Return dᵀHd at t = 0, for one product with the Hessian."""
        self.products += 1
        return self._curvature()

    def value(self) -> float:
        """Return J(w), for one objective call unless the last search has found it."""
        objective, point = self.here
        self.asks_value = True
        return float(objective.value(point))

    def minimum(self) -> float:
        """Return J(w*), for nothing."""
        objective, _ = self.here
        if objective.minimiser is None:
            raise Misuse("asks for the minimum, which this objective does not give")
        return float(objective.minimum)

    def gap(self) -> float:
        """Return J(w) − J(w*) without cancellation, at the price of `value`."""
        objective, point = self.here
        self.minimum()
        self.asks_value = True
        _, (gap,) = objective.levels(objective.errors(point[None]))
        return float(gap)

    def lipschitz(self) -> float:
        """Return L, for LIPSCHITZ_PRICE products in all."""
        objective, _ = self.here
        if objective.spectrum is None:
            raise Misuse("asks for L, which is not known for this objective")
        self.asks_lipschitz = True
        return float(objective.spectrum.lipschitz)

    def _noted(self, t: float, calls: list[float]) -> bool:
        """Record a call at a step, and say whether it has to be made, which at 0 it has not."""
        if not self.min_step <= t < math.inf:
            if t == 0:
                return False
            if 0 < t < self.min_step:
                raise StepUnderflow
            raise Misuse(f"tried the step {t}, and a step must be positive and finite")
        if len(calls) == MOST_CALLS:
            raise Misuse(f"never stops: it made {MOST_CALLS:,} calls along one line")
        calls.append(t)
        return True

    @abstractmethod
    def _decrease(self, t: float) -> float: ...

    @abstractmethod
    def _slope(self, t: float) -> float: ...

    @abstractmethod
    def _curvature(self) -> float: ...


class Search(Protocol):
    """How far to go along a line. It is made for one run."""

    def step(self, line: Line, state: Any) -> tuple[float | None, Any]:
        """Return the step, or None to give up, and the next epoch's `state`. The first is None."""

"""A line search for L-BFGS that asks for J only when the slope leaves a step in doubt."""

import math
from dataclasses import dataclass

from ridgelab.descent.objective import Line
from ridgelab.descent.searches import Wolfe

GROWTH = 4
"""A move is taken on its slope alone only if it is at most this many times the last."""

OVERSHOOT = 10
"""Nor if J rises at its end over this many times as steeply as it fell at its start."""


@dataclass(frozen=True)
class Frugal:
    """Take a unit step, or else the secant's, if it passes Wolfe's test on the slope.

    On a parabola, such a step has lowered J, and a short move sees little else (compare Hager and
    Zhang's approximate Wolfe conditions, 2005). Any other step is left to a `careful` search.
    """

    careful: Wolfe

    def step(self, line: Line, last: float | None) -> tuple[float, float]:
        """Return the step. The state is the length of the last move."""
        length = math.sqrt(line.direction @ line.direction)
        t = self._by_slope(line) if length <= GROWTH * (last or 0) else None
        if t is None:
            t, _ = self.careful.step(line, None)
        return t, t * length

    def _by_slope(self, line: Line) -> float | None:
        flat = self.careful.beta * line.rate
        t = 1.0
        slope = line.slope(t)
        if flat < slope < OVERSHOOT * line.rate:
            t = line.rate / (line.rate + slope)
            slope = line.slope(t)
        return t if abs(slope) <= flat else None

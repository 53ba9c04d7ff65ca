"""A line on a quadratic for compiled code. It offers what `Line` does, and counts calls alike."""

import math
from typing import NamedTuple

from ridgelab.descent.directions import dot
from ridgelab.descent.objective import MOST_CALLS, Line
from ridgelab.numerics.jit import with_methods
from ridgelab.numerics.rows import Array

# The places in a line's `tally`: the calls along it, its distinct steps, and their extremes.
VALUES, SLOPES, PRODUCTS, ASKS_VALUE, ASKS_LIPSCHITZ, DISTINCT, LOWEST, HIGHEST = range(8)

VALUED = 1
SLOPED = 2
"""The marks of what was asked at a step."""


class TooShort(Exception):
    """A search tried a step below the floor."""


class Broken(Exception):
    """A search broke a rule. The general loop can say which."""


class _Fields(NamedTuple):
    rate: float
    min_step: float
    is_scaled: bool
    gradient: Array
    direction: Array

    second_derivative: float

    slopes: Array
    point: Array
    """∇J and w − w* in the eigenbasis."""

    known: tuple[float, float]
    """J at the minimum, and L."""

    tally: Array

    tried: Array
    """Each distinct step, and after it the marks of what was asked there."""


@with_methods
class CompiledLine(_Fields):
    """J along a direction. It is a parabola, so two numbers give all its values."""

    first_passing = Line.first_passing
    share_of_bound = Line.share_of_bound

    def decrease(self, t: float) -> float:
        """Return J(w) − J(w + t·d)."""
        if t != 0:
            self.note(t, VALUES, VALUED)
        return t * (self.rate - t * self.second_derivative / 2)

    def slope(self, t: float) -> float:
        """Return dJ/dt."""
        if t != 0:
            self.note(t, SLOPES, SLOPED)
        return t * self.second_derivative - self.rate

    def curvature(self) -> float:
        """Return dᵀHd."""
        self.tally[PRODUCTS] += 1
        return self.second_derivative

    def gap(self) -> float:
        """Return J(w) − J(w*)."""
        self.tally[ASKS_VALUE] = 1
        return dot(self.slopes, self.point) / 2

    def value(self) -> float:
        """Return J(w)."""
        return self.minimum() + self.gap()

    def minimum(self) -> float:
        """Return J(w*)."""
        return self.known[0]

    def lipschitz(self) -> float:
        """Return L."""
        self.tally[ASKS_LIPSCHITZ] = 1
        return self.known[1]

    def place_of(self, t: float) -> int:
        """Return where a step stands in `tried`, or -1."""
        if self.tally[LOWEST] <= t <= self.tally[HIGHEST]:
            for place in range(2 * int(self.tally[DISTINCT]) - 2, -1, -2):
                if self.tried[place] == t:
                    return place
        return -1

    def note(self, t: float, calls: int, mark: int) -> None:
        """Record a call at a step."""
        tally = self.tally
        if not self.min_step <= t < math.inf or tally[calls] == MOST_CALLS:
            if 0 < t < self.min_step:
                raise TooShort
            raise Broken
        tally[calls] += 1
        place = self.place_of(t)
        if place >= 0:
            self.tried[place + 1] = int(self.tried[place + 1]) | mark
            return
        place = 2 * int(tally[DISTINCT])
        self.tried[place] = t
        self.tried[place + 1] = mark
        tally[DISTINCT] += 1
        tally[LOWEST] = min(tally[LOWEST], t)
        tally[HIGHEST] = max(tally[HIGHEST], t)

"""Functions of a number that are straight between a few corners, for an effect with an order."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from ridgelab.design.terms.curve import Curve
from ridgelab.design.terms.term import Term, Values
from ridgelab.numerics.rows import Array

Corners = tuple[list[float], list[float]]
"""The values at which a function bends, and its heights there. Beyond them it is level."""


@dataclass(frozen=True, kw_only=True)
class Ramps(Term):
    """Any sum of rising ramps rises, as long as no coefficient is negative."""

    kind = "ramps"
    is_smooth = True

    corners: list[Corners]

    fills: list[float]
    """Each function's training mean, which a gap gets."""

    @classmethod
    def of(cls, name: str, place: int, present: Array, corners: list[Corners], order: int) -> Self:
        """Make the term of a column, whose training values without the gaps are `present`."""
        fills = [round(float(np.interp(present, *each).mean()), 6) for each in corners]
        return cls(name=name, columns=(place,), corners=corners, fills=fills, order=order)

    @property
    def features(self) -> list[str]:
        return [f"{self.name}[{knots[0]:.10g}, {knots[-1]:.10g}]" for knots, _ in self.corners]

    @property
    def width(self) -> int:
        return len(self.corners)

    def encode(self, values: Values) -> Array:
        numbers = np.asarray(values[self.columns[0]], float)
        features = np.array([np.interp(numbers, *each) for each in self.corners])
        return np.where(np.isnan(numbers), np.array(self.fills)[:, None], features)

    def only(self, kept: Array) -> Self:
        places = np.flatnonzero(kept)
        corners = [self.corners[place] for place in places]
        return replace(self, corners=corners, fills=[self.fills[place] for place in places])


def ramps(present: Array, count: int, start: float, end: float) -> list[Corners]:
    """Cut a column's range into up to `count` pieces, and go from `start` to `end` over each."""
    knots, _ = Curve.knots_of(present, count + 1)
    return [([left, right], [start, end]) for left, right in pairwise(knots)]


def tents(present: Array, count: int) -> list[Corners]:
    """Return up to `count` functions that are never negative, and that add up to 1."""
    knots, _ = Curve.knots_of(present, count)
    around = (knots[max(place - 1, 0) : place + 2] for place in range(len(knots)))
    return [
        (own, [float(knot == peak) for knot in own])
        for own, peak in zip(around, knots, strict=True)
    ]

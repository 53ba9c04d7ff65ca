"""Which way to go. A direction is made for one run, and may remember its earlier epochs."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ridgelab.numerics.rows import Array

STEEPEST = "gradient"
"""The name of steepest descent."""


class Direction:
    """Steepest descent, and the base of the others."""

    is_scaled = False
    """Whether a step of 1 is the natural one, as for Newton's method, and not a step of 1/L."""

    def choose(self, gradient: Array, move: Array | None) -> Array:
        """Return the direction of this epoch's line. `move` led here from the last gradient."""
        return -gradient

    def move(self, point: Array) -> Array:
        """Return where to take the next gradient, given the point that the step reached."""
        return point


def _downhill(way: Array, gradient: Array) -> Array:
    """Start again from the gradient, if a direction does not descend."""
    return way if way @ gradient < 0 else -gradient


@dataclass
class Momentum(Direction):
    """Polyak's heavy ball: d = −g + `momentum`·d_previous."""

    momentum: float
    last: Array | None = None

    def choose(self, gradient: Array, move: Array | None) -> Array:
        way = -gradient if self.last is None else self.momentum * self.last - gradient
        self.last = _downhill(way, gradient)
        return self.last


@dataclass
class Accelerated(Direction):
    """Nesterov's: take each gradient ahead of the last point, by k/(k + 3) of the last move.

    k starts again from 0 whenever that move leads uphill (O'Donoghue and Candès, 2015).
    """

    count: int = 0
    last: Array | None = None
    gradient: Array | None = None

    def choose(self, gradient: Array, move: Array | None) -> Array:
        self.gradient = gradient
        return -gradient

    def move(self, point: Array) -> Array:
        last, self.last = self.last, point
        if last is None or (point - last) @ np.asarray(self.gradient) > 0:
            self.count = 0
            return point
        self.count += 1
        return point + self.count / (self.count + 3) * (point - last)


@dataclass
class PolakRibiere(Direction):
    """Nonlinear conjugate gradient, with a momentum of gᵀ(g − g_previous)/‖g_previous‖², or 0."""

    last: tuple[Array, Array] | None = None

    def choose(self, gradient: Array, move: Array | None) -> Array:
        way = -gradient
        if self.last:
            before, previous = self.last
            momentum = max(float(gradient @ (gradient - before) / (before @ before)), 0)
            way = _downhill(momentum * previous - gradient, gradient)
        self.last = gradient, way
        return way


class Lbfgs(Direction):
    """The two-loop recursion over the last moves s, and the changes y that they made in ∇J."""

    is_scaled = True

    def __init__(self, memory: int) -> None:
        self.pairs: deque[tuple[Array, Array, float]] = deque(maxlen=memory)
        self.before: Array | None = None

    def choose(self, gradient: Array, move: Array | None) -> Array:
        if move is not None:
            change = gradient - self.before
            if (bend := float(move @ change)) > 0:
                self.pairs.append((move, change, bend))
        self.before = gradient

        way = -gradient
        shares = []
        for s, y, bend in reversed(self.pairs):
            shares.append(s @ way / bend)
            way = way - shares[-1] * y
        if self.pairs:
            _, y, bend = self.pairs[-1]
            way = way * (bend / (y @ y))
        for (s, y, bend), share in zip(self.pairs, reversed(shares), strict=True):
            way = way + (share - y @ way / bend) * s
        return _downhill(way, gradient)


DIRECTIONS: dict[str, Callable[[float, int], Direction]] = {
    STEEPEST: lambda momentum, memory: Direction(),
    "momentum": lambda momentum, memory: Momentum(momentum),
    "nesterov": lambda momentum, memory: Accelerated(),
    "conjugate": lambda momentum, memory: PolakRibiere(),
    "lbfgs": lambda momentum, memory: Lbfgs(memory),
}
"""Those that a method can name, and so pair with any search."""

"""Which way to go. A direction is made for one run, and may remember its earlier epochs."""

from collections.abc import Callable
from dataclasses import dataclass

from ridgelab.numerics.rows import Array

STEEPEST = "gradient"
"""The name of steepest descent."""


class Direction:
    """Steepest descent, and the base of the others."""

    def choose(self, gradient: Array) -> Array:
        """Return the direction of this epoch's line."""
        return -gradient

    def move(self, point: Array) -> Array:
        """Return where to take the next gradient, given the point that the step reached."""
        return point


class HeavyBall(Direction):
    """Polyak's momentum: d = −g + `momentum`·d_previous."""

    last: Array | None = None

    def __init__(self, momentum: float = 0.0) -> None:
        self.momentum = momentum

    def choose(self, gradient: Array) -> Array:
        self.last = -gradient if self.last is None else self.momentum * self.last - gradient
        return self.last


class Conjugate(HeavyBall):
    """Fletcher and Reeves's momentum: gᵀg over its previous value."""

    squared = 1.0

    def choose(self, gradient: Array) -> Array:
        squared = float(gradient @ gradient)
        self.momentum = squared / self.squared
        self.squared = squared
        return super().choose(gradient)


@dataclass
class Nesterov(Direction):
    """Take each gradient ahead of the last point, by `momentum` times the last move."""

    momentum: float
    last: Array

    def move(self, point: Array) -> Array:
        ahead = point + self.momentum * (point - self.last)
        self.last = point
        return ahead


DIRECTIONS: dict[str, Callable[[], Direction]] = {STEEPEST: Direction}
"""Those that a method can name, and so pair with any search. The others serve the baselines."""

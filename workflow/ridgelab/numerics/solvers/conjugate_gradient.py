"""Conjugate directions, in the form of Fletcher and Reeves."""

from ridgelab.numerics.rows import Array
from ridgelab.numerics.solvers.loop import Direction


class Conjugate(Direction):
    """d = g + (gᵀg / its previous value)·d_previous."""

    last: tuple[Array, float] | None = None

    def choose(self, gradient: Array) -> Array:
        squared, direction = float(gradient @ gradient), gradient
        if self.last is not None:
            previous, previous_squared = self.last
            direction = gradient + squared / previous_squared * previous
        self.last = (direction, squared)
        return direction

"""Nesterov's accelerated gradient for a strongly convex objective."""

from ridgelab.numerics.rows import Array
from ridgelab.numerics.solvers.loop import Direction, Oracle


class Nesterov(Direction):
    """Take each gradient ahead of the last point, by (√κ − 1)/(√κ + 1) of the last move."""

    def __init__(self, oracle: Oracle) -> None:
        super().__init__(oracle)
        root = (oracle.problem.lipschitz / oracle.problem.curvature.min()) ** 0.5
        self.momentum = (root - 1) / (root + 1)
        self.last = -oracle.problem.solution

    def move(self, point: Array) -> Array:
        ahead = point + self.momentum * (point - self.last)
        self.last = point
        return ahead

"""The two-point step of Barzilai and Borwein."""

from ridgelab.numerics.rows import Array
from ridgelab.numerics.solvers.exact_line_search import ExactLineSearch


class BarzilaiBorwein(ExactLineSearch):
    """t = sᵀs / sᵀ(g − g_previous), where s is the last move. The first step is exact."""

    last: tuple[Array, Array] | None = None

    def choose(self, gradient: Array, direction: Array) -> float:
        if self.last is None:
            step = super().choose(gradient, direction)
        else:
            move, previous = self.last
            step = float(move @ move / (move @ (gradient - previous)))
        self.last = (-step * direction, gradient)
        return step

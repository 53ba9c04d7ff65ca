"""The step that minimises J along the direction."""

from ridgelab.numerics.rows import Array
from ridgelab.numerics.solvers.loop import StepRule


class ExactLineSearch(StepRule):
    """t = gᵀd / dᵀHd."""

    def choose(self, gradient: Array, direction: Array) -> float:
        self.oracle.hessian_products += 1
        return float(gradient @ direction / (direction @ (self.curvature * direction)))

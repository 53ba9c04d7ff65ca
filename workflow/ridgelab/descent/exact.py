"""One cell in exact arithmetic."""

from ridgelab.descent.cell import Cell
from ridgelab.descent.kernels import kernel_for
from ridgelab.descent.method import ARMIJO, Method
from ridgelab.numerics.descent.objective import Objective
from ridgelab.numerics.descent.problem import RunSettings


def cell(
    objective: Objective, settings: RunSettings, alpha: float, beta: float, method: Method = ARMIJO
) -> Cell:
    """Run one (α, β), subtracting no two values of J where the objective can avoid it."""
    limits = settings.limits(objective)
    return Cell.of(kernel_for(method, objective, limits), alpha, beta, arithmetic="exact")

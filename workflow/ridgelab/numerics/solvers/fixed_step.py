"""Constant steps, which need the Hessian's extreme eigenvalues L and μ in advance."""

from ridgelab.numerics.rows import Array
from ridgelab.numerics.solvers.loop import Oracle, StepRule


class InverseLipschitz(StepRule):
    """t = 1/L."""

    def __init__(self, oracle: Oracle) -> None:
        super().__init__(oracle)
        self.step = 1 / oracle.problem.lipschitz

    def choose(self, gradient: Array, direction: Array) -> float:
        return self.step


class BestFixedStep(InverseLipschitz):
    """t = 2/(L + μ), which contracts the stiffest and the softest component equally."""

    def __init__(self, oracle: Oracle) -> None:
        super().__init__(oracle)
        self.step = float(2 / (self.curvature.max() + self.curvature.min()))

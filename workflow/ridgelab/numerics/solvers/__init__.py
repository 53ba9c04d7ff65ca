"""Baselines for Armijo descent. A method is a direction and a step rule."""

from collections.abc import Callable

from ridgelab.numerics.solvers.armijo import Armijo, WarmArmijo
from ridgelab.numerics.solvers.barzilai_borwein import BarzilaiBorwein
from ridgelab.numerics.solvers.conjugate_gradient import Conjugate
from ridgelab.numerics.solvers.exact_line_search import ExactLineSearch
from ridgelab.numerics.solvers.fixed_step import BestFixedStep, InverseLipschitz
from ridgelab.numerics.solvers.loop import Direction, Oracle, StepRule
from ridgelab.numerics.solvers.nesterov import Nesterov

METHODS: dict[str, tuple[Callable[[Oracle], Direction], Callable[[Oracle], StepRule]]] = {
    "fixed_step": (Direction, InverseLipschitz),
    "optimal_fixed_step": (Direction, BestFixedStep),
    "exact_line_search": (Direction, ExactLineSearch),
    "armijo": (Direction, Armijo),
    "armijo_warm_start": (Direction, WarmArmijo),
    "barzilai_borwein": (Direction, BarzilaiBorwein),
    "nesterov": (Nesterov, InverseLipschitz),
    "conjugate_gradient": (Conjugate, ExactLineSearch),
}

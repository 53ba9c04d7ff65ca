"""The step that finds a problem's J*, before any method runs and whichever do."""

import math
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
from scipy import optimize

from ridgelab.descent.objective import Ended, Misuse, Objective
from ridgelab.descent.plugins import PluginError
from ridgelab.descent.suite.methods import by_scipy
from ridgelab.descent.suite.oracle import Oracle
from ridgelab.descent.suite.outcome import Levels
from ridgelab.descent.suite.problems import problem_of
from ridgelab.errors import InputError
from ridgelab.numerics.rows import Array

CALLS = 10_000
"""The most that each solver may make, each time."""

ROUNDS = 4
SETTLED = 1e-13
"""The solvers start again from the best point, until that gains less than this share of J₀ − J*."""

NUDGE = 1e-4
"""Each coordinate is first moved by about this share, which leaves a saddle behind."""

MOST_DENSE = 500
"""A solver that holds a whole matrix runs on at most so many variables."""


def levels(name: str, posed: Objective | None) -> Levels:
    """Return J₀, and the known minimum or else the lowest J that several solvers reach."""
    problem = problem_of(name, posed)
    first = problem.value(problem.start)
    if not math.isfinite(first):
        raise InputError(f"suite.problems: J is not finite at the start of {name}.")
    best = min(problem.minimum, first) if problem.minimiser else _lowest(problem, first)
    return Levels(first, best, size=len(problem.start))


def _lowest(problem: Objective, first: float) -> float:
    solvers = [partial(by_scipy, "L-BFGS-B", maxcor=30), partial(_trust_region, "trust-ncg")]
    if len(problem.start) <= MOST_DENSE:
        solvers += [partial(by_scipy, "BFGS"), partial(_trust_region, "trust-exact")]
    random = np.random.RandomState(0)
    point = start = problem.start
    best = first
    for number in range(ROUNDS):
        before = best
        for solver in solvers:
            reached = _run(solver, problem, start)
            if reached.lowest < best:
                best = reached.lowest
                point = reached.lowest_point
        if number and before - best <= SETTLED * (first - best):
            break
        start = point + NUDGE * (np.abs(point) + NUDGE) * random.randn(len(point))
    return best


def _run(solver: Callable[[Oracle, Array], None], problem: Objective, start: Array) -> Oracle:
    """Run a solver to its end. However that comes, the oracle has its lowest point."""
    faults = (Ended, Misuse, PluginError, ArithmeticError, ValueError)
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        oracle = Oracle(problem, goal=-math.inf, max_calls=CALLS)
        with suppress(*faults):
            solver(oracle, start)
    return oracle


def _trust_region(method: str, oracle: Oracle, start: Array) -> None:
    """Run Newton's method in a trust region, which follows negative curvature too."""

    def hessian(point: Array) -> Array:
        columns = np.array([oracle.hessian_product(point, axis) for axis in np.eye(len(point))])
        return (columns + columns.T) / 2

    second = {"hess": hessian} if method == "trust-exact" else {"hessp": oracle.hessian_product}
    options = {"gtol": 1e-14, "maxiter": 500, "max_trust_radius": 1e10}
    optimize.minimize(
        oracle.value, start, jac=oracle.gradient, method=method, options=options, **second
    )

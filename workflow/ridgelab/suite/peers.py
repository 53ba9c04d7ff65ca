"""SciPy's minimisers, stopped at our tolerance and counted as ours are."""

from contextlib import suppress

import numpy as np
from scipy import optimize

from ridgelab.numerics.descent.objective import Objective
from ridgelab.numerics.descent.run import Run, Status
from ridgelab.numerics.rows import Array

OPTIONS = {
    "scipy_lbfgsb": ("L-BFGS-B", {"ftol": 0, "gtol": 0, "maxiter": 10**9, "maxfun": 10**9}),
    "scipy_cg": ("CG", {"gtol": 0, "maxiter": 10**9}),
}
"""Their own tests for stopping are turned off."""


class _Ended(Exception):
    """The tolerance or the cap was reached."""


def run(name: str, objective: Objective, goal: float, max_calls: int) -> Run:
    """Run one. It gets J less its minimum, where that is known, and so loses no more digits."""
    calls = 0
    norm = objective.first_grad_norm

    def value(point: Array) -> float:
        nonlocal calls
        calls += 1
        if objective.minimiser is None:
            return objective.value(point)
        _, (gap,) = objective.levels(objective.errors(point[None]))
        return float(gap)

    def gradient(point: Array) -> Array:
        nonlocal calls, norm
        calls += 1
        found = objective.gradient(point)
        norm = float(np.linalg.norm(found))
        if norm <= goal or calls >= max_calls:
            raise _Ended
        return found

    method, options = OPTIONS[name]
    with suppress(_Ended), np.errstate(all="ignore"):
        optimize.minimize(value, objective.start, jac=gradient, method=method, options=options)
    status = Status.MAX_EPOCHS if calls >= max_calls else Status.STALLED
    found = Run(Status.CONVERGED if norm <= goal else status, 0, 0, norm, np.nan)
    return found.costing(calls)

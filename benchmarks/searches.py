"""Each search's kernel beside the same search in the general loop, in CPU time an epoch."""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from reference import AGREED, LAM, PROBLEM, TO_TOLERANCE, X, Y
from ridgelab.config.schema import SEARCHES, TENTHS
from ridgelab.descent.kernels.choice import Kernel, kernel_for
from ridgelab.descent.objective import Objective
from ridgelab.descent.plugins import Method, NamedSearch
from ridgelab.descent.quadratic import Parabola
from timing import in_turn, row

SAMPLED = 1000
"""The general loop is timed on this many epochs of each cell."""


class OnRows(Objective):
    """The objective as any loss has it: products with X, of which a line needs one."""

    def value(self, point):
        misfit = X @ point - Y
        return misfit @ misfit + LAM * (point @ point)

    def gradient(self, point):
        return 2 * (X.T @ (X @ point - Y) + LAM * point)

    def along(self, point, gradient, direction, min_step):
        image = X @ direction
        bend = 2 * float(image @ image + LAM * (direction @ direction))
        return Parabola(gradient, direction, min_step, bend)


def grid(kernel):
    """Run the default grid, or as much of it as rounding does not decide.

    Interpolation lands on a parabola's minimum, which ties at α = ½ and fails any larger α.
    """
    interpolates = kernel.method.search.name == "interpolating"
    alphas = [alpha for alpha in TENTHS if alpha < 0.5 or not interpolates]
    return [run for beta in TENTHS for run in kernel.descend(alphas, beta)]


def compare(method):
    """Time one method's kernel, and its general loop on the rows and on the spectrum."""
    on_rows = OnRows(start=np.zeros(X.shape[1]))
    short = TO_TOLERANCE.within(AGREED // 2)
    expected = [run.calls for run in grid(kernel_for(method, PROBLEM, short))]
    for objective in (on_rows, PROBLEM):
        assert [run.calls for run in grid(Kernel(method, objective, short))] == expected

    sampled = TO_TOLERANCE.within(SAMPLED)
    times, results = in_turn(
        partial(grid, kernel_for(method, PROBLEM, TO_TOLERANCE)),
        partial(grid, Kernel(method, on_rows, sampled)),
        partial(grid, Kernel(method, PROBLEM, sampled)),
    )
    epochs = [sum(run.epochs for run in runs) for runs in results]
    compiled, by_rows, by_spectrum = np.divide(times, epochs)
    name = f"`{method.search.name}`, the tolerance grid ({1e9 * compiled:.0f} ns an epoch)"
    yield row(name, ours=times[0], beside="its general loop*", other=by_rows * epochs[0])
    yield row(
        name, ours=times[0], beside="that loop on the spectrum*", other=by_spectrum * epochs[0]
    )


def measure():
    """Yield this part's rows of the table."""
    with threadpool_limits(1):
        for name in SEARCHES:
            yield from compare(Method(NamedSearch(name, memory=10)))

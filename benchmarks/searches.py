"""Each search's kernel beside the same search in the general loop, in CPU time an epoch."""

from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from reference import AGREED, LAM, MODES, PROBLEM, X, Y
from ridgelab.config.schema import SEARCHES, TENTHS
from ridgelab.descent.kernels import Kernel, kernel_for
from ridgelab.descent.method import ARMIJO, Method, NamedSearch
from ridgelab.numerics.descent.diagonal import Diagonal, Parabola
from timing import in_turn, row

SAMPLED = 1000
"""The general loop is timed on this many epochs of each cell."""


class OnRows:
    """The objective as any loss has it: products with X, of which a line needs one."""

    start = np.zeros(X.shape[1])

    def gradient(self, w):
        return 2 * (X.T @ (X @ w - Y) + LAM * w)

    def along(self, w, gradient, direction, min_step):
        image = X @ direction
        bend = 2 * float(image @ image + LAM * (direction @ direction))
        return Parabola(gradient, direction, min_step, bend)

    def distance(self, w):
        return 0.0


def compare(search):
    def compiled(limits=MODES[1]):
        return [run for beta in TENTHS for run in kernel_for(method, PROBLEM, limits).descend(TENTHS, beta)]

    def general(objective, epochs=SAMPLED):
        limits = MODES[1].within(epochs)
        pairs = product(TENTHS, TENTHS)
        return [search.in_general(objective, PROBLEM, a, b, limits) for b, a in pairs]

    objectives = {"its general loop": OnRows(), "that loop on the spectrum": Diagonal(PROBLEM)}
    expected = [run.calls for run in compiled(MODES[1].within(AGREED // 2))]
    for objective in objectives.values():
        assert [run.calls for run in general(objective, AGREED // 2)] == expected
    times, results = in_turn(compiled, *(lambda o=o: general(o) for o in objectives.values()))
    epochs = [sum(run.epochs for run in runs) for runs in results]
    measure = f"`{search.name}`, the tolerance grid ({1e9 * times[0] / epochs[0]:.0f} ns an epoch)"
    for place, (name, target) in enumerate(zip(objectives, ("≥ 300×", ""), strict=True), 1):
        yield row(measure, times[0], f"{name}*", times[place] * epochs[0] / epochs[place], target)


def measure():
    with threadpool_limits(1):
        for name in SEARCHES:
            yield from compare(Method(NamedSearch(name, 10)))

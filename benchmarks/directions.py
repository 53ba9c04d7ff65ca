"""An epoch along each direction beside dense NumPy, and a plug-in beside its built-in twin."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ridgelab.config.schema import DIRECTIONS
from ridgelab.descent.kernels.choice import Kernel, kernel_for
from ridgelab.descent.objective import Objective
from ridgelab.descent.plugins import Method, NamedSearch
from ridgelab.descent.quadratic import Quadratic
from ridgelab.descent.run import Limits
from ridgelab.workflow.fingerprint import Code
from timing import in_turn, row

LAM = 1.2
PAIRS = [(alpha, beta) for alpha in (0.1, 0.5) for beta in (0.3, 0.6, 0.9)]
WARM = """class Search:
    def __init__(self, alpha, beta, initial_step):
        self.alpha, self.beta, self.initial_step = alpha, beta, initial_step

    def step(self, line, last):
        t = self.initial_step if last is None else min(last / self.beta, self.initial_step)
        while line.decrease(t) < self.alpha * t * line.rate:
            t *= self.beta
        return t, t
"""


@dataclass(frozen=True, eq=False, kw_only=True)
class Dense(Objective):
    """Ridge on its rows, in NumPy."""

    x: np.ndarray
    y: np.ndarray

    def value(self, point):
        errors = self.x @ point - self.y
        return errors @ errors + LAM * point @ point

    def gradient(self, point):
        return 2 * ((self.x @ point - self.y) @ self.x + LAM * point)


def problems():
    """Return a problem of the reference study's shape: on its rows, and in its eigenbasis."""
    random = np.random.default_rng(0)
    x = random.normal(size=(350, 10)) @ random.normal(size=(10, 50))
    x += 0.05 * random.normal(size=x.shape)
    y = x @ random.normal(size=50) + random.normal(size=350)
    u, sigma, _ = np.linalg.svd(x, full_matrices=False)
    curvature = 2 * (sigma**2 + LAM)
    return Dense(start=np.zeros(50), x=x, y=y), Quadratic.of(
        curvature, 2 * sigma * (y @ u) / curvature
    )


def per_epoch(*kernels):
    """Return each kernel's CPU time for an epoch, once it is compiled."""

    def epochs_of(kernel):
        return lambda: sum(kernel.descend([alpha], beta)[0].epochs for alpha, beta in PAIRS)

    for kernel in kernels:
        kernel.descend([0.5], 0.5)
    times, epochs = in_turn(*map(epochs_of, kernels))
    return [seconds / count for seconds, count in zip(times, epochs, strict=True)]


def measure():
    """Yield this part's rows of the table."""
    dense, quadratic = problems()
    for direction in DIRECTIONS[1:]:
        method = Method(direction=direction)
        step = 1.0 if direction == "lbfgs" else 100 / quadratic.spectrum.lipschitz
        long, short, first = (Limits(step, 1e-16, most, 1e-60) for most in (20_000, 200, 8))
        counts = [
            kernel_for(method, each, first).run(0.1, 0.6).backtracks for each in (dense, quadratic)
        ]
        assert counts[0] == counts[1], "the NumPy loop disagrees"
        ours, theirs = per_epoch(kernel_for(method, quadratic, long), Kernel(method, dense, short))
        yield row(f"An epoch of `{direction}`", ours=ours, beside="NumPy", other=theirs)

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "twin.py")
        file.write_text(WARM)
        searches = NamedSearch("twin", plugin=Code(f"{file}:Search")), NamedSearch("warm")
        limits = Limits(1.0, 1e-16, 200_000, 1e-3)
        ours, theirs = per_epoch(
            *(kernel_for(Method(each), quadratic, limits) for each in searches)
        )
    name = "An epoch of `warm` as a plug-in"
    yield row(name, ours=ours, beside="built in", other=theirs, faster=False)

"""Armijo descent as a textbook writes it: J is evaluated at each trial step, in float64.

Near the minimum two values of J agree in almost every digit and rounding decides the test. That
failure is what this kernel is for. It saves work only where rounding cannot matter: a trial whose
true shortfall is far beyond the rounding error of J is counted as failed without being evaluated.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ridgelab.numerics.descent.history import Iterates
from ridgelab.numerics.descent.jit import kernel
from ridgelab.numerics.descent.lanes import WIDTH, load, padded, repeat, store, total
from ridgelab.numerics.descent.line import Line
from ridgelab.numerics.descent.problem import (
    CONVERGED,
    MAX_EPOCHS,
    STALLED,
    STATUSES,
    STEP_UNDERFLOW,
    Limits,
    Quadratic,
    Run,
    in_stages,
)
from ridgelab.numerics.linear.spectrum import EPS, Spectrum
from ridgelab.numerics.rows import Array, Rows, stack

MOST_ENTRIES = 100_000


@dataclass(frozen=True)
class Matrices:
    """Zᵀ, y and VΣ laid out for the kernel, and V."""

    columns: Array
    target: Array
    root: Array
    v: Array


def matrices(spectrum: Spectrum, blocks: Iterable[Rows]) -> Matrices:
    """Lay out the training rows or, if they are many, their factor, which has the same J."""
    rows, p = spectrum.train.rows, spectrum.p
    if rows * p > MOST_ENTRIES:
        centred = spectrum.train.r
    else:
        training = stack([block.training() for block in blocks])
        centred = spectrum.centred(training.values) * np.sqrt(training.weights)[:, None]
    z, y, v = centred[:, :p] / spectrum.scale, centred[:, p], spectrum.v.copy()
    if spectrum.free_rank:  # descent works on what the unpenalised columns leave
        taken, free = z @ spectrum.free, list(spectrum.unpenalized)
        z, y = z - taken @ (taken.T @ z), y - taken @ (taken.T @ y)
        z[:, free] = v[free] = 0
    return Matrices(padded(z.T), padded(y), padded(v * spectrum.sigma), v)


class Textbook:
    """The same arithmetic as an objective for the general loop, and so for any search."""

    def __init__(self, data: Matrices, problem: Quadratic) -> None:
        basis, self.data, self.lam = problem.basis(data.v), data, problem.lam
        self.start = basis @ (problem.solution + problem.error) + problem.resting
        self.end = basis @ problem.solution + problem.resting
        self.minus_y, self.residual = -data.target, padded(data.target)

    def value(self, w: Array) -> float:
        return float(_objective(self.data.columns, self.minus_y, self.lam, w, self.residual))

    def gradient(self, w: Array) -> Array:
        self.value(w)
        _gradient(self.data.columns, self.lam, w, self.residual, gradient := np.empty(len(w)))
        return gradient

    def along(self, w: Array, gradient: Array, direction: Array, min_step: float) -> Line:
        return _Evaluated(self, w, gradient, direction, min_step)

    def distance(self, w: Array) -> float:
        return float(np.linalg.norm(w - self.end))


class _Evaluated(Line):
    def __init__(self, of: Textbook, w: Array, gradient: Array, way: Array, floor: float) -> None:
        super().__init__(gradient, way, floor)
        self._of, self._w, self._value = of, w, of.value(w)

    def _decrease(self, t: float) -> float:
        return self._value - self._of.value(self._w + t * self.direction)

    def _slope(self, t: float) -> float:
        return float(self._of.gradient(self._w + t * self.direction) @ self.direction)

    def _curvature(self) -> float:
        image = self.direction @ self._of.data.columns
        return 2 * float(image @ image + self._of.lam * (self.direction @ self.direction))


def stages(
    data: Matrices,
    problem: Quadratic,
    alpha: float,
    beta: float,
    limits: Limits,
    shortcut: bool = True,
) -> Iterator[Run]:
    """Run Armijo descent. Without the `shortcut`, every trial is evaluated."""
    vectors = np.zeros((3, len(data.columns)))
    vectors[0] = (objective := Textbook(data, problem)).start
    size = float(np.linalg.norm(data.columns)) if shortcut else math.inf
    aligned = (padded(data.columns), -data.target, padded(data.root))

    def advance(most: int) -> Run:
        rungs = np.empty(most, np.uint32)
        status, epochs, backtracks, norm = _iterate(
            aligned,
            (*vectors, padded(data.target), *np.zeros((2, data.root.shape[1])), rungs),
            (problem.lam, alpha, limits.goal(problem), size),
            limits.ladder(beta),
        )
        distance = objective.distance(vectors[0])
        return Run(STATUSES[status], epochs, backtracks, norm, distance, rungs[:epochs].copy())

    return in_stages(advance, limits.max_epochs)


def iterates(data: Matrices, problem: Quadratic, steps: Iterable[Array]) -> Iterates:
    """Take blocks of steps again, rounding as the run did."""
    w, lam = Textbook(data, problem).start, problem.lam
    for block in steps:
        weights, gradients = np.empty((2, len(block), len(w)))
        _replay(data.columns, -data.target, lam, block, w, padded(data.target), weights, gradients)
        yield (
            block,
            weights @ problem.basis(data.v) - problem.solution,
            np.linalg.norm(gradients, axis=1),
        )


@kernel
def _iterate(
    data: tuple[Array, ...], state: tuple[Array, ...], numbers: tuple[float, ...], ladder: Array
) -> tuple[int, int, int, float]:
    columns, minus_y, root = data
    w, trial, gradient, residual, image, nothing, rungs = state
    lam, alpha, tolerance, size = numbers
    value = _objective(columns, minus_y, lam, w, residual)
    epochs = backtracks = 0
    while True:
        squared = _gradient(columns, lam, w, residual, gradient)
        norm = math.sqrt(squared)
        if norm <= tolerance or epochs == len(rungs):
            return CONVERGED if norm <= tolerance else MAX_EPOCHS, epochs, backtracks, norm

        # A trial falls short by t²·gᵀ(H/2)g − (1 − α)t·gᵀg. `noise` is some forty standard
        # deviations of the rounding error in J, from summing it and from forming Zw.
        curved = _objective(root, nothing, lam, gradient, image)
        length = _squares(w)
        summed = abs(value) + abs(lam) * length  # at least ‖Zw − y‖²
        noise = 4 * EPS * (math.sqrt(len(residual)) * summed + size * math.sqrt(summed * length))
        rung = 0
        while rung < len(ladder):
            step = ladder[rung]
            if not step * (0.999 * step * curved - (1 - alpha) * squared) > noise:
                moved = False
                for j in range(len(w)):
                    trial[j] = w[j] - step * gradient[j]
                    moved |= trial[j] != w[j]
                reached = _objective(columns, minus_y, lam, trial, residual)
                if value - reached >= alpha * step * squared:
                    break
            rung += 1
        backtracks += rung
        if rung == len(ladder) or not moved:
            return STEP_UNDERFLOW if rung == len(ladder) else STALLED, epochs, backtracks, norm
        for j in range(len(w)):
            w[j] = trial[j]
        value, rungs[epochs] = reached, rung
        epochs += 1


@kernel
def _replay(
    columns: Array,
    minus_y: Array,
    lam: float,
    steps: Array,
    w: Array,
    residual: Array,
    weights: Array,
    gradients: Array,
) -> None:
    for epoch in range(len(steps)):
        _objective(columns, minus_y, lam, w, residual)
        _gradient(columns, lam, w, residual, gradients[epoch])
        for j in range(len(w)):
            weights[epoch, j] = w[j]
            w[j] -= steps[epoch] * gradients[epoch, j]


@kernel
def _objective(columns: Array, minus_y: Array, lam: float, w: Array, residual: Array) -> float:
    """Return ‖Zw − y‖² + λ‖w‖², leaving Zw − y in `residual`."""
    height = len(residual)
    squares = repeat(0.0)
    for i in range(0, height, WIDTH):
        even, odd = repeat(0.0), repeat(0.0)
        for j in range(1, len(w), 2):
            even += load(columns, (j - 1) * height + i) * repeat(w[j - 1])
            odd += load(columns, j * height + i) * repeat(w[j])
        if len(w) % 2:
            even += load(columns, (len(w) - 1) * height + i) * repeat(w[-1])
        lanes = even + odd + load(minus_y, i)
        store(residual, i, lanes)
        squares += lanes * lanes
    return total(squares) + lam * _squares(w)


@kernel
def _gradient(columns: Array, lam: float, w: Array, residual: Array, gradient: Array) -> float:
    """Fill in 2(Zᵀ·residual + λw), and return its squared norm."""
    height = len(residual)
    for j in range(len(w)):
        products = repeat(0.0)
        for i in range(0, height, WIDTH):
            products += load(columns, j * height + i) * load(residual, i)
        gradient[j] = 2 * (total(products) + lam * w[j])
    return _squares(gradient)


@kernel
def _squares(vector: Array) -> float:
    result = 0.0
    for value in vector:
        result += value * value
    return result

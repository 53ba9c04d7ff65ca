"""Armijo descent as a textbook writes it: J is evaluated at each trial step, in float64.

Near the minimum two values of J agree in almost every digit and rounding decides the test. That
failure is what this kernel is for. It saves work only where rounding cannot matter: a trial whose
true shortfall is far beyond the rounding error of J is counted as failed without being evaluated.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ridgelab.descent.kernels.history import Iterates
from ridgelab.descent.kernels.lanes import WIDTH, load, padded, repeat, store, total
from ridgelab.descent.objective import EvaluatedLine, Line, Minimiser, Objective
from ridgelab.descent.quadratic import Quadratic
from ridgelab.descent.run import (
    CONVERGED,
    MAX_EPOCHS,
    STALLED,
    STATUSES,
    STEP_UNDERFLOW,
    Limits,
    Run,
    in_stages,
)
from ridgelab.numerics.jit import kernel
from ridgelab.numerics.rows import Array, Rows, stack
from ridgelab.numerics.spectrum import EPS, Spectrum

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
    if spectrum.train.rows * spectrum.p > MOST_ENTRIES:
        centred = spectrum.train.r
    else:
        training = stack([block.training() for block in blocks])
        centred = spectrum.centred(training.values) * np.sqrt(training.weights)[:, None]
    z = centred[:, : spectrum.p] / spectrum.scale
    y = centred[:, spectrum.p]
    v = spectrum.v.copy()
    if spectrum.free_rank:  # descent works on what the unpenalised columns leave
        taken = z @ spectrum.free
        z = z - taken @ (taken.T @ z)
        y = y - taken @ (taken.T @ y)
        free = list(spectrum.unpenalized)
        z[:, free] = 0
        v[free] = 0
    return Matrices(columns=padded(z.T), target=padded(y), root=padded(v * spectrum.sigma), v=v)


@dataclass(frozen=True, eq=False, kw_only=True)
class Textbook(Objective):
    """A quadratic in that arithmetic, as an objective for any search. A point is w."""

    exact: Quadratic
    data: Matrices

    basis: Array
    """The eigenvectors along which `exact` measures w − w*."""

    @classmethod
    def of(cls, exact: Quadratic, data: Matrices) -> "Textbook":
        """Write a quadratic in terms of its rows."""
        basis = exact.basis(data.v)
        solution = exact.minimiser.weights
        return cls(
            start=basis @ (solution + exact.start) + exact.resting,
            minimiser=Minimiser(basis @ solution + exact.resting, exact.minimum),
            spectrum=exact.spectrum,
            lam=exact.lam,
            exact=exact,
            data=data,
            basis=basis,
        )

    def value(self, point: Array) -> float:
        return float(_objective(self.data.columns, self._minus_y, self.lam, point, self._residual))

    def gradient(self, point: Array) -> Array:
        self.value(point)  # which leaves the residual
        gradient = np.empty(len(point))
        _gradient(self.data.columns, self.lam, point, self._residual, gradient)
        return gradient

    def along(self, point: Array, gradient: Array, direction: Array, min_step: float) -> Line:
        return _TextbookLine(self, point, gradient, direction, min_step)

    def errors(self, points: Array) -> Array:
        return points @ self.basis - self.exact.minimiser.weights

    def distance(self, point: Array) -> float:
        return float(np.linalg.norm(point - self._origin))

    def levels(self, errors: Array) -> tuple[Array, Array]:
        return self.exact.levels(errors)

    @cached_property
    def _minus_y(self) -> Array:
        return -self.data.target

    @cached_property
    def _residual(self) -> Array:
        return padded(self.data.target)


class _TextbookLine(EvaluatedLine):
    _objective: Textbook

    def _curvature(self) -> float:
        image = self.direction @ self._objective.data.columns
        return 2 * float(image @ image + self._objective.lam * (self.direction @ self.direction))


def rounded(objective: Objective, data: Matrices | None) -> Objective:
    """Return any objective as a textbook writes it. A quadratic needs its rows for that."""
    if data and isinstance(objective, Quadratic):
        return Textbook.of(objective, data)
    return objective.rounded()


def stages(
    objective: Textbook, alpha: float, beta: float, limits: Limits, shortcut: bool = True
) -> Iterator[Run]:
    """Run Armijo descent. Without the `shortcut`, every trial is evaluated."""
    data = objective.data
    w, trial, gradient = np.zeros((3, len(data.columns)))
    w[:] = objective.start
    size = float(np.linalg.norm(data.columns)) if shortcut else math.inf
    aligned = (padded(data.columns), -data.target, padded(data.root))
    numbers = (objective.lam, alpha, limits.goal(objective), size)

    def advance(most: int) -> Run:
        rungs = np.empty(most, np.uint32)
        image, nothing = np.zeros((2, data.root.shape[1]))
        state = (w, trial, gradient, padded(data.target), image, nothing, rungs)
        status, epochs, backtracks, norm = _iterate(aligned, state, numbers, limits.ladder(beta))
        return Run(
            status=STATUSES[status],
            epochs=epochs,
            backtracks=backtracks,
            grad_norm=norm,
            distance=objective.distance(w),
            rungs=rungs[:epochs].copy(),
        )

    return in_stages(advance, limits.max_epochs)


def iterates(objective: Textbook, steps: Iterable[Array]) -> Iterates:
    """Take blocks of steepest steps again, rounding as the run did."""
    data = objective.data
    w = objective.start.copy()
    residual = padded(data.target)
    for block in steps:
        weights, gradients = np.empty((2, len(block), len(w)))
        _replay(data.columns, -data.target, objective.lam, block, w, residual, weights, gradients)
        yield block, objective.errors(weights), np.linalg.norm(gradients, axis=1)


@kernel
def _iterate(
    data: tuple[Array, ...], state: tuple[Array, ...], numbers: tuple[float, ...], ladder: Array
) -> tuple[int, int, int, float]:
    """Take the run on. Return its status, epochs, backtracks and last ‖∇J‖."""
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
        value = reached
        rungs[epochs] = rung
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
    """Take some steps from `w`, and fill in the weights and the gradient before each."""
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
        even = repeat(0.0)
        odd = repeat(0.0)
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

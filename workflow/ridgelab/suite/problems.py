"""The standard problems: spectra, ill-posed ones, logistic ones and some that are not convex."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ridgelab.numerics import inverse
from ridgelab.numerics.descent.objective import Objective
from ridgelab.numerics.descent.quadratic import Quadratic
from ridgelab.numerics.rows import Array

SIZE = 64

Both = Callable[[Array], tuple[float, Array]]
"""Gives J and ∇J."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Formula(Objective):
    """An objective that one function gives."""

    both: Both

    def value(self, point: Array) -> float:
        return float(self.both(point)[0])

    def gradient(self, point: Array) -> Array:
        return self.both(point)[1]


def standard(name: str) -> Objective:
    """Make one of the problems of `config.suite.STANDARD`."""
    random = np.random.RandomState(0)
    kind, _, detail = name.partition("_")
    if kind in inverse.KERNELS:
        return _ill_posed(kind, random)
    if kind == "logistic":
        return _logistic(detail, random)
    if kind == "rosenbrock":
        return Formula(start=np.tile([-1.2, 1.0], int(detail) // 2), both=_rosenbrock)
    if kind == "wood":
        return Formula(start=np.array([-3.0, -1, -3, -1]), both=_wood)
    if kind == "beale":
        return Formula(start=np.ones(2), both=_beale)
    if kind == "cauchy":
        return _cauchy(random)
    if kind == "factorisation":
        return _factorisation(random)
    return Quadratic.of(inverse.eigenvalues(kind, SIZE, float(detail)), random.randn(SIZE))


def _ill_posed(name: str, random: np.random.RandomState) -> Quadratic:
    """Ridge on a test problem with 0.1% of noise, at a millionth of the largest eigenvalue."""
    x, truth = inverse.KERNELS[name](SIZE)
    clean = x @ truth
    y = clean + 1e-3 * np.linalg.norm(clean) * random.randn(SIZE) / np.sqrt(SIZE)
    u, sigma, _ = np.linalg.svd(x)
    eigenvalues = sigma**2 + 1e-6 * sigma[0] ** 2
    return Quadratic.of(2 * eigenvalues, np.abs(sigma * (y @ u)) / eigenvalues)


def _logistic(kind: str, random: np.random.RandomState) -> Formula:
    rows, width = (60, 150) if kind == "wide" else (300, 20)
    x = random.randn(rows, width)
    if kind == "correlated":
        x = 0.1 * x + random.randn(rows, 3) @ random.randn(3, width)
    eta = x @ random.randn(width) * (20 if kind == "separable" else 0.4)
    signs = np.where(random.rand(rows) < expit(eta), 1, -1)
    if kind == "unscaled":
        x = x * np.geomspace(1, 100, width)
    x = x * signs[:, None]
    lam = 0.01

    def both(w: Array) -> tuple[float, Array]:
        margins = x @ w
        return np.logaddexp(0, -margins).sum() + lam * w @ w, 2 * lam * w - expit(-margins) @ x

    return Formula(start=np.zeros(width), both=both)


def _rosenbrock(w: Array) -> tuple[float, Array]:
    valley = w[1:] - w[:-1] ** 2
    gradient = np.append(-400 * w[:-1] * valley - 2 * (1 - w[:-1]), 0)
    gradient[1:] += 200 * valley
    return 100 * valley @ valley + np.square(1 - w[:-1]).sum(), gradient


def _wood(w: Array) -> tuple[float, Array]:
    a, b, c, d = w
    value = 100 * (b - a**2) ** 2 + (1 - a) ** 2 + 90 * (d - c**2) ** 2 + (1 - c) ** 2
    value += 10 * (b + d - 2) ** 2 + 0.1 * (b - d) ** 2
    gradient = [
        -400 * a * (b - a**2) - 2 * (1 - a),
        200 * (b - a**2) + 20 * (b + d - 2) + 0.2 * (b - d),
        -360 * c * (d - c**2) - 2 * (1 - c),
        180 * (d - c**2) + 20 * (b + d - 2) - 0.2 * (b - d),
    ]
    return value, np.array(gradient)


def _beale(w: Array) -> tuple[float, Array]:
    x, y = w
    powers = np.arange(1, 4)
    errors = np.array([1.5, 2.25, 2.625]) - x * (1 - y**powers)
    slopes = np.array([y**powers - 1, x * powers * y ** (powers - 1)])
    return errors @ errors, 2 * slopes @ errors


def _cauchy(random: np.random.RandomState) -> Formula:
    """A regression whose loss, log(1 + r²), all but ignores wild rows."""
    x = random.randn(200, 10) * np.geomspace(1, 5, 10)
    y = x @ random.randn(10) / 3 + random.standard_cauchy(200)

    def both(w: Array) -> tuple[float, Array]:
        errors = x @ w - y
        return np.log1p(errors**2).sum(), 2 * errors / (1 + errors**2) @ x

    return Formula(start=np.zeros(10), both=both)


def _factorisation(random: np.random.RandomState) -> Formula:
    """‖UUᵀ − M‖², where U has three columns."""
    truth = random.randn(15, 3) * [3, 1, 0.5]
    wanted = truth @ truth.T

    def both(w: Array) -> tuple[float, Array]:
        u = w.reshape(truth.shape)
        errors = u @ u.T - wanted
        return np.square(errors).sum(), 4 * (errors @ u).ravel()

    return Formula(start=random.randn(truth.size) / 10, both=both)

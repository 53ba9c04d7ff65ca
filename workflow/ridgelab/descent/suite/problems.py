"""The suite's problems, each in its own coordinates: the standard ones, CUTEst's and a user's."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import expit

from ridgelab.config.suite import CUTEST_PREFIX
from ridgelab.descent.glm import GlmObjective
from ridgelab.descent.objective import Minimiser, Objective
from ridgelab.descent.quadratic import Quadratic
from ridgelab.design import synthetic
from ridgelab.errors import InputError, suggest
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


@dataclass(frozen=True, eq=False, kw_only=True)
class Shifted(Objective):
    """A regression whose point is w. Its point w − w* would give the answer away."""

    minimiser: Minimiser
    centred: Objective

    def value(self, point: Array) -> float:
        return self.centred.value(point - self.minimiser.weights)

    def gradient(self, point: Array) -> Array:
        return self.centred.gradient(point - self.minimiser.weights)

    def hessian_product(self, point: Array, vector: Array) -> Array:
        return self.centred.hessian_product(point - self.minimiser.weights, vector)


@dataclass(frozen=True, eq=False, kw_only=True)
class Cutest(Objective):
    """One of CUTEst's problems, as S2MPJ translates it and OptiProfiler loads it."""

    loaded: Any

    def value(self, point: Array) -> float:
        return float(self.loaded.fun(point))

    def gradient(self, point: Array) -> Array:
        return np.asarray(self.loaded.grad(point), float)

    def hessian_product(self, point: Array, vector: Array) -> Array:
        return _hessian(self.loaded, point.tobytes()) @ vector


@lru_cache(maxsize=1)
def _hessian(loaded: Any, point: bytes) -> Array:
    """Return a Hessian of CUTEst's, which a method multiplies many times at one point."""
    return np.asarray(loaded.hess(np.frombuffer(point).copy()), float)


def problem_of(name: str, posed: Objective | None = None) -> Objective:
    """Return the problem of a name, or a user's that is already `posed`."""
    if name.startswith(CUTEST_PREFIX):
        return _cutest(name.removeprefix(CUTEST_PREFIX))
    objective = posed or standard(name)
    if not isinstance(objective, Quadratic | GlmObjective):
        return objective
    centred = objective.turned() if isinstance(objective, Quadratic) else objective
    assert centred.minimiser
    return Shifted(
        start=centred.start + centred.minimiser.weights,
        minimiser=centred.minimiser,
        spectrum=centred.spectrum,
        centred=centred,
    )


def _cutest(name: str) -> Cutest:
    from optiprofiler.problem_libs.s2mpj import s2mpj_load, s2mpj_select

    # It would warn of each overflow, which is a method's own business.
    logging.getLogger(s2mpj_load.__module__).disabled = True
    try:
        loaded = s2mpj_load(name)
    except (ModuleNotFoundError, ValueError):
        offer = suggest(name.upper(), s2mpj_select({"ptype": "u"}))
        raise InputError(f"suite.problems: CUTEst has no problem {name!r}.{offer}") from None
    if loaded.ptype != "u":
        raise InputError(
            f"suite.problems: {name} has bounds or constraints, and the suite has none."
        )
    return Cutest(start=np.array(loaded.x0, float), loaded=loaded)


def standard(name: str) -> Objective:
    """Make one of the problems of `config.suite.STANDARD`."""
    random = np.random.RandomState(0)
    kind, _, detail = name.partition("_")
    if kind in synthetic.KERNELS:
        return _ill_posed(kind, random)
    if kind == "logistic":
        return _logistic(detail, random)
    if kind == "rosenbrock":
        start = np.tile([-1.2, 1.0], int(detail) // 2)
        return _zero_at(np.ones(len(start)), start, _rosenbrock)
    if kind == "wood":
        return _zero_at(np.ones(4), np.array([-3.0, -1, -3, -1]), _wood)
    if kind == "beale":
        return _zero_at(np.array([3, 0.5]), np.ones(2), _beale)
    if kind == "cauchy":
        return _cauchy(random)
    if kind == "factorisation":
        return _factorisation(random)
    diagonal = Quadratic.of(synthetic.eigenvalues(kind, SIZE, float(detail)), random.randn(SIZE))
    return replace(diagonal, axes=synthetic.rotation(random, SIZE))


def _zero_at(best: Array, start: Array, both: Both) -> Formula:
    return Formula(start=start, both=both, minimiser=Minimiser(best, 0.0))


def _ill_posed(name: str, random: np.random.RandomState) -> Quadratic:
    """Ridge on a test problem with 0.1% of noise, at a millionth of the largest eigenvalue."""
    x, truth = synthetic.KERNELS[name](SIZE)
    clean = x @ truth
    y = clean + 1e-3 * np.linalg.norm(clean) * random.randn(SIZE) / np.sqrt(SIZE)
    u, sigma, rows = np.linalg.svd(x)
    eigenvalues = sigma**2 + 1e-6 * sigma[0] ** 2
    return replace(Quadratic.of(2 * eigenvalues, sigma * (y @ u) / eigenvalues), axes=rows.T)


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

    return _zero_at(truth.ravel(), random.randn(truth.size) / 10, both)

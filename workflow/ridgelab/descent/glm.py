"""The penalised deviance of any loss, as an objective. A point is w − w*.

The gradient is written as a change from the minimum, and a decrease as what the slope promises
less what the curvature takes back. So neither subtracts large numbers, however near the end.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ridgelab.descent.objective import FEWEST_ENTRIES, HessianSpectrum, Line, Minimiser, Objective
from ridgelab.numerics.rank import svd
from ridgelab.numerics.rows import Array
from ridgelab.numerics.spectrum import Spectrum
from ridgelab.regression.families.family import Loss


@dataclass(frozen=True, eq=False, kw_only=True)
class GlmObjective(Objective):
    """J(w) = deviance + λ‖w‖². Any intercept is the last coordinate."""

    minimiser: Minimiser

    loss: Loss
    x: Array
    y: Array
    weights: Array

    eta: Array
    """Each row's linear predictor at the minimum."""

    penalty: Array
    """λ or 0, for each column."""

    axes: Array
    """The Hessian's eigenvectors at the minimum."""

    def with_spectrum(self, curvature: Array) -> Self:
        """Return the objective with the Hessian's eigenvalues, which belong to its `axes`."""
        gradient = self.gradient(self.start) @ self.axes
        return replace(self, spectrum=HessianSpectrum(curvature, gradient))

    def value(self, point: Array) -> float:
        values, _ = self.levels(point[None])
        return float(values[0])

    def gradient(self, point: Array) -> Array:
        changes = self.loss.gradient_change(self.eta, self.y, self.x @ point)
        return 2 * ((self.weights * changes) @ self.x + self.penalty * point)

    def along(self, point: Array, gradient: Array, direction: Array, min_step: float) -> Line:
        return _GlmLine(self, point, gradient, direction, min_step)

    def errors(self, points: Array) -> Array:
        return points

    def levels(self, errors: Array) -> tuple[Array, Array]:
        remainders = (self.loss.remainder(self.eta, self.y, self.x @ error) for error in errors)
        rises = np.array([self.weights @ remainder for remainder in remainders])
        gaps = 2 * rises + np.square(errors) @ self.penalty
        return self.minimum + gaps, gaps

    def nudged(self, factors: Array) -> Self:
        moved = replace(self, x=self.x * np.sqrt(factors))
        return moved.with_spectrum(self.spectrum.curvature) if self.spectrum else moved

    def rounded(self) -> Objective:
        return RoundedGlm(
            start=self.start + self.minimiser.weights,
            minimiser=self.minimiser,
            spectrum=self.spectrum,
            exact=self,
        )

    @property
    def entries(self) -> int:
        return max(self.x.size, FEWEST_ENTRIES)


class _GlmLine(Line):
    """One product with X serves every trial."""

    def __init__(
        self, glm: GlmObjective, point: Array, gradient: Array, direction: Array, min_step: float
    ) -> None:
        super().__init__(gradient, direction, min_step)
        self._glm = glm
        self._eta = glm.eta + glm.x @ point
        self._image = glm.x @ direction
        self._penalty_curvature = float(glm.penalty @ direction**2)

    def _decrease(self, t: float) -> float:
        glm = self._glm
        remainders = glm.loss.remainder(self._eta, glm.y, t * self._image)
        return t * (self.rate - t * self._penalty_curvature) - 2 * float(glm.weights @ remainders)

    def _slope(self, t: float) -> float:
        glm = self._glm
        changes = glm.loss.gradient_change(self._eta, glm.y, t * self._image)
        return (
            2 * (float(glm.weights @ (changes * self._image)) + t * self._penalty_curvature)
            - self.rate
        )

    def _curvature(self) -> float:
        glm = self._glm
        curvatures = glm.weights * glm.loss.curvature(self._eta, glm.y)
        return 2 * (float(curvatures @ self._image**2) + self._penalty_curvature)


@dataclass(frozen=True, eq=False, kw_only=True)
class RoundedGlm(Objective):
    """The objective as a textbook writes it: a point is w, and two values of J are subtracted."""

    exact: GlmObjective

    def value(self, point: Array) -> float:
        glm = self.exact
        deviances = glm.loss.deviance(glm.x @ point + self._offsets, glm.y)
        return float(glm.weights @ deviances + glm.penalty @ point**2)

    def gradient(self, point: Array) -> Array:
        glm = self.exact
        residuals = glm.loss.gradient(glm.x @ point + self._offsets, glm.y)
        return 2 * ((glm.weights * residuals) @ glm.x + glm.penalty * point)

    def along(self, point: Array, gradient: Array, direction: Array, min_step: float) -> Line:
        return _RoundedLine(self, point, gradient, direction, min_step)

    def levels(self, errors: Array) -> tuple[Array, Array]:
        return self.exact.levels(errors)

    @cached_property
    def _offsets(self) -> Array:
        return self.exact.eta - self.exact.x @ self.exact.minimiser.weights


class _RoundedLine(_GlmLine):
    def __init__(
        self, rounded: RoundedGlm, point: Array, gradient: Array, direction: Array, min_step: float
    ) -> None:
        super().__init__(rounded.exact, rounded.errors(point), gradient, direction, min_step)
        self._rounded = rounded
        self._point = point
        self._value = rounded.value(point)

    def _decrease(self, t: float) -> float:
        return self._value - self._rounded.value(self._point + t * self.direction)


@dataclass(frozen=True)
class Minimum:
    """The training rows, with their fitted features `z`, at the fit that descent is to find."""

    loss: Loss
    z: Array
    y: Array
    weights: Array
    eta: Array
    lam: float

    coefficients: Array
    """The intercept and the slopes, in original units."""


def around(fit: Minimum, features: Spectrum, start: float | list[float]) -> GlmObjective:
    """Pose a fit's loss on the fitted features. Descent finds its intercept too, from 0."""
    slopes = fit.coefficients[1:]
    x = fit.z
    penalty = np.full(features.p, fit.lam)
    penalty[list(features.unpenalized)] = 0
    solution = slopes * features.scale
    first = np.array(start) * features.scale
    if features.intercept:
        x = np.column_stack([x, np.ones(len(x))])
        penalty = np.append(penalty, 0)
        solution = np.append(solution, fit.coefficients[0] + slopes @ features.train.mean[:-1])
        first = np.append(first, 0)

    row_curvatures = fit.weights * fit.loss.curvature(fit.eta, fit.y)
    curvature, axes = _hessian(x, row_curvatures, penalty)
    minimum = fit.weights @ fit.loss.deviance(fit.eta, fit.y) + penalty @ solution**2
    # The cache returns arrays in C order, and a product rounds by the order of its operands.
    objective = GlmObjective(
        start=first - solution,
        minimiser=Minimiser(solution, float(minimum)),
        lam=fit.lam,
        loss=fit.loss,
        x=np.ascontiguousarray(x),
        y=fit.y,
        weights=fit.weights,
        eta=fit.eta,
        penalty=penalty,
        axes=np.ascontiguousarray(axes),
    )
    return objective.with_spectrum(curvature)


def _hessian(x: Array, row_curvatures: Array, penalty: Array) -> tuple[Array, Array]:
    """Return the positive eigenvalues of 2(XᵀVX + diag(penalty)) and their eigenvectors."""
    root = np.vstack([x * np.sqrt(row_curvatures)[:, None], np.diag(np.sqrt(penalty))])
    factor: Any = np.linalg.qr(root, mode="r")
    _, sigma, axes = svd(factor)
    kept = sigma > 1e-14 * sigma[0]
    return 2 * sigma[kept] ** 2, axes[kept].T

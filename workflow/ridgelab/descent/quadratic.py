"""Penalised squared error as an objective. A point is w − w* in the Hessian's eigenbasis V."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ridgelab.descent.objective import (
    HessianSpectrum,
    Line,
    Minimiser,
    Misfit,
    Objective,
    TrueDistance,
)
from ridgelab.errors import InputError
from ridgelab.numerics import ridge
from ridgelab.numerics.rows import Array
from ridgelab.numerics.spectrum import Spectrum, decompose

WORST_CONDITION = 1e60

FEWEST_COMPONENTS = 50
"""An epoch on fewer components is no cheaper."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Quadratic(Objective):
    """J(w) = ‖Zw − y‖² + λ‖w‖² in the basis V, where its Hessian is diagonal."""

    minimiser: Minimiser
    spectrum: HessianSpectrum

    outside: Array | None = None
    """What the start has outside the span of V, in the fitted coordinates.

    A penalty makes it one more component. Without one it stays where it is.
    """

    own_basis: Array | None = None
    """V, if it is not that of the features' spectrum, as under a penalty operator."""

    axes: Array | None = None
    """The components as columns in the fitted coordinates, if a plug-in is to see those."""

    @classmethod
    def of(
        cls,
        curvature: Array,
        solution: Array,
        *,
        minimum: float = 0.0,
        lam: float = 0.0,
        start: Array | None = None,
        outside: Array | None = None,
    ) -> Self:
        """Make it from its eigenvalues and w*. Descent begins at w = `start`, or at 0."""
        error = -solution if start is None else start - solution
        return cls(
            start=error,
            minimiser=Minimiser(solution, minimum),
            spectrum=HessianSpectrum(curvature, curvature * error, is_constant=True),
            lam=lam,
            outside=outside,
        )

    def value(self, point: Array) -> float:
        values, _ = self.levels(point[None])
        return float(values[0])

    def gradient(self, point: Array) -> Array:
        return self.spectrum.curvature * point

    def along(self, point: Array, gradient: Array, direction: Array, min_step: float) -> Line:
        second_derivative = float(direction @ (self.spectrum.curvature * direction))
        return Parabola(gradient, direction, min_step, second_derivative)

    def hessian_product(self, point: Array, vector: Array) -> Array:
        return self.spectrum.curvature * vector

    def shown(self, vector: Array) -> Array:
        return vector if self.axes is None else self.axes @ vector

    def turned(self) -> Objective:
        """Return the same problem in its own coordinates, as a plug-in must meet it."""
        if self.axes is None:
            return self
        return Turned(
            start=self.shown(self.start),
            minimiser=Minimiser(self.shown(self.minimiser.weights), self.minimum),
            spectrum=self.spectrum,
            lam=self.lam,
            misfit=self.misfit,
            diagonal=self,
            axes=self.axes,
        )

    def with_axes(self, features: Spectrum) -> Self:
        """Return the objective with its `axes`, which take as much memory as V."""
        v = features.v if self.own_basis is None else self.own_basis
        # Descent leaves out the unpenalised columns, which are settled by the others.
        axes = np.delete(self.basis(v), list(features.unpenalized), axis=0)
        return replace(self, axes=np.ascontiguousarray(axes))

    def errors(self, points: Array) -> Array:
        return points

    def levels(self, errors: Array) -> tuple[Array, Array]:
        gaps = np.square(errors) @ self.spectrum.curvature / 2
        return self.minimum + gaps, gaps

    def coefficients(self, features: Spectrum, errors: Array) -> Array:
        if self.own_basis is not None:
            features = replace(features, v=self.own_basis, free=0 * features.free)
        within = replace(features, v=self.basis(features.v))
        moving = within.in_original_units(self.minimiser.weights + errors)
        return moving + self.resting / features.scale

    def nudged(self, factors: Array) -> Self:
        curvature = self.spectrum.curvature * factors
        spectrum = replace(self.spectrum, curvature=curvature, gradient=curvature * self.start)
        return replace(self, spectrum=spectrum)

    @property
    def entries(self) -> int:
        return 0

    def affords(self, work: int) -> int:
        return work // max(len(self.start), FEWEST_COMPONENTS)

    def basis(self, v: Array) -> Array:
        """Return V, with one more column if the start has a part outside it that moves."""
        if self.outside is None or not self.lam:
            return v
        return np.column_stack([v, self.outside / np.linalg.norm(self.outside)])

    @property
    def resting(self) -> Array | float:
        """The part of w, in the fitted coordinates, that descent never moves."""
        return 0.0 if self.outside is None or self.lam else self.outside


@dataclass(frozen=True, eq=False, kw_only=True)
class Turned(Objective):
    """A quadratic whose point is w − w* in the fitted coordinates. Its `errors` are along V."""

    spectrum: HessianSpectrum
    diagonal: Quadratic
    axes: Array

    def value(self, point: Array) -> float:
        return self.minimum + float(point @ self.gradient(point)) / 2

    def gradient(self, point: Array) -> Array:
        inside = point @ self.axes
        product = self.axes @ (self.spectrum.curvature * inside)
        if len(inside) < len(point):  # where the rows do not reach, only the penalty curves J
            product += 2 * self.lam * (point - self.axes @ inside)
        return product

    def hessian_product(self, point: Array, vector: Array) -> Array:
        return self.gradient(vector)

    def along(self, point: Array, gradient: Array, direction: Array, min_step: float) -> Line:
        return Parabola(gradient, direction, min_step, float(direction @ self.gradient(direction)))

    def errors(self, points: Array) -> Array:
        return points @ self.axes

    def distance(self, point: Array) -> float:
        return float(np.linalg.norm(point))

    def levels(self, errors: Array) -> tuple[Array, Array]:
        return self.diagonal.levels(errors)


class Parabola(Line):
    """Two numbers give every value along the line, and no two values of J are subtracted."""

    def __init__(
        self, gradient: Array, direction: Array, min_step: float, second_derivative: float
    ) -> None:
        super().__init__(gradient, direction, min_step)
        self._second_derivative = second_derivative

    def _decrease(self, t: float) -> float:
        return t * (self.rate - t * self._second_derivative / 2)

    def _slope(self, t: float) -> float:
        return t * self._second_derivative - self.rate

    def _curvature(self) -> float:
        self.carries_gradient = True  # the product H·d also updates the gradient
        return self._second_derivative


def quadratic(features: Spectrum, lam: float, start: float | list[float] = 0) -> Quadratic:
    """Pose ridge regression, or refuse it if it has no minimum.

    `start` has coefficients in original units: one for all features, or one for each.
    """
    if features.operator is not None:
        return _under_an_operator(features, lam, start)
    _require_minimum(features, lam)
    curvature = 2 * (features.sigma**2 + lam)
    solution = ridge.components(features, np.array([lam]))[0]
    minimum = features.residual + (2 * lam * features.projection**2 / curvature).sum()

    inside = outside = None
    if np.any(start):
        inside, outside = _split(np.array(start) * features.scale, features)
        if outside is not None and lam:
            curvature = np.append(curvature, 2 * lam)
            solution = np.append(solution, 0)
            inside = np.append(inside, np.linalg.norm(outside))

    if curvature.max() > WORST_CONDITION * curvature.min():
        raise InputError(
            f"Descent handles condition numbers up to {WORST_CONDITION:g}. "
            "Raise descent.lambda, or set data.standardize to true."
        )
    return Quadratic.of(
        curvature, solution, minimum=float(minimum), lam=lam, start=inside, outside=outside
    )


def _under_an_operator(features: Spectrum, lam: float, start: float | list[float]) -> Quadratic:
    """Take the penalty for more rows, √λ·L, so that descent moves the original variables."""
    if lam < 0:
        raise InputError("With a penalty operator, descent.lambda must be at least 0.")
    train = features.train
    rows = np.sqrt(lam) * np.asarray(features.operator) * features.scale
    stacked = replace(
        train, r=np.vstack([train.r, np.pad(rows, [(0, 0), (0, len(features.each))])])
    )
    plain = decompose(
        replace(stacked, rows=train.rows + len(rows)),
        intercept=features.intercept,
        standardize=features.standardize,
        targets=len(features.each),
        scale=features.scale,
    )
    return replace(quadratic(plain, 0.0, start), lam=lam, own_basis=plain.v)


def against_the_truth(objective: Quadratic, features: Spectrum, weights: Array) -> Quadratic:
    """Let it measure each iterate's distance to the true coefficients, in their own units."""
    v = features.v if objective.own_basis is None else objective.own_basis
    moves = objective.basis(v) / features.scale[:, None]
    if (features.scale == 1).all() and not features.unpenalized:  # whose columns are orthonormal
        # w* may be enormous along weak components, so the difference is taken in each alone.
        inside = weights @ moves
        rest = np.linalg.norm(weights - moves @ inside - objective.resting)
        truth = TrueDistance(objective.minimiser.weights - inside, rest=float(rest))
    else:
        (miss,) = objective.coefficients(features, np.zeros((1, len(objective.start)))) - weights
        truth = TrueDistance(miss, moves=moves)
    return replace(objective, truth=truth)


def against_the_noise(objective: Quadratic, features: Spectrum, noise: float) -> Quadratic:
    """Let it tell when the training RMSE is down to the noise, if the misfit is diagonal."""
    if objective.own_basis is not None and objective.lam:
        return objective
    sigma = np.sqrt(np.maximum(objective.spectrum.curvature / 2 - objective.lam, 0))
    slopes = np.where(np.arange(len(sigma)) < features.rank + features.free_rank, sigma, 0)
    # At the minimum, σ(σw − uᵀy) + λw = 0.
    offsets = -objective.lam * objective.minimiser.weights / np.where(slopes > 0, slopes, np.inf)
    penalty = objective.lam * float(np.square(objective.minimiser.weights).sum())
    least = objective.minimum - penalty - float(offsets @ offsets)
    bound = noise**2 * features.train.weight - least
    if objective.own_basis is None and not features.unpenalized:
        # Refinement has moved w* from where σw = uᵀy, but an early iterate's misfit is about that.
        corrected = ridge.corrected(features, np.array([objective.lam])).ravel()
        offsets[: features.rank] += corrected - features.projection
    return replace(objective, misfit=Misfit(slopes, offsets, bound))


def _require_minimum(features: Spectrum, lam: float) -> None:
    if features.rank == 0:
        raise InputError("Every feature is constant on the training rows: there is nothing to fit.")
    if not ridge.has_minimum(features, lam):
        allowed = f"above {-(features.sigma[-1] ** 2):.6g}" if features.full_rank else "at least 0"
        raise InputError(
            f"At λ = {lam:g} the objective has no minimum to descend to. "
            f"For this data, descent.lambda must be {allowed}."
        )


def _split(weights: Array, features: Spectrum) -> tuple[Array, Array | None]:
    """Return the components of some weights along V, and any part that lies outside its span."""
    inside = weights @ features.v
    outside = weights - features.v @ inside
    if features.full_rank or np.linalg.norm(outside) <= 1e-12 * np.linalg.norm(weights):
        return inside, None
    return inside, outside

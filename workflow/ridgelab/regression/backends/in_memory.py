"""What the dense and the iterative back end share: each row's target and linear predictor."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ridgelab.numerics.rows import Array
from ridgelab.regression.backends.backend import Backend, NewtonLine, Point
from ridgelab.regression.backends.information import Information
from ridgelab.regression.backends.inverse import Inverse, conjugate_gradients

LONGEST_MOVE = 30
"""No step moves a linear predictor further towards overflow."""

FAR_OUT = 100
"""The change in a larger η than this is measured relative to it."""

AT_REST = 1e-10
"""A row whose η changes by under this share of the largest change counts as unmoved."""

NEGLIGIBLE_CHANCE = 1e-9
"""A class that the rows lack would go on falling, long after it has become this unlikely."""

FORCING = 1e-3
"""Conjugate gradients solve a Newton step until this share of its gain is left."""


@dataclass(frozen=True, kw_only=True)
class InMemory(Backend):
    """Rows that are all held at once. Those outside the fitted folds get a weight of 0."""

    y: Array
    """The K × n targets."""

    row_weights: Array
    offsets: Array
    parts: Array

    gram: Array | None = None
    """XᵀWX of the dense features over the fitted rows, if the loss is quadratic and it is known."""

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of the features, p."""

    @property
    @abstractmethod
    def constant(self) -> float:
        """The value of the constant feature."""

    @abstractmethod
    def times(self, theta: Array, rough: bool = False) -> Array:
        """Return θXᵀ, which is K × n. A `rough` product may have the digits of float32 alone."""

    @abstractmethod
    def transposed_times(self, by_row: Array, rough: bool = False) -> Array:
        """Return the product of a K × n array with X."""

    @cached_property
    def is_fitted(self) -> Array:
        """A mask of the rows in the fitted folds."""
        return np.isin(self.parts, self.folds)

    @cached_property
    def weights(self) -> Array:
        """Each row's weight in the fit."""
        return self.row_weights * self.is_fitted

    @cached_property
    def weight(self) -> float:
        return float(self.weights.sum())

    @cached_property
    def mean_weight(self) -> float:
        return float(self.row_weights.mean())

    @cached_property
    def sides(self) -> Array:
        """For each row, the sign of the infinite η that would fit it, or 0 if a finite one does."""
        with np.errstate(divide="ignore"):
            best = self.loss.link(self.y)
        return np.where(np.isinf(best), np.sign(best), 0)

    @property
    def classes(self) -> int:
        """The number of the classes that are fitted together, or 1."""
        return len(self.y) if self.loss.is_joint else 1

    def start(self) -> Array:
        """Return the θ that predicts the mean."""
        theta = np.zeros((len(self.y), self.width))
        if self.intercept is not None:
            level = self.loss.level(self.y, self.weights, self.offsets)
            theta[:, self.intercept] = level / self.constant
        return theta

    def at(self, theta: Array, tolerance: float = 0.0) -> Point:
        return Point(theta, self.times(theta) + self.offsets)

    def deviances(self, point: Point) -> Array:
        eta, y, weights = self._fitted(point.state)
        return self.loss.deviance(eta, y) @ weights

    def limiting_deviance(self, point: Point, direction: Array) -> float:
        """Return the mean deviance once the rows that the direction moves are fitted exactly."""
        speeds = np.abs(self.times(direction)) * self.is_fitted
        is_at_rest = speeds <= 1e-6 * speeds.max()
        deviances = np.where(
            is_at_rest & self.is_fitted, self.loss.deviance(point.state, self.y), 0
        )
        return float((deviances @ self.weights).sum() / self.weight)

    def left_out(self, point: Point, inverse: Inverse) -> tuple[Array, Array]:
        """Return each fitted row's η after one Newton step without it, and its leverage.

        A row that is not fitted keeps its η. Without a factorised Hessian, the others get NaN.
        """
        unknown = np.full(len(self.parts), np.nan)
        return np.where(self.is_fitted, unknown, point.state), unknown

    def squared_errors(self, point: Point) -> Array:
        eta, y, weights = self._fitted(point.state)
        return np.square(y - self.loss.mean(eta)) @ weights

    def _fitted(self, eta: Array) -> tuple[Array, Array, Array]:
        rows = self.is_fitted
        return eta.compress(rows, axis=1), self.y.compress(rows, axis=1), self.weights[rows]

    def row_gradients(self, point: Point) -> Array:
        """Return each row's weight times the gradient of its loss in η."""
        return self.weights * self.loss.gradient(point.state, self.y)

    def row_curvatures(self, point: Point) -> Array:
        """Return each row's weight times the curvature of its loss in η."""
        return self.weights * self.loss.curvature(point.state, self.y)

    def gradient(self, point: Point) -> Array:
        return self.transposed_times(self.row_gradients(point))

    def shared_information(self, x: Array, point: Point, near: Inverse | None) -> Information:
        """Return one XᵀVX of the dense features `x`, at the mean of the predictors' curvatures."""
        if self.gram is not None:
            return Information(self.gram[None], self.weights[None])
        curvatures = self.row_curvatures(point).mean(axis=0, keepdims=True)
        if near:
            return near.information.updated(x, curvatures)
        return Information.of(x, curvatures, x.dtype)

    def joint_direction(
        self, point: Point, inverse: Inverse, gradient: Array, absolute: Array | float = 0.0
    ) -> Array:
        """Solve for Newton's step of several classes, whose Hessian is too large to factorise.

        That needs few digits, since the next gradient corrects for them.
        """
        diagonal, coupling = map(np.asarray, self.loss.hessian(point.state, self.y))

        def hessian(vector: Array) -> Array:
            change = self.times(vector, rough=True)
            by_row = diagonal * change - coupling * (coupling * change).sum(axis=0)
            product = self.transposed_times(self.weights * by_row, rough=True)
            return product + inverse.penalty * vector

        return conjugate_gradients(
            hessian, inverse.precondition, -gradient, absolute, FORCING, joint=True
        )

    def line(self, point: Point, direction: Array, tolerance: float) -> NewtonLine:
        return _RowLine(self, point, direction)


class _RowLine(NewtonLine):
    """A line on which each row's change in η is known."""

    def __init__(self, rows: InMemory, start: Point, direction: Array) -> None:
        self.rows = rows
        self.start = start
        self.direction = direction
        self.change = rows.times(direction)
        self.fitted_change = self.change * rows.is_fitted
        matters = rows.loss.mean(start.state) > NEGLIGIBLE_CHANCE if rows.loss.is_joint else True
        sizes = np.abs(self.fitted_change) / np.maximum(
            np.abs(start.state) / FAR_OUT, rows.loss.unit
        )
        self.size = float(sizes.max(initial=0, where=matters))

    @property
    def longest_step(self) -> float:
        """The share of a whole step that moves no row too far towards overflow.

        A row whose target is a bound, such as a class, cannot overflow on that side. It may move
        freely there, as a far-out row has to.
        """
        if self.rows.loss.is_robust:
            return 1.0
        sides = self.rows.sides
        change = self.fitted_change
        towards_danger = np.where(sides * change > 0, 0, np.abs(change))
        room = LONGEST_MOVE + np.maximum(sides * self.start.state, 0)
        return 1 / max(1.0, float((towards_danger / room).max(initial=0)))

    @property
    def separates(self) -> bool:
        """Whether the line moves rows only towards targets that no finite η can reach."""
        change = self.fitted_change
        moved = np.abs(change) > AT_REST * np.abs(change).max()
        return bool((self.rows.sides[moved] == np.sign(change[moved])).all())

    def remainder(self, step: float) -> float:
        rows = self.rows
        by_row = rows.loss.remainder(self.start.state, rows.y, step * self.fitted_change)
        return float((by_row @ rows.weights).sum())

    def point(self, step: float) -> Point:
        start = self.start
        return Point(start.theta + step * self.direction, start.state + step * self.change)

"""The back end for dense features in memory, whose Hessian is factorised."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ridgelab.numerics.rows import Array
from ridgelab.regression.backends.backend import Point
from ridgelab.regression.backends.in_memory import InMemory
from ridgelab.regression.backends.information import Information, joint_information, weighted_gram
from ridgelab.regression.backends.inverse import BlockInverse, Inverse, RowInverse, inverse_of

BY_ROW = ("y", "row_weights", "offsets", "parts")

SMALL = 2e6
"""Up to so many rows times squared features, a fit costs next to nothing."""

LARGEST_JOINT = 3000
"""The whole Hessian of several classes is never formed for more unknowns."""

JOINT_ON_A_PATH = 3e8
JOINT_AT_THE_FIT = 3e10
"""So many operations may go into that Hessian. Beyond them, each class is taken alone."""


@dataclass(frozen=True)
class DenseMatrix:
    """An n × p matrix, with a copy in float32 that the fits to all its folds share."""

    values: Array

    @cached_property
    def rough(self) -> Array:
        """The copy, for products that need few digits."""
        return self.values.astype(np.float32, copy=False)


@dataclass(frozen=True, kw_only=True)
class Dense(InMemory):
    """Rows of dense features. A step costs a factorisation, and a few passes over the rows."""

    x: DenseMatrix

    shares_curvature: bool = False
    """Whether several classes share one Hessian, at their mean curvature, to save time.

    Such a fit is only to be compared with others, and gives no leverages or standard errors.
    """

    @classmethod
    def joined(cls, blocks: list["Dense"]) -> "Dense":
        """Put the rows of some blocks together."""
        by_row: dict[str, Any] = {
            name: np.concatenate([getattr(each, name) for each in blocks], axis=-1)
            for name in BY_ROW
        }
        x = DenseMatrix(np.vstack([each.x.values for each in blocks]))
        return replace(blocks[0], x=x, **by_row)

    def take(self, chosen: Array) -> "Dense":
        """Keep the rows where a mask is true."""
        by_row = {name: getattr(self, name).compress(chosen, axis=-1) for name in BY_ROW}
        return replace(self, x=DenseMatrix(self.x.values[chosen]), **by_row)

    def rough(self) -> "Dense":
        return replace(self, x=DenseMatrix(self.x.rough))

    @property
    def width(self) -> int:
        return self.x.values.shape[1]

    @property
    def constant(self) -> float:
        return float(self.x.values[0, self.intercept])

    @cached_property
    def is_small(self) -> bool:
        return not self.loss.is_joint and self.is_fitted.sum() * self.width**2 <= SMALL

    def times(self, theta: Array, rough: bool = False) -> Array:
        return _product(theta, (self.x.rough if rough else self.x.values).T)

    def transposed_times(self, by_row: Array, rough: bool = False) -> Array:
        return _product(by_row, self.x.rough if rough else self.x.values)

    def inverse(self, point: Point, penalty: Array, near: Inverse | None) -> Inverse:
        if self.shares_curvature and is_wide(self.is_fitted.sum(), self.width):
            roots = np.sqrt(self.row_curvatures(point).mean(axis=0)[self.is_fitted])
            return RowInverse.of(
                self.x.values[self.is_fitted] * roots[:, None], penalty, self.classes
            )
        x = self._features(near)
        if self.shares_curvature or not self.loss.is_joint:
            information = self.shared_information(x, point, near)
        elif near:
            information = near.information.updated(x, self.row_curvatures(point))
        else:
            information = Information.of(x, self.row_curvatures(point), x.dtype)
        if near and information is near.information:
            return near.with_penalty(penalty)
        return BlockInverse(information, penalty, self.classes)

    def exact_inverse(self, point: Point, penalty: Array, near: Inverse | None = None) -> Inverse:
        unknowns = point.theta.size
        is_affordable = len(self.parts) * unknowns**2 <= (
            JOINT_ON_A_PATH if near else JOINT_AT_THE_FIT
        )
        if self.loss.is_joint and unknowns <= LARGEST_JOINT and is_affordable:
            matrix = joint_information(self.loss, self.x.values, point.state, self.y, self.weights)
            return inverse_of(matrix, penalty)
        curvatures = self.row_curvatures(point)
        information = Information.of(self._features(near), curvatures, self.x.values.dtype)
        return BlockInverse(information, penalty, self.classes)

    def _features(self, near: Inverse | None) -> Array:
        """Return the features in float32 if that saves time and a nearby Hessian allows it."""
        is_rough = near and not self.is_small and near.suits_float32
        return self.x.rough if is_rough else self.x.values

    def direction(self, point: Point, inverse: Inverse, gradient: Array, tolerance: float) -> Array:
        if self.loss.is_joint:
            return self.joint_direction(point, inverse, gradient)
        return -inverse.solve(gradient)

    def left_out(self, point: Point, inverse: Inverse) -> tuple[Array, Array]:
        x = self.x.rough if inverse.information.is_rough else self.x.values
        return inverse.left_out(self.loss, x, point.state, self.y, self.weights)

    def leave_one_out(self, point: Point, inverse: Inverse) -> tuple[float, float]:
        eta, leverage = self.left_out(point, inverse)
        deviance = self.deviances(Point(point.theta, eta)).sum() / self.weight
        return float(deviance), float(np.mean(leverage[self.is_fitted] > 0.5))

    def least_norm(self, theta: Array, penalty: Array, lengths: Array) -> Array:
        """Return the θ of least norm, where a fold's rows lack a column that has no penalty.

        Newton's method would leave its coefficient wherever the start and the rounding put it.
        """
        is_shrunk = np.diag(penalty > 0)
        squares, directions = np.linalg.eigh(weighted_gram(self.x.values, self.weights) + is_shrunk)
        undetermined = directions[:, squares < 1e-10]
        if not undetermined.size:
            return theta
        roots = np.sqrt(lengths)
        excess, *_ = np.linalg.lstsq(undetermined * roots[:, None], (theta * roots).T)
        return theta - (undetermined @ excess).T


def is_wide(rows: int, width: int) -> bool:
    """Say whether a system with an unknown for each row is much cheaper than the Hessian."""
    return 2 * rows < width


def _product(left: Array, matrix: Array) -> Array:
    """Multiply in the matrix's precision, whose range may be too small for the other factor."""
    if matrix.dtype == left.dtype:
        return left @ matrix
    size = np.abs(left).max(initial=1e-300)
    return size * ((left / size).astype(matrix.dtype) @ matrix).astype(float)

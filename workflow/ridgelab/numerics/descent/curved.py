"""A loss that is not quadratic, as an objective for the general loop. A point is w − w*.

The gradient is written as a change from the minimum, and a decrease as what the slope promises
less what the curvature takes back. So neither subtracts large numbers, however near the end.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ridgelab.numerics.descent.line import Line
from ridgelab.numerics.loss import Loss
from ridgelab.numerics.rows import Array


@dataclass(frozen=True)
class Curved:
    """`x` has the fitted features and any intercept, and `eta` is each row's at the minimum.

    `penalty` is λ or 0 for each column, and `axes` are the Hessian's eigenvectors there.
    """

    loss: Loss
    x: Array
    y: Array
    weights: Array
    eta: Array
    penalty: Array
    axes: Array
    start: Array
    solution: Array

    @cached_property
    def first_gradient(self) -> Array:
        return self.gradient(self.start)

    def gradient(self, w: Array) -> Array:
        return 2 * (
            (self.weights * self.loss.gradient_change(self.eta, self.y, self.x @ w)) @ self.x
            + self.penalty * w
        )

    def gaps(self, errors: Array) -> Array:
        """Return J − J(w*) for each row of w − w*."""
        rises = [
            self.weights @ self.loss.bend(self.eta, self.y, self.x @ error) for error in errors
        ]
        return 2 * np.array(rises) + np.square(errors) @ self.penalty

    def along(self, w: Array, gradient: Array, direction: Array, min_step: float) -> Line:
        return _Along(self, w, gradient, direction, min_step)

    def distance(self, w: Array) -> float:
        return float(np.linalg.norm(w))


class _Along(Line):
    def __init__(self, of: Curved, w: Array, gradient: Array, way: Array, floor: float) -> None:
        super().__init__(gradient, way, floor)
        self._of, self._eta, self._image = of, of.eta + of.x @ w, of.x @ way
        self._pull = float(of.penalty @ way**2)

    def _decrease(self, t: float) -> float:
        bends = self._of.loss.bend(self._eta, self._of.y, t * self._image)
        return t * (self.rate - t * self._pull) - 2 * float(self._of.weights @ bends)

    def _slope(self, t: float) -> float:
        moves = self._of.loss.gradient_change(self._eta, self._of.y, t * self._image)
        return 2 * (float(self._of.weights @ (moves * self._image)) + t * self._pull) - self.rate

    def _curvature(self) -> float:
        variances = self._of.weights * self._of.loss.curvature(self._eta, self._of.y)
        return 2 * (float(variances @ self._image**2) + self._pull)


class Rounded:
    """The same as a textbook writes it: from y and w, and subtracting two values of J."""

    def __init__(self, of: Curved) -> None:
        self.of, self.start, self.offsets = of, of.start + of.solution, of.eta - of.x @ of.solution

    def value(self, w: Array) -> float:
        of = self.of
        return float(
            of.weights @ of.loss.deviance(of.x @ w + self.offsets, of.y) + of.penalty @ w**2
        )

    def gradient(self, w: Array) -> Array:
        of = self.of
        residuals = of.loss.gradient(of.x @ w + self.offsets, of.y)
        return 2 * ((of.weights * residuals) @ of.x + of.penalty * w)

    def along(self, w: Array, gradient: Array, direction: Array, min_step: float) -> Line:
        return _Subtracted(self, w, gradient, direction, min_step)

    def distance(self, w: Array) -> float:
        return float(np.linalg.norm(w - self.of.solution))


class _Subtracted(_Along):
    def __init__(self, of: Rounded, w: Array, gradient: Array, way: Array, floor: float) -> None:
        super().__init__(of.of, w - of.of.solution, gradient, way, floor)
        self._value, self._w, self._here = of.value, w, of.value(w)

    def _decrease(self, t: float) -> float:
        return self._here - self._value(self._w + t * self.direction)

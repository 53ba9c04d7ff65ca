"""What Newton's method needs of the rows, however they are held.

A fit minimises J(θ) = deviance + Σ penalty·θ². θ is always K × p, with a row for each linear
predictor: one for most families, and one for each class or target otherwise. Gradients and Hessians
are those of half the deviance, so that squared error has the Hessian XᵀWX.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from ridgelab.numerics.folds import Folds
from ridgelab.numerics.rows import Array
from ridgelab.regression.backends.inverse import Inverse
from ridgelab.regression.families.family import Loss


@dataclass(frozen=True)
class Point:
    """A θ, with what the back end has computed there for all the rows, fitted or not."""

    theta: Array

    state: Any
    """The K × n linear predictors of rows in memory, or the sums of a pass over streamed ones."""


class NewtonLine(ABC):
    """The deviance along one direction from a point."""

    size: float
    """How far a whole step moves the linear predictors."""

    @property
    @abstractmethod
    def longest_step(self) -> float:
        """The share of a whole step that is safe from overflow."""

    @property
    @abstractmethod
    def separates(self) -> bool:
        """Whether the deviance is known to fall along the line for ever."""

    @abstractmethod
    def remainder(self, step: float) -> float:
        """Return how far half the deviance lies above its tangent, after a step."""

    @abstractmethod
    def point(self, step: float) -> Point:
        """Return the point that a step reaches."""


@dataclass(frozen=True, kw_only=True)
class Backend(ABC):
    """The rows of a regression, of which those in some `folds` are fitted.

    A back end changes what a fit costs. It knows no criterion and no term, and of the family only
    the derivatives of its loss.
    """

    stored_with_class: ClassVar[bool] = True

    is_factorised: ClassVar[bool] = True
    """Whether it factorises the Hessian, which makes a step exact and gives the leverages."""

    holds_rows: ClassVar[bool] = True
    """Whether it can evaluate any θ without being given the table again."""

    max_steps: ClassVar[int] = 300
    max_steps_without_penalty: ClassVar[int] = 300
    """A fit that takes more steps of Newton's method is running away."""

    loss: Loss
    folds: Folds

    intercept: int | None
    """The place of the constant among the p features, if there is one."""

    def only(self, folds: Folds) -> Self:
        """Return the back end that fits, and scores, other folds of the same rows."""
        return replace(self, folds=folds)

    def reading(self, blocks: Callable[[], Iterable[Any]] | None, by_fold: bool = True) -> Self:
        """Return the back end with a way to read its rows, if it does not hold them."""
        return self

    def rough(self) -> Self:
        """Return the back end with its features in float32, if that saves time."""
        return self

    @property
    def is_small(self) -> bool:
        """Whether a fit costs so little that no digit need be spared."""
        return False

    @property
    @abstractmethod
    def weight(self) -> float:
        """The total weight of the fitted rows."""

    @property
    def mean_weight(self) -> float:
        """The usual weight of one row."""
        return 1.0

    @abstractmethod
    def start(self) -> Array:
        """Return a θ to start from. It is infinite if the target never leaves a bound."""

    def is_near(self, penalty: Array) -> bool:
        """Say whether the fit at a penalty costs no more than usual."""
        return True

    @abstractmethod
    def at(self, theta: Array, tolerance: float) -> Point:
        """Evaluate the rows at a θ, well enough to place the linear predictors to a tolerance."""

    @abstractmethod
    def deviances(self, point: Point) -> Array:
        """Return the weighted sum of the deviances, for each linear predictor."""

    def mean_deviance(self, point: Point) -> float:
        """Return the weighted mean over the rows and the targets, which is NaN over no rows."""
        if not self.weight:
            return float("nan")
        deviances = self.deviances(point)
        return float(deviances.sum() if self.loss.is_joint else deviances.mean()) / self.weight

    def limiting_deviance(self, point: Point, direction: Array) -> float:
        """Return the mean deviance that a diverging fit tends to along its direction."""
        return self.mean_deviance(point)

    @abstractmethod
    def squared_errors(self, point: Point) -> Array:
        """Return the weighted sum of the predictions' squared errors, for each linear predictor."""

    @abstractmethod
    def gradient(self, point: Point) -> Array:
        """Return the K × p gradient."""

    @abstractmethod
    def inverse(self, point: Point, penalty: Array, near: Inverse | None) -> Inverse:
        """Return an inverse Hessian that is good enough for a step. It may update one `near` by."""

    def exact_inverse(self, point: Point, penalty: Array, near: Inverse | None = None) -> Inverse:
        """Return the inverse Hessian for degrees of freedom, leverages and standard errors.

        With one `near` by, the fit is on a path and is only to be scored, so fewer digits will do.
        """
        return self.inverse(point, penalty, None)

    def direction(self, point: Point, inverse: Inverse, gradient: Array, tolerance: float) -> Array:
        """Return Newton's step, given the gradient of half of J."""
        return -inverse.solve(gradient)

    @abstractmethod
    def line(self, point: Point, direction: Array, tolerance: float) -> NewtonLine:
        """Return the deviance along a direction."""

    def leave_one_out(self, point: Point, inverse: Inverse) -> tuple[float, float]:
        """Return the mean deviance of the rows, each after one Newton step without it.

        Return too the share of the rows with a leverage over ½, for which one step is too few.
        """
        raise NotImplementedError

    def least_norm(self, theta: Array, penalty: Array, lengths: Array) -> Array:
        """Return the θ of least Σ lengths·θ², among those that fit the rows equally well."""
        return theta

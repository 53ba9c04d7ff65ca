"""What the numerics need of a family: a row's deviance, and how it changes with η."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from ridgelab.numerics.rows import Array

TINY_CHANGE = 1e-5
"""Below this change in η, a difference has fewer digits than the first term of its series."""


class Loss(ABC):
    """A row's deviance as a function of its target y and its linear predictor η.

    The link between η and the mean need not be canonical. Derivatives are those of half the
    deviance, so that squared error has the gradient η − y and the curvature 1.
    """

    stored_with_class: ClassVar[bool] = True

    name: ClassVar[str]

    is_quadratic: ClassVar[bool] = False
    """Whether the deviance is squared error, so that one decomposition gives every fit."""

    is_joint: ClassVar[bool] = False
    """Whether a row has several linear predictors. η and y then have a row for each."""

    has_classes: ClassVar[bool] = False
    """Whether the target is one of some classes. An interval is then that of a probability."""

    fixes_dispersion: ClassVar[bool] = False
    """Whether the mean settles the variance, so that classical errors take a dispersion of 1."""

    saturation: ClassVar[float | None] = None
    """The s in a variance of μ(1 − sμ) under the canonical link, for which descent has a kernel."""

    @abstractmethod
    def link(self, mean: Array) -> Array:
        """Return the η that has this mean."""

    @abstractmethod
    def mean(self, eta: Array) -> Array:
        """Return the expected target."""

    @abstractmethod
    def variance(self, eta: Array) -> Array:
        """Return the variance of the target, at a dispersion of 1."""

    @abstractmethod
    def deviance(self, eta: Array, y: Array) -> Array:
        """Return each row's deviance, which is 0 where the mean equals y."""

    @abstractmethod
    def gradient(self, eta: Array, y: Array) -> Array:
        """Return the first derivative in η."""

    @abstractmethod
    def curvature(self, eta: Array, y: Array) -> Array:
        """Return the second derivative in η. It must be positive: the loss is convex."""

    def hessian(self, eta: Array, y: Array) -> tuple[Array, Array | None]:
        """Return each row's Hessian in its predictors, as d and u in diag(d) − uuᵀ."""
        return self.curvature(eta, y), None

    def gradient_change(self, eta: Array, y: Array, change: Array) -> Array:
        """Return by how much a change in η moves the gradient. A family may know it exactly."""
        difference = self.gradient(eta + change, y) - self.gradient(eta, y)
        series = self.curvature(eta + change / 2, y) * change
        return np.where(np.abs(change) < TINY_CHANGE, series, difference)

    def bend(self, eta: Array, y: Array, change: Array) -> Array:
        """Return the rise of half the deviance above its tangent. A family may know it exactly."""
        rise = (self.deviance(eta + change, y) - self.deviance(eta, y)) / 2
        difference = rise - self.gradient(eta, y) * change
        series = self.curvature(eta + change / 3, y) * change**2 / 2
        return np.where(np.abs(change) < 100 * TINY_CHANGE, series, difference)

"""A count, perhaps per unit of an exposure."""

import numpy as np
from scipy import special

from ridgelab.numerics.rows import Array
from ridgelab.regression.families.family import Family, FamilyWording, OtherTools, Uncertainty

LARGEST_ETA = 230.0
"""A mean stops growing at about 1e100, so that it can be squared and summed."""

TINY = 3e-4
"""Below this change in η, a series has more digits than the formula."""

NEARLY_NORMAL = 1e7
"""From this mean on, an interval is that of a normal distribution."""

SMALL_COUNT = 10
LARGEST_CODE = 20
"""Whole numbers from 1 to no more than this may as well be ratings, or the codes of classes."""


class Poisson(Family):
    """η is the logarithm of the mean, and half the deviance is eᶯ − yη and a constant."""

    name = "poisson"
    saturation = 0.0
    support = (0.0, np.inf)
    takes_exposure = True
    fixes_dispersion = True
    words = FamilyWording(
        title="Poisson ridge",
        scale="the logarithm of the rate",
        introduction="The model is Poisson, for the rate of {target}{per_exposure}.",
        requirement="a count cannot be negative",
        suggestion="was fitted as a plain number. If it is a count, try",
        factor="the rate",
        separated="some rows with a count of 0",
    )
    other_tools = OtherTools(sklearn="PoissonRegressor", glmnet='"poisson"')

    def link(self, mean: Array) -> Array:
        return np.log(mean)

    def mean(self, eta: Array) -> Array:
        return np.exp(np.minimum(eta, LARGEST_ETA))

    def variance(self, eta: Array) -> Array:
        return self.mean(eta)

    def deviance(self, eta: Array, y: Array) -> Array:
        perfect = np.log(np.where(y > 0, y, 1))
        return 2 * np.where(y > 0, self.remainder(perfect, y, eta - perfect), self.mean(eta))

    def gradient(self, eta: Array, y: Array) -> Array:
        return self.mean(eta) - y

    def curvature(self, eta: Array, y: Array) -> Array:
        return self.mean(eta)

    def gradient_change(self, eta: Array, y: Array, change: Array) -> Array:
        growth = np.copysign(np.expm1(-np.abs(change)), change)
        return growth * self.mean(eta + np.maximum(change, 0))

    def remainder(self, eta: Array, y: Array, change: Array) -> Array:
        mean = self.mean(eta)
        near = change.clip(-1, 1)
        series = mean * near**2 / 2 * (1 + near * (1 / 3 + near / 12))
        tangent = mean * np.minimum(change, LARGEST_ETA - eta)
        whole = self.gradient_change(eta, y, change) - tangent
        return np.where(np.abs(change) < TINY, series, whole)

    def suits(self, y: Array) -> bool:
        """Say whether a target looks like counts.

        Counts are whole and start low, and thin out towards the top, as codes do not.
        """
        values, counts = np.unique(y, return_counts=True)
        if len(values) < 3 or (values % 1).any() or not 0 <= values[0] <= SMALL_COUNT:
            return False
        may_be_codes = values[0] > 0 and values[-1] <= LARGEST_CODE
        thins_out = counts[-1] <= max(2, len(y) / 50) and np.mean((y - y.mean()) ** 3) > 0
        return bool(thins_out and not may_be_codes)

    def interval(self, eta: Array, uncertainty: Uncertainty, level: float) -> Array:
        """Return a new count's interval: negative binomial, at the dispersion out of sample."""
        mean = self.mean(eta)
        chance = 1 / max(uncertainty.dispersion, 1 + 1e-6)
        size = np.clip(mean, 1e-12, NEARLY_NORMAL) * chance / (1 - chance)
        tails = np.array([[1 - level], [1 + level]]) / 2
        exact = np.ceil(special.nbdtrik(tails, size, chance))
        normal = mean + special.ndtri(tails) * np.sqrt(mean / chance)
        return np.where(mean < NEARLY_NORMAL, exact, normal).clip(0)

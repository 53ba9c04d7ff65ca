"""A positive amount, whose spread grows in proportion to its mean."""

import numpy as np

from ridgelab.numerics.rows import Array
from ridgelab.regression.families.family import Family, FamilyWording, OtherTools

LARGEST_ETA = 230.0
"""A mean stays between about 1e-100 and 1e100, so that it can be squared and summed."""

SKEWED = 0.75
"""The skewness from which a positive target looks like one of this family."""


class Gamma(Family):
    """η is the logarithm of the mean, which is not the canonical link."""

    name = "gamma"
    support = (0.0, np.inf)
    words = FamilyWording(
        title="Gamma ridge",
        scale="the logarithm of the mean",
        introduction="The model is gamma, for the mean of {target}.",
        requirement="an amount must be above 0 for gamma; tweedie allows zeros",
        suggestion="is a positive amount with a long tail. Try",
        factor="the mean",
    )
    other_tools = OtherTools(sklearn="GammaRegressor", glmnet='Gamma("log")')

    def link(self, mean: Array) -> Array:
        return np.log(mean)

    def mean(self, eta: Array) -> Array:
        return np.exp(np.clip(eta, -LARGEST_ETA, LARGEST_ETA))

    def variance(self, eta: Array) -> Array:
        return np.square(self.mean(eta))

    def deviance(self, eta: Array, y: Array) -> Array:
        log_ratio = np.minimum(np.log(y) - eta, LARGEST_ETA)
        return 2 * (np.expm1(log_ratio) - log_ratio)

    def gradient(self, eta: Array, y: Array) -> Array:
        return 1 - y / self.mean(eta)

    def curvature(self, eta: Array, y: Array) -> Array:
        return y / self.mean(eta)

    def residuals(self, eta: Array, y: Array) -> Array:
        return y / self.mean(eta) - 1

    def refuses(self, y: Array) -> Array:
        return y <= 0

    def suits(self, y: Array) -> bool:
        centred = y - y.mean()
        is_skewed = np.mean(centred**3) > SKEWED * np.mean(centred**2) ** 1.5
        return bool(y.min() > 0 and is_skewed)

"""A measurement, whose deviance is squared error."""

import numpy as np

from ridgelab.numerics.rows import Array
from ridgelab.regression.families.family import Family, FamilyWording, OtherTools, Totals


class Gaussian(Family):
    """η is the mean itself."""

    name = "gaussian"
    is_quadratic = True
    words = FamilyWording(
        title="Ridge",
        scale="the target",
        loss="squared error",
        unpenalised="least squares",
    )
    other_tools = OtherTools(sklearn="Ridge", sklearn_options='solver="svd"', glmnet='"gaussian"')

    def link(self, mean: Array) -> Array:
        return mean

    def mean(self, eta: Array) -> Array:
        return eta

    def variance(self, eta: Array) -> Array:
        return np.ones_like(eta)

    def deviance(self, eta: Array, y: Array) -> Array:
        return np.square(y - eta)

    def gradient(self, eta: Array, y: Array) -> Array:
        return eta - y

    def curvature(self, eta: Array, y: Array) -> Array:
        return np.ones_like(eta)

    def scores(self, eta: Array, y: Array, weights: Array) -> dict[str, float]:
        """RMSE and R², which every family gets, say it all."""
        return {}

    def penalties_elsewhere(self, lam: Array, totals: Totals) -> dict[str, Array]:
        """glmnet also divides the target by its deviation."""
        return {
            "sklearn_alpha": lam,
            "glmnet_lambda": lam * totals.target_deviation / totals.weight,
        }

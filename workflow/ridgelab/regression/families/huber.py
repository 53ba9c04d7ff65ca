"""A measurement of which a few values may be wild."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ridgelab.numerics.rows import Array
from ridgelab.numerics.spread import robust_deviation, weighted_median
from ridgelab.regression.families.family import Family, FamilyWording

THRESHOLD = 1.287
"""In deviations of the errors. On normal errors, the fit then has 95% of the efficiency of least
squares."""

LEAST_SCALE = 1e-4
"""As a share of the target's deviation. A fit without noise would otherwise have a scale of 0."""


@dataclass(frozen=True)
class Huber(Family):
    """η is the target's usual value, and the loss is the smooth form of Huber's.

    With δ = THRESHOLD·scale and r = y − η, the deviance is 2δ²(√(1 + (r/δ)²) − 1). That is r² for
    a small error and 2δ|r| for a large one, so no row pulls harder than an error of δ would.
    """

    scale: float = 1.0
    """The deviation of the errors of the ordinary rows."""

    name = "huber"
    is_robust = True
    words = FamilyWording(
        title="Huber ridge",
        scale="the target",
        introduction="The model is Huber's, for the usual value of {target}, which a few wild rows "
        "hardly move.",
    )

    @property
    def unit(self) -> float:
        return THRESHOLD * self.scale

    def link(self, mean: Array) -> Array:
        return mean

    def mean(self, eta: Array) -> Array:
        return eta

    def variance(self, eta: Array) -> Array:
        return np.ones_like(eta)

    def deviance(self, eta: Array, y: Array) -> Array:
        return 2 * np.square(y - eta) / (1 + self._stretch(eta, y))

    def gradient(self, eta: Array, y: Array) -> Array:
        return (eta - y) / self._stretch(eta, y)

    def curvature(self, eta: Array, y: Array) -> Array:
        return self._stretch(eta, y) ** -3

    def remainder(self, eta: Array, y: Array, change: Array) -> Array:
        before = self._stretch(eta, y)
        after = self._stretch(eta + change, y)
        chord = (2 * (eta - y) + change) / (before + after)
        difference = change * (chord - (eta - y) / before)
        series = self.curvature(eta + change / 3, y) * change**2 / 2
        return np.where(np.abs(change) < 1e-3 * self.unit, series, difference)

    def _stretch(self, eta: Array, y: Array) -> Array:
        return np.hypot(1, (y - eta) / self.unit)

    def level(self, y: Array, weights: Array, offsets: Array) -> Array:
        return np.array([weighted_median(own, weights) for own in y])

    def estimated(self, eta: Array, y: Array, weights: Array, offsets: Array) -> Self:
        least = LEAST_SCALE * robust_deviation(y, weights)
        scale = max(robust_deviation(y - eta, weights), least) or 1.0
        return replace(self, scale=float(f"{scale:.3g}"))

    def scores(self, eta: Array, y: Array, weights: Array) -> dict[str, float]:
        return {"median_error": weighted_median(np.abs(y - eta), weights)}

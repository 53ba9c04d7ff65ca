"""An amount that may be zero, such as a year's claims: a Poisson number of gamma amounts."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy
from scipy import special

from ridgelab.numerics.rows import Array
from ridgelab.regression.families.family import Family, FamilyWording, OtherTools

LARGEST_ETA = 230.0
"""A mean stays between about 1e-100 and 1e100, so that it can be squared and summed."""

POWERS = (1.05, 1.95)
"""The power is sought between these. Nearer to 1, the density is a comb."""

MOST_ROWS = 2000
"""The power is estimated on so many rows, since its likelihood is a costly series."""

SERIES_TERMS = 41


@dataclass(frozen=True)
class Tweedie(Family):
    """η is the logarithm of the mean μ, and the variance is in proportion to μ to a power."""

    power: float = 1.5

    name = "tweedie"
    support = (0.0, np.inf)
    takes_exposure = True
    words = FamilyWording(
        title="Tweedie ridge",
        scale="the logarithm of the mean",
        introduction="The model is Tweedie, for the mean of {target}{per_exposure}.",
        requirement="an amount cannot be negative",
        suggestion="is an amount that is often 0. Try",
        separated="some rows with an amount of 0",
        factor="the mean",
    )

    @property
    def other_tools(self) -> OtherTools:  # type: ignore[override]
        return OtherTools(
            sklearn="TweedieRegressor",
            sklearn_options=f'power={self.power!r}, link="log", {OtherTools.sklearn_options}',
            glmnet=f"statmod::tweedie({self.power!r}, link.power = 0)",
        )

    def link(self, mean: Array) -> Array:
        return np.log(mean)

    def mean(self, eta: Array) -> Array:
        return _exp(eta)

    def variance(self, eta: Array) -> Array:
        return _exp(self.power * eta)

    def deviance(self, eta: Array, y: Array) -> Array:
        falling = 1 - self.power
        rising = 2 - self.power
        excess = eta - np.log(np.where(y > 0, y, 1))
        difference = _expm1(rising * excess) / rising - _expm1(falling * excess) / falling
        return 2 * np.where(y > 0, y**rising * difference, _exp(rising * eta) / rising)

    def gradient(self, eta: Array, y: Array) -> Array:
        return _exp((2 - self.power) * eta) - y * _exp((1 - self.power) * eta)

    def curvature(self, eta: Array, y: Array) -> Array:
        falling = 1 - self.power
        rising = 2 - self.power
        return rising * _exp(rising * eta) - falling * y * _exp(falling * eta)

    def worth_of_exposure(self, exposure: Array) -> Array:
        return exposure ** (2 - self.power)

    def suits(self, y: Array) -> bool:
        positive = y[y > 0]
        has_zeros = y.min() == 0 and len(positive) < 0.98 * len(y)
        are_amounts = len(positive) > 10 and bool((positive % 1).any() or np.median(positive) > 20)
        return bool(has_zeros and are_amounts)

    def estimated(self, eta: Array, y: Array, weights: Array, offsets: Array) -> Self:
        """Maximise the likelihood over the power and the dispersion, at the given means.

        A longer exposure has more amounts, and none larger. So the dispersion of its total is in
        proportion to the exposure to the power 1 − p.
        """
        rows = slice(None, None, -(-len(y) // MOST_ROWS))
        unit = y.mean()
        eta = eta[rows] - np.log(unit)
        y = y[rows] / unit
        shares = weights[rows] / weights[rows].sum()
        log_exposure = offsets[rows] - offsets.mean()

        def at_best_dispersion(power: float) -> float:
            def cost(log_dispersion: float) -> float:
                dispersions = np.exp(log_dispersion + (1 - power) * log_exposure)
                return float(-shares @ _log_density(y, eta, dispersions, power))

            return float(
                scipy.optimize.minimize_scalar(cost, bounds=(-9, 9), options={"xatol": 0.01}).fun
            )

        best = scipy.optimize.minimize_scalar(
            at_best_dispersion, bounds=POWERS, options={"xatol": 0.005}
        )
        return replace(self, power=round(float(best.x), 2))


def _exp(values: Array) -> Array:
    return np.exp(np.clip(values, -LARGEST_ETA, LARGEST_ETA))


def _expm1(values: Array) -> Array:
    return np.expm1(np.minimum(values, LARGEST_ETA))


def _log_density(y: Array, eta: Array, dispersion: Array | float, power: float) -> Array:
    """Return the log of each row's density, or of its probability if it is 0.

    It is a sum over the number of gamma amounts. The terms that count lie around one number, and
    where they are many, every few of them stand for the rest (Dunn and Smyth, 2005).
    """
    rate = _exp((2 - power) * eta) / (dispersion * (2 - power))
    shape = (2 - power) / (power - 1)
    scale = dispersion * (power - 1) * _exp((power - 1) * eta)
    positive = y > 0
    amounts = y[positive]

    peak = (y ** (2 - power) / (dispersion * (2 - power)))[positive]
    stride = np.ceil(np.sqrt(peak / (1 + shape)) / 3)
    first = np.maximum(np.round(peak) - stride * (SERIES_TERMS // 2), 1)
    counts = first + stride * np.arange(SERIES_TERMS)[:, None]
    per_amount = np.log(rate[positive]) + shape * np.log(amounts / scale[positive])
    terms = counts * per_amount - special.gammaln(counts + 1) - special.gammaln(shape * counts)

    logs = -rate
    logs[positive] += special.logsumexp(terms, axis=0) + np.log(stride / amounts)
    logs[positive] -= amounts / scale[positive]
    return logs

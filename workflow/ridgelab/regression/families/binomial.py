"""One of two classes, given as 0 or 1, or a proportion of trials: logistic regression."""

import numpy as np
from scipy import special

from ridgelab.numerics.rows import Array
from ridgelab.regression.families.family import (
    Family,
    FamilyWording,
    OtherTools,
    Totals,
    Uncertainty,
)

TINY = 3e-4
"""Below this change in η, a series has more digits than the formula."""

HUGE = 30
"""Above this change in η, its exponential leaves no digits of the formula."""


class Binomial(Family):
    """η is the log-odds of the second class, and half the deviance is log(1 + eᶯ) − yη."""

    name = "binomial"
    saturation = 1.0
    support = (0.0, 1.0)
    has_classes = True
    fixes_dispersion = True
    words = FamilyWording(
        title="Logistic ridge",
        scale="the log-odds",
        introduction="The model is logistic, for the probability that {target} is {yes} and not "
        "{no}.",
        requirement="a proportion must be from 0 to 1",
        suggestion="is 0 or 1, and was fitted as a plain number. For probabilities, try",
        factor="the odds",
        separated="the classes",
    )
    other_tools = OtherTools(sklearn="LogisticRegression", glmnet='"binomial"')

    def link(self, mean: Array) -> Array:
        return special.logit(mean)

    def mean(self, eta: Array) -> Array:
        return special.expit(eta)

    def variance(self, eta: Array) -> Array:
        odds = np.exp(-np.abs(eta))
        return odds / np.square(1 + odds)

    def deviance(self, eta: Array, y: Array) -> Array:
        if _are_classes(y):
            return 2 * _softplus((1 - 2 * y) * eta)
        return 2 * (_log_loss(eta, y) - special.entr(y) - special.entr(1 - y))

    def gradient(self, eta: Array, y: Array) -> Array:
        if _are_classes(y):
            sign = 1 - 2 * y
            return sign * special.expit(sign * eta)
        return (1 - y) * special.expit(eta) - y * special.expit(-eta)

    def curvature(self, eta: Array, y: Array) -> Array:
        return self.variance(eta)

    def gradient_change(self, eta: Array, y: Array, change: Array) -> Array:
        high = eta + np.maximum(change, 0)
        low = eta + np.minimum(change, 0)
        growth = np.copysign(np.expm1(-np.abs(change)), change)
        return growth * special.expit(high) * special.expit(-low)

    def remainder(self, eta: Array, y: Array, change: Array) -> Array:
        # The remainder is symmetric in η, and has the most digits where the mean is small.
        change = np.where(eta > 0, -change, change)
        eta = -np.abs(eta)
        mean = special.expit(eta)
        variance = mean * (1 - mean)

        near = change.clip(-1, 1)
        higher_terms = near * ((1 - 2 * mean) / 3 + (1 - 6 * variance) * near / 12)
        series = variance * near**2 / 2 * (1 + higher_terms)
        size = np.abs(change)
        largest = size.max()
        if largest < TINY:
            return series

        rise = np.log1p(mean * np.expm1(np.minimum(change, HUGE)))
        if largest > HUGE:
            rise = np.where(change > HUGE, _softplus(eta + change) - _softplus(eta), rise)
        return np.where(size < TINY, series, rise - mean * change)

    def suits(self, y: Array) -> bool:
        return _are_classes(y) and bool(y.min() < y.max())

    def scores(self, eta: Array, y: Array, weights: Array) -> dict[str, float]:
        return {
            "log_loss": float(np.average(_log_loss(eta, y), weights=weights)),
            "brier": float(np.average(self.gradient(eta, y) ** 2 + y * (1 - y), weights=weights)),
        }

    def ranking_scores(self, eta: Array, y: Array, weights: Array) -> dict[str, float]:
        return {"auc": _auc(eta, y, weights)}

    def interval(self, eta: Array, uncertainty: Uncertainty, level: float) -> Array:
        """Return the probability's interval, since the outcome's would nearly always be 0 to 1."""
        reach = special.ndtri((1 + level) / 2) * uncertainty.standard_error
        return special.expit(np.array([eta - reach, eta + reach]))

    def penalties_elsewhere(self, lam: Array, totals: Totals) -> dict[str, Array]:
        with np.errstate(divide="ignore"):
            return {"sklearn_c": 1 / lam, "glmnet_lambda": lam / totals.weight}


def _are_classes(y: Array) -> bool:
    """Say whether the targets are all 0 or 1, and none a proportion."""
    return not (y * (1 - y)).any()


def _log_loss(eta: Array, y: Array) -> Array:
    return y * _softplus(-eta) + (1 - y) * _softplus(eta)


def _softplus(eta: Array) -> Array:
    """Return log(1 + eᶯ), without overflow."""
    return np.maximum(eta, 0) + np.log1p(np.exp(-np.abs(eta)))


def _auc(eta: Array, y: Array, weights: Array) -> float:
    """Return the chance that a yes outranks a no, with ties as a half."""
    _, ranks = np.unique(eta, return_inverse=True)
    yes = np.bincount(ranks, weights * y)
    no = np.bincount(ranks, weights * (1 - y))
    pairs = yes.sum() * no.sum()
    if not pairs:
        return np.nan
    return float(yes @ (no.cumsum() - no / 2) / pairs)

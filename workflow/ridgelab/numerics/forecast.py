"""Forecast a series from each of its past moments, to see how its trend should be continued."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ridgelab.numerics.rows import Array

BINS = 100
FEWEST_BINS = 5
WINDOWS = (1.0, 0.5, 0.25, 0.125, 0.0)
"""A trend may go on as it ran over these last shares of the range. With 0 it stays level."""

FIRST_ORIGIN = 0.3
LONGEST = 0.35
"""As shares of the range: how much lies before the first forecast, and how far one reaches."""

RECENT = 0.04
"""A forecast starts from the level over this last share of the range."""


@dataclass(frozen=True)
class Drift:
    """How far a forecast is off beyond the noise of its rows, by its distance from the end."""

    end: float
    horizons: list[float]
    deviations: list[float]

    def at(self, times: Array) -> Array:
        """Return the deviation at some times. Past the last horizon, it grows in proportion."""
        ahead = np.nan_to_num(times - self.end).clip(0)
        known = np.interp(ahead, [0.0, *self.horizons], [0.0, *self.deviations])
        return known * np.maximum(ahead / self.horizons[-1], 1)


@dataclass(frozen=True)
class Series:
    """Means over equal stretches of time. `times` run from 0 to 1, and skip any empty stretch."""

    start: float
    span: float
    times: Array
    means: Array
    weights: Array

    @classmethod
    def of(cls, times: Array, values: Array, weights: Array) -> "Series | None":
        """Sum up some rows, unless they are at too few times for a forecast to be tried."""
        known = ~np.isnan(times) & (weights > 0)
        times, values, weights = times[known], values[known], weights[known]
        if not len(times) or not (span := float(np.ptp(times))):
            return None
        shares = (times - times.min()) / span
        _, codes = np.unique(np.minimum(shares * BINS, BINS - 1).astype(int), return_inverse=True)
        totals = np.bincount(codes, weights)
        if len(totals) < FEWEST_BINS:
            return None
        centres, means = (np.bincount(codes, weights * own) / totals for own in (shares, values))
        return cls(float(times.min()), span, centres, means, totals)

    def best_window(self) -> float:
        """Return the window whose forecasts were best. The latest of them count the most."""
        is_tried = self._is_tried
        counts = is_tried * np.outer(self.times**2, self.weights)
        errors = [(counts * np.square(self._errors(window))).sum() for window in WINDOWS]
        return WINDOWS[int(np.argmin(errors))]

    def drift(self, window: float, noise: float) -> Drift | None:
        """Measure the errors of past forecasts. `noise` is the variance of a row of weight 1.

        A long horizon fits into the past only a few times, so Student's t widens its error.
        """
        origins, targets = np.nonzero(self._is_tried)
        if not len(origins):
            return None
        ahead = self.times[targets] - self.times[origins]
        squares = np.square(self._errors(window)[origins, targets]) - noise / self.weights[targets]
        _, codes = np.unique(np.ceil(np.log2(ahead * BINS).clip(0) * 2), return_inverse=True)
        weights = self.weights[targets]
        horizons, variances = (
            np.bincount(codes, weights * own) / np.bincount(codes, weights)
            for own in (ahead, squares)
        )
        freedom = np.clip((1 - FIRST_ORIGIN) / horizons, 3, len(self.times))
        widening = special.stdtrit(freedom, 0.975) / special.ndtri(0.975)
        deviations = np.maximum.accumulate(np.sqrt(variances.clip(0)) * widening)
        return Drift(self.start + self.span, (horizons * self.span).tolist(), deviations.tolist())

    @property
    def _is_tried(self) -> Array:
        """Marks the forecasts that are made, with a row for each origin."""
        ahead = self.times - self.times[:, None]
        is_next = np.eye(len(ahead), k=1, dtype=bool)
        is_origin = (self.times >= FIRST_ORIGIN) & (np.arange(len(ahead)) > 0)
        return is_origin[:, None] & (ahead > 0) & ((ahead <= LONGEST) | is_next)

    def _errors(self, window: float) -> Array:
        """Return each mean's error when it is forecast from each origin, by the means up to it."""
        ahead = self.times - self.times[:, None]
        is_last_two = np.tri(len(ahead), dtype=bool) & ~np.tri(len(ahead), k=-2, dtype=bool)

        def shares_of(is_counted: Array) -> Array:
            weights = self.weights * (is_counted & (ahead <= 0))
            return weights / weights.sum(axis=1, keepdims=True)

        slopes = np.zeros(len(ahead))
        if window:
            shares = shares_of((ahead >= -window) | is_last_two)
            centred = ahead - np.vecdot(shares, ahead)[:, None]
            slopes = shares * centred @ self.means / np.vecdot(shares, centred**2).clip(1e-12)
        detrended = self.means - slopes[:, None] * ahead
        return detrended - np.vecdot(shares_of(ahead >= -RECENT), detrended)[:, None]

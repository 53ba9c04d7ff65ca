"""Every score along a dense range of λ."""

from dataclasses import dataclass

import numpy as np

from ridgelab.errors import InputError
from ridgelab.numerics.linear import ridge
from ridgelab.numerics.linear.spectrum import Spectrum
from ridgelab.numerics.optimum import value_at
from ridgelab.numerics.rows import Array
from ridgelab.vocabulary import setting

POINTS_PER_DECADE = 10

MARGIN = 1e4
"""The search reaches this many times beyond the spectrum's ends."""


@dataclass(frozen=True)
class Curves:
    """Named scores over `lambdas`, which rise."""

    lambdas: Array
    scores: dict[str, Array]

    def at(self, lambdas: Array) -> "Curves":
        """Return the curves at some of their own λ."""
        rows = np.searchsorted(self.lambdas, lambdas)
        return Curves(lambdas, {name: curve[rows] for name, curve in self.scores.items()})

    def between(self, name: str, lambdas: Array) -> Array:
        """Interpolate one curve at any λ. Beyond its ends, it keeps its last value."""
        values = np.full(len(lambdas), np.nan)
        if np.isnan(self.scores[name]).all():
            return values
        if len(self.lambdas) == 1:
            return np.where(lambdas == self.lambdas, self.scores[name], np.nan)
        for place, lam in enumerate(lambdas.clip(self.lambdas[0], self.lambdas[-1])):
            if not np.isnan(lam):
                values[place] = value_at(self.lambdas, self.scores[name], lam)
        return values


def search_grid(spectrum: Spectrum) -> Array:
    """Return log-spaced λ from "least squares" to "all zeros", whatever the data's units.

    The best λ is near the noise variance over a squared weight. It stays put as rows are added,
    while σ² grows with them, so the lower end is divided by their number.
    """
    if spectrum.rank == 0 and spectrum.free_rank:
        raise InputError(
            f"{setting('ridge.unpenalized')} leaves nothing to penalise. For least squares, set "
            f"{setting('ridge.select')} to 0."
        )
    if spectrum.rank == 0:
        raise InputError("Every feature is constant on the training rows: there is nothing to fit.")
    low = np.floor(np.log10(spectrum.sigma[-1] ** 2 / MARGIN / spectrum.train.rows))
    high = np.ceil(np.log10(spectrum.sigma[0] ** 2 * MARGIN))
    return np.logspace(low, high, int(high - low) * POINTS_PER_DECADE + 1)


def l_curve_curvature(spectrum: Spectrum, lambdas: Array) -> Array:
    """Return the signed curvature of (log ‖r‖, log ‖w‖), which is positive at a corner.

    With ρ = ‖r‖² and η = ‖w‖², ρ′ = −λη′. Writing q = λη/ρ for the slope and e = −λη′/η, the
    second derivatives cancel and the curvature is 2q(1/e − 1 − q) / (1 + q²)^(3/2).
    """
    squares = np.square(ridge.components(spectrum, lambdas))
    eta = squares.sum(axis=1)
    with np.errstate(invalid="ignore"):  # a target with no signal has no L-curve
        q = lambdas * eta / (ridge.train_mse(spectrum, lambdas) * spectrum.train.weight)
        e = 2 * lambdas * (squares * ridge.resolvent(spectrum, lambdas)).sum(axis=1) / eta
    return 2 * q * (1 / e - 1 - q) / np.hypot(1, q) ** 3

"""Scores along a dense range of λ, and their continuous optima.

Every score is a rational function of λ whose poles are negative, so in log λ it is smooth enough
for a polynomial through nine neighbouring samples to place an optimum within a few parts in a
million. This spares leave-one-out any further pass over the rows, and is steadier than a bracketing
search on the very flat curves of tall tables.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import polynomial

from ridgelab.errors import InputError
from ridgelab.numerics import ridge
from ridgelab.numerics.rows import Array
from ridgelab.numerics.spectrum import Spectrum
from ridgelab.wording import setting

TIE = 1e-14
"""Relative differences below this are rounding."""


@dataclass(frozen=True)
class Choice:
    """A criterion's λ and its value there. `at_edge` means that the search range ended first."""

    lam: float
    value: float
    at_edge: bool = False


def minimum(lambdas: Array, curve: Array) -> Choice | None:
    """Return a curve's lowest point. An end of the range wins a tie."""
    if np.isnan(curve).all():
        return None
    best = int(np.nanargmin(curve))
    for edge in (-1, 0):
        if curve[edge] <= curve[best] + TIE * abs(curve[best]):
            return Choice(float(lambdas[edge]), float(curve[edge]), at_edge=True)
    return _polish(lambdas, curve, best)


def interior_minimum(lambdas: Array, curve: Array) -> Choice | None:
    """Return the lowest local minimum, even where an end of the range is lower still."""
    neighbours = np.minimum(curve[:-2], curve[2:])
    dips = 1 + np.flatnonzero(curve[1:-1] < neighbours - TIE * np.abs(neighbours))
    if len(dips) == 0:
        return minimum(lambdas, curve)
    return _polish(lambdas, curve, int(dips[curve[dips].argmin()]))


def root_after(lambdas: Array, curve: Array, index: int) -> float:
    """Return the λ between samples `index` and `index + 1` at which the curve changes sign."""
    local = _local_polynomial(lambdas, curve, index)
    fine = np.linspace(np.log(lambdas[index]), np.log(lambdas[index + 1]), 1001)
    values = local(fine) * np.sign(curve[index + 1] - curve[index])
    return float(np.exp(np.interp(0, values, fine)))


def value_at(lambdas: Array, curve: Array, lam: float) -> float:
    """Interpolate a curve between its samples."""
    index = int(np.abs(np.log(lambdas / lam)).argmin())
    return float(_local_polynomial(lambdas, curve, index)(np.log(lam)))


def _polish(lambdas: Array, curve: Array, index: int) -> Choice:
    """Place the minimum near a sample, by the curve's square.

    A norm has a kink where it nears zero, and its square does not.
    """
    sign = np.sign(curve[index]) or 1.0
    local = _local_polynomial(lambdas, sign * (curve**2 - curve[index] ** 2), index)
    low, middle, high = np.log(lambdas[index - 1 : index + 2])
    turns = local.turns()
    candidates = np.append(turns[(low < turns) & (turns < high)], middle)
    best = candidates[local(candidates).argmin()]
    value = sign * np.sqrt(max(curve[index] ** 2 + sign * local(best), 0))
    return Choice(float(np.exp(best)), float(value))


@dataclass(frozen=True)
class _Polynomial:
    """A polynomial in log λ, whose `coefficients` are those of (log λ − centre) / reach."""

    coefficients: Array
    centre: float
    reach: float

    def __call__(self, logs: Array | float) -> Array:
        return polynomial.polyval((logs - self.centre) / self.reach, self.coefficients)

    def turns(self) -> Array:
        slope = self.coefficients[1:] * np.arange(1, len(self.coefficients))
        roots = polynomial.polyroots(slope).real if len(slope) else slope
        return self.centre + self.reach * roots


def _local_polynomial(lambdas: Array, curve: Array, index: int) -> _Polynomial:
    near = slice(max(index - 4, 0), index + 5)
    finite = np.isfinite(curve[near])
    logs = np.log(lambdas[near][finite])
    centre = (logs[0] + logs[-1]) / 2
    reach = logs[-1] - centre or 1.0
    powers = np.vander((logs - centre) / reach, increasing=True)
    coefficients, *_ = np.linalg.lstsq(powers, curve[near][finite])
    return _Polynomial(coefficients, centre, reach)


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

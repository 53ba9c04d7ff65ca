"""What errors out of sample give: intervals of scores and predictions, and a logarithm's mean."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import special

from ridgelab.numerics.rows import Array
from ridgelab.numerics.spread import Binning

QUANTILES = 1000
DRAWS = 1000

MOST_UNITS = 1000
"""More units than this are pooled before they are drawn, which leaves a sum's variance as it is."""

UNDEFINED = -1e300
"""Stands for NaN among draws, so that it counts as the lowest."""

FEWEST_UNITS = 5
"""With fewer groups or rows, the bootstrap says too little for an interval."""


@dataclass(frozen=True)
class Errors:
    """Evenly spaced quantiles of out-of-sample errors, worth `count` independent ones."""

    quantiles: list[float]
    count: float

    @classmethod
    def of(cls, errors: Array, units: Array | None, most: int = QUANTILES) -> "Errors":
        """Summarise some errors. Those of one of the `units` may be alike."""
        if not len(errors):
            return cls([], 0)
        size = min(len(errors), most)
        ranks = ((np.arange(size) + 0.5) * len(errors) / size).astype(int)
        count = float(len(errors) / _effect_in_the_tails(errors, units))
        return cls(np.sort(errors)[ranks].tolist(), count)

    def bounds(self, level: float) -> tuple[float, float]:
        """Return the ends between which a new error falls at that level.

        It is below the k-th of n with probability k / (n + 1), whatever their law. Where n is too
        small to reach the level, Student's tail continues the outermost ones.
        """
        if self.count < 2:
            return np.nan, np.nan
        tail = (1 - level) / 2
        reached = max(tail, 1 / (self.count + 1))
        share = (reached * (self.count + 1) - 0.5) / self.count
        shares = (np.arange(len(self.quantiles)) + 0.5) / len(self.quantiles)
        low, middle, high = np.interp([share, 0.5, 1 - share], shares, self.quantiles)
        stretch = 1.0
        if reached > tail:
            stretch = special.stdtrit(self.count - 1, tail) / special.ndtri(reached)
        return float(middle + stretch * (low - middle)), float(middle + stretch * (high - middle))


def _effect_in_the_tails(errors: Array, units: Array | None) -> float:
    """Return by how much errors that fall in the tails together are worth less than others."""
    if units is None or count_of(units) < 2:
        return 1.0
    tails = np.array([errors <= np.quantile(errors, 0.1), errors >= np.quantile(errors, 0.9)])
    return design_effect(tails, units)


def design_effect(values: Array, units: Array) -> float:
    """Return how many rows are worth one alone, for the mean of values that share units.

    `values` may have several rows, whose variances are then added up.
    """
    centred = np.atleast_2d(values - values.mean(axis=-1, keepdims=True))
    together = sum(np.square(np.bincount(units, own)).sum() for own in centred)
    return float(max(1.0, together / (np.square(centred).sum() or 1)))


def count_of(units: Array) -> int:
    """Count the different units. On so many codes, `np.unique` is ten times as slow."""
    return int(np.count_nonzero(np.bincount(units)))


def resampled_scores(
    actual: Array, predicted: Array, weights: Array, units: Array | None
) -> tuple[Array, Array]:
    """Return the RMSE and R² of each row of `predicted`: as they are, then in bootstrap draws."""
    y = actual - actual.mean()
    means = resampled_means([y, y**2, *np.square(actual - predicted)], weights, units)
    square = means[1]
    variance = square - means[0] ** 2
    mse = means[2:]
    return np.sqrt(mse), 1 - mse / np.where(variance > 1e-12 * square, variance, np.nan)


def resampled_means(terms: list[Array], weights: Array, units: Array | None) -> Array:
    """Return a row for each term: its weighted mean, and then that of each bootstrap draw.

    Units are drawn whole. All terms get the same draws, so that their differences are paired.
    """
    codes = np.arange(len(weights)) if units is None else np.unique(units, return_inverse=True)[1]
    count = min(codes.max() + 1, MOST_UNITS)
    pools = np.random.RandomState(0).permutation(codes.max() + 1)[codes] % count
    by_pool = np.array([np.bincount(pools, weights * term) for term in (1, *terms)])
    sums = by_pool @ _draws(count)
    return sums[1:] / sums[0]


def with_interval(
    name: str, values: Array, units: int, level: float, method: Any = "linear"
) -> dict[str, float]:
    """Give a score with the ends of its bootstrap draws, which follow it in `values`.

    The draws of few units vary too little, so the ends lie as far out as Student's t puts them
    (Hesterberg, 2015).
    """
    lower = upper = np.nan
    if units >= FEWEST_UNITS:
        draws = np.nan_to_num(values[1:], nan=UNDEFINED)
        reach = special.stdtrit(units - 1, (1 + level) / 2) * np.sqrt(units / (units - 1))
        ends = np.quantile(draws, special.ndtr([-reach, reach]), method=method)
        lower, upper = np.where(ends == UNDEFINED, np.nan, ends)
    return {name: values[0], f"{name}_lower": lower, f"{name}_upper": upper}


@lru_cache(maxsize=2)
def _draws(count: int) -> Array:
    """Return how often each unit is drawn: once each in the first column, then at random."""
    drawn = np.random.RandomState(0).multinomial(count, np.full(count, 1 / count), DRAWS)
    return np.vstack([np.ones(count), drawn]).T


AGREEMENT = 0.04
"""Duan's factor is kept if its predictions average to the target's mean within this share."""

RUNAWAY = np.log(3)
"""A prediction that is this far above every target, in the logarithm, has run away."""

STRICT_RUNAWAY = np.log(1.4)
"""The same where the user did not ask for the logarithm, and so it must do no harm."""

LARGEST = 150
"""Least squares can be off by any amount, and the result must still bear squaring."""


def held(values: Array, least: float | None, greatest: float | None) -> Array:
    """Keep values within whichever limits there are."""
    return np.clip(
        values, -np.inf if least is None else least, np.inf if greatest is None else greatest
    )


@dataclass(frozen=True)
class Smearing:
    """The mean is `factor` times exp(η), where η is held below any `ceiling`."""

    factor: float = 1.0
    ceiling: float | None = None

    @classmethod
    def of(
        cls, actual: Array, predicted: Array, weights: Array, is_strict: bool = False
    ) -> "Smearing":
        """Learn from logarithms, and their predictions out of sample.

        Duan's (1983) factor is the mean of exp(error). It holds if all errors have one law, and
        one row that is predicted far too low can make it. The ratio of the target's sum to that
        of exp(η) asks less, and no such row moves it. A row that is predicted far too high would,
        so then there is a ceiling at the largest target.
        """
        if not len(actual):
            return cls()
        largest = float(actual.max())
        ceiling = (
            largest
            if predicted.max() > largest + (STRICT_RUNAWAY if is_strict else RUNAWAY)
            else None
        )
        eta = cls(ceiling=ceiling)._held(predicted)
        duan = np.average(np.exp(np.minimum(actual - eta, LARGEST)), weights=weights)
        ratio = (weights @ np.exp(actual)) / (weights @ np.exp(eta))
        return cls(float(duan if abs(duan / ratio - 1) <= AGREEMENT else ratio), ceiling)

    def _held(self, eta: Array) -> Array:
        return np.minimum(eta, LARGEST if self.ceiling is None else self.ceiling)

    def mean(self, eta: Array) -> Array:
        """Return the prediction in the target's own units."""
        return self.factor * np.exp(self._held(eta))


ROWS_PER_BAND = 120
MOST_BANDS = 20
QUANTILES_PER_BAND = 400

TAIL = 0.07
CLEARLY = 2.0
"""Bands cost precision, and are made if this share of the errors is so clearly uneven."""


@dataclass(frozen=True)
class LocalErrors:
    """The errors of bands of rows, in the order of their linear predictors."""

    centres: list[float]
    """Each band's median η."""

    bands: list[Errors]

    @classmethod
    def of(cls, eta: Array, errors: Array, units: Array | None) -> "LocalErrors":
        """Cut the rows into bands of enough independent errors, if the tails depend on η."""
        if not len(eta):
            return cls([0.0], [Errors([], 0)])
        independent = Errors.of(errors, units).count
        count = int(np.clip(independent // ROWS_PER_BAND, 1, MOST_BANDS))
        if count > 1 and not _tails_differ(eta, errors, len(errors) / independent):
            count = 1
        # Rows with one η stay in one band.
        edges = np.unique(np.quantile(eta, np.arange(1, count) / count, method="lower"))
        codes = np.searchsorted(edges, eta)
        codes[codes == len(edges)] -= (
            len(edges) > 0 and (codes == len(edges)).sum() < ROWS_PER_BAND / 2
        )
        bands = [codes == code for code in np.unique(codes)]
        most = QUANTILES if count == 1 else QUANTILES_PER_BAND
        return cls(
            centres=[float(np.median(eta[rows])) for rows in bands],
            bands=[
                Errors.of(errors[rows], None if units is None else units[rows], most)
                for rows in bands
            ],
        )

    def bounds(self, eta: Array, level: float) -> Array:
        """Return the ends between which each row's error falls. They are linear between bands."""
        lower, upper = np.transpose([band.bounds(level) for band in self.bands])
        return np.array([np.interp(eta, self.centres, lower), np.interp(eta, self.centres, upper)])


def _tails_differ(eta: Array, errors: Array, effect: float) -> bool:
    """Say whether the lowest errors, or the highest, gather in some range of the predictions."""
    binning = Binning.of(eta)
    low, high = np.quantile(errors, [TAIL, 1 - TAIL])
    tails = (errors <= low, errors >= high)
    return any(binning.evidence(1.0 * tail, effect)[0] > CLEARLY for tail in tails)

"""How the size of a row's error depends on its values, and what an unknown value adds to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import special

from ridgelab.numerics.forecast import Drift
from ridgelab.numerics.rows import Array

FEWEST_ROWS = 20
"""A bin of fewer rows says too little of their spread."""

ROWS_PER_RANGE = 50
RANGES = (3, 10)
FEW_VALUES = 12
MOST_LEVELS = 50

REST, GAPS, FIRST = range(3)
"""The codes of the rare values, of the gaps, and of the first bin that has a point."""

LEAST_FACTOR = 0.02
"""Rows that were all predicted exactly keep this share of the usual width."""


@dataclass(frozen=True)
class Binning:
    """Some rows, binned by one variable. `points` has the level or the median of each bin."""

    codes: Array
    points: Array
    are_levels: bool

    @classmethod
    def of(cls, values: Array, are_levels: bool = False) -> "Binning":
        """Give a bin to each common level, or to each of a few ranges of a number."""
        is_gap = np.isnan(values)
        present = values[~is_gap]
        points, own, sizes = np.unique(present, return_inverse=True, return_counts=True)
        if are_levels or len(points) <= FEW_VALUES:
            commonest = np.argsort(-sizes, kind="stable")[:MOST_LEVELS]
            kept = np.sort(commonest[sizes[commonest] >= FEWEST_ROWS])
            bins = np.full(len(points), REST)
            bins[kept] = FIRST + np.arange(len(kept))
            points = points[kept]
        else:
            count = np.clip(len(present) // ROWS_PER_RANGE, *RANGES)
            middles = sizes.cumsum() - sizes / 2
            _, bins = np.unique(middles * count // len(present), return_inverse=True)
            totals = np.bincount(bins, sizes)
            points = points[sizes.cumsum().searchsorted(totals.cumsum() - totals / 2)]
            bins += FIRST
        codes = np.full(len(values), GAPS)
        codes[~is_gap] = bins[own]
        return cls(codes, points, are_levels)

    @classmethod
    def of_any(cls, values: Array) -> "Binning":
        """Take whole numbers for levels, if the average one has rows enough for a bin."""
        present = values[~np.isnan(values)]
        are_common = len(np.unique(present)) * FEWEST_ROWS <= len(present)
        return cls.of(values, are_levels=are_common and not (present % 1).any())

    @classmethod
    def of_gaps(cls, values: Array) -> "Binning":
        """Part the gaps from all the other rows."""
        return cls(np.where(np.isnan(values), GAPS, REST), np.empty(0), are_levels=True)

    def _sums(self, values: Array | None = None) -> Array:
        return np.bincount(self.codes, values, FIRST + len(self.points))

    def against_the_rest(self, values: Array) -> tuple[Array, Array]:
        """Return how far each bin's mean lies from that of the other rows, and its deviation."""
        sums = np.array([self._sums(), self._sums(values), self._sums(values**2)])
        others = sums.sum(axis=1, keepdims=True) - sums
        is_large = np.minimum(sums[0], others[0]) >= FEWEST_ROWS
        counts, totals, squares = np.stack([sums, others], axis=1)[..., is_large]
        means = totals / counts
        variances = np.maximum(squares / counts - means**2, values.var())
        return means[0] - means[1], np.sqrt((variances / counts).sum(axis=0))

    def evidence(self, values: Array, design_effect: float) -> tuple[float, Array]:
        """Test whether the bins' means differ, and return them shrunk as far as they may be noise.

        The evidence is about standard normal if they do not (Wilson and Hilferty, 1931).
        """
        counts = self._sums()
        differences = self._sums(values - values.mean()) / counts.clip(1)
        freedom = np.count_nonzero(counts) - 1
        between = counts @ differences**2
        if not freedom or between <= 1e-20 * (values @ values):
            return 0.0, np.full(len(counts), values.mean())
        ratio = between / freedom / (values.var() * design_effect)
        evidence = (np.cbrt(ratio) - 1 + 2 / (9 * freedom)) / np.sqrt(2 / (9 * freedom))
        signal = max(ratio - 1, 0) * freedom / len(values)
        kept = signal * counts / (signal * counts + 1)
        return float(evidence), values.mean() + kept * differences

    def steps(self, errors: Array, design_effect: float) -> tuple[float, "Steps"]:
        """Return the evidence that the errors' size differs between the bins, and its factors.

        The root of an error's size is nearly normal, so that a few wild rows do not settle them.
        """
        roots = np.sqrt(np.abs(errors))
        evidence, means = self.evidence(roots, design_effect)
        factors = np.square(means / (roots.mean() or 1)).clip(LEAST_FACTOR)
        return evidence, Steps(self.points.tolist(), factors.tolist(), self.are_levels)


@dataclass(frozen=True)
class Steps:
    """A factor on the width of an interval, for each bin of a variable."""

    points: list[float]
    factors: list[float]
    are_levels: bool

    def at(self, values: Array) -> Array:
        """Return the factor of each of some rows. That of a number is linear between the bins."""
        factors = np.array(self.factors)
        found = np.full(len(values), factors[REST])
        if self.points:
            known = np.interp(values, self.points, factors[FIRST:])
            found = np.where(np.isin(values, self.points) | (not self.are_levels), known, found)
        return np.where(np.isnan(values), factors[GAPS], found)


PREDICTION = -1
"""Stands among the places of columns for the linear predictor."""

MOST_COLUMNS = 4
FALSE_ALARMS = 0.01
"""So many columns may change the widths, and chance alone admits one in this share of the fits."""

EVIDENCE_OF_PREDICTION = 2.0
EVIDENCE_OF_GAPS = 1.0
"""The spread is expected to vary with these, so they need less evidence."""


def steps_of(
    errors: Array, binnings: Mapping[int, Binning], values: Mapping[int, Array], effect: float
) -> list[tuple[int, Steps]]:
    """Find the variables on which the errors' size depends, each given those before it.

    Both mappings go by the places of columns. `effect` is how many rows are worth one alone.
    """
    found: list[tuple[int, Steps]] = []

    def take_the_best(offered: Mapping[int, Binning], bar: float) -> bool:
        nonlocal errors
        tried = [(*own.steps(errors, effect), place) for place, own in offered.items()]
        evidence, steps, place = max(tried, key=lambda each: each[0], default=(0.0, None, 0))
        if steps is None or evidence <= bar:
            return False
        errors = errors / steps.at(values[place])
        found.append((place, steps))
        return True

    take_the_best({PREDICTION: Binning.of(values[PREDICTION])}, EVIDENCE_OF_PREDICTION)
    gaps = {place: Binning.of_gaps(own) for place, own in values.items() if has_many_gaps(own)}
    for offered, bar in (
        (gaps, EVIDENCE_OF_GAPS + np.sqrt(np.log(len(gaps) or 1))),
        (binnings, -special.ndtri(FALSE_ALARMS / (len(binnings) or 1))),
    ):
        for _ in range(MOST_COLUMNS):
            if not take_the_best(offered, bar):
                break
    return found


def has_many_gaps(values: Array) -> bool:
    """Say whether a column has gaps enough for their own errors to give their width."""
    return bool(np.isnan(values).sum() >= 2 * FEWEST_ROWS)


def differs_somewhere(
    columns: Sequence[Array], values: Array, by: float, standard_errors: float
) -> bool:
    """Say whether the mean of some values is clearly off in any level or range of any column."""
    for column in columns:
        if column.dtype != object:
            differences, deviations = Binning.of_any(column).against_the_rest(values)
            if (np.abs(differences) > np.maximum(by, standard_errors * deviations)).any():
                return True
    return False


def share_within(codes: Array, y: Array) -> float:
    """Return the share of the variance of the rows of `y` that lies within some levels."""
    sizes = np.bincount(codes)
    total = y.var(axis=1, ddof=1).sum()
    within = sum(np.square(own - (np.bincount(codes, own) / sizes)[codes]).sum() for own in y)
    return float(within / (len(codes) - len(sizes)) / total) if total else 1.0


WIDTHS_IN_A_RANGE = 3.0
"""About so many deviations of a column, and of a straight effect, lie within its range."""


@dataclass(frozen=True)
class Doubt:
    """What the errors so far do not show of one column, on the scale of the linear predictor."""

    deviation: float
    """That of the column's effect, by which a row is off if its value is unknown."""

    of_gaps: bool
    of_new_levels: bool

    extent: tuple[float, float] | None = None
    """Beyond this the effect is level, and may really go on."""

    goes_on: bool = False
    """Whether it goes on there, and may really stop. That is less likely, and counts half."""

    drift: Drift | None = None

    def variances(self, values: Array) -> Array:
        """Return what is added to the variance of each of some rows."""
        is_unknown = (self.of_gaps & np.isnan(values)) | (self.of_new_levels & (values < 0))
        deviations = self.deviation * is_unknown
        if self.extent and (width := self.extent[1] - self.extent[0]):
            beyond = np.nan_to_num(np.abs(values - values.clip(*self.extent)))
            change = self.deviation * WIDTHS_IN_A_RANGE * beyond / width
            deviations = deviations + (change / 2 if self.goes_on else change)
        if self.drift:
            deviations = np.where(values > self.drift.end, self.drift.at(values), deviations)
        return np.square(deviations)


@dataclass(frozen=True)
class Widths:
    """What makes one row's interval wider than another's. Columns go by their places."""

    steps: list[tuple[int, Steps]] = field(default_factory=list)
    doubts: list[tuple[int, Doubt]] = field(default_factory=list)

    def factors(self, eta: Array, values: Sequence[Array] | Mapping[int, Array] | None) -> Array:
        """Return the size of each row's error, as a multiple of the usual one."""
        total = np.ones(len(eta))
        for place, steps in self.steps:
            if place == PREDICTION:
                total *= steps.at(eta)
            elif values is not None:
                total *= steps.at(values[place])
        return total

    def doubt(self, values: Sequence[Array] | None) -> Array | float:
        """Return the further deviation of each row's linear predictor."""
        if values is None:
            return 0.0
        return np.sqrt(sum(doubt.variances(values[place]) for place, doubt in self.doubts))


def weighted_median(values: Array, weights: Array, share: float = 0.5) -> float:
    """Return the value below which half of the weight lies, or another `share` of it."""
    return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))


def robust_deviation(values: Array, weights: Array) -> float:
    """Estimate the deviation of some values from their median distance, which ignores wild ones.

    Where over half of them are nearly equal that distance is next to 0, so it is kept above a
    twentieth of the one that nine in ten stay within.
    """
    distances = np.abs(values - weighted_median(values, weights))
    usual = weighted_median(distances, weights) / special.ndtri(0.75)
    widest = weighted_median(distances, weights, share=0.9)
    return float(max(usual, widest / 20) or np.average(distances, weights=weights))

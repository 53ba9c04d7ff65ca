"""How alike the values of rows that are near in time are, and so how much less their mean says.

If two different rows of a stretch of time have the mean correlation ρ, then the mean of n such rows
has 1 + (n − 1)ρ times the variance that it would have if they were independent.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import special

from ridgelab.numerics.rows import Array

SHARES = 0.5 ** np.arange(2, 16)
"""The lengths of the stretches that are tried, as shares of the whole range."""

FEWEST_PAIRS = 100

BY_CHANCE = 0.0005
"""Rows are alike if, at some length, independent ones would look so this seldom."""

MOST_CORRELATION = 0.99


@dataclass(frozen=True)
class Likeness:
    """ρ in stretches of some rising `lengths`, along the times of one `column`."""

    column: str
    lengths: list[float]
    correlations: list[float]

    variance: float
    design_effect: float
    """Both are of the values that it was learnt from, and the second is the greatest by length."""

    @classmethod
    def of(cls, values: Array, clocks: Mapping[str, Array]) -> "Likeness | None":
        """Learn it along the clock in which the values are most alike, if they clearly are in any.

        A clock has a time for each value, which may be NaN.
        """
        found = filter(None, (_along(values, *each) for each in clocks.items()))
        return max(found, key=lambda each: each.design_effect, default=None)

    def among(self, times: Array) -> float:
        """Return ρ for rows at some times, or 0 if none is known.

        It is read at half their range, since they tend to fill whole days, which the measured
        stretches cut through.
        """
        known = times[~np.isnan(times)]
        if not len(known):
            return 0.0
        length = 2 * np.abs(known - np.median(known)).mean()
        correlation = np.interp(length, self.lengths, self.correlations)
        return float(correlation / max(length / self.lengths[-1], 1))

    def inflation(self, times: Array) -> float:
        """Return the variance of the mean of rows at some times, over what their spread shows.

        That spread lacks the share ρ that all of them have in common.
        """
        correlation = self.among(times)
        return 1 + len(times) * correlation / (1 - correlation)


def _along(values: Array, column: str, clock: Array) -> Likeness | None:
    is_known = ~np.isnan(clock)
    times, values = clock[is_known], values[is_known].astype(float)
    if not (len(times) and np.ptp(times) and np.ptp(values)):
        return None
    scores = (values - values.mean()) / values.std()
    places = ((times - times.min()) / np.ptp(times)).clip(max=1 - 1e-12)
    found = [_in_stretches(scores, (places / share).astype(int)) for share in SHARES]
    measured = np.column_stack([SHARES, found])[::-1]
    shares, pairs, correlations, chances = measured[measured[:, 1] >= FEWEST_PAIRS].T
    if not (chances < BY_CHANCE).any():
        return None
    # A stretch has at least what its parts have in common, and is no less alike than a longer one.
    totals = np.maximum.accumulate((correlations * pairs).clip(0))
    correlations = np.maximum.accumulate((totals / pairs)[::-1])[::-1]
    return Likeness(
        column=column,
        lengths=(shares * np.ptp(times)).tolist(),
        correlations=correlations.clip(max=MOST_CORRELATION).round(6).tolist(),
        variance=float(values.var()),
        design_effect=float(1 + totals[-1] / len(scores)),
    )


def _in_stretches(scores: Array, stretches: Array) -> tuple[float, float, float]:
    """Return the number of ordered pairs of rows that share a stretch, their ρ, and its p-value.

    The sum of the pairs' products is about a shifted χ², with a degree of freedom for each stretch.
    Stretches of unequal weight count for fewer, as Satterthwaite has it. A stretch of small
    scores gets the usual variance, since one wild value elsewhere gives them all one sign.
    """
    sizes, sums, squares, fourths = (np.bincount(stretches, scores**k) for k in (0, 1, 2, 4))
    pairs = float(sizes @ (sizes - 1))
    total = (np.square(sums) - squares).sum()
    variances = 2 * np.maximum(np.square(squares) - fourths, sizes * (sizes - 1))
    if not pairs:
        return 0.0, 0.0, 1.0
    freedom = variances.sum() ** 3 / np.square(np.sum(variances**1.5))
    statistic = freedom + total * np.sqrt(2 * freedom / variances.sum())
    return pairs, total / pairs, special.chdtrc(freedom, max(statistic, 0))

"""How one column's values are distributed, and whether later values have drifted from that."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ridgelab.numerics.rows import Array

NEW = -1
RARE = -2
"""The points of levels that a model does not know, and of the less common ones."""

MOST_POINTS = 100
BINS = 10
"""Drift is measured over about so many ranges or levels, and the gaps."""


@dataclass(frozen=True)
class Marginal:
    """The share of the rows at each of some rising points. The rest of the rows have a gap."""

    points: list[float]
    shares: list[float]

    is_exact: bool
    """Whether rows lie at the points. If not, a share is of those since the point before."""

    @classmethod
    def of_numbers(cls, values: Array) -> "Marginal":
        """Summarise numbers, by their percentiles if they have many values.

        The first and the last percentile are halved again and again, since a tail is far from even.
        """
        present = np.sort(values[~np.isnan(values)])
        points = present[np.diff(present, prepend=-np.inf) > 0]
        is_exact = len(points) <= MOST_POINTS
        if not is_exact:
            last = len(present) - 1
            tail = 2 ** np.arange(np.log2(last / MOST_POINTS) - 0.5)
            ranks = np.r_[np.linspace(0, last, MOST_POINTS + 1), tail, last - tail]
            points = np.unique(np.interp(ranks, np.arange(len(present)), present))
        counts = np.diff(present.searchsorted(points, "right"), prepend=0)
        return cls(points.tolist(), (counts / len(values)).round(6).tolist(), is_exact)

    @classmethod
    def of_levels(cls, positions: Array, is_whole: bool) -> "Marginal":
        """Summarise levels by the commonest. If these are all the rows, they foretell new ones.

        About as many later rows have a new level as have one of their own here (Good, 1953).
        """
        levels, counts = np.unique(positions[positions >= 0], return_counts=True)
        is_new = (positions == NEW) | np.isin(positions, levels[counts == 1]) & is_whole
        commonest = levels[np.argsort(-counts, kind="stable")[: MOST_POINTS - 2]]
        is_rare = (positions >= 0) & ~np.isin(positions, commonest)
        return cls.of_numbers(np.select([is_new, is_rare], [NEW, RARE], positions))

    @property
    def typical(self) -> Array:
        """A value that stands for the rows of each share."""
        points = np.array(self.points)
        return points if self.is_exact else (points + np.append(points[:1], points[:-1])) / 2

    def drift(
        self, values: Array, design_effect: float, rows: int, are_levels: bool
    ) -> tuple[float, float]:
        """Return the share of some values that would have to move for both to be alike.

        Return too its p-value by Pearson's test, if this summary was made of so many `rows`. Values
        may be alike, so the statistic is divided by their design effect (Rao and Scott, 1981).
        """
        points, shares = np.array(self.points), np.array(self.shares)
        present = values[~np.isnan(values)]
        if are_levels:
            ranked = np.argsort(-shares * (points >= 0), kind="stable")[: BINS - 1]
            common = points[ranked][points[ranked] >= 0]
            named = np.append(NEW, common)
            old, new = (
                (each[:, None] == named) @ np.arange(1, len(named) + 1)
                for each in (points, present)
            )
        else:
            old = np.floor((shares.cumsum() - shares / 2) * BINS).astype(int).clip(max=BINS)
            new = np.append(old, old[-1:] if len(old) else 0)[points.searchsorted(present)]
        before = np.append(np.bincount(old, shares, BINS + 1), max(1 - shares.sum(), 0))
        after = np.append(np.bincount(new, minlength=BINS + 1), len(values) - len(present))
        after = after / len(values)
        pooled = (rows * before + len(values) * after) / (rows + len(values))
        is_used = pooled > 1e-4
        squares = (np.square(before - after)[is_used] / pooled[is_used]).sum()
        statistic = squares / (1 / rows + 1 / len(values)) / design_effect
        chance = special.chdtrc(max(is_used.sum() - 1, 1), statistic)
        return float(np.abs(before - after).sum() / 2), float(chance)


def design_effect_of(values: Array, units: Array) -> float:
    """Return how many rows say as much about a column as one independent row would."""
    rows = len(values)
    count = units.max() + 1
    _, codes = np.unique(values, return_inverse=True)
    if count in (1, rows) or not codes.any():
        return rows / count
    deviations = codes - codes.mean()
    between = np.square(np.bincount(units, deviations)).sum() * count / (count - 1)
    return max(between / np.square(deviations).sum(), 1.0)

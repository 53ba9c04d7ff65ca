"""A category, as the differences of its levels from a baseline."""

from dataclasses import dataclass

import numpy as np

from ridgelab.design.terms.term import Term, Values
from ridgelab.numerics.rows import Array
from ridgelab.reading.column import AVERAGE


@dataclass(frozen=True, kw_only=True)
class Contrasts(Term):
    """A dummy for each level but the first.

    A gap or a new level gets each level's share of the training rows, which gives it the column's
    average effect. A model of format 1 has no `shares`, and cannot predict such a row.
    """

    kind = "contrasts"

    levels: list[str]
    shares: list[float] | None

    @property
    def features(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.levels[1:]]

    @property
    def width(self) -> int:
        return len(self.levels) - 1

    def encode(self, values: Values) -> Array:
        positions = values[self.columns[0]]
        dummies = positions == np.arange(1, len(self.levels))[:, None]
        unknown = np.isnan(positions) | (positions == AVERAGE)
        average = np.nan if self.shares is None else np.array(self.shares[1:])[:, None]
        return np.where(unknown, average, dummies)

"""A category, with an effect for every level."""

from dataclasses import dataclass

import numpy as np

from ridgelab.design.terms.term import Term, Values
from ridgelab.numerics.rows import Array


@dataclass(frozen=True, kw_only=True)
class Levels(Term):
    """A dummy for each of some levels, with no baseline.

    The penalty shrinks each towards the average of the levels, which is what a new one gets.
    """

    kind = "levels"

    levels: list[str]

    positions: list[int]
    """Those of the levels, among all that the column has."""

    @property
    def features(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.levels]

    @property
    def width(self) -> int:
        return len(self.levels)

    def encode(self, values: Values) -> Array:
        return (values[self.columns[0]] == np.array(self.positions)[:, None]).astype(float)

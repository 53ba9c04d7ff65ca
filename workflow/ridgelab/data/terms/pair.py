"""How the effect of one column depends on another."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ridgelab.data.terms.term import Term, Values
from ridgelab.numerics.rows import Array


@dataclass(frozen=True)
class Margin:
    """A few functions of one column, each with its training mean taken off.

    Their products with another column's then hold little of either column's own effect.
    """

    term: Term
    centres: list[float]

    def encode(self, values: Values) -> Array:
        """Return a row for each function. They are all 0 at a gap."""
        functions = self.term.encode(values) - np.array(self.centres)[:, None]
        functions[:, np.isnan(values[self.term.columns[0]])] = 0
        return functions


@dataclass(frozen=True, kw_only=True)
class Pair(Term):
    """Products of a function of the first column and one of the second."""

    kind = "pair"
    is_smooth = True

    first: Margin
    second: Margin

    products: list[tuple[int, int]]
    """For each feature, the places of its two functions in their margins."""

    @property
    def features(self) -> list[str]:
        return [f"{self.name}[{one + 1},{other + 1}]" for one, other in self.products]

    @property
    def width(self) -> int:
        return len(self.products)

    def encode(self, values: Values) -> Array:
        return self.multiplied(self.first.encode(values), self.second.encode(values))

    def multiplied(self, first: Array, second: Array) -> Array:
        """Return the features, from the functions of both margins."""
        ones, others = np.transpose(self.products)
        return first[ones] * second[others]

    def only(self, kept: Array) -> Self:
        return replace(self, products=[self.products[place] for place in np.flatnonzero(kept)])

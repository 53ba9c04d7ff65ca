"""How the effect of one column depends on another."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ridgelab.design.terms.levels import Levels
from ridgelab.design.terms.term import Term, Values
from ridgelab.numerics.rows import Array


@dataclass(frozen=True)
class Margin:
    """A few functions of one column, each with its training mean taken off.

    Their products with another column's then hold little of either column's own effect.
    """

    term: Term
    centres: list[float]

    fills: list[float] | None = None
    """What a gap gets, or a level that has no function. Without them, a gap gets 0."""

    def encode(self, values: Values) -> Array:
        """Return a row for each function."""
        features = self.term.encode(values)
        functions = features - np.array(self.centres)[:, None]
        is_unknown = np.isnan(values[self.term.columns[0]])
        if self.fills and isinstance(self.term, Levels):
            is_unknown |= ~features.any(axis=0)
        functions[:, is_unknown] = np.array(self.fills or [0.0])[:, None]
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

    @property
    def ordered_columns(self) -> list[int]:
        """The places of those of its columns whose effects are held to an order."""
        return [each.term.columns[0] for each in (self.first, self.second) if each.term.order]

    @property
    def parts_read(self) -> list[tuple[int, ...]]:
        return [*((place,) for place in self.ordered_columns), self.columns]

    def parts(self, values: Values, means: Array) -> dict[tuple[int, ...], Array]:
        """Take out an ordered column's own effect, which is left if the other is unknown."""
        whole = self.encode(values) - means[:, None]
        gaps = dict.fromkeys(self.columns, np.full(whole.shape[1], np.nan))
        alone: dict[tuple[int, ...], Array] = {
            (place,): self.encode(gaps | {place: values[place]}) - means[:, None]
            for place in self.ordered_columns
        }
        return alone | {self.columns: whole - sum(alone.values())}

    def only(self, kept: Array) -> Self:
        return replace(self, products=[self.products[place] for place in np.flatnonzero(kept)])

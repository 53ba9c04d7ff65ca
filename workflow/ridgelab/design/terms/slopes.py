"""A straight line in each of very many numbers."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ridgelab.design.terms.term import Term, Values
from ridgelab.numerics.rows import Array


@dataclass(frozen=True, kw_only=True)
class Slopes(Term):
    """A run of columns with no gap, from the one in `columns` on, as they stand.

    It does the work of a `Slope` for each, of which 100,000 would cost seconds.
    """

    kind = "slopes"

    names: list[str]

    @property
    def features(self) -> list[str]:
        return self.names

    def encode(self, values: Values) -> Array:
        first = self.columns[0]
        if sparse.issparse(values):
            return values[first : first + self.width]  # type: ignore[index, return-value]
        return np.array([values[place] for place in range(first, first + self.width)])

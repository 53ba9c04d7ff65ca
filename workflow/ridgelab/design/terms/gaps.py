"""The effect of a column's being missing."""

from dataclasses import dataclass

import numpy as np

from ridgelab.design.terms.term import Term, Values
from ridgelab.numerics.rows import Array


@dataclass(frozen=True, kw_only=True)
class Gaps(Term):
    """One feature, which is 1 where the column has a gap. It is never standardised."""

    kind = "gaps"

    standardized: bool = False

    @property
    def features(self) -> list[str]:
        return [self.name]

    def encode(self, values: Values) -> Array:
        return np.isnan(values[self.columns[0]])[None].astype(float)

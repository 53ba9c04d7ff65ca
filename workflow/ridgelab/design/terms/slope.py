"""A straight line in a number."""

from dataclasses import dataclass

import numpy as np

from ridgelab.design.terms.term import Term, Values
from ridgelab.numerics.rows import Array


@dataclass(frozen=True, kw_only=True)
class Slope(Term):
    """The number itself. A gap gets `fill`, and stays a gap in a model of format 1."""

    kind = "slope"

    fill: float | None

    bounds: tuple[float, float] | None = None
    """Beyond these, the line is level."""

    @property
    def features(self) -> list[str]:
        return [self.name]

    def encode(self, values: Values) -> Array:
        numbers = values[self.columns[0]]
        if self.fill is not None:
            numbers = np.where(np.isnan(numbers), self.fill, numbers)
        if self.bounds:
            numbers = numbers.clip(*self.bounds)
        return numbers[None]

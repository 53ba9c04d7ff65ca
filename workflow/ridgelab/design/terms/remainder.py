"""What many columns do together, beyond their own effects."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ridgelab.design.terms.term import Term, Values, encode
from ridgelab.numerics.kernel import bumps
from ridgelab.numerics.rows import Array

NAME = "(remainder)"

AT_ONCE = 500
"""The bumps of so many rows stay in the processor's cache."""


@dataclass(frozen=True, kw_only=True)
class Remainder(Term):
    """A sum of bumps around some centres, less what the columns' own terms would make of it.

    It was fitted with a coefficient for each centre. Since only their sum is needed after that, it
    has one feature for each target, and a saved model needs no square matrix.
    """

    kind = "remainder"
    is_smooth = True
    is_readable = False

    axes: list[Term]
    scales: list[float]
    """A row's place is the features of the `axes`, each times its scale."""

    centres: list[list[float]]
    heights: list[list[float]]
    """For each of its features, the height of the bump around each centre."""

    less: list[Term]
    slopes: list[list[float]]
    """For each of its features, how much of each feature of those terms is taken off."""

    drivers: list[str]
    """The columns of the table that it depends on the most."""

    share: float
    """Its variance over that of the whole linear predictor."""

    df: float
    """Its effective degrees of freedom."""

    @property
    def features(self) -> list[str]:
        if len(self.heights) == 1:
            return [self.name]
        return [f"{self.name}[{place + 1}]" for place in range(len(self.heights))]

    def encode(self, values: Values) -> Array:
        centres, heights, slopes = self._arrays
        points = encode(self.axes, values).T * self.scales
        blocks = np.split(points, range(AT_ONCE, len(points), AT_ONCE))
        sums = np.hstack([heights @ bumps(block, centres) for block in blocks])
        return sums - slopes @ encode(self.less, values)

    @cached_property
    def _arrays(self) -> tuple[Array, Array, Array]:
        return np.array(self.centres), np.array(self.heights), np.array(self.slopes)

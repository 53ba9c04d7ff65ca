"""A smooth curve in a number."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ridgelab.data.terms.term import Term, Values
from ridgelab.numerics.rows import Array

KNOTS = 65


@dataclass(frozen=True, kw_only=True)
class Curve(Term):
    """cos(kπu) for some frequencies k, where u runs from 0 to 1 over the training values.

    A function is divided by a power of k, so one penalty shrinks the wiggly ones most. The curve
    is level beyond the training range, and a gap gets about its average.
    """

    kind = "curve"
    is_smooth = True

    knots: list[float]
    places: list[float]
    """The u of each knot. It is linear between them."""

    frequencies: list[int]
    decay: float

    @staticmethod
    def knots_of(values: Array, count: int = KNOTS) -> tuple[list[float], list[float]]:
        """Return knots and their places, for values that vary and have no gap.

        A place is a blend of a value's rank among the rows, its rank among the distinct values,
        and its size. So the curve can bend where rows are many, and still has room in a long tail.
        """
        distinct, counts = np.unique(values, return_counts=True)
        among_rows = np.cumsum(counts) - counts / 2
        blend = [(0.45, among_rows), (0.35, np.arange(len(distinct))), (0.2, distinct)]
        places = sum(share * (each - each[0]) / (each[-1] - each[0]) for share, each in blend)
        assert isinstance(places, np.ndarray)
        chosen = np.unique(places.searchsorted(np.linspace(0, 1, count)).clip(max=len(places) - 1))
        return distinct[chosen].tolist(), places[chosen].round(6).tolist()

    @property
    def features(self) -> list[str]:
        return [f"{self.name}[{frequency}]" for frequency in self.frequencies]

    @property
    def width(self) -> int:
        return len(self.frequencies)

    def encode(self, values: Values) -> Array:
        numbers = values[self.columns[0]]
        waves = cosines(np.pi * np.interp(numbers, self.knots, self.places), max(self.frequencies))
        frequencies = np.array(self.frequencies)
        features = waves[frequencies]
        features *= (frequencies**-self.decay)[:, None]
        features[:, np.isnan(numbers)] = 0
        return features

    def only(self, kept: Array) -> Self:
        return replace(self, frequencies=np.array(self.frequencies)[kept].tolist())


def cosines(angles: Array, most: int) -> Array:
    """Return cos(kθ) for k from 0, by Chebyshev's recurrence, which needs only one cosine."""
    waves = np.empty((most + 1, len(angles)))
    waves[0] = 1
    waves[1] = np.cos(angles)
    twice = 2 * waves[1]
    for k in range(2, most + 1):
        np.multiply(twice, waves[k - 1], out=waves[k])
        waves[k] -= waves[k - 2]
    return waves

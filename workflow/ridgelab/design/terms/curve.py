"""A smooth curve in a number."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ridgelab.design.terms.term import FEW, Edges, Term, Values
from ridgelab.numerics.rows import Array

KNOTS = 65

SINE_SERIES = [(-1) ** k / math.factorial(2 * k + 1) for k in range(11)]
"""Up to a right angle, these terms give every digit."""


@dataclass(frozen=True, kw_only=True)
class Curve(Term):
    """cos(kπu) for some frequencies k, where u runs from 0 to 1 over the training values.

    A function is divided by a power of k, so one penalty shrinks the wiggly ones most. The curve
    is level beyond the training range unless it has a `window`, and a gap gets about its average.
    """

    kind = "curve"
    is_smooth = True

    knots: list[float]
    places: list[float]
    """The u of each knot. It is linear between them."""

    frequencies: list[int]
    decay: float

    window: float = 0.0
    """After the last knot, each function goes on as it ran over this last share of the range."""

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
        features = np.empty((self.width, len(values[self.columns[0]])))
        self.encode_into(values, features)
        return features

    def encode_into(self, values: Values, features: Array) -> None:
        numbers = np.asarray(values[self.columns[0]], float)
        places = self._edges.interpolated(numbers, np.array(self.places))
        rows = dict(zip(self.frequencies, features, strict=True))
        for frequency, wave in zip(range(1, max(rows) + 1), _waves(places), strict=False):
            if frequency in rows:
                np.multiply(wave, frequency**-self.decay, out=rows[frequency])
        end = self.knots[-1]
        if self.window and (is_later := numbers > end).any():
            length = self.window * (end - self.knots[0])
            before, last = self.encode({self.columns[0]: np.array([end - length, end])}).T
            features[:, is_later] += np.outer(last - before, (numbers[is_later] - end) / length)
        if (gaps := np.isnan(numbers)).any():
            features[:, gaps] = 0

    def only(self, kept: Array) -> Self:
        return replace(self, frequencies=np.array(self.frequencies)[kept].tolist())

    @cached_property
    def _edges(self) -> Edges:
        return Edges(np.array(self.knots, float))


def _waves(places: Array) -> Iterator[Array]:
    """Yield cos(kπu) for k from 1, by Chebyshev's recurrence, which needs only one cosine."""
    wave = _cosine(places)
    twice = 2 * wave
    before = np.ones_like(wave)
    while True:
        yield wave
        following = twice * wave
        following -= before
        before = wave
        wave = following


def _cosine(places: Array) -> Array:
    """Return cos(πu), for u from 0 to 1. On many values, a series is faster than `np.cos`."""
    if len(places) < FEW:
        return np.cos(np.pi * places)
    angles = np.pi * (0.5 - places)
    squares = np.square(angles)
    total = np.full_like(angles, SINE_SERIES[-1])
    for coefficient in SINE_SERIES[-2::-1]:
        total *= squares
        total += coefficient
    return total * angles

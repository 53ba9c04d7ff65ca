"""A term: some features, made from some columns, under one penalty.

A binary search guesses half its branches wrong. A table of equal buckets needs none, and gives the
same answers several times as fast.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from ridgelab.numerics.rows import Array

Values = Sequence[Array] | Mapping[int, Array] | Array
"""The values of each of a design's columns, over some rows."""


@dataclass(frozen=True, kw_only=True)
class Term(ABC):
    """A term holds all that it needs to make its features, so that a saved model can keep it."""

    stored_with_class: ClassVar[bool] = True

    kind: ClassVar[str]
    """Its file's name, by which the table `terms` and a saved model know it."""

    is_smooth: ClassVar[bool] = False
    """Whether its features are waves, whose coefficients mean nothing one by one."""

    is_sparse: ClassVar[bool] = False
    """Whether `encode` gives one of SciPy's sparse arrays. Such terms come last in a design."""

    is_readable: ClassVar[bool] = True
    """Whether its effect can be drawn, and belongs to one or two columns."""

    penalty_step: ClassVar[float] = 1.0
    """A factor on its own penalty that the folds may take, several times over, if it helps."""

    name: str

    columns: tuple[int, ...]
    """The places, among the design's columns, of those that it reads."""

    penalized: bool = True

    standardized: bool = True
    """Whether its features are divided by their deviations, if the config asks for that."""

    scale: float | None = None
    """If it has a penalty of its own, what its features are divided by so that λ = 1 gives that."""

    order: int = 0
    """1 if none of its coefficients may be negative, and −1 if none may be positive."""

    @property
    @abstractmethod
    def features(self) -> list[str]:
        """The name of each of its features."""

    @property
    def width(self) -> int:
        """The number of its features."""
        return len(self.features)

    @property
    def labels(self) -> list[str]:
        """What each of its features stands for, without the term's own name."""
        return self.features

    @abstractmethod
    def encode(self, values: Values) -> Array:
        """Return a row for each of its features."""

    def encode_into(self, values: Values, features: Array) -> None:
        """Write the same into the rows of a larger matrix."""
        features[:] = self.encode(values)

    @property
    def parts_read(self) -> list[tuple[int, ...]]:
        """The columns that each of its `parts` reads."""
        return [self.columns]

    def parts(self, values: Values, means: Array) -> dict[tuple[int, ...], Array]:
        """Return its features less their `means`, as a sum of parts that each read some columns."""
        return {self.columns: self.encode(values) - means[:, None]}

    def only(self, kept: Array) -> Self:
        """Return the term with only some of its features, if it can do without the others."""
        return self


def slices_of(terms: Sequence[Term]) -> list[slice]:
    """Return where each term's features stand among those of all."""
    slices = []
    start = 0
    for term in terms:
        slices.append(slice(start, start + term.width))
        start += term.width
    return slices


def encode(terms: Sequence[Term], values: Values, spare_rows: int = 0) -> Array:
    """Return a row for each feature of some terms, and then some rows for the caller to fill.

    The array is sparse if any term is, or if the values are.
    """
    if sparse.issparse(values) or any(term.is_sparse for term in terms):
        return sparse.hstack([sparse.csr_array(term.encode(values).T) for term in terms], "csr").T
    width = sum(term.width for term in terms)
    rows = len(values[terms[0].columns[0]] if terms else values[0])
    features = np.empty((width + spare_rows, rows))
    for term, own in zip(terms, slices_of(terms), strict=True):
        term.encode_into(values, features[own])
    return features


BUCKETS = 4096

FEW = 1000
"""Fewer values than this do not repay the table."""


@dataclass(frozen=True)
class Edges:
    """Some finite numbers, rising."""

    edges: Array

    def below(self, values: Array) -> Array:
        """Count the edges that are less than each value. A NaN gets any count."""
        if len(values) < FEW or not self._has_buckets:
            return self.edges.searchsorted(values)
        before, steps, padded = self._table
        counts = before.take(self._buckets(values), mode="clip")
        for step in steps:
            counts += step * (padded[step - 1 :].take(counts, mode="clip") < values)
        return counts

    def interpolated(self, values: Array, heights: Array) -> Array:
        """Join the `heights` at the edges by straight lines, which are level beyond the ends."""
        if len(values) < FEW or not self._has_buckets:
            return np.interp(values, self.edges, heights)
        values = values.clip(self.edges[0], self.edges[-1])
        ends = self.below(values)
        slopes = np.append(0, np.diff(heights) / np.diff(self.edges))
        values -= self.edges.take(ends, mode="clip")
        values *= slopes.take(ends, mode="clip")
        values += heights.take(ends, mode="clip")
        return values

    @property
    def _has_buckets(self) -> bool:
        return len(self.edges) > 1 and self.edges[-1] - self.edges[0] > 1e-300

    def _buckets(self, values: Array) -> Array:
        low = self.edges[0]
        high = self.edges[-1]
        places = np.fmin(np.fmax(values, low), high)
        places -= low
        places *= BUCKETS / (high - low)
        return places.astype(np.intp)

    @cached_property
    def _table(self) -> tuple[Array, list[int], Array]:
        """The edges before each bucket, the steps of a search in the fullest, and padded edges."""
        sizes = np.bincount(self._buckets(self.edges), minlength=BUCKETS + 1)
        steps = [2**power for power in reversed(range(int(sizes.max()).bit_length()))]
        return sizes.cumsum() - sizes, steps, np.append(self.edges, np.full(steps[0], np.inf))

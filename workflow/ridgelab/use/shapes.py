"""The effect of each column and of each pair, from a saved model alone."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ridgelab.design.linear_terms import JOINER, names_at
from ridgelab.design.terms.many_levels import ManyLevels
from ridgelab.design.terms.slope import Slope
from ridgelab.design.terms.slopes import Slopes
from ridgelab.design.terms.term import Term, slices_of
from ridgelab.design.terms.words import Words
from ridgelab.errors import InputError
from ridgelab.numerics.marginal import MOST_POINTS, Marginal
from ridgelab.numerics.rows import Array
from ridgelab.reading.column import PERIODS
from ridgelab.regression.saved import Saved

Placed = tuple[Term, slice]
"""A term, with the places of its features among the model's."""


def placed_terms(saved: Saved) -> list[Placed]:
    """Return a model's terms, with a slope of its own for each of a run of columns."""
    found: list[Placed] = []
    for term, own in zip(saved.terms, slices_of(saved.terms), strict=True):
        if not isinstance(term, Slopes):
            found.append((term, own))
            continue
        for step, name in enumerate(term.names):
            slope = Slope(name=name, columns=(term.columns[0] + step,), fill=None)
            found.append((slope, slice(own.start + step, own.start + step + 1)))
    return found


@dataclass(frozen=True)
class Shape:
    """The terms that make the effect of one or two of a model's columns."""

    saved: Saved
    places: tuple[int, ...]
    terms: list[Placed]

    @property
    def name(self) -> str:
        """The names of its columns in the table."""
        return JOINER.join(names_at(self.places, self.saved.columns))

    @property
    def codes(self) -> list[float]:
        """The numbers that have effects of their own, as levels do."""
        coded = (term.codes for term, _ in self.terms if isinstance(term, ManyLevels))
        return next(coded, None) or []

    def at(self, *values: Array) -> Array:
        """Return each target's effect at some values of its columns, less the training average."""
        saved = self.saved
        given: dict[int, Array] = defaultdict(lambda: np.full(len(values[0]), np.nan))
        given |= zip(self.places, values, strict=True)
        total = np.zeros((len(saved.coefficients), len(values[0])))
        for term, own in self.terms:
            slopes = saved.coefficients[:, 1:][:, own]
            if term.is_sparse:
                total += slopes @ term.encode(given) - (slopes @ saved.means[own])[:, None]
            else:
                total += slopes @ term.parts(given, saved.means[own])[self.places]
        return total

    def without_codes(self) -> "Shape":
        """Return the same for a number that is none of its `codes`."""
        return replace(self, terms=[each for each in self.terms if not each[0].is_sparse])

    @cached_property
    def marginals(self) -> list[Marginal]:
        """The distribution of each of its columns."""
        return [marginal_of(self.saved, place) for place in self.places]


def shapes(saved: Saved) -> list[Shape]:
    """Return every effect but those of words and of the remainder. The pairs come last."""
    by_places: dict[tuple[int, ...], list[Placed]] = defaultdict(list)
    for term, own in placed_terms(saved):
        if term.is_readable and not isinstance(term, Words):
            for places in term.parts_read:
                by_places[places].append((term, own))
    in_order = sorted(by_places, key=lambda places: (len(places), places))
    return [Shape(saved, places, by_places[places]) for places in in_order]


def marginal_of(saved: Saved, place: int) -> Marginal:
    """Return a column's distribution in training or, if the model lacks that, an even one."""
    column = saved.columns[place]
    kept = saved.training.marginals
    if kept and (marginal := kept[place]):
        return marginal
    if column.levels:
        return Marginal.of_levels(np.arange(len(column.levels), dtype=float), is_whole=False)
    extent = (0, PERIODS[column.part]) if column.part in PERIODS else column.extent
    if extent is None:
        raise InputError(f"This older model holds no range of {column.name!r}. Fit it again.")
    return Marginal.of_numbers(np.linspace(extent[0], extent[1], 10 * MOST_POINTS))

"""What a column does to the prediction, in the target's own units.

It is the mean prediction over the training rows, with that column set to one value in all of them
(Friedman's partial dependence, 2001). So anyone can check it with `predict`.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ridgelab.design.terms.term import slices_of
from ridgelab.numerics.rows import Array
from ridgelab.reading.column import Column
from ridgelab.regression.assessment import Assessments
from ridgelab.regression.fit import Model
from ridgelab.regression.saved import Driver

MOST_ROWS = 2000
MOST_TARGETS = 12
MOST_DRIVERS = 5

SHARES = np.linspace(0.05, 0.95, 10)
"""A number is set to these quantiles."""

MOST_LEVELS = 12
LEAST_SHARE = 0.01
"""A category is set to so many of its commonest levels, if they have this share of the rows."""

STEADY = 0.8
"""An effect rises or falls if its ends differ by this share of all its ups and downs."""

NEGLIGIBLE = 0.03
"""A driver moves η by this share of what the first column does, and of what all do together."""


@dataclass(frozen=True)
class Dependence:
    """Some of a model's training rows, whose columns can be set to other values."""

    model: Model
    assessments: Assessments
    values: list[Array]
    weights: Array

    @classmethod
    def of(cls, model: Model, assessments: Assessments) -> "Dependence":
        """Draw the rows."""
        stored = model.data.stored_where(model.data.drawn(MOST_ROWS))
        values = model.design.values(stored, tested=np.ones(stored.shape[1], bool))
        return cls(model, assessments, values, stored[-1])

    def means(self, place: int, points: Array) -> Array:
        """Return each target's mean prediction at each of some values of one column."""
        rest = self._eta - self._part(self.values, place)
        found = []
        for point in points:
            values = [*self.values]
            values[place] = np.full(len(self.weights), point)
            found.append(self._in_own_units(rest + self._part(values, place)) @ self.weights)
        return np.transpose(found) / self.weights.sum()

    @cached_property
    def _eta(self) -> Array:
        return self.model.coefficients[:, :1] + self._part(self.values, None)

    def _part(self, values: list[Array], place: int | None) -> Array:
        """Add up the terms that read one column, or all the terms."""
        terms = self.model.design.terms
        slopes = self.model.coefficients[:, 1:]
        total = np.zeros((len(slopes), len(self.weights)))
        for term, own in zip(terms, slices_of(terms), strict=True):
            if place is None or place in term.columns:
                total += slopes[:, own] @ term.encode(values)
        return total

    def _in_own_units(self, eta: Array) -> Array:
        family = self.model.data.family
        if family.is_joint:
            return family.mean(eta)
        pairs = zip(self.assessments[:MOST_TARGETS], eta, strict=False)
        return np.array([found.in_own_units(np.array([own, own]))[0] for found, own in pairs])

    def drivers(self) -> list[Driver]:
        """Return, for each of the first targets, what its most important columns do."""
        design = self.model.design
        columns = list(design.columns)
        found: list[Driver] = []
        deviations = self.model.column_deviations()[:MOST_TARGETS]
        for target, sizes in enumerate(deviations):
            places: dict[str, int] = {}
            for place in np.argsort(-sizes, kind="stable").tolist():
                if sizes[place] > NEGLIGIBLE * max(sizes.max(), self._eta[target].std()):
                    places.setdefault(columns[place].name, place)  # of a date, its main part
            found += [self._driver(target, place) for place in [*places.values()][:MOST_DRIVERS]]
        return found

    @cached_property
    def _curves(self) -> dict[int, tuple[Array, Array]]:
        return {}

    def _driver(self, target: int, place: int) -> Driver:
        design = self.model.design
        column = list(design.columns)[place]
        named = Driver(design.targets[target], column.name, column.part)
        if column.is_text or column.is_digested:
            return named
        if place not in self._curves:
            points = _points(column, self.values[place])
            self._curves[place] = points, self.means(place, points)
        points, means = self._curves[place]
        if len(points) < 2:
            return named
        own = means[target]
        steps = np.diff(own)
        is_steady = not column.levels and abs(steps.sum()) >= STEADY * np.abs(steps).sum()
        ends = [0, -1] if is_steady else [own.argmin(), own.argmax()]
        levels = [column.levels[int(points[end])] for end in ends] if column.levels else [None] * 2
        values = [None] * 2 if column.levels else points[ends].tolist()
        return replace(
            named,
            value_from=values[0],
            value_to=values[1],
            level_from=levels[0],
            level_to=levels[1],
            mean_from=float(own[ends[0]]),
            mean_to=float(own[ends[1]]),
            is_steady=bool(is_steady),
        )


def _points(column: Column, values: Array) -> Array:
    """Return a column's usual values. Numbers are rounded, so that a sentence can give them."""
    present = values[~np.isnan(values)]
    if column.levels:
        levels, counts = np.unique(present[present >= 0], return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
        is_common = counts[commonest] >= LEAST_SHARE * len(values)
        is_common[:2] = True
        return levels[commonest[is_common]]
    if not len(present):
        return present
    points = np.quantile(present, SHARES, method="nearest")
    if not np.ptp(points):
        points = np.array([present.min(), present.max()])
    return np.unique(points.round(2 - int(np.floor(np.log10(np.ptp(points) or 1)))))

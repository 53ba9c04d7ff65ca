"""The effect of each column and of each pair, with an interval."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ridgelab.design.dataset import Dataset
from ridgelab.design.linear_terms import JOINER, names_at
from ridgelab.design.terms.curve import Curve
from ridgelab.design.terms.many_levels import ManyLevels
from ridgelab.design.terms.term import Edges, Term, slices_of
from ridgelab.numerics.rows import TEST, Array, columns_where
from ridgelab.reading.column import Column, Numbers
from ridgelab.regression.assessment import Assessments
from ridgelab.regression.dependence import Dependence
from ridgelab.regression.fit import Model
from ridgelab.regression.search.row_sample import RowSample
from ridgelab.regression.shrinkage import Reference, Relaxed, around
from ridgelab.regression.standard_errors import covariance, method_for
from ridgelab.workflow.tables import stacked

POINTS = 41
"""A curve is given at so many values, or at twice as many as it has waves."""

POINTS_OF_PAIRS = 16

MOST_OF_A_LINE = 30
MOST_TARGETS_OF_A_LINE = 12

CACHED_WIDTH = 100
"""A column of a block that is cut for this width stays in the processor's cache."""

GAP = "(missing)"

PARTS = {"many_levels": "as codes", "words": "words"}

TYPES = {
    "column": "str",
    "value": "float64",
    "level": "str",
    "effect": "float64",
    "lower": "float64",
    "upper": "float64",
    "rows": "int64",
    "part": "str",
    "column_1": "str",
    "column_2": "str",
    "value_2": "float64",
    "level_2": "str",
    "part_2": "str",
}


@dataclass(frozen=True)
class Axis:
    """The values of one column at which an effect is given. A gap is NaN, and comes last."""

    column: Column
    points: Array

    def nearest(self, values: Array) -> Array:
        """Return the point that each value counts towards, or -1 if there is none."""
        known = self.points[~np.isnan(self.points)]
        if not len(known):
            return np.where(np.isnan(values), 0, -1)
        places = self._halfway.below(values)
        if self.column.levels is not None:
            places = np.where(known[places.clip(max=len(known) - 1)] == values, places, -1)
        return np.where(
            np.isnan(values), len(known) if len(known) < len(self.points) else -1, places
        )

    @cached_property
    def _halfway(self) -> Edges:
        known = self.points[~np.isnan(self.points)]
        return Edges((known[1:] + known[:-1]) / 2)

    def labels(self, points: Array) -> dict[str, Any]:
        """Return the table's columns for some of the points."""
        levels = self.column.levels
        names = [GAP if np.isnan(at) else levels and levels[int(at)] for at in points]
        values = points if levels is None else np.nan
        return {"value": values, "level": names, "part": self.column.part or None}


@dataclass(frozen=True)
class Panel:
    """The terms that read the same one or two of a design's columns, and a grid over those."""

    places: tuple[int, ...]
    terms: list[tuple[Term, slice]]
    """Each with its place among the design's features."""

    axes: list[Axis]

    @cached_property
    def features(self) -> Array:
        """The places of all those terms' features."""
        return np.r_[tuple(own for _, own in self.terms)]

    def encoded(self, means: Array) -> Array:
        """Return the features over the grid, as differences from the design's `means`."""
        grid = self.grid
        values: dict[int, Array] = defaultdict(lambda: np.full(grid.shape[1], np.nan))
        values |= zip(self.places, grid, strict=True)
        return np.vstack([term.parts(values, means[own])[self.places] for term, own in self.terms])

    @property
    def grid(self) -> Array:
        """A row for each axis, with every combination of their points."""
        return np.array(list(product(*(axis.points for axis in self.axes)))).T

    def counts(self, values: Sequence[Array]) -> Array:
        """Count the rows that are nearest to each point of the grid."""
        shape = [len(axis.points) + 1 for axis in self.axes]  # the first is for rows near none
        cells: Any = 0
        for axis, place, size in zip(self.axes, self.places, shape, strict=True):
            cells = cells * size + (axis.nearest(values[place]) + 1)
        counts = np.bincount(cells, minlength=int(np.prod(shape))).reshape(shape)
        return counts[(slice(1, None),) * len(shape)].ravel()


def table(
    model: Model,
    assessments: Assessments,
    relaxed: Relaxed | None,
    errors: str,
    weighting: str,
    level: float,
) -> pd.DataFrame:
    """Give each effect on the scale that was fitted, as the difference from its average."""
    data = model.data
    design = model.design
    solver = model.solver
    fits = model.fits
    if data.reduction or design.is_large or isinstance(design.columns, Numbers):
        return pd.DataFrame(columns=list(TYPES)).astype(TYPES)
    panels = _most_important(list(_panels(data)), model)
    counts = [np.zeros(panel.grid.shape[1], int) for panel in panels]
    means, _ = solver.feature_moments()
    pairs = zip(design.terms, slices_of(design.terms), strict=True)
    sparse_terms = [(term, own) for term, own in pairs if term.is_sparse]
    holding = [np.zeros(term.width, int) for term, _ in sparse_terms]
    for stored, parts, _ in data.stored(max(len(design.columns), CACHED_WIDTH)):
        training = columns_where(stored, parts != TEST)
        values = design.values(training, tested=np.zeros(training.shape[1], bool))
        for total, panel in zip(counts, panels, strict=True):
            total += panel.counts(values)
        for total, (term, _) in zip(holding, sparse_terms, strict=True):
            total += np.bincount(term.encode(values).nonzero()[0], minlength=term.width)

    chances = _probabilities(model, assessments, panels) if data.family.is_joint else {}

    def of_target(target: int) -> pd.DataFrame:
        fit = fits[target]
        method = method_for(data, fit, assessments[target], errors, weighting, adapts=True)
        reference = Reference.of(model, relaxed, target)
        centres = reference.estimate.coefficients
        arguments = reference.model.data, reference.model.solver, target, reference.estimate
        every = [covariance(*arguments, each) for each in reference.methods(method)]
        found = every[0]
        quantiles = special.stdtrit([each.freedom for each in every], (1 + level) / 2)
        frames = []
        for panel, rows in zip(panels, counts, strict=True):
            grid = panel.grid
            features = panel.encoded(means)
            effect = fit.ridge.coefficients[1 + panel.features] @ features
            roots = (each.root[:, 1 + panel.features] for each in every)
            by_method = [(features * (root.T @ root @ features)).sum(axis=0) for root in roots]
            variances = by_method + reference.bias[1 + panel.features] @ np.square(features)
            reach = (quantiles[:, None] * np.sqrt(variances.clip(0))).max(axis=0)
            columns = {
                "column": JOINER.join(names_at(panel.places, design.columns)),
                "effect": effect,
                **around(effect, centres[1 + panel.features] @ features, reach),
                "rows": rows,
            }
            if panel.places in chances:
                columns["probability"] = chances[panel.places][target]
            if len(panel.axes) == 2:
                columns["column_1"], columns["column_2"] = (axis.column.name for axis in panel.axes)
            for suffix, axis, points in zip(("", "_2"), panel.axes, grid, strict=False):
                columns |= {name + suffix: own for name, own in axis.labels(points).items()}
            frames.append(pd.DataFrame(columns))
        for (term, own), rows in zip(sparse_terms, holding, strict=True):
            places = slice(own.start + 1, own.stop + 1)
            slopes = np.vstack([fit.ridge.coefficients[places], found.root[:, places]])
            effect, *moves = _of_sparse(term, slopes, means[own], rows / solver.spectrum.train.rows)
            reach = quantiles[0] * np.linalg.norm(moves, axis=0)
            ends = {"effect": effect, "lower": effect - reach, "upper": effect + reach}
            part = (
                None
                if isinstance(term, ManyLevels) and term.codes is None
                else PARTS.get(term.kind)
            )
            labels = {"column": term.name, "level": term.labels, "rows": rows, "part": part}
            frames.append(pd.DataFrame(labels | ends))
        types = TYPES | ({"probability": "float64"} if data.family.is_joint else {})
        return pd.concat(frames, ignore_index=True).reindex(columns=list(types)).astype(types)

    count = len(fits) if design.is_chosen else min(len(fits), MOST_TARGETS_OF_A_LINE)
    return stacked(design.targets[:count], map(of_target, range(count)))


def _probabilities(
    model: Model, assessments: Assessments, panels: list[Panel]
) -> dict[tuple[int, ...], Array]:
    """Return each class's mean probability over the grids of the most important single columns."""
    dependence = Dependence.of(model, assessments)
    sizes = model.column_deviations().max(axis=0)
    singles = [panel for panel in panels if len(panel.places) == 1]
    singles.sort(key=lambda panel: -sizes[panel.places[0]])
    return {
        panel.places: dependence.means(panel.places[0], panel.grid[0])
        for panel in singles[:MOST_OF_A_LINE]
    }


def _most_important(panels: list[Panel], model: Model) -> list[Panel]:
    """Keep the panels of a plain line's largest effects, which are all that its page shows."""
    if model.design.is_chosen or len(panels) <= MOST_OF_A_LINE:
        return panels
    _, variances = model.solver.feature_moments()
    sizes = np.square(model.coefficients[:, 1:]) * variances
    shares = (sizes / sizes.sum(axis=1, keepdims=True).clip(1e-300)).max(axis=0)
    return sorted(panels, key=lambda panel: -shares[panel.features].sum())[:MOST_OF_A_LINE]


def _of_sparse(term: Term, slopes: Array, means: Array, shares: Array) -> Array:
    """Turn coefficients into effects: a level's from the average, or a word's usual part."""
    if isinstance(term, ManyLevels):
        return slopes - (slopes @ means)[:, None]
    return slopes * means / np.where(shares > 0, shares, 1)


def _panels(data: Dataset) -> Iterator[Panel]:
    design = data.design
    columns = list(design.columns)
    values = RowSample.of(data).values
    by_places: dict[tuple[int, ...], list[tuple[Term, slice]]] = {}
    for term, features in zip(design.terms, slices_of(design.terms), strict=True):
        if term.is_readable and not term.is_sparse:
            for places in term.parts_read:
                by_places.setdefault(places, []).append((term, features))

    for places, own in by_places.items():
        waves = sum(term.width for term, _ in own if len(term.columns) == 1)
        most = max(POINTS, 2 * waves) if len(places) == 1 else None
        yield Panel(
            places=places,
            terms=own,
            axes=[_axis(columns[place], values[place], most) for place in places],
        )


def _axis(column: Column, values: Array, most: int | None) -> Axis:
    """Choose the points of a column: up to `most` for its own effect, or a few for a pair's."""
    present = values[~np.isnan(values)]
    if column.has_many_levels and most:  # whose only dense term of its own marks its gaps
        points = np.empty(0)
    elif column.levels is not None:
        commonest = np.argsort(-np.array(column.mean), kind="stable")
        points = np.sort(commonest if most else commonest[:POINTS_OF_PAIRS]).astype(float)
    elif len(points := np.unique(present)) > (most or POINTS_OF_PAIRS):
        points = np.array(Curve.knots_of(present, most or POINTS_OF_PAIRS)[0])
    if most and column.indicator:
        points = np.append(points, np.nan)
    return Axis(column, points if len(points) else np.zeros(1))

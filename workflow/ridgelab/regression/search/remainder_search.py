"""Try a remainder on top of a model's curves and pairs.

It is one more block of ridge features, which are bumps in the space of all the columns. A small fit
first shows how much each column matters to it, and sets that column's scale (Radhakrishnan,
Beaglehole, Pandit and Belkin, 2024). Each fold's fit does all of this on its own rows.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ridgelab.design.terms.curve import Curve
from ridgelab.design.terms.gaps import Gaps
from ridgelab.design.terms.levels import Levels
from ridgelab.design.terms.ramps import Ramps
from ridgelab.design.terms.remainder import NAME, Remainder
from ridgelab.design.terms.season import Season
from ridgelab.design.terms.term import Term, encode, slices_of
from ridgelab.numerics import kernel
from ridgelab.numerics.rows import Array
from ridgelab.regression.search.proposals import TermProposer
from ridgelab.regression.search.term_fit import TermFit
from ridgelab.regression.search.trials import TriedModel

LEAST_GAIN = 0.03
"""A model that can be read in full is given up only for this share of its RMSE, or its deviance."""

PROMISING = 0.028
"""The small fit must save this share of the deviance by GCV, or no more is tried."""

NEARLY = 0.8
"""The folds are fitted only if the whole fit has this share of the needed gain, by GCV."""

FEWEST_ROWS = 200
FEWEST_COLUMNS = 3
MOST_COLUMNS = 60
MOST_LEVELS = 30
MOST_TARGETS = 12

FIRST_CENTRES = 200
CENTRES = 1000
MOST_VALUES = 25_000_000
"""On many rows there are fewer centres, so that the features have at most so many values."""

REACH = 1.25
"""The median distance from a row to a centre, in the kernel's own units."""

MEASURED_ROWS = 3000
"""Distances and slopes are measured on so many rows."""

RESTRAINT = 10
"""The penalty of the bumps' regression on the main terms, in rows."""

LEAST_SCALE = 0.02
"""An axis is dropped if its scale is under this share of the largest."""

DRIVING = 0.4
MOST_DRIVERS = 5
"""So many columns are named, if each moves it by that share of what the second does."""


def with_remainder(
    proposer: TermProposer, model: TriedModel, rival: TriedModel
) -> tuple[TriedModel, Remainder] | None:
    """Add a remainder to a model, if that is then clearly and much better than a `rival`."""
    sample = proposer.sample
    axes = _axes(proposer, model.whole)
    if len({term.columns for term in axes}) < FEWEST_COLUMNS or len(sample.targets) > MOST_TARGETS:
        return None
    space = _Space(proposer, axes, encode(axes, sample.values).T.astype(np.float32))
    if len(np.unique(space.points, axis=0)) < FEWEST_ROWS:
        return None
    even = np.ones(space.points.shape[1])
    first = _Bumps.of(space, model.whole, even, FIRST_CENTRES)
    if first.df < 1:
        return None
    second = _Bumps.of(space, model.whole, first.better_scales, FIRST_CENTRES, first.penalty)
    if second.gain < PROMISING:
        return None

    count = min(CENTRES, MOST_VALUES // len(sample))
    whole = _Bumps.of(space, model.whole, first.better_scales, count, second.penalty)
    comparison = model.comparison
    least = 1 - (1 - LEAST_GAIN) ** 2 if comparison.family.is_quadratic else LEAST_GAIN
    if whole.gain < NEARLY * least:
        return None
    fits = [whole.fit]
    for fit in model.fits[1:]:
        own = _Bumps.of(space, fit, even, FIRST_CENTRES, first.penalty, tunes=False)
        fits.append(_Bumps.of(space, fit, own.better_scales, count, whole.penalty, tunes=False).fit)
    richer = replace(model, fits=fits)
    least = 1 - (1 - LEAST_GAIN) ** 2 if comparison.family.is_quadratic else LEAST_GAIN
    is_clear = comparison.is_clearly_better(rival.losses, richer.losses, has_many_features=False)
    return (richer, whole.term()) if is_clear and richer.gain_over(rival) >= least else None


def _axes(proposer: TermProposer, fit: TermFit) -> list[Term]:
    """Return terms whose features place a row in space, for the columns that may join a pair.

    An effect with an order stays out, and so does a time that is to be forecast.
    """
    axes: list[Term] = []
    for place in sorted(proposer.by_importance(fit)[:MOST_COLUMNS]):
        column = proposer.columns[place]
        if place in proposer.orders or (column.is_time and proposer.sample.ordered):
            continue
        term = proposer.margin(place).term
        if isinstance(term, Curve):
            axes.append(_of_number(term, proposer.sample.values[place]))
        elif isinstance(term, Season):
            axes.append(replace(term, waves=[1, 2]))
        elif isinstance(term, Levels):
            kept = slice(MOST_LEVELS)
            axes.append(replace(term, levels=term.levels[kept], positions=term.positions[kept]))
        if column.indicator:
            axes.append(Gaps(name=f"{column.name}:missing", columns=(place,)))
    return axes


def _of_number(curve: Curve, values: Array) -> Ramps:
    """Place a number by half its rank and half its standard score, with a deviation of about 1."""
    present = np.sort(values[~np.isnan(values)])
    knots = np.array(curve.knots)
    ranks = (present.searchsorted(knots) + present.searchsorted(knots, "right")) / 2 / len(present)
    scores = ((knots - present.mean()) / present.std()).clip(-3, 3)
    heights = ((ranks - 0.5) * 12**0.5 + scores) / 2
    return Ramps.of(
        curve.name, curve.columns[0], present, [(curve.knots, heights.tolist())], order=0
    )


@dataclass(frozen=True)
class _Space:
    """The sample's rows, as points with a coordinate for each feature of the `axes`."""

    proposer: TermProposer
    axes: list[Term]
    points: Array

    @cached_property
    def own_terms(self) -> list[int]:
        """The blocks of those columns' main terms."""
        places = {term.columns for term in self.axes}
        terms = self.proposer.terms
        main = [block for block in self.proposer.main if not terms[block].is_sparse]
        return [block for block in main if terms[block].columns in places]

    @cached_property
    def own_features(self) -> Array:
        """The features of those terms, as the cache has them."""
        cache = self.proposer.cache
        return cache.x[[place for block in self.own_terms for place in cache.places[block]]]


@dataclass(frozen=True)
class _Bumps:
    """A fit with one more block: whitened bumps, less their regression on the main terms.

    Without that regression the bumps would take over the curves, which could no longer be read.
    """

    space: _Space
    scales: Array
    centres: Array
    whitening: Array
    regression: Array

    before: TermFit
    fit: TermFit

    @classmethod
    def of(
        cls,
        space: _Space,
        fit: TermFit,
        scales: Array,
        count: int,
        penalty: float | None = None,
        tunes: bool = True,
    ) -> "_Bumps":
        """Add up to `count` bumps to a fit. Its rows alone place them."""
        is_seen = fit.weights > 0
        points = space.points * scales.astype(np.float32)
        centres = kernel.centres_among(points[is_seen], count)
        stretch = REACH / np.median(kernel.distances(_some(points[is_seen]), centres))
        centres = (stretch * centres).astype(float).round(3)
        whitening = kernel.whitening(centres)
        bumps = kernel.bumps(stretch * points, centres.astype(np.float32))
        features = whitening.astype(np.float32) @ bumps

        own = space.own_features
        weighted = own * fit.weights.astype(own.dtype)
        gram = weighted @ own.T + RESTRAINT * fit.weights[is_seen].mean() * np.eye(len(own))
        regression = np.linalg.solve(gram, weighted @ features.T).T
        features -= regression.astype(np.float32) @ own
        richer = fit.with_own_block(features, penalty).solved(tunes)
        return cls(space, stretch * scales, centres, whitening, regression, fit, richer)

    @property
    def _is_own(self) -> Array:
        return self.fit.blocks.of_features == len(self.fit.cache.kinds) - 1

    @property
    def _coefficients(self) -> Array:
        return self.fit.theta[:, self._is_own]

    @property
    def penalty(self) -> float:
        """The penalty on the block, as the cache has scaled it."""
        return float(self.fit.block_penalties[-1])

    @property
    def df(self) -> float:
        """The block's degrees of freedom."""
        return float(self.fit.df[self._is_own].sum())

    @property
    def gain(self) -> float:
        """The share of the deviance that the block saves, by generalised cross-validation."""
        return 1 - _gcv(self.fit) / _gcv(self.before)

    @cached_property
    def _slope_deviations(self) -> Array:
        points = _some(self.space.points[self.fit.weights > 0]) * self.scales
        heights = self._coefficients @ self.whitening
        return self.scales * kernel.slope_deviations(points, self.centres, heights) + 1e-300

    @property
    def better_scales(self) -> Array:
        """The scale of each axis, by how much the fitted function bends along it."""
        scales = self._slope_deviations / self._slope_deviations.max()
        return np.where(scales < LEAST_SCALE, 0, scales)

    def term(self) -> Remainder:
        """Return the block as one feature for each target, with the penalty that it had.

        Those features span its coefficients and are orthonormal there, so the fit stays the same.
        """
        space = self.space
        proposer = space.proposer
        cache = self.fit.cache
        _, _, directions = np.linalg.svd(self._coefficients, full_matrices=False)
        directions = directions[: len(directions) - self.fit.task.loss.is_joint]
        less = [proposer.terms[block] for block in space.own_terms]
        deviations = np.array(cache.deviations)[space.own_terms]
        widths = np.array([term.width for term in less], int)
        slopes = directions @ self.regression / deviations.repeat(widths)
        part = self._coefficients @ cache.x[cache.places[-1]]
        whole = self.fit.eta - cache.sample.offsets
        return Remainder(
            name=NAME,
            columns=tuple(dict.fromkeys(term.columns[0] for term in space.axes)),
            scale=cache.deviations[-1] * self.penalty**0.5,
            axes=space.axes,
            scales=self.scales.tolist(),
            centres=self.centres.tolist(),
            heights=(directions @ self.whitening).tolist(),
            less=less,
            slopes=slopes.tolist(),
            drivers=self._drivers(),
            share=float(part.var(axis=1).sum() / whole.var(axis=1).sum()),
            df=self.df,
        )

    def _drivers(self) -> list[str]:
        space = self.space
        moves = np.square(self._slope_deviations) * space.points.var(axis=0)
        by_name: dict[str, float] = {}
        for term, own in zip(space.axes, slices_of(space.axes), strict=True):
            name = space.proposer.columns[term.columns[0]].name
            by_name[name] = by_name.get(name, 0) + moves[own].sum()
        ranked = sorted(by_name, key=lambda name: -by_name[name])[:MOST_DRIVERS]
        return [name for name in ranked if by_name[name] >= DRIVING**2 * by_name[ranked[1]]]


def _some(points: Array) -> Array:
    return points[:: -(-len(points) // MEASURED_ROWS)]


def _gcv(fit: TermFit) -> float:
    loss = fit.task.loss
    deviance = (loss.tamed(loss.deviance(fit.eta, fit.task.y)) @ fit.weights).sum()
    spare = 1 - fit.df.sum() / np.count_nonzero(fit.weights)
    return float(deviance + 1e-300) / max(spare, 0.01) ** 2

"""Cross-validation of the whole of `fit`: each fold is predicted by a model made without it.

That is the reference for every score and interval. A row that is only left out of the final solve
has still helped to choose the terms and their penalties, which flatters it. So that short cut is
kept for the cases in which `needs_refits` finds that it flatters by next to nothing.
"""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ridgelab.design.dataset import Dataset
from ridgelab.design.design import Design, Outcome
from ridgelab.design.terms.remainder import Remainder
from ridgelab.design.terms.term import encode
from ridgelab.errors import InputError
from ridgelab.numerics.folds import Folds, by_group, by_time, folds_in, merged_folds, splits
from ridgelab.numerics.prediction_errors import Smearing
from ridgelab.numerics.rows import TEST, UNUSED, Array
from ridgelab.reading.column import Numbers
from ridgelab.regression.fit import Fitting, Model, Recipe, fit
from ridgelab.regression.search.choice import as_line, searches
from ridgelab.regression.search.row_sample import RowSample
from ridgelab.regression.search.scales import EDGE

ROWS_PER_CHOICE = 200
"""A choice lowers the deviance by about as much as two rows add, which is then at most 1%."""

ENOUGH_TEST_ROWS = 40
"""So many test rows give a valid 95% interval, to a model that is scored on them alone."""

LATEST = 0.3
"""In time order, this last share of the folds is predicted. Errors grow with a target that rises,
so earlier folds would flatter the forecasts."""

MANY_ROWS = 1000
FOLDS = 5
FOLDS_IF_FEW_ROWS = 10
"""Fewer folds cost less. With few rows, or in time order, they would make each fit too poor."""

FEWEST_INNER_FOLDS = 4
"""If a fit is left with fewer folds of its own, its rows are dealt again into FOLDS."""

STAND_IN = 1.0
"""The λ of a fit whose rows leave its criterion undefined. It keeps any terms' own penalties."""

SCALE_ROWS = 20_000
"""About so many training rows settle how a prediction is turned from one scale to the other."""


@dataclass(frozen=True)
class HeldOut:
    """Linear predictors of some stored rows, each from a model that was made without its fold."""

    places: Array

    parts: Array
    """Each row's fold in this cross-validation, which may join several of the data's."""

    eta: Array
    """Its shape is (targets, 2, rows): the model, then the final terms with no penalty."""

    by_mean: Array
    """Marks the rows that the mean predicts, since no model could be fitted without their fold."""

    @classmethod
    def joined(cls, some: Iterable["HeldOut | None"]) -> "HeldOut | None":
        """Put some folds together, in the order of their rows. None stands for no fold."""
        folds = [vars(each).values() for each in some if each is not None]
        if not folds:
            return None
        arrays = [np.concatenate(each, axis=-1) for each in zip(*folds, strict=True)]
        order = arrays[0].argsort()
        return cls(*(each[..., order] for each in arrays))


def needs_refits(data: Dataset, chosen: Design, recipe: Recipe) -> bool:
    """Say whether the terms were chosen with so few independent rows that it flatters them."""
    if not searches(data, recipe.effects):
        return False
    choices = sum(term.width if len(term.columns) > 1 else 1 for term in chosen.terms)
    choices += sum(len(term.centres) for term in chosen.terms if isinstance(term, Remainder))
    return data.units.together or bool((data.parts >= 0).sum() < ROWS_PER_CHOICE * choices)


def leans_on_test_rows(data: Dataset, is_refitted: bool) -> bool:
    """Say whether a model that `is_refitted` on all rows can take its intervals from test rows."""
    return is_refitted and bool((data.parts == TEST).sum() >= ENOUGH_TEST_ROWS)


def validate(
    data: Dataset,
    chosen: Design,
    recipe: Recipe,
    is_refitted: bool = False,
    job: int = 0,
    jobs: int = 1,
) -> HeldOut | None:
    """Cross-validate the choice of a design where that is needed, or one job's share of the folds.

    `data` has the linear design, from which every fit starts.
    """
    if leans_on_test_rows(data, is_refitted) or not needs_refits(data, chosen, recipe):
        return None
    has_few = data.units.ordered or (data.parts >= 0).sum() < MANY_ROWS
    parts = merged_folds(data.parts, FOLDS_IF_FEW_ROWS if has_few else FOLDS)
    return cross_validate(data, recipe, chosen, parts, folds_in(parts)[job::jobs])


def cross_validate(
    data: Dataset, recipe: Recipe, final: Design, parts: Array, folds: Folds
) -> HeldOut | None:
    """Call `fit` without each of some folds, and predict that fold on the `final` design's scale.

    `parts` has each row's fold. In time order, all but the `LATEST` folds get NaN.
    """
    recipe = replace(recipe, only_predicts=True)
    every = folds_in(parts)
    predictors = dict(splits(every, data.units.ordered))
    first = every[-math.ceil(LATEST * len(every))] if data.units.ordered else 0
    found = []
    for fold in folds:
        rows = parts == fold
        eta = np.full((len(final.targets), 2, rows.sum()), np.nan)
        by_mean = False
        if fold in predictors and fold >= first:
            rest = _with_own_ranges(_only(data, np.isin(parts, predictors[fold])))
            by_mean = _predict_into(eta, rest, recipe, final, rows)
        found.append(HeldOut(np.flatnonzero(rows), parts[rows], eta, np.full(rows.sum(), by_mean)))
    return HeldOut.joined(found)


def _predict_into(eta: Array, rest: Dataset, recipe: Recipe, final: Design, rows: Array) -> bool:
    """Fit the rest, and write some rows' η. Return whether the mean had to stand in for a model."""
    model = _fitted(rest, recipe)
    if model is None:
        eta[:, 0] = _level(rest, final) + rest.units.offsets(np.flatnonzero(rows))
        return True
    eta[:, 0] = _on_the_scale(model, rows, final.outcome)
    if not final.is_tuned:
        eta[:, 1] = _without_penalty(rest, model, recipe, final.outcome, rows)
    return False


def _only(data: Dataset, is_kept: Array) -> Dataset:
    """Leave out the other training rows altogether, and number the remaining folds from 0."""
    parts = np.where(is_kept | (data.parts == TEST), data.parts, UNUSED).astype(data.parts.dtype)
    count = len(folds_in(parts))
    parts = merged_folds(parts, count)
    if count < FEWEST_INNER_FOLDS:
        _, units = np.unique(data.units.of(np.flatnonzero(is_kept)), return_inverse=True)
        if data.units.ordered and units.any():
            parts[is_kept] = by_time(units, 0, FOLDS)
        elif units.any():
            parts[is_kept] = by_group(units, 0, FOLDS, seed=0)
    return replace(data, parts=parts)


def _with_own_ranges(data: Dataset) -> Dataset:
    """Give each column the range of the training rows that are left, beyond which it is level."""
    design = data.design
    if isinstance(design.columns, Numbers):
        return data
    places = [place for place, column in enumerate(design.columns) if column.extent]
    least = np.full(len(places), np.nan)
    greatest = least.copy()
    for stored, parts, _ in data.stored(len(design.columns)):
        values = design.values(stored, tested=parts == TEST)
        numbers = np.array([values[place] for place in places]).reshape(len(places), len(parts))
        least = np.fmin.reduce(np.c_[least, numbers[:, parts != TEST]], axis=1)
        greatest = np.fmax.reduce(np.c_[greatest, numbers[:, parts != TEST]], axis=1)
    columns = list(design.columns)
    for place, low, high in zip(places, least.tolist(), greatest.tolist(), strict=True):
        if low <= high:
            columns[place] = replace(columns[place], extent=(low, high))
    return replace(data, design=replace(design, columns=columns))


def _fitted(rest: Dataset, recipe: Recipe) -> Model | None:
    """Fit the rest of the rows. They may allow no fit, as when they lack one of two classes."""
    if not rest.family.is_quadratic:
        targets, _, _ = _training_sample(rest, rest.design)
        if any((targets == bound).all() for bound in rest.family.support):
            return None
    effects = recipe.effects
    if effects and not searches(rest, effects):  # too few rows are left for curves
        effects = replace(effects, effects="auto", pairs="auto")
    for criterion in (recipe.criterion, STAND_IN):
        with suppress(InputError):
            return fit(rest, replace(recipe, effects=effects, criterion=criterion))
    return None


def _training_sample(data: Dataset, design: Design) -> tuple[Array, Array, Array]:
    """Return the targets of some training rows as a design fits them, their weights and offsets."""
    sample = RowSample.of(replace(data, design=replace(data.design, outcome=design.outcome)))
    return sample.targets, sample.weights, sample.offsets


def _level(rest: Dataset, final: Design) -> Array:
    """Return the η of each target's mean. Half a row keeps it inside the family's range."""
    targets, weights, offsets = _training_sample(rest, final)
    exposure = weights @ np.exp(offsets)
    margin = weights.mean() / 2 / exposure
    family = final.outcome.family
    least, greatest = family.support
    means = (targets @ weights / exposure).clip(least + margin, greatest - margin)
    return family.link(means[:, None])


def _without_penalty(
    rest: Dataset, model: Model, recipe: Recipe, outcome: Outcome, rows: Array
) -> Array:
    """Fit the line with no penalty on the scale of an `outcome`, and return some rows' η."""
    data, solver = model.data, model.solver
    if model.design.is_tuned or model.design.outcome != outcome:
        line = replace(rest, design=as_line(rest.design, outcome, notes=[]))
        fitting = Fitting(line, replace(recipe, effects=None), is_subset=True)
        data, solver = fitting.data, fitting.solver
    coefficients = np.array([each.coefficients for each in solver.at(0.0, truth=None)])
    return _predicted(data, data.with_intercepts(coefficients), rows)[0]


def _on_the_scale(model: Model, rows: Array, wanted: Outcome) -> Array:
    """Return a model's η for some rows, on the scale of the `wanted` outcome.

    If the model chose another scale, its training rows settle how one is turned into the other.
    """
    own = model.design.outcome
    eta, _, _ = _predicted(model.data, model.coefficients, rows)
    if (own.family.name, own.log) == (wanted.family.name, wanted.log):
        return eta
    fitted, y, weights = _predicted(model.data, model.coefficients, model.data.drawn(SCALE_ROWS))
    means = own.family.mean(np.hstack([eta, fitted]))
    if own.log:
        by_target = zip(np.log(y), fitted, strict=True)
        smearings = (Smearing.of(*each, weights, is_strict=True) for each in by_target)
        means = np.array([each.mean(row) for each, row in zip(smearings, means, strict=True)])
    if wanted.log or not wanted.family.is_quadratic:
        least = np.maximum(y.min(axis=1), EDGE * y.mean(axis=1) * (y.min(axis=1) <= 0))
        means = np.maximum(means, least[:, None])
    means, of_training = np.split(means, [eta.shape[1]], axis=1)
    if not wanted.log:
        return wanted.family.link(means)
    shifts = np.average(np.log(y / of_training), axis=1, weights=weights)
    return np.log(means) + shifts[:, None]


def _predicted(data: Dataset, coefficients: Array, rows: Array) -> tuple[Array, Array, Array]:
    """Return the η of the stored rows that a mask marks, their stored targets and their weights."""
    design = data.design
    marked = replace(data, parts=np.where(rows, TEST, UNUSED))
    dense_width = sum(term.width for term in design.terms if not term.is_sparse)
    blocks = []
    for stored, parts, places in marked.stored(dense_width + 1):
        features = encode(design.terms, design.values(stored, tested=parts == TEST))
        eta = coefficients[:, :1] + coefficients[:, 1:] @ features + data.units.offsets(places)
        blocks.append((eta, design.stored_targets(stored), stored[-1]))
    eta, targets, weights = (np.concatenate(each, axis=-1) for each in zip(*blocks, strict=True))
    return eta, targets, weights

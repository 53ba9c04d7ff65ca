"""Find out whether a few wild targets have spoilt the fit of the other rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ridgelab.design.dataset import Dataset, Units
from ridgelab.design.design import Design, Outcome
from ridgelab.errors import InputError, Note, warning
from ridgelab.numerics.rows import TEST, Array
from ridgelab.numerics.spread import robust_deviation, weighted_median
from ridgelab.regression.assessment import Assessment, assess_quickly
from ridgelab.regression.families import ROBUST
from ridgelab.regression.families.registry import family_named
from ridgelab.regression.fit import Fitting, Model, Recipe
from ridgelab.regression.search.term_search import Effects

WILD = 6.0
"""An error is wild from so many robust deviations on."""

LEAST_SHARE = 0.5
"""The trial is made if wild rows have this share of the squared error."""

MOST_WILD = 0.06
MOST_FAR = 0.2
FAR = 25
"""More wild rows are a long tail, unless they are off by so many times the others' RMSE."""

PILE = 0.25
"""If this share of the targets are the least, as claims are 0, the others are the signal itself."""

SPOILT = 1.3
"""The fit is spoilt if the ordinary rows' RMSE is so many times that of the trial."""

FEWEST_ROWS = 30
TRIAL_ROWS = 4000
MOST_NAMED = 3


def wild_rows(
    model: Model, line: Design, target: int, found: Assessment, recipe: Recipe
) -> Iterator[Note]:
    """Warn if Huber's loss predicts the ordinary rows much better. `line` is the design as read."""
    data = model.data
    is_plain = found.is_measurement and line.outcome.is_as_stored
    if not is_plain or data.reduction or line.is_large or line.operator is not None:
        return
    if not (worst := _suspects(found)):
        return
    drawn = data.drawn(TRIAL_ROWS)
    try:
        trial = _robust_trial(data, line, target, drawn, recipe)
    except InputError:  # these rows may not determine an unpenalised column
        return
    places = np.flatnonzero(drawn)[trial.places]
    _, own, others = np.intersect1d(found.places, places, return_indices=True)
    now = (found.observed - found.in_own_units(found.predicted)[0])[own]
    then = (trial.actual - trial.predicted[0])[others]
    is_known = ~np.isnan(now + then)
    if is_known.sum() < FEWEST_ROWS:
        return
    own, now, then = own[is_known], now[is_known], then[is_known]
    weights = found.weights[own]
    is_wild = _are_wild(then, weights)
    before, after = (np.average(each**2, weights=weights * ~is_wild) ** 0.5 for each in (now, then))
    are_far = is_wild.any() and np.median(np.abs(then[is_wild])) > FAR * after
    if is_wild.mean() <= (MOST_FAR if are_far else MOST_WILD) and before > SPOILT * after:
        yield warning(
            "wild_rows",
            target=line.targets[target],
            worst=worst,
            now=float(before),
            then=float(after),
            is_alone=len(line.targets) == 1,
        )


def _are_wild(errors: Array, weights: Array) -> Array:
    distances = np.abs(errors - weighted_median(errors, weights))
    return distances > WILD * robust_deviation(errors, weights)


def _suspects(found: Assessment) -> list[int]:
    """Name the worst rows, if wild ones make much of the error on the scale that was fitted."""
    rows = (found.parts != TEST) & ~np.isnan(found.predicted[0])
    _, counts = np.unique(found.actual[rows], return_counts=True)
    if rows.sum() < FEWEST_ROWS or counts[0] >= PILE * rows.sum():
        return []
    errors = found.family.residuals(found.predicted[0, rows], found.actual[rows])
    squares = found.weights[rows] * np.square(errors)
    is_wild = _are_wild(errors, found.weights[rows])
    if squares @ is_wild <= LEAST_SHARE * squares.sum():
        return []
    worst = np.argsort(-squares * is_wild)[: min(MOST_NAMED, is_wild.sum())]
    return found.rows[rows][worst].tolist()


def _robust_trial(
    data: Dataset, line: Design, target: int, drawn: Array, recipe: Recipe
) -> Assessment:
    """Fit the same kind of model to some rows, with Huber's loss."""
    codes = data.units.codes
    units = Units(
        codes=None if codes is None else codes[drawn],
        are_copies=data.units.are_copies,
        ordered=data.units.ordered,
    )
    design = replace(line, targets=[line.targets[target]], outcome=Outcome(family_named(ROBUST)))
    stored = data.stored_where(drawn)
    predictors = stored[: -len(line.targets) - 1]
    stored = np.vstack([predictors, line.stored_targets(stored)[target], stored[-1]])
    some = Dataset([stored], data.parts[drawn], design, units)
    effects = recipe.effects or Effects("linear", recipe.intercept, recipe.standardize)
    effects = replace(effects, estimates_family=True, may_have_remainder=False)
    return assess_quickly(Fitting(some, replace(recipe, effects=effects), is_subset=True))[0]

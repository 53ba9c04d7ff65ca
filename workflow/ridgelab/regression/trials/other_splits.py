"""Score the model on later rows, or on new groups, where its rows were split at random."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ridgelab.design.dataset import Dataset, Units
from ridgelab.design.design import Design
from ridgelab.design.linear_terms import linear_terms
from ridgelab.design.meanings import may_hold_units
from ridgelab.design.terms.many_levels import ManyLevels
from ridgelab.errors import InputError
from ridgelab.numerics import folds
from ridgelab.numerics.rows import TEST, Array
from ridgelab.numerics.spread import share_within
from ridgelab.reading.column import Column
from ridgelab.regression.assessment import Assessments, assess, assess_quickly
from ridgelab.regression.fit import Fitting, Model, Recipe
from ridgelab.regression.kept_rows import keep_rows
from ridgelab.regression.validation import cross_validate

FORECAST_ROWS = 6000
LATEST = 0.2
FEWEST_TIMES = 8

SERIES_STANDARD_ERRORS = 4
CORRELATIONS = (0.05, 0.85)
"""Rows form a series if the target is clearly this alike in rows that are next to each other."""


@dataclass(frozen=True)
class OtherSplit:
    """The same kind of model, assessed with the rows split in another way."""

    way: str
    """What the table `scores` calls it: latest or new_groups."""

    column: str
    assessments: Assessments

    @property
    def rows(self) -> Array:
        """Marks the rows that are scored."""
        found = self.assessments[0]
        return found.sampled & (found.parts == TEST) if self.way == "latest" else found.validated


def other_splits(
    model: Model, line: Design, recipe: Recipe, ids: Mapping[int, str]
) -> list[OtherSplit]:
    """Try the splits that the columns suggest, unless the user has named groups or a time.

    `line` is the design before any choice of terms, and `ids` names rows by their numbers.
    """
    data = model.data
    is_named = data.units.kind in ("groups", "time")
    if is_named or not data.own_columns or data.design.operator is not None:
        return []
    recipe = replace(recipe, only_predicts=True)
    found = [forecast(data, line, recipe), new_groups(model, line, recipe, ids)]
    return [each for each in found if each]


def forecast(data: Dataset, line: Design, recipe: Recipe) -> OtherSplit | None:
    """Fit the earlier rows and predict the latest, along the first time in which rows are alike."""
    places = [place for place, column in enumerate(line.columns) if column.is_time]
    if not places or line.is_large or line.texts:
        return None
    drawn = data.drawn(FORECAST_ROWS, least_part=TEST)
    stored, values = replace(data, design=line).values_where(drawn)
    target = line.outcome.encoded(line.stored_targets(stored))[0]
    for place in places:
        times = np.nan_to_num(values[place], nan=-np.inf)
        if not _is_series(times, target):
            continue
        parts = folds.by_time(times, LATEST, folds=2)
        parts[parts != TEST] = folds.at_random(int((parts != TEST).sum()), 0, folds=10, seed=0)
        design = _of_earlier_rows(line, place, times[parts != TEST])
        earlier = Dataset([stored], parts, design, _units_of(data, drawn))
        try:
            found = assess_quickly(Fitting(earlier, recipe, is_subset=True))
        except InputError:  # the earlier rows may lack a class
            return None
        return OtherSplit("latest", list(line.columns)[place].name, found)
    return None


def _units_of(data: Dataset, rows: Array) -> Units:
    exposure = data.units.exposure
    return Units(exposure=None if exposure is None else exposure[rows])


def _is_series(times: Array, target: Array) -> bool:
    """Say whether the targets of one time are alike, or their mean is like that of the next."""
    distinct, codes = np.unique(times, return_inverse=True)
    if len(distinct) < FEWEST_TIMES:
        return False
    if _alike(codes, target[None]) >= LEAST_ALIKE:
        return True
    means = np.bincount(codes, target) / np.bincount(codes)
    if not np.ptp(means[1:]) or not np.ptp(means[:-1]):
        return False
    correlation = np.corrcoef(means[1:], means[:-1])[0, 1]
    bar = np.clip(SERIES_STANDARD_ERRORS / np.sqrt(len(distinct)), *CORRELATIONS)
    return bool(correlation > bar)


def _of_earlier_rows(line: Design, place: int, times: Array) -> Design:
    """Return the design as far as the earlier rows would have made it."""
    columns: list[Column] = list(line.columns)
    years = times[np.isfinite(times)]
    columns[place] = replace(
        columns[place], mean=float(years.mean()), extent=(float(years.min()), float(years.max()))
    )
    free = {columns[term.columns[0]].name for term in line.terms if not term.penalized}
    return replace(line, columns=columns, terms=linear_terms(columns, free), notes=())


MOST_ROWS = 50_000
FOLDS = 5
FEWEST_PER_UNIT = 1.25
LEAST_ALIKE = 0.15
"""A column is held out if its units have so many rows, and this share of the target's variance."""


def new_groups(
    model: Model, line: Design, recipe: Recipe, ids: Mapping[int, str]
) -> OtherSplit | None:
    """Fit the model's terms without each fold of the units whose rows are the most alike."""
    data = model.data
    design = data.design
    coded = {term.columns[0] for term in design.terms if isinstance(term, ManyLevels)}
    places = [at for at, own in enumerate(design.columns) if at in coded or may_hold_units(own)]
    has_repeats = len(ids) >= FEWEST_PER_UNIT * len(set(ids.values())) > 0
    if not places and not has_repeats:
        return None
    drawn = data.drawn(MOST_ROWS)
    stored, values = data.values_where(drawn)
    offered = {list(design.columns)[place].name: values[place] for place in places}
    if has_repeats:
        numbers = data.units.numbers(np.flatnonzero(drawn)).tolist()
        offered[design.id or "the rows' names"] = np.array([ids.get(n) for n in numbers], object)
    y = design.outcome.encoded(design.stored_targets(stored))
    codes = {name: pd.factorize(own, use_na_sentinel=False)[0] for name, own in offered.items()}
    name = max(codes, key=lambda name: _alike(codes[name], y))
    if _alike(codes[name], y) < LEAST_ALIKE:
        return None

    parts = folds.by_group(codes[name], 0, FOLDS, seed=0)
    units = replace(_units_of(data, drawn), codes=codes[name])
    grouped = Dataset([stored], parts, design, units)
    at_its_penalty = replace(recipe, effects=None, criterion=model.fits[0].ridge.lam)
    fitting = Fitting(grouped, at_its_penalty, is_subset=True)
    try:
        held_out = None
        every = folds.folds_in(parts)
        if design.has_remainder:  # which has seen these rows' targets, and must be made again
            held_out = cross_validate(replace(grouped, design=line), recipe, design, parts, every)
        elif design.is_tuned:  # a line leaves out each fold by itself
            held_out = cross_validate(grouped, at_its_penalty, design, parts, every)
        kept = keep_rows(fitting.model, fitting.decomposition.folds, held_out, fitting.data)
    except InputError:  # these rows may lack a class
        return None
    return OtherSplit("new_groups", name, assess(fitting.model, kept, held_out))


def _alike(codes: Array, y: Array) -> float:
    """Return the share of the targets' variance that lies between some units, beyond chance."""
    if not FOLDS <= codes.max() + 1 <= len(codes) / FEWEST_PER_UNIT:
        return 0.0
    return 1 - share_within(codes, y)

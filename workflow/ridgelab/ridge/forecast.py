"""If rows form a series in time and were split at random, score a forecast of the latest too."""

from dataclasses import dataclass, replace

import numpy as np

from ridgelab.data import calendar
from ridgelab.data.column import Column, Numbers
from ridgelab.data.dataset import Dataset, Units
from ridgelab.data.design import Design
from ridgelab.data.linear_terms import linear_terms
from ridgelab.errors import InputError
from ridgelab.numerics import split
from ridgelab.numerics.rows import TEST, Array
from ridgelab.ridge.assessment import Assessments
from ridgelab.ridge.effects.settings import Effects
from ridgelab.ridge.in_memory import Regression

MOST_ROWS = 6000
LATEST = 0.2
FEWEST_TIMES = 30

STANDARD_ERRORS = 4
LEAST_CORRELATION = 0.05
"""Rows form a series if the target is clearly this alike in rows that are next to each other."""


@dataclass(frozen=True)
class Forecast:
    """The same kind of model, fitted to the earlier rows. The latest are its test rows."""

    column: str
    assessments: Assessments


def forecast(
    data: Dataset, line: Design, intercept: bool, standardize: bool, effects: Effects | None
) -> Forecast | None:
    """Fit a forecast along the first date in which the rows form a series, if there is one."""
    if isinstance(line.columns, Numbers) or data.units.together or data.reduction:
        return None
    if data.design.is_sparse or data.design.operator is not None:
        return None
    dates = [place for place, column in enumerate(line.columns) if column.part == "trend"]
    if not dates:
        return None

    random = np.random.RandomState(0)
    used = data.parts >= TEST
    drawn = used & (random.random(len(used)) < MOST_ROWS / used.sum())
    stored = np.hstack([block[:, drawn[at]] for block, _, at in data.stored(len(line.columns))])
    target = line.outcome.encoded(line.stored_targets(stored))[0]
    for place in dates:
        times = np.nan_to_num(stored[line.slots[place]], nan=-np.inf)
        if not _is_series(times, target):
            continue
        parts = split.by_time(times, LATEST, folds=2)
        parts[parts != TEST] = split.at_random(int((parts != TEST).sum()), 0, folds=10, seed=0)
        exposure = data.units.exposure
        earlier = Dataset(
            rows=[stored],
            parts=parts,
            design=_of_earlier_rows(line, place, times[parts != TEST]),
            units=Units(exposure=None if exposure is None else exposure[drawn]),
        )
        regression = Regression(earlier, intercept, standardize, effects=effects, is_trial=True)
        try:
            return Forecast(line.columns[place].name, regression.assessments)
        except InputError:  # the earlier rows may lack a class
            return None
    return None


def _is_series(times: Array, target: Array) -> bool:
    """Say whether the target's mean at one time resembles that at the next."""
    distinct, codes = np.unique(times, return_inverse=True)
    if len(distinct) < FEWEST_TIMES:
        return False
    means = np.bincount(codes, target) / np.bincount(codes)
    if not np.ptp(means[1:]) or not np.ptp(means[:-1]):
        return False
    correlation = np.corrcoef(means[1:], means[:-1])[0, 1]
    return bool(correlation > max(LEAST_CORRELATION, STANDARD_ERRORS / np.sqrt(len(distinct))))


def _of_earlier_rows(line: Design, place: int, times: Array) -> Design:
    """Return the design as far as the earlier rows would have made it."""
    columns: list[Column] = list(line.columns)
    years = calendar.part("trend", times[np.isfinite(times)])
    columns[place] = replace(
        columns[place], mean=float(years.mean()), extent=(float(years.min()), float(years.max()))
    )
    free = {columns[term.columns[0]].name for term in line.terms if not term.penalized}
    return replace(line, columns=columns, terms=linear_terms(columns, free), notes=())

"""Learn how wide each row's prediction interval must be, from the errors out of sample."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ridgelab.design.terms.remainder import Remainder
from ridgelab.design.terms.term import encode, slices_of
from ridgelab.numerics.forecast import Drift, Series
from ridgelab.numerics.prediction_errors import LocalErrors, design_effect
from ridgelab.numerics.rows import TEST, Array
from ridgelab.numerics.spread import (
    FEWEST_ROWS,
    PREDICTION,
    Binning,
    Doubt,
    Widths,
    has_many_gaps,
    steps_of,
)
from ridgelab.reading.column import Column
from ridgelab.regression.assessment import Assessment, Assessments
from ridgelab.regression.fit import Model

MOST_ROWS = 20_000
"""More rows hardly change a width."""

MOST_DOUBTS = 100_000
"""With more columns times targets, each column is too slight for its gap to widen an interval."""

MOST_LEVERAGE = 0.99

YEARLY = ("month", "day of year")
YEARS_FOR_A_SEASON = 1.9
"""Over a shorter range, too little of the year has come twice to tell a season from a trend."""


@dataclass(frozen=True)
class Calibration:
    """What scales a row's error, and the quantiles of the scaled errors."""

    widths: Widths
    local_errors: LocalErrors


def calibrations(model: Model, found: Assessments) -> Iterator[list[Calibration]]:
    """Yield each target's calibration, and then any other for rows of groups that it has seen."""
    columns = _columns(model)
    is_drawn = model.data.drawn(MOST_ROWS, least_part=TEST)
    rows = found[0].sampled & is_drawn[found[0].places]
    values: list[Array] = []
    if any(_is_read(model, column) for column in columns):
        is_wanted = np.zeros(len(is_drawn), bool)
        is_wanted[found[0].places[rows]] = True
        _, values = model.data.values_where(is_wanted)
    deviations = model.column_deviations() if columns else np.empty((len(found), 0))
    for target, assessment in enumerate(found):
        sample = _Sample(model, target, assessment, rows, values)
        doubts = [
            (place, sample.doubt(place, column, deviations[target, place]))
            for place, column in enumerate(columns)
            if not column.is_text
        ]
        ways = [sample]
        if any(column.is_group for column in columns):
            ways.append(replace(sample, found=within_groups(model, target, assessment)))
        yield [each.calibration(doubts) for each in ways]


@dataclass(frozen=True)
class _Sample:
    """One target's assessment, with each column's values in the `rows` that it marks.

    It has no values if no column is read.
    """

    model: Model
    target: int
    found: Assessment
    rows: Array
    values: list[Array]

    def _of_unseen(self, place: int) -> Array:
        """Return a column's values in those rows whose errors give the intervals."""
        return self.values[place][self.found.unseen[self.rows]]

    def calibration(self, doubts: list[tuple[int, Doubt]]) -> Calibration:
        """Learn from the errors of the unseen rows."""
        found = self.found
        chosen = self.rows[found.unseen] if self.values else slice(None)
        errors = found.unseen_residuals()[chosen]
        eta = found.unseen_etas()[chosen]
        units = found.units[found.unseen][chosen]
        steps = []
        variables = {PREDICTION: eta}
        if len(errors) >= 3 * FEWEST_ROWS and not found.family.has_classes:
            binnings = {}
            for place, column in enumerate(_columns(self.model)):
                if _is_read(self.model, column) and not column.is_group:
                    variables[place] = self._of_unseen(place)
                    binnings[place] = Binning.of(variables[place], column.levels is not None)
            effect = design_effect(np.sqrt(np.abs(errors)), units)
            steps = steps_of(errors, binnings, variables, effect)
        widths = Widths(steps, doubts)
        scaled = errors / widths.factors(eta, variables)
        return Calibration(widths, LocalErrors.of(eta, scaled, units if found.together else None))

    def doubt(self, place: int, column: Column, deviation: float) -> Doubt:
        """Say what the errors do not show of a column, whose effect has that deviation."""
        are_gaps_learnt = column.indicator and has_many_gaps(self._of_unseen(place))
        return Doubt(
            deviation=float(deviation),
            of_gaps=not (are_gaps_learnt or column.is_group),
            of_new_levels=column.levels is not None and not column.is_group,
            extent=column.extent if self.model.design.is_chosen or column.is_time else None,
            goes_on=column.is_time,
            drift=self._drift(place, column) if column.is_time else None,
        )

    def _drift(self, place: int, time: Column) -> Drift | None:
        """Forecast a time's own effect, with the residuals, from each of its past moments.

        A season that has not been seen to repeat counts as a part of that effect.
        """
        design = self.model.design
        found, rows = self.found, self.rows
        own = {(place,)}
        if is_too_short_for_a_season(time):
            parts = enumerate(design.columns)
            own |= {(at,) for at, each in parts if each.name == time.name and each.part in YEARLY}
        fitted, actual = found.fitted[0, rows], found.actual[rows]
        residuals, curvatures = found.family.working_residuals(fitted, actual)
        slopes = self.model.coefficients[self.target, 1:]
        effect = np.zeros(len(residuals))
        for term, features in zip(design.terms, slices_of(design.terms), strict=True):
            if term.columns in own:
                effect += slopes[features] @ encode([term], self.values)
        weights = found.weights[rows] * curvatures * (found.parts[rows] != TEST)
        series = Series.of(self.values[place], effect + residuals, weights)
        noise = float(np.mean((weights * residuals**2)[weights > 0]))
        return series.drift(time.window, noise) if series else None


def within_groups(model: Model, target: int, found: Assessment) -> Assessment:
    """Leave out each row alone, by one step from the fit, so that its group has been seen."""
    df = model.fits[target].ridge.scores["df"]
    hidden = sum(term.df for term in model.design.terms if isinstance(term, Remainder))
    leverage = np.nan_to_num(found.leverage, nan=df / found.count) + hidden / found.count
    leverage = leverage.clip(max=MOST_LEVERAGE)
    residuals, _ = found.family.working_residuals(found.fitted[0], found.actual)
    steps = residuals * leverage / (1 - leverage) * (found.parts != TEST)
    return replace(
        found,
        predicted=found.fitted - steps,
        leverage=leverage,
        units=found.places,
        kept_together="",
        by_fold=False,
        by_test_rows=False,
    )


def _columns(model: Model) -> list[Column]:
    """Return the columns, unless they are too many to widen an interval one by one."""
    columns = model.data.own_columns
    return columns if len(columns) * len(model.fits) <= MOST_DOUBTS else []


def _is_read(model: Model, column: Column) -> bool:
    """Say whether a column's values are needed. A plain line spares that pass where it can."""
    return not column.is_text and (model.design.is_chosen or column.indicator or column.is_time)


def is_too_short_for_a_season(column: Column) -> bool:
    """Say whether a date's rows span too little time to tell its season from its trend."""
    is_trend = column.part == "trend" and column.extent is not None
    return is_trend and bool(np.ptp(column.extent or ()) < YEARS_FOR_A_SEASON)

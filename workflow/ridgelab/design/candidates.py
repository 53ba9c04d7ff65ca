"""The terms that a table's columns can have beyond the line, learnt from some training rows."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ridgelab.design.design import Design
from ridgelab.design.linear_terms import terms_of_column
from ridgelab.design.orders import ordered_curve, signed
from ridgelab.design.terms.curve import Curve
from ridgelab.design.terms.gaps import Gaps
from ridgelab.design.terms.levels import Levels
from ridgelab.design.terms.pair import Margin
from ridgelab.design.terms.season import Season
from ridgelab.design.terms.slope import Slope
from ridgelab.design.terms.term import Term, Values
from ridgelab.errors import InputError
from ridgelab.numerics.rows import Array
from ridgelab.reading.column import PERIODS, Column, Numbers
from ridgelab.reading.table import Header
from ridgelab.wording import setting

WAVES = 12
"""The functions of a curve, if there is room for so many."""

CURVE_FEATURES = 400
"""The curves of all the columns together have at most this many."""

MOST_CURVED = 50
"""Of more numbers, each starts with a slope, and gets a curve only if the errors call for one."""

MOST_REFINED = 400
"""Of more still, none gets a finer curve, since testing for those takes megabytes a column."""

FINER = (4, 12)
"""A curve that the data calls for gets so many times as many waves, in further terms."""

DECAY = 1.25
FINE_DECAY = 0.5
MARGIN_DECAY = 1.0

MARGIN_WAVES = 16
MARGIN_LEVELS = 48

FENCE = 0.5
"""A slope is level from so many widths of the middle 98% of its values beyond them."""


@dataclass(frozen=True)
class Candidates:
    """What one column offers."""

    main: list[Term]
    """The column's terms in every model with curves."""

    finer: list[Term]
    """Further curves, each of which may follow the one before."""

    margin: Margin | None
    """The column's functions for pairs, the broadest first."""


def candidates(
    columns: Sequence[Column],
    values: Values,
    linear: Collection[str],
    free: Collection[str],
    orders: Mapping[int, int],
) -> list[Candidates]:
    """Return the terms that each column offers.

    The `linear` columns keep one slope, and the `free` ones get no penalty. `orders` are those of
    a design.
    """
    curved = sum(
        column.levels is None and column.name not in {*linear, *free} for column in columns
    )
    is_wide = curved > MOST_CURVED
    waves = WAVES if is_wide else min(CURVE_FEATURES // max(curved, 1), WAVES)
    found = []
    for place, column in enumerate(columns):
        if column.is_text or column.has_many_levels or (column.is_digested and not column.levels):
            terms = terms_of_column(column, place, penalized=column.name not in free)
            is_paired = column.has_many_levels and not column.has_very_many_levels
            is_paired &= column.name not in {*linear, *free} and not column.is_group
            margin = _of_category(column, place, values).margin if is_paired else None
            found.append(Candidates([term for term in terms if not term.is_sparse], [], margin))
            continue
        if column.name in free or (column.name in linear and column.levels is None):
            terms = terms_of_column(column, place, penalized=column.name not in free)
            order = orders.get(place, 0)
            found.append(
                Candidates([signed(held(term, column), order) for term in terms], [], None)
            )
            continue
        if column.levels is not None:
            own = _of_category(column, place, values)
        elif column.part in PERIODS:
            own = _of_season(column, place, values)
        else:
            own = _of_number(column, place, values, waves, orders.get(place, 0))
            if is_wide and place not in orders:
                own = replace(
                    own,
                    main=own.main[:1],
                    finer=own.main[1:] + own.finer * (curved <= MOST_REFINED),
                )
        if column.indicator:
            own.main.append(Gaps(name=f"{column.name}:missing", columns=(place,)))
        found.append(replace(own, margin=None) if column.name in linear or column.is_group else own)
    return found


def held(term: Term, column: Column, reach: float = 0.0) -> Term:
    """Keep a slope level from a share of the training range beyond it. A time's trend goes on."""
    if not isinstance(term, Slope) or column.extent is None or column.is_time:
        return term
    least, greatest = column.extent
    margin = reach * (greatest - least)
    return replace(term, bounds=(least - margin, greatest + margin))


def _of_number(column: Column, place: int, values: Values, waves: int, order: int) -> Candidates:
    slope = signed(held(next(terms_of_column(column, place, penalized=True)), column), order)
    assert isinstance(slope, Slope)
    present = values[place][~np.isnan(values[place])]
    distinct = len(np.unique(present))
    if distinct < 2:
        return Candidates([slope], [], None)
    if slope.bounds:
        slope = replace(slope, bounds=_fenced(present, slope.bounds))

    knots, places = Curve.knots_of(present)

    def curve(name: str, first: int, last: int, decay: float) -> Iterator[Term]:
        if frequencies := list(range(first, min(last, distinct - 1) + 1)):
            yield Curve(
                name=name,
                columns=(place,),
                knots=knots,
                places=places,
                frequencies=frequencies,
                decay=decay,
            )

    label = column.label
    margin = _margin(next(curve(label, 1, MARGIN_WAVES, MARGIN_DECAY)), values)
    if distinct == 2:
        return Candidates([slope], [], margin)
    if order:
        names = [f"{label} ({fineness}curve)" for fineness in ("", "finer ", "finest ")]
        counts = [waves * factor for factor in (1, *FINER)]
        main, *finer = (
            ordered_curve(name, place, present, count, order)
            for name, count, fewer in zip(names, counts, [0, *counts], strict=False)
            if fewer < distinct - 1
        )
        return Candidates([slope, main], [*finer], margin)
    waved = [
        *curve(f"{label} (finer curve)", waves + 1, FINER[0] * waves, FINE_DECAY),
        *curve(f"{label} (finest curve)", FINER[0] * waves + 1, FINER[1] * waves, FINE_DECAY),
    ]
    return Candidates([slope, *curve(f"{label} (curve)", 1, waves, DECAY)], waved, margin)


def _fenced(values: Array, bounds: tuple[float, float]) -> tuple[float, float]:
    """Narrow a slope's bounds if a few values lie far out, so that they cannot settle it alone."""
    low, high = np.quantile(values, [0.01, 0.99])
    if low == high:
        return bounds
    reach = FENCE * (high - low)
    return max(bounds[0], float(low - reach)), min(bounds[1], float(high + reach))


def _of_season(column: Column, place: int, values: Values) -> Candidates:
    distinct = len(np.unique(values[place]))

    def season(name: str, first: int, last: int, decay: float) -> Iterator[Term]:
        # Months have twelve effects, though their first days differ from year to year.
        if waves := list(range(first, min(last, distinct - distinct % 2) + 1)):
            period = PERIODS[column.part]
            yield Season(name=name, columns=(place,), period=period, waves=waves, decay=decay)

    label = column.label
    first = 2 * WAVES
    finer = [
        *season(f"{label} (finer curve)", first + 1, FINER[0] * first, FINE_DECAY),
        *season(f"{label} (finest curve)", FINER[0] * first + 1, FINER[1] * first, FINE_DECAY),
    ]
    margin = _margin(next(season(label, 1, MARGIN_WAVES, MARGIN_DECAY)), values)
    return Candidates(list(season(label, 1, first, DECAY)), finer, margin)


def _of_category(column: Column, place: int, values: Values) -> Candidates:
    levels = column.levels or []
    if len(levels) < 2:
        return Candidates([], [], None)

    def term(positions: list[int]) -> Term:
        names = [levels[position] for position in positions]
        return Levels(name=column.label, columns=(place,), levels=names, positions=positions)

    commonest = np.argsort(-np.array(column.mean), kind="stable")[:MARGIN_LEVELS].tolist()
    margin = _margin(term(commonest[:1] if len(levels) == 2 else commonest), values)
    return Candidates([term(list(range(len(levels))))], [], margin)


def _margin(term: Term, values: Values) -> Margin:
    present = ~np.isnan(values[term.columns[0]])
    centres = term.encode(values)[:, present].mean(axis=1)
    return Margin(term, centres.round(6).tolist())


SMOOTH = {"month": "day of year", "hour": "time of day"}


def with_seasons(line: Design) -> Design:
    """Return a linear design's columns as curves read them. Its terms are left to be chosen."""
    free = {place for term in line.terms if not term.penalized for place in term.columns}
    columns = [
        column if place in free else _for_curves(column)
        for place, column in enumerate(line.columns)
    ]
    return replace(line, columns=columns, terms=[], slots=line.slots or list(range(len(columns))))


def _for_curves(column: Column) -> Column:
    if column.part in SMOOTH:
        return replace(column, part=SMOOTH[column.part], levels=None, mean=0.0)
    # Even a level of one row has its own effect, since that is shrunk by how little is known.
    return replace(column, rare=(), held=column.levels is None and not column.is_time)


def predictors_named(
    key: str, names: Sequence[str], columns: Numbers | list[Column], sources: list[str]
) -> list[str]:
    """Find the predictors that a config key names, among the table's columns."""
    if not names:
        return []
    header = Header(sources)
    predictors = {column.name for column in columns if column.is_used}
    found = []
    for name in names:
        places = header.matches(name)
        if not places:
            raise InputError(f"{setting(key)}: {header.lacks(name)}")
        if sources[places[0]] not in predictors:
            raise InputError(f"{setting(key)} names {name!r}, which is no predictor of this model.")
        found.append(sources[places[0]])
    return found

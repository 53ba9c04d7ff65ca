"""The terms that a table's columns can have beyond the line, learnt from some training rows."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ridgelab.data import calendar
from ridgelab.data.column import Column
from ridgelab.data.linear_terms import terms_of_column
from ridgelab.data.terms.curve import Curve
from ridgelab.data.terms.gaps import Gaps
from ridgelab.data.terms.levels import Levels
from ridgelab.data.terms.pair import Margin
from ridgelab.data.terms.season import Season
from ridgelab.data.terms.slope import Slope
from ridgelab.data.terms.term import Term, Values
from ridgelab.numerics.rows import Array

WAVES = 12
"""The functions of a curve, if there is room for so many."""

CURVE_FEATURES = 400
"""The curves of all the columns together have about this many, or FEWEST_WAVES each."""

FEWEST_WAVES = 4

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
    """Its terms in every model with curves."""

    finer: list[Term]
    """Further curves, each of which may follow the one before."""

    margin: Margin | None
    """Its functions for pairs, the broadest first."""


def candidates(
    columns: Sequence[Column], values: Values, linear: Collection[str], free: Collection[str]
) -> list[Candidates]:
    """Return each column's. The `linear` ones keep one slope, and the `free` ones no penalty."""
    curved = sum(
        column.levels is None and column.name not in {*linear, *free} for column in columns
    )
    waves = int(np.clip(CURVE_FEATURES // max(curved, 1), FEWEST_WAVES, WAVES))
    found = []
    for place, column in enumerate(columns):
        if column.is_text or column.has_many_levels:
            terms = terms_of_column(column, place, penalized=column.name not in free)
            found.append(Candidates([term for term in terms if not term.is_sparse], [], None))
            continue
        if column.name in free or (column.name in linear and column.levels is None):
            terms = terms_of_column(column, place, penalized=column.name not in free)
            found.append(Candidates([held(term, column) for term in terms], [], None))
            continue
        if column.levels is not None:
            own = _of_category(column, place, values)
        elif column.part in calendar.PERIODS:
            own = _of_season(column, place, values)
        else:
            own = _of_number(column, place, values, waves)
        if column.indicator:
            own.main.append(Gaps(name=f"{column.name}:missing", columns=(place,)))
        found.append(replace(own, margin=None) if column.name in linear else own)
    return found


def held(term: Term, column: Column, reach: float = 0.0) -> Term:
    """Keep a slope level from a share of the training range beyond it. A date's trend goes on."""
    if not isinstance(term, Slope) or column.extent is None or column.part == "trend":
        return term
    least, greatest = column.extent
    margin = reach * (greatest - least)
    return replace(term, bounds=(least - margin, greatest + margin))


def _of_number(column: Column, place: int, values: Values, waves: int) -> Candidates:
    slope = held(next(terms_of_column(column, place, penalized=True)), column)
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
    finer = [
        *curve(f"{label} (finer curve)", waves + 1, FINER[0] * waves, FINE_DECAY),
        *curve(f"{label} (finest curve)", FINER[0] * waves + 1, FINER[1] * waves, FINE_DECAY),
    ]
    return Candidates([slope, *curve(f"{label} (curve)", 1, waves, DECAY)], finer, margin)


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
            period = calendar.PERIODS[column.part]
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

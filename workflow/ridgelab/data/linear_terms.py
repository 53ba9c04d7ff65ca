"""The terms of a model with linear effects: a slope for a number, and contrasts for a category."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from ridgelab.data.column import Column, Numbers
from ridgelab.data.terms.contrasts import Contrasts
from ridgelab.data.terms.gaps import Gaps
from ridgelab.data.terms.many_levels import ManyLevels
from ridgelab.data.terms.slope import Slope
from ridgelab.data.terms.slopes import Slopes
from ridgelab.data.terms.term import Term


def linear_terms(
    columns: Numbers | Sequence[Column], unpenalized: Collection[str] = ()
) -> list[Term]:
    """Return the terms of some columns. Those of the `unpenalized` names are not shrunk."""
    if isinstance(columns, Numbers):
        return list(_of_numbers(columns.names, unpenalized))
    terms = [
        term
        for place, column in enumerate(columns)
        for term in terms_of_column(column, place, penalized=column.name not in unpenalized)
    ]
    return sorted(terms, key=lambda term: term.is_sparse)


def linear_width(columns: Sequence[Column]) -> int:
    """Count the features that some columns have under linear effects."""
    return sum(term.width for term in linear_terms(columns))


def terms_of_column(column: Column, place: int, penalized: bool) -> Iterator[Term]:
    """Yield those of the column at some place. The words of a text cannot be known from it."""
    if column.is_text:
        return
    if column.has_many_levels:
        levels = column.levels or []
        yield ManyLevels(name=column.label, columns=(place,), penalized=penalized, levels=levels)
    elif column.levels is None:
        assert not isinstance(column.mean, list)
        yield Slope(
            name=column.label,
            columns=(place,),
            penalized=penalized,
            standardized=column.scaled,
            fill=column.mean,
        )
    elif len(column.levels) > 1:
        assert not isinstance(column.mean, float)
        yield Contrasts(
            name=column.label,
            columns=(place,),
            penalized=penalized,
            standardized=column.scaled,
            levels=column.levels,
            shares=column.mean,
        )
    if column.indicator:
        yield Gaps(name=f"{column.name}:missing", columns=(place,), penalized=penalized)


def _of_numbers(names: list[str], unpenalized: Collection[str]) -> Iterator[Term]:
    first = 0
    for is_free, run in groupby(names, lambda name: name in unpenalized):
        own = list(run)
        yield Slopes(name=own[0], columns=(first,), penalized=not is_free, names=own)
        first += len(own)

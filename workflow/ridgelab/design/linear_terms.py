"""The terms of a linear model, and the columns of the table that any term belongs to."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

import numpy as np
import pandas as pd
from scipy import sparse

from ridgelab.design.terms.contrasts import Contrasts
from ridgelab.design.terms.gaps import Gaps
from ridgelab.design.terms.many_levels import ManyLevels
from ridgelab.design.terms.slope import Slope
from ridgelab.design.terms.slopes import Slopes
from ridgelab.design.terms.term import Term
from ridgelab.numerics.rows import Array
from ridgelab.reading.column import Column, Numbers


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


JOINER = " × "


def sources_of(term: Term, columns: Numbers | Sequence[Column]) -> list[str]:
    """Name the columns of the table that a term belongs to. The remainder belongs to itself."""
    return names_at(term.columns, columns) if term.is_readable else [term.name]


def names_at(places: Sequence[int], columns: Numbers | Sequence[Column]) -> list[str]:
    """Name the table's columns at some places of a design. Two parts of a date are one."""
    if isinstance(columns, Numbers):
        return [columns.names[place] for place in places]
    return list(dict.fromkeys(columns[place].name for place in places))


def owners(terms: Sequence[Term], columns: Numbers | Sequence[Column]) -> list[str]:
    """Name, for each feature, the column or the pair of columns that it belongs to."""
    found: list[str] = []
    for term in terms:
        if isinstance(term, Slopes):
            found += term.names
        else:
            found += [JOINER.join(sources_of(term, columns))] * term.width
    return found


def by_owner(names: list[str], slopes: Array) -> tuple[list[str], sparse.csr_array]:
    """Return the distinct owners, and the matrix that turns a row of features into their parts."""
    codes, distinct = pd.factorize(np.array(names, object))
    matrix = sparse.csr_array((slopes, (np.arange(len(names)), codes)), (len(names), len(distinct)))
    return distinct.tolist(), matrix

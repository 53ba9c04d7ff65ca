"""Split a model's linear predictor into the parts of the table's columns, and of pairs of them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from ridgelab.data.column import Column, Numbers
from ridgelab.data.terms.slopes import Slopes
from ridgelab.data.terms.term import Term
from ridgelab.numerics.rows import Array

JOINER = " × "


def sources_of(term: Term, columns: Numbers | Sequence[Column]) -> list[str]:
    """Name the columns of the table that a term is made from. Two parts of a date are one."""
    if isinstance(columns, Numbers):
        return [columns.names[place] for place in term.columns]
    return list(dict.fromkeys(columns[place].name for place in term.columns))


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

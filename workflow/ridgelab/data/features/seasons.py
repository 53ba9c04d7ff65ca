"""The columns of a design with curves, in which a date's months and hours are smooth seasons."""

from dataclasses import replace

from ridgelab.data.column import Column
from ridgelab.data.design import Design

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
    return replace(column, rare=(), held=column.levels is None and column.part != "trend")

"""The terms of columns whose effects the user holds to an order, increasing or decreasing.

Each of their features has that order whatever the other columns are, so the whole effect has it if
no coefficient has the wrong sign. The fit sees to that by leaving out the features that would.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ridgelab.design.design import Design
from ridgelab.design.terms.levels import Levels
from ridgelab.design.terms.pair import Margin, Pair
from ridgelab.design.terms.ramps import Corners, Ramps, ramps, tents
from ridgelab.design.terms.slope import Slope
from ridgelab.design.terms.term import Term, Values
from ridgelab.errors import InputError
from ridgelab.numerics.rows import NARROW, Array
from ridgelab.reading.column import Numbers
from ridgelab.wording import setting

KEYS = {1: "ridge.increasing", -1: "ridge.decreasing"}


def with_orders(line: Design, orders: Mapping[str, int]) -> Design:
    """Return a linear design in which the slopes of some columns have a sign, by their names."""
    if not orders:
        return line
    key = setting(KEYS[next(iter(orders.values()))])
    if line.outcome.family.is_joint:
        raise InputError(f"{key} needs a target of numbers or of two classes.")
    if isinstance(line.columns, Numbers) or line.is_large or _dense_width(line) > NARROW:
        raise InputError(f"{key} needs a dense table, and this one is too wide for it.")
    by_place = {}
    for place, column in enumerate(line.columns):
        if order := orders.get(column.name):
            is_number = column.levels is None and column.part in ("", "hours")
            if not is_number or column.is_text or column.is_digested:
                raise InputError(
                    f"{setting(KEYS[order])} names {column.name!r}, which is not a column of "
                    "numbers. Only a number has an order."
                )
            by_place[place] = order
    terms = [signed(term, by_place.get(term.columns[0], 0)) for term in line.terms]
    slots = line.slots or list(range(len(line.columns)))
    return replace(line, terms=terms, orders=by_place, slots=slots, truth=None)


def signed(term: Term, order: int) -> Term:
    """Give a column's slope its order. Its mark for gaps has none."""
    return replace(term, order=order) if isinstance(term, Slope) else term


def _dense_width(design: Design) -> int:
    return sum(term.width for term in design.terms if not term.is_sparse)


def ordered_curve(name: str, place: int, present: Array, count: int, order: int) -> Ramps:
    """Return up to `count` ramps between 0 and 1, which all rise or all fall."""
    return Ramps.of(name, place, present, _between(present, count, order, low=0), order=1)


def _between(present: Array, count: int, order: int, low: float) -> list[Corners]:
    ends = (low, low + 1) if order > 0 else (low + 1, low)
    return ramps(present, count, *ends)


def ordered_pair(
    pair: Pair, sizes: Sequence[int], orders: Mapping[int, int], values: Values
) -> Pair:
    """Return what stands in for a pair of which a column has an order, with so many functions.

    Each ramp of that column is multiplied by functions of the other that are never negative. So
    every value of the other gets a curve of its own, and each has the order.
    """
    present = [values[place][~np.isnan(values[place])] for place in pair.columns]
    margins = (pair.first, pair.second)
    sides = list(zip((each.term for each in margins), present, sizes, strict=True))
    if all(place in orders for place in pair.columns):
        return _of_two_orders(pair, sides, orders)
    first, second = (
        _centred(ordered_curve(term.name, place, own, size, orders[place]))
        if (place := term.columns[0]) in orders
        else _shares(term, own, size)
        for term, own, size in sides
    )
    products = list(product(range(first.term.width), range(second.term.width)))
    return replace(pair, first=first, second=second, products=products, order=1)


def _centred(term: Ramps) -> Margin:
    return Margin(term, term.fills)


def _shares(term: Term, present: Array, size: int) -> Margin:
    """Return functions that share each row out among some levels, or among some ranges."""
    (place,) = term.columns
    if isinstance(term, Levels):
        counts = np.bincount(present[present >= 0].astype(int))
        kept = np.argsort(-counts, kind="stable")[: max(size, 2)]
        names = dict(zip(term.positions, term.levels, strict=True))
        levels = [names.get(position, "other") for position in kept.tolist()]
        term = replace(term, levels=levels, positions=kept.tolist())
        fills = (counts[kept] / counts[kept].sum()).round(6).tolist()
    else:
        term = Ramps.of(term.name, place, present, tents(present, max(size, 2)), order=0)
        fills = term.fills
    return Margin(term, [0.0] * term.width, fills)


def _of_two_orders(
    pair: Pair, sides: list[tuple[Term, Array, int]], orders: Mapping[int, int]
) -> Pair:
    """Let each column strengthen the other's effect, as in R·S, or weaken it, in (R − 1)(1 − S)."""
    margins = []
    for (term, present, size), is_first in zip(sides, (True, False), strict=True):
        (place,) = term.columns
        order = orders[place]
        corners = _between(present, size, order, low=0)
        if is_first:
            corners += _between(present, size, order, low=-1)
        else:
            corners += _between(present, size, -order, low=0)
        both = Ramps.of(term.name, place, present, corners, order=1)
        margins.append(Margin(both, [0.0] * both.width, both.fills))
    first, second = margins
    rows, columns = first.term.width // 2, second.term.width // 2
    products = [
        (row + half * rows, column + half * columns)
        for half, row, column in product(range(2), range(rows), range(columns))
    ]
    return replace(pair, first=first, second=second, products=products, order=1)

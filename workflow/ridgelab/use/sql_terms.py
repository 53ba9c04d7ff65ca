"""The terms of a model as SQL expressions, as the files of design/terms make their features."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from sqlglot import exp

from ridgelab.design.terms.curve import Curve
from ridgelab.design.terms.gaps import Gaps
from ridgelab.design.terms.levels import Levels
from ridgelab.design.terms.many_levels import ManyLevels
from ridgelab.design.terms.pair import Margin, Pair
from ridgelab.design.terms.ramps import Ramps
from ridgelab.design.terms.season import Season
from ridgelab.design.terms.slope import Slope
from ridgelab.design.terms.term import Term
from ridgelab.numerics.rows import Array
from ridgelab.reading.column import AVERAGE, Column

Sql = exp.Expr


def constant(value: float) -> Sql:
    """Write a number with an exponent, by which DuckDB takes it for a double and not a decimal."""
    if math.isnan(value):
        return exp.Null()
    text = repr(float(value))
    return exp.Literal(this=text if "e" in text else f"{text}e0", is_string=False)


def total(parts: Sequence[Sql]) -> Sql:
    """Add up some parts in a balanced tree, since SQLite limits an expression's depth."""
    if len(parts) < 2:
        return parts[0] if parts else constant(0)
    half = len(parts) // 2
    return exp.Paren(this=exp.Add(this=total(parts[:half]), expression=total(parts[half:])))


def times(one: Sql | float, other: Sql) -> Sql:
    """Multiply two parts. Neither may be a sum without brackets."""
    return exp.Mul(this=one if isinstance(one, Sql) else constant(one), expression=other)


def minus(part: Sql, value: float) -> Sql:
    """Take a number off a part."""
    return total([part, constant(-value)])


def cases(branches: Iterable[tuple[Sql, Sql]], otherwise: Sql, subject: Sql | None = None) -> Sql:
    """Return the result of the first branch that holds, or that equals the `subject`."""
    ifs = [exp.If(this=test, true=result) for test, result in branches]
    return exp.Case(this=subject, ifs=ifs, default=otherwise) if ifs else otherwise


def held(part: Sql, least: float | None, greatest: float | None) -> Sql:
    """Keep a part within any limits. LEAST and GREATEST would turn a NULL into the limit."""
    limits = ((exp.LT, least), (exp.GT, greatest))
    branches = (
        (beyond(this=part.copy(), expression=constant(limit)), constant(limit))
        for beyond, limit in limits
        if limit is not None
    )
    return cases(branches, part)


def is_null(part: Sql) -> Sql:
    """Test for a gap."""
    return exp.Is(this=part, expression=exp.Null())


def value_of(place: int) -> Sql:
    """Refer to the value of one of the model's columns. That of a level is its position."""
    return exp.column(f"v{place}")


def _joined(place: int, knots: Sequence[float], heights: Sequence[float]) -> Sql:
    """Join some heights by straight lines, which are level beyond the ends."""
    branches = [
        (exp.LTE(this=value_of(place), expression=constant(knots[0])), constant(heights[0]))
    ]
    for (left, low), (right, high) in pairwise(zip(knots, heights, strict=True)):
        rise = times((high - low) / (right - left), minus(value_of(place), left))
        is_within = exp.LTE(this=value_of(place), expression=constant(right))
        branches.append((is_within, total([constant(low), rise])))
    return cases(branches, constant(heights[-1]))


@dataclass
class TermWriter:
    """Writes sums of a term's features, and notes the curves' angles that those refer to."""

    columns: Sequence[Column]

    angles: dict[str, Sql] = field(default_factory=dict)
    """For each column that has a curve, π times its place u. All its curves have the same knots."""

    def sum(self, term: Term, slopes: Array) -> Sql:
        """Return the sum of a term's features, each times its slope."""
        if isinstance(term, Pair):
            return self._of_pair(term, slopes)
        (place,) = term.columns

        def at(*values: float) -> Array:
            return slopes @ term.encode({place: np.array(values)})

        levels = self.columns[place].levels
        if isinstance(term, Gaps):
            known = constant(0)
        elif levels or isinstance(term, ManyLevels):
            points = getattr(term, "codes", None) or range(len(levels or ()))
            (otherwise,) = at(AVERAGE if levels else math.inf)
            pairs = zip(points, at(*points), strict=True)
            branches = ((constant(key), constant(own)) for key, own in pairs if own != otherwise)
            known = cases(branches, constant(otherwise), subject=value_of(place))
        else:
            known = self._of_number(term, slopes)
        return cases([(is_null(value_of(place)), constant(*at(math.nan)))], known)

    def _of_number(self, term: Term, slopes: Array) -> Sql:
        (place,) = term.columns
        if isinstance(term, Slope):
            least, greatest = term.bounds or (None, None)
            return times(slopes[0], held(value_of(place), least, greatest))
        if isinstance(term, Ramps):
            knots = np.unique(np.concatenate([own for own, _ in term.corners]))
            return _joined(place, knots.tolist(), (slopes @ term.encode({place: knots})).tolist())
        if isinstance(term, Season):
            waves = []
            for wave, slope in zip(term.waves, slopes, strict=True):
                turns = (wave + 1) // 2
                angle = times(2 * math.pi * turns / term.period, value_of(place))
                function = exp.func("COS" if wave % 2 else "SIN", angle)
                waves.append(times(slope * turns**-term.decay, function))
            return total(waves)
        assert isinstance(term, Curve)
        return self._of_curve(term, slopes)

    def _of_curve(self, term: Curve, slopes: Array) -> Sql:
        (place,) = term.columns
        if (name := f"u{place}") not in self.angles:
            self.angles[name] = _joined(place, term.knots, [math.pi * u for u in term.places])
        waves = [
            times(
                slope * frequency**-term.decay, exp.func("COS", times(frequency, exp.column(name)))
            )
            for frequency, slope in zip(term.frequencies, slopes, strict=True)
            if slope
        ]
        if term.window:
            end = term.knots[-1]
            span = end - term.knots[0]
            last, later = slopes @ term.encode({place: np.array([end, end + span])})
            beyond = held(minus(value_of(place), end), 0, None)
            waves.append(times((later - last) / span, beyond))
        return total(waves)

    def _of_pair(self, term: Pair, slopes: Array) -> Sql:
        matrix = np.zeros((term.first.term.width, term.second.term.width))
        matrix[tuple(np.transpose(term.products))] = slopes
        return total(
            [
                times(self._of_margin(term.first, one), self._of_margin(term.second, row))
                for one, row in zip(np.eye(len(matrix)), matrix, strict=True)
                if row.any()
            ]
        )

    def _of_margin(self, margin: Margin, slopes: Array) -> Sql:
        term = margin.term
        (place,) = term.columns
        is_unknown: Sql = is_null(value_of(place))
        if margin.fills and isinstance(term, Levels):
            is_known = value_of(place).isin(*map(constant, term.positions))
            is_unknown = exp.or_(is_unknown, exp.not_(is_known))
        unknown = constant(float(slopes @ margin.fills) if margin.fills else 0)
        return cases(
            [(is_unknown, unknown)], minus(self.sum(term, slopes), float(slopes @ margin.centres))
        )

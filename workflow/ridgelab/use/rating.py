"""A model as a rating table: a base value, and an effect for each level or band of each column."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.numerics.marginal import Marginal
from ridgelab.numerics.rows import Array
from ridgelab.reading.column import AVERAGE, Column
from ridgelab.regression.saved import Saved
from ridgelab.use.shapes import Shape, shapes
from ridgelab.wording import number

BANDS = 30
BANDS_OF_PAIRS = 16
STEPS = 8
"""The largest error is sought at so many values between each two points of a `Marginal`."""

DRAWS = 5000

GAP = "(missing)"
OTHER = "(any other)"
BASE = "(base)"

OF_A_COLUMN = ["column", "level", "from", "to"]

USE = {
    "identity": "Add to this one effect for each column, and one for each pair of columns.",
    "log": "Multiply this by one factor for each column, and one for each pair of columns.",
    "logit": "Multiply this by one factor for each column, and one for each pair of columns. That "
    "gives the odds, and the probability is odds / (1 + odds).",
    "softmax": "Multiply this by one factor for each column, and one for each pair of columns. A "
    "class's probability is its share of the sum over the classes.",
}
OF_BANDS = "A band includes its `from`, and not its `to`."
OF_TIMES = "A trend is in years, and the table does not continue it beyond the training rows."


@dataclass(frozen=True)
class _Cut:
    """The rows of the table for one column. A gap comes last."""

    labels: list[dict[str, Any]]

    values: Array
    """The value at which each row's effect is taken."""

    edges: Array | None = None
    """Where one band ends and the next begins, for a number."""

    def standing_for(self, values: Array) -> Array:
        """Return the value at which the table takes the effect of each of some values."""
        if self.edges is None:
            return values
        return self.values[self.edges.searchsorted(values, "right")]


def rating_table(saved: Saved) -> tuple[pd.DataFrame, str]:
    """Return the table, and a statement of the error that its bands cause."""
    link = "log" if saved.about.get("log") else str(saved.family.link_name)
    every = shapes(saved)
    cuts = [_cuts(shape) for shape in every]
    statement = _on_the_error(*_errors(every, cuts), is_factor=link != "identity", link=link)
    notes = [USE[link], OF_BANDS]
    if exposure := saved.about.get("exposure"):
        notes.insert(1, f"Multiply by {exposure} too.")
    if any(column.is_time for column in saved.columns):
        notes.append(OF_TIMES)

    by_shape = [list(_rows(shape, own)) for shape, own in zip(every, cuts, strict=True)]
    frames = []
    for place, target in enumerate(saved.targets):
        intercept, *slopes = saved.coefficients[place]
        smeared = np.log(target["smearing"])
        base = intercept + saved.means @ slopes + smeared
        rows = [{"column": BASE, "value": base, "note": " ".join(notes)}]
        for limit, way in (("floor", "below"), ("ceiling", "above")):
            if target.get(limit) is not None:
                said = f"A result {way} this becomes this."
                rows.append(
                    {"column": f"({limit})", "value": target[limit] + smeared, "note": said}
                )
        rows.append({"column": "(banding)", "note": statement})
        rows += [labels | {"value": effects[place]} for own in by_shape for labels, effects in own]
        frames.append(pd.DataFrame(rows).assign(target=target["name"]))
    return _laid_out(pd.concat(frames, ignore_index=True), is_factor=link != "identity"), statement


def _laid_out(table: pd.DataFrame, is_factor: bool) -> pd.DataFrame:
    name = "factor" if is_factor else "effect"
    table[name] = np.exp(table.value) if is_factor else table.value
    second = [f"{each}_2" for each in OF_A_COLUMN] if "column_2" in table else []
    targets = ["target"] if table.target.nunique() > 1 else []
    return table.reindex(columns=[*targets, *OF_A_COLUMN, *second, name, "note"])


def _cuts(shape: Shape) -> list[_Cut]:
    columns = [shape.saved.columns[place] for place in shape.places]
    most = BANDS if len(columns) == 1 else BANDS_OF_PAIRS
    return [
        _of_levels(column) if column.levels else _of_a_number(shape, side, most)
        for side, column in enumerate(columns)
    ]


def _of_levels(column: Column) -> _Cut:
    levels = column.levels or []
    values = np.append(column.for_new_rows(np.arange(len(levels), dtype=float)), [AVERAGE, np.nan])
    return _Cut([{"level": level} for level in [*levels, OTHER, GAP]], values)


def _of_a_number(shape: Shape, side: int, most: int) -> _Cut:
    """Cut a number into bands, which are narrow where rows are many and the effect is steep.

    With a density f and a slope g, the mean squared error is least if the number of bands per unit
    follows (f·g²)^⅓ (Panter and Dite, 1951).
    """
    marginal = shape.marginals[side]
    points = np.array(marginal.points)
    shares = np.array(marginal.shares)
    if marginal.is_exact and len(points) <= most:
        edges, values = points[1:], points
    else:
        steps = np.diff(_along(shape, side, points), axis=1)
        room = np.cbrt((shares[1:] + 0.1 / len(shares)) * np.square(steps).sum(axis=0)) + 1e-300
        ends = (room.cumsum() / room.sum()).searchsorted(np.arange(1, most) / most)
        edges = points[1:][np.unique(ends)] if marginal.is_exact else _even(points, room, most)
        values = _means_between(marginal, edges)
    bounds = [np.nan, *edges, np.nan]
    labels: list[dict[str, Any]] = [{"from": low, "to": high} for low, high in pairwise(bounds)]
    return _Cut([*labels, {"level": GAP}], np.append(values, np.nan), edges)


def _along(shape: Shape, side: int, points: Array) -> Array:
    """Return rows of effects along one column: for each target, at some values of any other."""
    shape = shape.without_codes()
    if len(shape.places) == 1:
        return shape.at(points)
    others = shape.marginals[1 - side].typical
    found = []
    for other in others[:: -(-len(others) // 10)]:
        held = np.full(len(points), other)
        found.append(shape.at(held, points) if side else shape.at(points, held))
    return np.vstack(found)


def _even(points: Array, room: Array, count: int) -> Array:
    """Return edges that share out the `room` between points, rounded as far as they stay apart."""
    totals = np.append(0, room.cumsum())
    ends = np.interp(np.linspace(0, totals[-1], count + 1), totals, points)
    widths = np.minimum(np.diff(ends)[:-1], np.diff(ends)[1:]).clip(1e-12)
    digits = np.ceil(-np.log10(widths / 3)).astype(int)
    return np.unique([round(end, own) for end, own in zip(ends[1:-1], digits, strict=True)])


def _means_between(marginal: Marginal, edges: Array) -> Array:
    """Return the mean of the training values in each band."""
    values, shares = _finely(marginal)
    bands = edges.searchsorted(values, "right")
    weights = np.bincount(bands, shares, len(edges) + 1)
    sums = np.bincount(bands, shares * values, len(edges) + 1)
    return np.divide(sums, weights, out=np.append(edges[:1], edges), where=weights > 0)


def _finely(marginal: Marginal) -> tuple[Array, Array]:
    """Return values that cover a column's training range closely, and the share of each."""
    points, shares = np.array(marginal.points), np.array(marginal.shares)
    if marginal.is_exact:
        return points, shares
    between = np.linspace(points[:-1], points[1:], STEPS + 1)[1:].T.ravel()
    return np.append(points[0], between), np.append(shares[0], shares[1:].repeat(STEPS) / STEPS)


def _rows(shape: Shape, cuts: list[_Cut]) -> Iterator[tuple[dict[str, Any], Array]]:
    """Yield the labels of each row, with each target's effect."""
    names = [shape.saved.columns[place].label for place in shape.places]
    smooth = shape.without_codes() if shape.codes else shape
    grid = np.array(list(product(*(cut.values for cut in cuts)))).T
    for own, effects in zip(
        product(*(cut.labels for cut in cuts)), smooth.at(*grid).T, strict=True
    ):
        sides = zip(("", "_2"), names, own, strict=False)
        yield (
            {
                key + suffix: value
                for suffix, name, labels in sides
                for key, value in ({"column": name} | labels).items()
            },
            effects,
        )
    if shape.codes:
        codes = np.append(shape.codes, np.nan)
        levels = [*(f"{code:.15g}" for code in shape.codes), OTHER]
        for level, effects in zip(levels, (shape.at(codes) - smooth.at(codes)).T, strict=True):
            yield {"column": f"{names[0]} (as codes)", "level": level}, effects


def _errors(every: list[Shape], cuts: list[list[_Cut]]) -> tuple[float, float]:
    """Return the bands' error in η: as a root mean square, and the most within the training ranges.

    The first draws each column from its training distribution, apart from the others.
    """
    drawn: Any = 0.0
    largest: Any = 0.0
    for shape, own in zip(every, cuts, strict=True):
        if all(cut.edges is None for cut in own):
            continue
        fine = [_finely(marginal) for marginal in shape.marginals]
        rows = [
            np.random.RandomState(place).choice(values, DRAWS, p=shares / shares.sum())
            for place, (values, shares) in zip(shape.places, fine, strict=True)
        ]
        drawn += _error(shape, own, rows)
        stride = 1 if len(own) == 1 else STEPS
        ends = (
            np.union1d(values[:: stride if len(values) > 200 else 1], _sides(cut))
            for (values, _), cut in zip(fine, own, strict=True)
        )
        grid = [each.ravel() for each in np.meshgrid(*ends)]
        largest += np.abs(_error(shape, own, grid)).max(axis=1)
    return float(np.sqrt(np.mean(np.square(np.atleast_2d(drawn)), axis=1)).max()), float(
        np.max(largest)
    )


def _sides(cut: _Cut) -> Array:
    return cut.values[:-1] if cut.edges is None else cut.edges


def _error(shape: Shape, cuts: list[_Cut], values: list[Array]) -> Array:
    smooth = shape.without_codes()
    banded = (cut.standing_for(own) for cut, own in zip(cuts, values, strict=True))
    return smooth.at(*banded) - smooth.at(*values)


def _on_the_error(usual: float, largest: float, is_factor: bool, link: str) -> str:
    if largest < 1e-12:
        return "The table gives the model's own predictions, at every value that training had."
    subject = "the odds" if link in ("logit", "softmax") else "a prediction"
    sizes = [
        f"{number(100 * np.expm1(each), 2)}%" if is_factor else number(each, 2)
        for each in (usual, largest)
    ]
    return (
        f"Banding moves {subject} by about {sizes[0]}, as a root mean square. If every band erred "
        f"at its worst at once, within the training ranges, it would be about {sizes[1]}."
    )

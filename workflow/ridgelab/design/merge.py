"""Turn the factors that shards made of their own columns into factors of the table's features."""

from dataclasses import dataclass

import numpy as np

from ridgelab.design.dataset import Dataset, Span
from ridgelab.design.design import Design
from ridgelab.design.linear_terms import linear_terms, linear_width
from ridgelab.design.sketch import INCOMPLETE, Sketch, View
from ridgelab.design.terms.term import encode
from ridgelab.numerics import gram
from ridgelab.numerics.factor import Factor, by_part, merged_by_part
from ridgelab.numerics.rows import TEST, Array
from ridgelab.reading.column import Column, Piece

FAR = 2.0**30
"""A slope is measured over so many units, which leaves it all its digits."""


@dataclass(frozen=True)
class Affine:
    """[features, targets] = [a shard's own columns, targets]·`matrix` + `constant`."""

    matrix: Array
    constant: Array


def merged(
    data: Dataset,
    views: list[View | None],
    sketches: list[Sketch | None],
    span: Span,
    intercept: bool,
) -> dict[int, Factor] | None:
    """Return the factors of the table's features over some shards, by part.

    The shards are read again if one's sketch does not fit the table. Wide or sparse, it has none.
    """
    if data.is_wide or data.design.is_sparse:
        return None
    data = data.only(span)
    if data.design.is_tuned:
        return gram.factors_by_part(data, intercept)
    if data.design.is_chosen:
        return by_part(data, intercept, quick=True)
    found = []
    start = 0
    for piece, view, sketch in zip(data.pieces, views, sketches, strict=True):
        parts = data.parts[start : start + piece.count]
        start += piece.count
        if view is None:
            continue
        factors = _mapped(data.design, piece, sketch, view.kinds(parts), intercept)
        if factors is None:
            return by_part(data, intercept, quick=True)
        found += factors
    return merged_by_part(found)


def _mapped(
    design: Design, piece: Piece, sketch: Sketch | None, kinds: int, intercept: bool
) -> list[dict[int, Factor]] | None:
    """Map a sketch's factors of complete rows and, if `kinds` is 2, those of the others too."""
    if not kinds or sketch is None or design.outcome.positive or design.outcome.members:
        return None
    for_training = _affine(design, sketch.columns, piece, tested=False)
    for_testing = _affine(design, sketch.columns, piece, tested=True)
    if for_training is None or for_testing is None:
        return None
    found = []
    for cell, factor in sketch.factors.items():
        kind, from_test = divmod(cell - TEST, INCOMPLETE)
        part = from_test + TEST
        if kind < kinds:
            affine = for_testing if part == TEST else for_training
            found.append({part: factor.mapped(affine.matrix, affine.constant, intercept)})
    return found


def _affine(design: Design, own: list[Column], piece: Piece, tested: bool) -> Affine | None:
    """Return the map, or None if the shard has left out a column that the table uses."""
    starts = np.cumsum([0, *(linear_width([column]) for column in own)])
    by_name = {
        (local.name, local.part): (at, local) for at, local in zip(starts, own, strict=False)
    }
    targets = len(design.targets)
    matrix = np.zeros((starts[-1] + targets, len(design.features) + targets))
    matrix[-targets:, -targets:] = np.eye(targets)
    constant = np.zeros(matrix.shape[1])

    stop = 0
    for place, column in enumerate(design.columns):
        slot = design.slots[place] if design.slots else place
        at_a_gap = _features(column, np.array([np.nan]))[0]
        features = slice(stop, stop + len(at_a_gap))
        stop = features.stop

        name = column.name, "" if column.levels is None else column.part
        if name not in by_name:
            if piece.slots is None or piece.slots[slot] >= 0:
                return None
            constant[features] = at_a_gap  # the column is empty in this shard
            continue

        start, local = by_name[name]
        if local.levels is None:
            stored = np.array([0.0, FAR, np.mean(local.mean or 0)])
            base, far, filled = _features(column, column.values(stored, None))
            steps = (far - base)[None] / FAR
        else:
            if column.part:
                positions = column.positions(local.levels)
            else:
                positions = column.values(piece.codes[slot], design.positions.get(place))
            levels = _features(column, column.for_new_rows(positions) if tested else positions)
            base = filled = levels[0]
            steps = levels[1:] - base
        if local.indicator:
            steps = np.vstack([steps, at_a_gap - filled])
        matrix[start : start + len(steps), features] = steps
        constant[features] = base
    return Affine(matrix, constant)


def _features(column: Column, values: Array) -> Array:
    """Return a row of one column's features for each of some values."""
    return encode(linear_terms([column]), [values]).T

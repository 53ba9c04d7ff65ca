"""The model's terms and a row or a few, from which its page predicts as a reader edits them."""

import math
from typing import Any

import numpy as np

from ridgelab.design.dataset import Dataset
from ridgelab.design.linear_terms import JOINER, sources_of
from ridgelab.design.terms.registry import as_saved
from ridgelab.design.terms.term import slices_of
from ridgelab.numerics.rows import TEST, Array
from ridgelab.reading.column import DAY, Column, Numbers
from ridgelab.regression.assessment import Assessments
from ridgelab.regression.fit import Model

TYPICAL_ROWS = 5000
FIRST = 10
WORST = 50
MOST_COLUMNS = 400
MOST_TARGETS = 12
MOST_VALUES = 100_000


def for_page(model: Model, assessments: Assessments, has_rows: bool) -> dict[str, Any] | None:
    """Return a typical row or, if the page `has_rows`, the first and the worst of the table.

    It is None for a model that a page cannot hold.
    """
    data = model.data
    design = model.design
    fits = model.fits
    link = data.family.link_name
    shown = range(len(fits) if data.family.is_joint else min(len(fits), MOST_TARGETS))
    pairs = list(zip(design.terms, slices_of(design.terms), strict=True))
    dense = [(term, own) for term, own in pairs if not term.is_sparse]
    is_small = sum(term.width for term, _ in dense) * len(shown) <= MOST_VALUES
    if isinstance(design.columns, Numbers) or len(design.columns) > MOST_COLUMNS:
        return None
    if link is None or data.reduction or design.is_large or not is_small:
        return None

    columns = design.columns
    stored, places = _rows(data, assessments) if has_rows else (_typical(data), np.empty(0, int))
    values = design.values(stored, tested=np.ones(stored.shape[1], bool))
    means, _ = model.solver.feature_moments()
    slopes = np.array([fits[target].ridge.coefficients[1:] for target in shown])
    intercepts = np.array([fits[target].ridge.coefficients[0] for target in shown])

    fixed = {
        term.name: (term.encode(values).T @ slopes[:, own].T - slopes[:, own] @ means[own]).tolist()
        for term, own in pairs
        if term.is_sparse
    }
    if design.outcome.exposure:
        offsets = data.units.offsets(places) if has_rows else np.zeros(1)
        fixed[design.outcome.exposure] = np.repeat(offsets[:, None], len(shown), axis=1).tolist()
    held = {term.name for term, _ in pairs if term.is_sparse}
    inputs = {
        column.name: _input(column, stored[design.slots[place] if design.slots else place], own)
        | {"fixed": column.name in held or column.is_digested}
        for place, (column, own) in enumerate(zip(columns, values, strict=True))
    }
    actual = design.outcome.encoded(design.stored_targets(stored))
    return {
        "link": link,
        "rows": data.units.numbers(places).tolist(),
        "actual": actual[shown].T.tolist() if has_rows else [],
        "log": design.outcome.log,
        "classes": list(design.outcome.classes),
        "inputs": [{"name": name, **each} for name, each in inputs.items()],
        "columns": [_column(column, list(inputs)) for column in columns],
        "terms": [
            {
                "term": as_saved(term),
                "owner": JOINER.join(sources_of(term, columns)),
                "slopes": slopes[:, own].tolist(),
                "average": (slopes[:, own] @ means[own]).tolist(),
            }
            for term, own in dense
        ],
        "fixed": list(fixed.items()),
        "exposure": design.outcome.exposure,
        "average": (intercepts + slopes @ means).tolist(),
        "smearings": [assessments[target].smearings[0].factor for target in shown],
        "limits": [assessments[target].limits for target in shown],
    }


def _rows(data: Dataset, assessments: Assessments) -> tuple[Array, Array]:
    """Return the stored matrix of the chosen rows, and their places."""
    found = assessments[0]
    losses = np.nan_to_num(
        sum(each.losses() for each in assessments) if data.family.is_joint else found.losses()
    )
    worst = np.argsort(-losses * (found.parts != TEST), kind="stable")[:WORST]
    numbers = np.union1d(found.rows[:FIRST], found.rows[worst])
    places = found.places[np.isin(found.rows, numbers)]
    return data.stored_where(np.isin(np.arange(len(data.parts)), places)), places


def _typical(data: Dataset) -> Array:
    """Make up a stored row: of each number its median, and of each category its commonest level.

    Text is empty, and IDs or very many levels have a gap.
    """
    design = data.design
    stored = data.stored_where(data.drawn(TYPICAL_ROWS))
    row = np.ones(len(stored))
    for place, column in enumerate(design.columns):
        slot = design.slots[place] if design.slots else place
        present = stored[slot, ~np.isnan(stored[slot])]
        if column.is_text or column.has_very_many_levels or column.is_digested or not len(present):
            row[slot] = np.nan
        elif column.is_category:
            row[slot] = np.bincount(present.astype(int)).argmax()
        else:
            row[slot] = _rounded(np.quantile(present, [0.25, 0.5, 0.75], method="lower"), column)
    return row[:, None]


def _rounded(quartiles: Array, column: Column) -> float:
    """Round a median, which is one row's value, to two digits of the values' spread."""
    low, median, high = quartiles.tolist()
    if column.part:
        return median // DAY * DAY if abs(median) > DAY else median
    return round(median, 2 - math.ceil(math.log10(high - low))) if high > low else median


def _input(column: Column, stored: Array, values: Array) -> dict[str, Any]:
    """Describe a column of the table as a reader edits it. A level is its position."""
    if column.is_text:
        return {"kind": "text", "values": [text[:80] for text in values]}
    if column.has_very_many_levels:
        levels = column.levels or []
        return {"kind": "text", "values": [levels[int(at)] if at >= 0 else "" for at in values]}
    if column.is_category:
        return {"kind": "level", "levels": column.levels, "values": values.tolist()}
    if column.is_digested:
        return {"kind": "number", "values": values.tolist()}
    is_clock = column.part == "hours" or np.nanmax(np.abs(stored), initial=0) < 86_400
    kind = "number" if not column.part else "seconds" if is_clock else "date"
    return {"kind": kind, "values": stored.tolist()}


def _column(column: Column, inputs: list[str]) -> dict[str, Any]:
    """Say how the script gets a column's value from its input."""
    levels = column.levels if column.part else None
    rare = column.positions(column.rare).tolist() if column.rare and column.is_category else []
    return {"input": inputs.index(column.name), "part": column.part, "levels": levels, "rare": rare}

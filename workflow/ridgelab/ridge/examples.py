"""A few rows, with as much of the model as a page needs to predict them, and changes of them."""

import json
from typing import Any

import numpy as np
from scipy import special

from ridgelab.data.column import Column, Numbers
from ridgelab.data.dataset import Dataset
from ridgelab.data.terms.registry import as_saved
from ridgelab.data.terms.term import slices_of
from ridgelab.families.family import Family
from ridgelab.numerics.rows import TEST, Array
from ridgelab.ridge.assessment import Assessments
from ridgelab.ridge.contributions import JOINER, sources_of
from ridgelab.ridge.solvers.solver import Fits, Solver

FIRST = 10
WORST = 50
MOST_COLUMNS = 400
MOST_TARGETS = 12
MOST_VALUES = 100_000

LINKS = {"identity": lambda eta: eta, "log": np.exp, "logit": special.expit}
"""The ways from η to a mean that the page's script knows."""


def as_json(data: Dataset, solver: Solver, fits: Fits, assessments: Assessments) -> str:
    """Return the first rows and the worst. It is null for a model that a page cannot hold."""
    design = data.design
    link = _link_of(data.family)
    shown = range(len(fits) if data.family.is_joint else min(len(fits), MOST_TARGETS))
    pairs = list(zip(design.terms, slices_of(design.terms), strict=True))
    dense = [(term, own) for term, own in pairs if not term.is_sparse]
    is_small = sum(term.width for term, _ in dense) * len(shown) <= MOST_VALUES
    if isinstance(design.columns, Numbers) or len(design.columns) > MOST_COLUMNS:
        return "null"
    if link is None or data.reduction or design.is_large or not is_small:
        return "null"

    columns = design.columns
    stored, places = _rows(data, assessments)
    values = design.values(stored, tested=np.ones(len(places), bool))
    means, _ = solver.feature_moments()
    slopes = np.array([fits[target].ridge.coefficients[1:] for target in shown])
    intercepts = np.array([fits[target].ridge.coefficients[0] for target in shown])

    fixed = {
        term.name: (term.encode(values).T @ slopes[:, own].T - slopes[:, own] @ means[own]).tolist()
        for term, own in pairs
        if term.is_sparse
    }
    if design.outcome.exposure:
        offsets = data.units.offsets(places)
        fixed[design.outcome.exposure] = np.repeat(offsets[:, None], len(shown), axis=1).tolist()
    held = {term.name for term, _ in pairs if term.is_sparse}
    inputs = {
        column.name: _input(column, stored[design.slots[place] if design.slots else place], own)
        | {"fixed": column.name in held}
        for place, (column, own) in enumerate(zip(columns, values, strict=True))
    }
    found = {
        "link": link,
        "rows": data.units.numbers(places).tolist(),
        "actual": design.outcome.encoded(design.stored_targets(stored))[shown].T.tolist(),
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
        "smearings": [vars(assessments[target].smearings[0]) for target in shown],
    }
    return json.dumps(found)


def _link_of(family: Family) -> str | None:
    if family.is_joint:
        return "softmax"
    eta = np.array([-1.5, 0.25, 2.0])
    return next(
        (name for name, mean in LINKS.items() if np.allclose(family.mean(eta), mean(eta))), None
    )


def _rows(data: Dataset, assessments: Assessments) -> tuple[Array, Array]:
    """Return the stored matrix of the chosen rows, and their places."""
    found = assessments[0]
    losses = np.nan_to_num(
        sum(each.losses() for each in assessments) if data.family.is_joint else found.losses()
    )
    worst = np.argsort(-losses * (found.parts != TEST), kind="stable")[:WORST]
    numbers = np.union1d(found.rows[:FIRST], found.rows[worst])
    blocks = []
    places = []
    for stored, _, own in data.stored(data.design.stored_width):
        chosen = np.isin(data.units.numbers(own), numbers)
        blocks.append(stored[:, chosen])
        places.append(own[chosen])
    return np.hstack(blocks), np.concatenate(places)


def _input(column: Column, stored: Array, values: Array) -> dict[str, Any]:
    """Describe a column of the table as a reader edits it. A level is its position."""
    if column.is_text:
        return {"kind": "text", "values": [text[:80] for text in values]}
    if column.has_many_levels:
        levels = column.levels or []
        return {"kind": "text", "values": [levels[int(at)] if at >= 0 else "" for at in values]}
    if column.is_category:
        return {"kind": "level", "levels": column.levels, "values": values.tolist()}
    is_clock = column.part == "hours" or np.nanmax(np.abs(stored), initial=0) < 86_400
    kind = "number" if not column.part else "seconds" if is_clock else "date"
    return {"kind": kind, "values": stored.tolist()}


def _column(column: Column, inputs: list[str]) -> dict[str, Any]:
    """Say how the script gets a column's value from its input."""
    levels = column.levels if column.part else None
    rare = column.positions(column.rare).tolist() if column.rare and column.is_category else []
    return {"input": inputs.index(column.name), "part": column.part, "levels": levels, "rare": rare}

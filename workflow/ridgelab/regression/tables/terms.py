"""Each term's penalty, each column's importance, and what the most important ones do."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.design.design import Design
from ridgelab.design.linear_terms import JOINER, by_owner, names_at, owners, sources_of
from ridgelab.design.terms.remainder import Remainder
from ridgelab.design.terms.slopes import Slopes
from ridgelab.design.terms.term import slices_of
from ridgelab.numerics.rows import Array
from ridgelab.regression.assessment import Assessments
from ridgelab.regression.dependence import Dependence
from ridgelab.regression.fit import Model
from ridgelab.regression.saved import Driver
from ridgelab.regression.search.row_sample import RowSample
from ridgelab.workflow.tables import Tables, stacked


def terms_and_importance(model: Model) -> Tables:
    """Describe each target's model by its terms, and by the columns of the table."""
    targets = model.design.targets
    labels, starts = _labels(model.design)
    terms = []
    for target, fit in enumerate(model.fits):
        df = np.full(len(starts), np.nan)
        if not model.data.reduction:
            df = np.add.reduceat(model.solver.df_by_feature(target, fit.ridge), starts).clip(0)
        df[labels.kind == Remainder.kind] = [each.df for each in _remainders(model.design)]
        penalties = fit.ridge.lam * _relative_penalties(model, starts)
        terms.append(labels.assign(**{"lambda": penalties, "df": df}))
    return {
        "terms": stacked(targets, terms),
        "importance": stacked(targets, _importance(model)),
    }


def _remainders(design: Design) -> list[Remainder]:
    return [term for term in design.terms if isinstance(term, Remainder)]


def _labels(design: Design) -> tuple[pd.DataFrame, Array]:
    """Return a row for each term, and the place of its first feature."""
    rows = []
    for term in design.terms:
        if isinstance(term, Slopes):
            rows += [(name, "slope", name, 1, term.penalized) for name in term.names]
        else:
            names = (
                term.drivers if isinstance(term, Remainder) else sources_of(term, design.columns)
            )
            rows.append((term.name, term.kind, JOINER.join(names), term.width, term.penalized))
    labels = pd.DataFrame(rows, columns=["term", "kind", "columns", "features", "penalized"])
    return labels, (labels.features.cumsum() - labels.features).to_numpy()


def _relative_penalties(model: Model, starts: Array) -> Array:
    """Return each term's penalty over λ. Of its own, it is that on features of total variance 1."""
    design = model.design
    is_penalized = design.penalized[starts].astype(float)
    if not design.is_tuned:
        return is_penalized
    _, variances = model.solver.feature_moments()
    totals = np.add.reduceat(variances, starts)
    return is_penalized * design.scales[starts] ** 2 / np.where(totals > 0, totals, 1)


def _importance(model: Model) -> Iterator[pd.DataFrame]:
    """Yield the deviation of each column's part of the linear predictor, over the training rows."""
    names = owners(model.design.terms, model.design.columns)
    for slopes in model.coefficients[:, 1:]:
        columns, to_parts = by_owner(names, slopes)
        variances = model.solver.variances_of(model.data, to_parts)
        found = dict(zip(columns, np.sqrt(variances.clip(0)), strict=True))
        if model.design.orders:
            found |= _with_orders(model, slopes)
        frame = pd.DataFrame({"column": list(found), "importance": list(found.values())})
        yield frame.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def _with_orders(model: Model, slopes: Array) -> dict[str, float]:
    """Measure ordered columns and their pairs on a sample, since a pair holds some of their own."""
    design = model.design
    sample = RowSample.of(model.data)
    means, _ = model.solver.feature_moments()
    parts: dict[str, Any] = defaultdict(float)
    for term, own in zip(design.terms, slices_of(design.terms), strict=True):
        if not design.orders.keys().isdisjoint(term.columns):
            for places, features in term.parts(sample.values, means[own]).items():
                parts[JOINER.join(names_at(places, design.columns))] += slopes[own] @ features
    return {
        name: float(np.cov(part, aweights=sample.weights, bias=True)) ** 0.5
        for name, part in parts.items()
    }


def drivers(model: Model, assessments: Assessments) -> pd.DataFrame:
    """Make the table `drivers`, which is empty for a bare matrix."""
    found = Dependence.of(model, assessments).drivers() if model.data.own_columns else []
    table = pd.DataFrame(found, columns=[each.name for each in fields(Driver)])
    numbers = dict.fromkeys(["value_from", "value_to", "mean_from", "mean_to"], "float64")
    texts = dict.fromkeys(["target", "column", "part", "level_from", "level_to"], "str")
    table = table.astype(numbers | texts | {"is_steady": bool})
    return table if len(model.design.targets) > 1 else table.drop(columns="target")

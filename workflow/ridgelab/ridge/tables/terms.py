"""Each term's penalty and degrees of freedom, and how much each column matters."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ridgelab.data.dataset import Dataset
from ridgelab.data.design import Design
from ridgelab.data.terms.slopes import Slopes
from ridgelab.engine.tables import Tables
from ridgelab.numerics.rows import Array
from ridgelab.ridge.contributions import JOINER, by_owner, owners, sources_of
from ridgelab.ridge.solvers.solver import Fits, Solver
from ridgelab.ridge.targets import stacked


def tables(data: Dataset, solver: Solver, fits: Fits) -> Tables:
    """Describe each target's model by its terms, and by the columns of the table."""
    targets = data.design.targets
    labels, starts = _labels(data.design)
    terms = []
    for target, fit in enumerate(fits):
        df = np.full(len(starts), np.nan)
        if not data.reduction:
            df = np.add.reduceat(solver.df_by_feature(target, fit.ridge), starts).clip(0)
        penalties = fit.ridge.lam * _relative_penalties(data, solver, starts)
        terms.append(labels.assign(**{"lambda": penalties, "df": df}))
    return {
        "terms": stacked(targets, terms),
        "importance": stacked(targets, _importance(data, solver, fits)),
    }


def _labels(design: Design) -> tuple[pd.DataFrame, Array]:
    """Return a row for each term, and the place of its first feature."""
    rows = []
    for term in design.terms:
        if isinstance(term, Slopes):
            rows += [(name, "slope", name, 1, term.penalized) for name in term.names]
        else:
            sources = JOINER.join(sources_of(term, design.columns))
            rows.append((term.name, term.kind, sources, term.width, term.penalized))
    labels = pd.DataFrame(rows, columns=["term", "kind", "columns", "features", "penalized"])
    return labels, (labels.features.cumsum() - labels.features).to_numpy()


def _relative_penalties(data: Dataset, solver: Solver, starts: Array) -> Array:
    """Return each term's penalty over λ. Of its own, it is that on features of total variance 1."""
    design = data.design
    is_penalized = design.penalized[starts].astype(float)
    if not design.tuning:
        return is_penalized
    _, variances = solver.feature_moments()
    totals = np.add.reduceat(variances, starts)
    return is_penalized * design.scales[starts] ** 2 / np.where(totals > 0, totals, 1)


def _importance(data: Dataset, solver: Solver, fits: Fits) -> Iterator[pd.DataFrame]:
    """Yield the deviation of each column's part of the linear predictor, over the training rows."""
    names = owners(data.design.terms, data.design.columns)
    for slopes in data.expanded(np.array([fit.ridge.coefficients[1:] for fit in fits])):
        columns, to_parts = by_owner(names, slopes)
        variances = solver.variances_of(data, to_parts)
        frame = pd.DataFrame({"column": columns, "importance": np.sqrt(variances.clip(0))})
        yield frame.sort_values("importance", ascending=False, kind="stable", ignore_index=True)

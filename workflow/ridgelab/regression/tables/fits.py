"""The fit at each configured λ, and the design matrix with which other tools can repeat a fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ridgelab.design.dataset import Dataset
from ridgelab.design.design import INTERCEPT
from ridgelab.errors import InputError
from ridgelab.numerics.leave_one_out import Sums
from ridgelab.numerics.rows import Truth, stack
from ridgelab.numerics.spectrum import Spectrum
from ridgelab.regression.solvers.solver import Estimate, Solver
from ridgelab.workflow.tables import Tables, stacked

COLUMNS = [
    "lambda",
    "train_mse",
    "test_mse",
    "loo_mse",
    "gcv",
    "df",
    "weight_norm",
    "error_norm",
    "signal_error_norm",
    "null_error_norm",
    "squared_bias",
    "variance",
]
"""Those that `ridge_fits` always has. A solver leaves null what it cannot give."""


WITH_SPARSE_TERMS = "A model of sparse terms is fitted only at its own λ, which ridge.select sets."
WITH_NO_FIT = "No fit was found at this λ."


def fit(data: Dataset, solver: Solver, truth: Truth | None, lam: float) -> pd.DataFrame:
    """Fit one configured λ. The table's metadata has each target's scores."""
    estimates = solver.at(lam, truth)
    table = _coefficients(data, estimates, has_intercept=solver.spectrum.intercept)
    if table.empty:
        table.attrs["empty"] = WITH_SPARSE_TERMS if data.design.is_sparse else WITH_NO_FIT
    table.attrs["lambda"] = lam
    table.attrs["scores"] = [
        {name: float(score) for name, score in each.scores.items()}
        | {"is_minimum": bool(each.is_minimum)}
        for each in estimates
    ]
    return table


def _coefficients(data: Dataset, estimates: list[Estimate], has_intercept: bool) -> pd.DataFrame:
    if data.design.is_sparse:
        return pd.DataFrame({"lambda": [], "feature": pd.array([], "str"), "value": []})
    first = 0 if has_intercept else 1
    features = [INTERCEPT, *data.design.features][first:]
    labels = pd.DataFrame({"lambda": estimates[0].lam, "feature": features})
    values = data.with_intercepts(np.array([each.coefficients for each in estimates]))[:, first:]
    table = stacked(data.design.targets, (labels.assign(value=own) for own in values))
    # Under any other loss, a λ with no fit is common, and has no rows.
    return table if data.family.is_quadratic else table.dropna(ignore_index=True)


@dataclass(frozen=True)
class FitAtLambda:
    """What `fit` made. `scores` has an item for each target."""

    lam: float
    coefficients: pa.Table
    scores: list[dict[str, Any]]

    @classmethod
    def from_table(cls, table: pa.Table, about: dict[str, Any]) -> "FitAtLambda":
        """Read a fit's file."""
        return cls(about["lambda"], table, about["scores"])


def tables(
    fits: list[FitAtLambda], data: Dataset, solver: Solver, shards: Sequence[Sums | None]
) -> Tables:
    """Gather the scores and the coefficients. All the λ share one pass for leave-one-out."""
    targets = data.design.targets
    lambdas = np.array([each.lam for each in fits])
    frames = []
    for target, loo_mse in enumerate(solver.leave_one_out(data, lambdas, shards)):
        rows = [dict.fromkeys(COLUMNS, np.nan) | each.scores[target] for each in fits]
        frames.append(pd.DataFrame(rows).assign(**{"lambda": lambdas, "loo_mse": loo_mse}))
    scores = stacked(targets, frames)

    coefficients = pa.concat_tables(each.coefficients for each in fits).to_pandas()
    if "target" in coefficients:
        places = pd.Index(targets).get_indexer(coefficients.target)
        coefficients = coefficients.iloc[places.argsort(kind="stable")].reset_index(drop=True)
    return {
        "ridge_fits": scores[:0] if data.design.is_sparse else scores,
        "coefficients": coefficients,
    }


MOST_VALUES = 100_000_000


def design_matrix(data: Dataset, spectrum: Spectrum) -> pd.DataFrame:
    """Return the scaled features, then the targets, the weight and any exposure."""
    design = data.design
    if design.is_sparse:
        raise InputError("design_matrix is dense, and is not written for a model of sparse terms.")
    size = len(data.parts) * len(design.features)
    if size > MOST_VALUES:
        raise InputError(f"design_matrix would have {size:,} values; the limit is {MOST_VALUES:,}.")

    rows = stack([block.training() for block in data.encoded()])
    values = rows.values / np.append(data.scale(spectrum), np.ones(len(design.targets)))
    beside = {"(weight)": rows.weights}
    if data.family.takes_exposure:
        exposure = data.units.exposure
        beside["(exposure)"] = np.ones(len(rows)) if exposure is None else exposure[rows.places]
    names = [*design.features, *(f"(target) {name}" for name in design.targets), *beside]
    return pd.DataFrame(np.column_stack([values, *beside.values()]), columns=names)

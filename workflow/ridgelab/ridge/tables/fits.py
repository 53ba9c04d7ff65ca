"""The fit at each configured λ, and their tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ridgelab.data.dataset import Dataset
from ridgelab.data.design import INTERCEPT
from ridgelab.engine.tables import Tables
from ridgelab.numerics.linear.leave_one_out import Sums
from ridgelab.numerics.rows import Truth
from ridgelab.ridge.solvers.solver import Estimate, Solver
from ridgelab.ridge.targets import stacked

Estimates = tuple[Estimate, ...]
"""One for each target, at one λ."""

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


def fit(solver: Solver, truth: Truth | None, lam: float) -> Estimates:
    """Fit one configured λ."""
    return tuple(solver.at(lam, truth))


def tables(
    fits: list[Estimates], data: Dataset, solver: Solver, shards: Sequence[Sums | None]
) -> Tables:
    """Gather the scores and the coefficients. All the λ share one pass for leave-one-out."""
    by_target = list(zip(*fits, strict=True))
    lambdas = np.array([estimate.lam for estimate in by_target[0]])
    loo = solver.leave_one_out(data, lambdas, shards)

    scores = []
    for estimates, loo_mse in zip(by_target, loo, strict=True):
        frame = pd.DataFrame([dict.fromkeys(COLUMNS, np.nan) | each.scores for each in estimates])
        frame["lambda"] = lambdas
        frame["loo_mse"] = loo_mse
        frame["is_minimum"] = [estimate.is_minimum for estimate in estimates]
        scores.append(frame)

    if data.design.is_sparse:
        none = pd.DataFrame({"lambda": [], "feature": pd.array([], "str"), "value": []})
        return {"ridge_fits": stacked(data.design.targets, scores)[:0], "coefficients": none}
    first = 0 if solver.spectrum.intercept else 1
    features = pd.Series([INTERCEPT, *data.design.features][first:])
    labels = pd.DataFrame(
        {
            "lambda": lambdas.repeat(len(features)),
            "feature": pd.concat([features] * len(fits), ignore_index=True),
        }
    )
    fitted = np.array([estimate.coefficients for each in by_target for estimate in each])
    values = data.with_intercepts(fitted)[:, first:].reshape(len(by_target), -1)
    coefficients = stacked(data.design.targets, (labels.assign(value=own) for own in values))
    if not data.family.is_quadratic:  # where a λ with no fit is common, and has no rows
        coefficients = coefficients.dropna(ignore_index=True)
    return {"ridge_fits": stacked(data.design.targets, scores), "coefficients": coefficients}

"""How much the choice of λ and the coefficients move from one replicate to the next."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ridgelab.data.dataset import Dataset
from ridgelab.engine.tables import Tables
from ridgelab.errors import InputError
from ridgelab.explanation.replicates import Drawing, replicates
from ridgelab.numerics.optimum import Choice
from ridgelab.numerics.rows import Array, Rows
from ridgelab.ridge.in_memory import Regression

CHOICES = {"seed": "int64", "criterion": "str", "lambda": "float64", "at_edge": "bool"}
WEIGHTS = ["ridge", "least_squares", "true_weight"]
MOST_IF_WIDE = 1000


@dataclass(frozen=True)
class Refit:
    """One replicate's fit. `weights` has a row for each feature, and the columns `WEIGHTS`."""

    seed: int
    optima: dict[str, Choice | None]
    weights: Array


def fit(
    data: Dataset,
    drawing: Drawing,
    criterion: str | float,
    noise: float | str | None,
    first: int,
    last: int,
    thinned: list[Rows | None],
) -> list[Refit]:
    """Choose λ and fit each of a batch of replicates."""
    refits = []
    for seed, drawn in replicates(data, drawing, first, last, thinned, criterion, noise):
        with suppress(InputError):  # a draw may be constant or separated
            refits.append(Refit(seed, drawn.paths[0].optima, _weights(drawn)))
    return refits


def _weights(drawn: Regression) -> Array:
    """Return the first target's slopes, with the columns `WEIGHTS`."""
    weights = np.full((drawn.spectrum.p, len(WEIGHTS)), np.nan)
    path = drawn.paths[0]
    is_defined = path.choice(drawn.criterion) is not None
    fit = drawn.solver.fit(drawn.data, 0, path, drawn.criterion if is_defined else 0.0)
    if is_defined:
        weights[:, 0] = fit.ridge.coefficients[1:]
    if fit.unpenalised:
        weights[:, 1] = fit.unpenalised.coefficients[1:]
    if truth := drawn.data.design.truth:
        weights[:, 2] = truth.weights
    return weights


def tables(batches: list[list[Refit]], data: Dataset) -> Tables:
    """Make the tables `replicate_lambdas` and `replicate_coefficients`."""
    refits = [refit for batch in batches for refit in batch]
    features = data.design.features
    values = np.array([refit.weights for refit in refits])
    if data.reduction and refits:
        features, values = _largest(values, data, data.reduction.scale)
    choices = [
        (refit.seed, name, choice and choice.lam, bool(choice and choice.at_edge))
        for refit in refits
        for name, choice in refit.optima.items()
    ]
    weights = pd.DataFrame(values.reshape(-1, 3), columns=WEIGHTS)
    weights.insert(0, "seed", np.repeat([r.seed for r in refits], len(features)).astype(int))
    weights.insert(1, "feature", pd.Series(features * len(refits), dtype="str"))
    return {
        "replicate_lambdas": pd.DataFrame(choices, columns=list(CHOICES)).astype(CHOICES),
        "replicate_coefficients": weights,
    }


def _largest(values: Array, data: Dataset, scale: Array) -> tuple[list[str], Array]:
    """Expand a wide table's weights, and keep the features that are largest on average."""
    fitted = values[..., :2].transpose(2, 0, 1).reshape(-1, data.width)
    ridge, unpenalised = data.expanded(fitted).reshape(2, len(values), -1)
    sizes = np.abs(np.nan_to_num(ridge).sum(axis=0)) * scale
    kept = np.sort(np.argsort(-sizes, kind="stable")[:MOST_IF_WIDE])
    features = data.design.features
    no_truth = np.full((len(values), len(kept)), np.nan)
    shown = np.stack([ridge[:, kept], unpenalised[:, kept], no_truth], axis=-1)
    return [features[place] for place in kept], shown

"""The data again from other seeds, and how much the choice of λ and the coefficients then move.

They decide how many replicates are drawn, so they must not depend on the machine or its load.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ridgelab.design import dataset
from ridgelab.design.dataset import Dataset
from ridgelab.design.synthetic import InverseProblem, SyntheticData
from ridgelab.errors import InputError
from ridgelab.numerics.folds import bootstrap
from ridgelab.numerics.path import Choice
from ridgelab.numerics.rows import Array, Rows
from ridgelab.regression.fit import Fitting, Recipe
from ridgelab.regression.solvers.solver import Criterion
from ridgelab.workflow.tables import Tables

QR = 1.5e-10
"""Seconds for each n·p² in a QR."""

SVD = 1e-9
"""Seconds for each p·r² in a spectrum."""

UPDATE = 3.2e-10
"""Seconds for one component in an exact epoch."""


def fitting_seconds(rows: int, features: int, passes: int) -> float:
    """Return the time to factorise the rows and score them, and to take so many spectra."""
    rank = min(rows, features)
    return 0.01 + rank * features * (2 * QR * rows + passes * (SVD * rank + 10 * QR * rank))


def newton_seconds(rows: int, features: int) -> float:
    """Return the time for a path of another loss, at some hundreds of Hessians."""
    rank = min(rows, features)
    return 0.1 + 300 * QR * rank * (rank + 100) * (rows + rank)


def descent_seconds(runs: int, epochs: int, components: int) -> float:
    """Return the time for exact runs that all reach their cap."""
    return runs * epochs * max(components, 50) * UPDATE


HANDFUL = 10


@dataclass(frozen=True)
class Drawing:
    """How replicates are made. With no `recipe`, a table is thinned to `max_rows` and resampled."""

    recipe: SyntheticData | InverseProblem | None
    test_fraction: float
    folds: int
    intercept: bool
    standardize: bool
    max_minutes: float
    max_rows: int | None = None
    many: bool = False

    def stride(self, data: Dataset) -> int:
        """Return how many of the table's rows there are for each one that is kept."""
        return dataset.stride_for(data, self.max_rows)

    def seconds(self, data: Dataset) -> float:
        """Estimate the time for one replicate, from the data's shape alone."""
        rows = len(data.parts) // self.stride(data)
        if not data.family.is_quadratic:
            return newton_seconds(rows, data.width)
        return fitting_seconds(rows, data.width, self.folds + 1)

    def affordable(self, data: Dataset) -> int:
        """Return how many replicates fit in the time.

        Where many were asked for, a handful would show no spread and cost minutes each.
        """
        seconds = self.seconds(data)
        count = int(60 * self.max_minutes / seconds)
        return 0 if self.many and count < HANDFUL and seconds > 60 else count


def replicates(
    data: Dataset,
    drawing: Drawing,
    first: int,
    last: int,
    thinned: list[Rows | None],
    criterion: Criterion = "loo",
    noise: float | str | None = None,
) -> Iterator[tuple[int, Fitting]]:
    """Yield the affordable seeds among some, each with the fitting of its data."""
    seeds = range(first, min(last + 1, drawing.affordable(data)))
    for seed, drawn in zip(seeds, _draws(data, drawing, seeds, thinned), strict=False):
        if drawn.family.is_quadratic or _leaves_its_bounds(drawn):
            fitting = Fitting(
                drawn,
                Recipe(drawing.intercept, drawing.standardize, criterion, noise),
                every_criterion=drawn.family.is_quadratic,  # otherwise K-fold costs ten paths
                is_subset=True,
            )
            yield seed, fitting


def _draws(
    data: Dataset, drawing: Drawing, seeds: range, thinned: list[Rows | None]
) -> Iterator[Dataset]:
    if recipe := drawing.recipe:
        for seed in seeds:
            drawn = replace(recipe, seed=seed).draw(drawing.test_fraction, drawing.folds)
            again = Dataset.holding(*drawn)
            yield replace(again, design=replace(again.design, operator=data.design.operator))
        return
    pool = dataset.pool(data, drawing.max_rows, thinned)
    units = None if data.units.codes is None else data.units.codes[pool.places]
    for seed in seeds:
        yield data.like(bootstrap(pool, seed, units))


def _leaves_its_bounds(data: Dataset) -> bool:
    """Say whether the target has a finite intercept, which one class or only zeros have not."""
    y = np.concatenate([block.training().values[:, -1] for block in data])
    return not any((y == bound).all() for bound in data.family.support)


CHOICES = {"seed": "int64", "criterion": "str", "lambda": "float64", "at_edge": "bool"}
WEIGHTS = ["ridge", "least_squares", "true_weight"]
MOST_IF_WIDE = 1000


@dataclass(frozen=True)
class ReplicateFit:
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
) -> list[ReplicateFit]:
    """Choose λ and fit each of a batch of replicates."""
    refits = []
    for seed, drawn in replicates(data, drawing, first, last, thinned, criterion, noise):
        with suppress(InputError):  # a draw may be constant or separated
            refits.append(ReplicateFit(seed, drawn.paths[0].optima, _weights(drawn)))
    return refits


def _weights(drawn: Fitting) -> Array:
    """Return the first target's slopes, with the columns `WEIGHTS`."""
    weights = np.full((drawn.spectrum.p, len(WEIGHTS)), np.nan)
    path = drawn.paths[0]
    criterion = drawn.recipe.criterion
    is_defined = path.choice(criterion) is not None
    fit = drawn.solver.fits(drawn.data, drawn.paths, criterion if is_defined else 0.0)[0]
    if is_defined:
        weights[:, 0] = fit.ridge.coefficients[1:]
    if fit.unpenalised:
        weights[:, 1] = fit.unpenalised.coefficients[1:]
    if truth := drawn.data.design.truth:
        weights[:, 2] = truth.weights
    return weights


def tables(batches: list[list[ReplicateFit]], data: Dataset) -> Tables:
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

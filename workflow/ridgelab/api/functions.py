"""Diagnose some columns, choose λ, and descend, on arrays. See docs/python.md."""

from collections import UserDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd
from numpy.typing import ArrayLike

from ridgelab.api.arrays import dataset
from ridgelab.config.validate import resolve
from ridgelab.errors import InputError
from ridgelab.numerics.collinearity import Diagnosis
from ridgelab.numerics.path import Choice
from ridgelab.numerics.rows import Array
from ridgelab.regression.fit import Fitting, Recipe
from ridgelab.regression.tables import diagnosis


@dataclass(frozen=True)
class RidgeFit:
    """The fit at the chosen λ, in original units. `lambdas` holds every criterion's choice."""

    lam: float
    at_edge: bool
    coefficients: Array
    intercept: float
    lambdas: Mapping[str, float | None]
    names: Sequence[str] = ()

    @property
    def by_feature(self) -> pd.Series:
        """The coefficients, with their names."""
        features = pd.Index(self.names, name="feature")
        return pd.Series(self.coefficients, features, name="coefficient")

    @property
    def by_criterion(self) -> pd.Series:
        """Every criterion's λ, with their names."""
        return pd.Series(dict(self.lambdas), dtype=float, name="lambda").rename_axis("criterion")


@dataclass(frozen=True)
class LabelledDiagnosis(Diagnosis):
    """A diagnosis that knows its columns' names."""

    names: Sequence[str] = ()

    @property
    def by_feature(self) -> pd.Series:
        """The variance inflation factors, with their names."""
        return pd.Series(self.vif, pd.Index(self.names, name="feature"), name="vif")

    @property
    def by_component(self) -> pd.DataFrame:
        """The variance proportions, with a row for each condition index."""
        indices = pd.Index(self.condition_indices, name="condition_index")
        return pd.DataFrame(self.proportions.T, indices, list(self.names))


def diagnose(
    x: ArrayLike,
    *,
    names: Sequence[str] | None = None,
    intercept: bool = True,
    weights: ArrayLike | None = None,
) -> LabelledDiagnosis:
    """Measure how ill-conditioned the columns of `x` are, and name those that cause it."""
    data = dataset(x, None, weights)
    labels = data.design.features if names is None else list(map(str, names))
    if len(labels) != data.width:
        raise InputError(f"names must have one entry for each of the {data.width} columns.")
    fitting = Fitting(data, Recipe(intercept, standardize=True))
    found = diagnosis.diagnose(fitting.data, fitting.spectrum, labels)
    return LabelledDiagnosis(**vars(found), names=labels)


def choose_lambda(
    x: ArrayLike,
    y: ArrayLike,
    *,
    criterion: str = "loo",
    intercept: bool = True,
    standardize: bool = True,
    weights: ArrayLike | None = None,
    folds: int = 10,
    seed: int = 0,
) -> RidgeFit:
    """Choose the ridge penalty from these rows alone, and fit them all with it."""
    given = resolve({"data": {"folds": folds, "split_seed": seed}}).data
    data = dataset(x, y, weights, folds=given.folds, seed=given.split_seed)
    # K-fold takes an SVD for each fold, which on a wide table is most of the work.
    fitting = Fitting(
        data, Recipe(intercept, standardize, criterion), every_criterion=not data.is_wide
    )
    optima = _optima(fitting)
    choice = optima.get(criterion)
    if choice is None:
        defined = ", ".join(name for name, found in optima.items() if found)
        raise InputError(f"For this data, criterion must be one of {defined}; got {criterion!r}.")

    (values,) = fitting.model.coefficients
    reduction = fitting.data.reduction
    lambdas: Mapping[str, float | None] = _lambdas(optima)
    if reduction:
        small = replace(fitting, given=fitting.data.like(reduction.rows))
        lambdas = _LazyLambdas(replace(small, every_criterion=True))
    return RidgeFit(
        lam=choice.lam,
        at_edge=choice.at_edge,
        coefficients=values[1:],
        intercept=float(values[0]),
        lambdas=lambdas,
        names=data.design.features,
    )


def _optima(fitting: Fitting) -> dict[str, Choice | None]:
    """Return each criterion's choice. There are no test rows here."""
    return {name: found for name, found in fitting.paths[0].optima.items() if name != "test_mse"}


def _lambdas(optima: dict[str, Choice | None]) -> dict[str, float | None]:
    return {name: found.lam if found else None for name, found in optima.items()}


class _LazyLambdas(UserDict[str, float | None]):
    """Every criterion's λ, found when the first is asked for."""

    def __init__(self, fitting: Fitting) -> None:
        self.fitting = fitting

    @cached_property
    def data(self) -> dict[str, float | None]:  # type: ignore[override]
        return _lambdas(_optima(self.fitting))

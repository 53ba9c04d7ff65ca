"""`fit`, which holds everything that looks at the target: its scale, the terms, and the penalties.

The rules of ridge.smk call the same steps one at a time, and cache each.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ridgelab.design.dataset import Dataset, Span, on_shard, reduction
from ridgelab.design.design import Design
from ridgelab.design.linear_terms import by_owner
from ridgelab.numerics.factor import Factor, Factors
from ridgelab.numerics.leave_one_out import Sums, summed
from ridgelab.numerics.path import search_grid
from ridgelab.numerics.rows import Array
from ridgelab.numerics.spectrum import Spectrum
from ridgelab.regression.decomposition import (
    Decomposition,
    decompose_rows,
    decomposition,
    of_factors,
)
from ridgelab.regression.search.choice import choose
from ridgelab.regression.search.signs import in_order
from ridgelab.regression.search.term_search import Effects
from ridgelab.regression.solvers.solver import Criterion, Fits, FoldFactors, Paths, Solver, Wanted


@dataclass(frozen=True)
class Recipe:
    """The settings that a fit depends on, beside its rows."""

    intercept: bool
    standardize: bool
    criterion: Criterion = "loo"
    noise: float | str | None = None

    effects: Effects | None = None
    """How to choose the terms. With none, they stay as they are."""

    only_predicts: bool = False
    """Whether nobody will ask the fit for a standard error."""


@dataclass(frozen=True)
class Model:
    """A design with its family, and each target's penalty and coefficients.

    Every table of a fit, the saved file and the model's page are made from this one object.
    """

    data: Dataset
    """The rows that it was fitted to, under the design that was chosen."""

    solver: Solver
    fits: Fits

    @property
    def design(self) -> Design:
        """The terms, and what kind of thing the targets are."""
        return self.data.design

    @property
    def spectrum(self) -> Spectrum:
        """The spectrum of the training rows."""
        return self.solver.spectrum

    @cached_property
    def coefficients(self) -> Array:
        """A row for each target: the intercept, and then the slope of each feature."""
        return self.data.with_intercepts(np.array([fit.ridge.coefficients for fit in self.fits]))

    def column_deviations(self) -> Array:
        """Return the deviation of each column's part of each target's η, its pairs included."""
        terms = self.design.terms
        groups = list(dict.fromkeys(term.columns for term in terms))
        codes = {columns: str(code) for code, columns in enumerate(groups)}
        names = [codes[term.columns] for term in terms for _ in range(term.width)]
        variances = np.zeros((len(self.fits), len(self.design.columns)))
        for totals, slopes in zip(variances, self.coefficients[:, 1:], strict=True):
            by_group = self.solver.variances_of(self.data, by_owner(names, slopes)[1])
            for columns, variance in zip(groups, by_group, strict=True):
                totals[list(columns)] += max(variance, 0) * (len(columns) <= 2)
        return np.sqrt(variances)


def fit(data: Dataset, recipe: Recipe) -> Model:
    """Choose the terms and the penalties from some training rows, and fit those rows."""
    return Fitting(data, recipe, is_subset=True).model


def chosen_design(data: Dataset, recipe: Recipe) -> Design:
    """Choose the terms, and leave out the features that would break a column's order."""
    assert recipe.effects is not None
    design = choose(data, recipe.effects)
    if not design.orders:
        return design
    as_it_is = replace(recipe, effects=None, only_predicts=True)
    return in_order(
        design, lambda own: fit(replace(data, design=own), as_it_is).coefficients[:, 1:]
    )


@dataclass(frozen=True)
class Fitting:
    """The steps of `fit`, for callers that need only some. Each runs when it is first read."""

    given: Dataset
    recipe: Recipe

    every_criterion: bool = False
    """Whether K-fold, which costs a fit for each fold, is scored even if it does not choose λ."""

    is_subset: bool = False
    """Whether the rows are only some of a user's, and may leave unpenalised columns collinear."""

    train: Factor | None = None
    """The training rows' factor, if the same terms were fitted under other penalties."""

    @cached_property
    def data(self) -> Dataset:
        """The data set, with the terms that were chosen, and its reduction if it is wide."""
        data = self.given
        recipe = self.recipe
        if recipe.effects:
            data = replace(data, design=chosen_design(data, recipe))
        return replace(data, reduction=reduction(data, recipe.intercept, recipe.standardize))

    @cached_property
    def decomposition(self) -> Decomposition:
        """The result of the pass over the rows."""
        if self.train is not None:
            return of_factors(self.data, self.recipe.intercept, False, Factors([self.train], None))
        step = decompose_rows if self.is_subset else decomposition
        return step(self.data, self.recipe.intercept, self.recipe.standardize)

    @property
    def spectrum(self) -> Spectrum:
        """The spectrum of the training rows."""
        return self.decomposition.spectrum

    @property
    def solver(self) -> Solver:
        """The solver that suits the data."""
        solver = self.decomposition.solver
        return solver.for_predictions() if self.recipe.only_predicts else solver

    @cached_property
    def paths(self) -> Paths:
        """Each target's scores along λ."""
        criterion = self.recipe.criterion
        kfold = self.every_criterion or str(criterion).startswith("kfold")
        is_given = not (self.every_criterion or isinstance(criterion, str))
        wanted = Wanted(kfold=kfold, is_given=is_given, noise=self.recipe.noise)
        return self.solver.paths(self.data, self.decomposition.folds, wanted)

    @cached_property
    def model(self) -> Model:
        """The fit of each target at its chosen λ."""
        fits = self.solver.fits(self.data, self.paths, self.recipe.criterion)
        return Model(self.data, self.solver, fits)


def leave_out_shard(
    data: Dataset, spectrum: Spectrum, span: Span, lambdas: list[float], dense: bool
) -> Sums | None:
    """Score one shard's rows by leave-one-out, at some λ and, if `dense`, along the whole path."""

    def score(shard: Dataset) -> Sums:
        searched = search_grid(spectrum) if dense else np.empty(0)
        return summed(spectrum, shard, np.union1d(searched, lambdas))

    has_path = data.family.is_quadratic and not data.design.is_tuned
    return on_shard(data, span, score) if has_path else None


def paths(
    data: Dataset,
    solver: Solver,
    folds: FoldFactors,
    grid: list[float],
    noise: float | str | None,
    shards: Sequence[Sums | None],
) -> Paths:
    """Score a dense range of λ for each target, and apply every criterion."""
    return solver.paths(data, folds, Wanted(grid=grid, noise=noise), shards)

"""The steps of a fit, wired for rows in memory. Each runs once, when it is first needed.

The rules of ridge.smk call the same functions on files.
"""

from dataclasses import dataclass, replace
from functools import cached_property

from ridgelab.data.dataset import Dataset, reduction
from ridgelab.numerics.linear.spectrum import Spectrum
from ridgelab.ridge.assessment import Assessments, assess, predict_rows
from ridgelab.ridge.decomposition import Decomposition, decompose_rows, decomposition
from ridgelab.ridge.effects.choice import choose
from ridgelab.ridge.effects.settings import Effects
from ridgelab.ridge.kept_rows import KeptRows
from ridgelab.ridge.path import Criterion, Paths
from ridgelab.ridge.selection import chosen_fits
from ridgelab.ridge.solvers.solver import Fits, Solver, Wanted


@dataclass(frozen=True)
class Regression:
    """A data set, with the settings that its fit depends on."""

    given: Dataset
    intercept: bool
    standardize: bool
    criterion: Criterion = "loo"
    noise: float | str | None = None

    effects: Effects | None = None
    """How to choose the terms. With none, they stay linear."""

    every_criterion: bool = False
    """Whether K-fold, which costs a fit for each fold, is scored even if it does not choose λ."""

    is_trial: bool = False
    """Whether the rows are a draw from a user's, and may leave unpenalised columns collinear."""

    @cached_property
    def data(self) -> Dataset:
        """The data set, with the terms that were chosen, and its reduction if it is wide."""
        data = self.given
        if self.effects:
            data = replace(data, design=choose(data, self.effects))
        return replace(data, reduction=reduction(data, self.intercept, self.standardize))

    @cached_property
    def decomposition(self) -> Decomposition:
        """The result of the pass over the rows."""
        step = decompose_rows if self.is_trial else decomposition
        return step(self.data, self.intercept, self.standardize)

    @property
    def spectrum(self) -> Spectrum:
        """That of the training rows."""
        return self.decomposition.spectrum

    @property
    def solver(self) -> Solver:
        """The one that suits the data."""
        return self.decomposition.solver

    @cached_property
    def paths(self) -> Paths:
        """Each target's scores along λ."""
        kfold = self.every_criterion or str(self.criterion).startswith("kfold")
        is_given = not (self.every_criterion or isinstance(self.criterion, str))
        wanted = Wanted(kfold=kfold, is_given=is_given, noise=self.noise)
        return self.solver.paths(self.data, self.decomposition.folds, wanted)

    @cached_property
    def fits(self) -> Fits:
        """Each target's model at its chosen λ."""
        return chosen_fits(self.data, self.solver, self.paths, self.criterion)

    @cached_property
    def kept(self) -> KeptRows:
        """The rows that scores and trials need, with their predictions."""
        return predict_rows(self.data, self.solver, self.decomposition.folds, self.fits)

    @cached_property
    def assessments(self) -> Assessments:
        """Each target's predictions out of sample."""
        return assess(self.data, self.solver, self.fits, self.kept)

"""What every solver gives: a path over λ, the fit at one λ, and its predictions out of sample.

`Spectral` solves squared error in closed form. `Newton` solves everything else, on any back end.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from scipy import sparse

from ridgelab.design.dataset import Dataset
from ridgelab.errors import InputError, Note
from ridgelab.numerics.covariance import Influence
from ridgelab.numerics.factor import Factor
from ridgelab.numerics.leave_one_out import Sums
from ridgelab.numerics.out_of_sample import Predictions, Screen
from ridgelab.numerics.path import Choice, Curves
from ridgelab.numerics.rows import Array, Rows, Truth
from ridgelab.numerics.spectrum import Spectrum
from ridgelab.wording import setting

Criterion = str | float
"""The name of a way to choose λ, or λ itself."""

FIXED = "fixed"
"""What tables call a criterion that is a number."""

LIKELIHOOD = "reml"
"""What they call the restricted likelihood, which chooses a penalty for each term."""


@dataclass(frozen=True)
class Path:
    """What a solver found along λ."""

    curves: Curves

    optima: dict[str, Choice | None]
    """Each criterion's continuous optimum, or None where the data leave it undefined."""

    on_grid: dict[str, float | None] = field(default_factory=dict)
    """Each criterion's best among the config's own grid of λ."""

    stand_ins: dict[str, str] = field(default_factory=dict)
    """The criteria that this path cannot give, and those that take their places."""

    starts: Array | None = None
    """A row for each λ, from which the solver can resume."""

    notes: tuple[Note, ...] = ()

    settled: bool = False
    """Whether the penalties were chosen with the terms, so that no other criterion applies."""

    @classmethod
    def settled_at(cls, lam: float, curves: Curves, starts: Array | None = None) -> "Path":
        """Return the path of terms whose penalties the restricted likelihood has chosen."""
        return cls(curves, {LIKELIHOOD: Choice(lam, np.nan)}, starts=starts, settled=True)

    def name(self, criterion: Criterion) -> str:
        """Return the criterion that chooses λ when this one is asked for."""
        if not isinstance(criterion, str):
            return FIXED
        return LIKELIHOOD if self.settled else self.stand_ins.get(criterion, criterion)

    def beside(self, criterion: Criterion) -> dict[str, Choice | None]:
        """Return the optima and, if the criterion is a number, that as one more."""
        if isinstance(criterion, str):
            return self.optima
        return self.optima | {FIXED: Choice(criterion, np.nan)}

    def choice(self, criterion: Criterion) -> Choice | None:
        """Return a criterion's choice, if it has one."""
        return self.beside(criterion).get(self.name(criterion))

    def selected(self, criterion: Criterion) -> float:
        """Return a criterion's λ, or say that it has none."""
        if choice := self.choice(criterion):
            return choice.lam
        remedy = f"{setting('ridge.select')} to another"
        if criterion == "discrepancy":
            remedy = f"{setting('ridge.noise')}, or {remedy}"
        raise InputError(f"The criterion {criterion} is undefined for this data. Set {remedy}.")

    def start(self, lam: float) -> Array | None:
        """Return the row of `starts` that is nearest to a λ."""
        if self.starts is None:
            return None
        place = int(self.curves.lambdas.searchsorted(lam))
        return self.starts[min(place, len(self.starts) - 1)]


Paths = tuple[Path, ...]
"""A path for each target."""


FoldFactors = tuple[Factor, ...]
"""The factor of each fold of the training rows."""


@dataclass(frozen=True)
class Wanted:
    """What is asked of a path, beyond leave-one-out."""

    kfold: bool = True
    """Whether K-fold is scored, which costs a fit for each fold."""

    is_given: bool = False
    """Whether λ is given and nothing is drawn, so that a costly path can be left out."""

    grid: Sequence[float] = ()
    """More values of λ."""

    noise: float | str | None = None
    """The noise level for the discrepancy principle: a number, "auto", or None to leave it out."""


@dataclass(frozen=True)
class Estimate:
    """One target's model at one λ."""

    lam: float

    coefficients: Array
    """The intercept, which is 0 if none is fitted, and then the slope of each fitted column."""

    scores: dict[str, float]
    """Its degrees of freedom `df`, and its errors on the training rows and the test rows."""

    is_minimum: bool = True

    theta: Array | None = None
    """The K × p coefficients of all the targets, in the back end's own coordinates."""

    joint: Array | None = None
    """If the targets are classes that are fitted together, the coefficients of them all."""

    information: Array | None = None
    """Half the deviance's Hessian there, if the solver cannot find it again without a pass."""

    draws: Array | None = None
    """If the Hessian is too large to invert, simulated errors R, with RᵀR the covariance."""

    df_by_feature: Array | None = None
    """Each feature's degrees of freedom, if they were simulated too."""


@dataclass(frozen=True)
class Fit:
    """One target's model at the chosen λ, beside that with no penalty if there is one."""

    ridge: Estimate
    unpenalised: Estimate | None

    criterion: str
    """The name of the criterion that chose λ."""

    by_fold: bool
    """Whether a row is predicted out of sample by leaving out its fold, and not the row alone."""

    notes: tuple[Note, ...] = field(default=())

    @property
    def estimates(self) -> dict[str, Estimate]:
        """The estimates that exist, by the names that tables give them."""
        if self.unpenalised is None:
            return {"ridge": self.ridge}
        return {"ridge": self.ridge, "least_squares": self.unpenalised}


Fits = tuple[Fit, ...]
"""A fit for each target."""


@dataclass(frozen=True)
class Solver(ABC):
    """A regression, ready to be solved. Methods that take a `target` take its place."""

    stored_with_class: ClassVar[bool] = True

    spectrum: Spectrum
    """That of the training rows, before any loss weighs them."""

    is_tuned: bool
    """Whether the terms have penalties of their own already, which λ = 1 gives."""

    def for_predictions(self) -> "Solver":
        """Return a solver whose fits may lack what only standard errors need."""
        return self

    @abstractmethod
    def paths(
        self, data: Dataset, folds: FoldFactors, wanted: Wanted, shards: Sequence[Sums | None] = ()
    ) -> Paths:
        """Score a dense range of λ. Jobs may have left out the rows of some `shards` already."""

    @abstractmethod
    def fits(self, data: Dataset, paths: Paths, criterion: Criterion) -> Fits:
        """Solve for each target at a criterion's λ and at 0, or say why the former has no fit."""

    @abstractmethod
    def at(self, lam: float, truth: Truth | None) -> list[Estimate]:
        """Solve for each target at any λ. Where there is no fit, its figures are NaN."""

    @abstractmethod
    def out_of_sample(
        self, data: Dataset, folds: FoldFactors, fits: Fits
    ) -> Callable[[Rows], Predictions]:
        """Return a function that predicts a block of rows from fits that have not seen them."""

    def screen(self, fits: Fits) -> Screen | None:
        """Return a far quicker and rougher way to do the same, if there is one."""
        return None

    @abstractmethod
    def influence(self, target: int, estimate: Estimate) -> Influence:
        """Say how an estimate would move with its rows' errors."""

    @abstractmethod
    def scores_along(self, target: int, path: Path, lambdas: Array) -> dict[str, Array]:
        """Return the degrees of freedom and the test rows' error, at some λ of a path."""

    @abstractmethod
    def trace(self, target: int, path: Path) -> tuple[Array, Array]:
        """Return rising λ, and a row of slopes for each."""

    @abstractmethod
    def df_by_feature(self, target: int, estimate: Estimate) -> Array:
        """Return each fitted column's share of the degrees of freedom."""

    def feature_scales(self, data: Dataset) -> Array:
        """Return what each feature is divided by before it is fitted."""
        return data.scale(self.spectrum)

    def feature_moments(self) -> tuple[Array, Array]:
        """Return the means of the fitted columns, and their mean squares about those."""
        train = self.spectrum.train
        p = self.spectrum.p
        return train.mean[:p], np.square(train.r[:, :p]).sum(axis=0) / train.weight

    def variances_of(self, data: Dataset, to_parts: sparse.csr_array) -> Array:
        """Return the variance over the training rows of some sums of the features."""
        spectrum = self.spectrum
        train = spectrum.train
        if data.reduction:
            deviations = data.reduction.deviation
            if to_parts.shape[0] == to_parts.shape[1]:  # every column is one feature
                return np.square(deviations @ to_parts)
            blocks = (block.training() for block in data.encoded())
            centre = data.reduction.centre
            parts = (
                (rows.weights, (rows.values[:, : len(centre)] - centre) @ to_parts)
                for rows in blocks
            )
            return (
                np.sum([weights @ np.square(own) for weights, own in parts], axis=0) / train.weight
            )

        variances = np.square(train.r[:, : spectrum.p] @ to_parts).sum(axis=0) / train.weight
        if not spectrum.intercept:  # the factor is then about zero, and not about the mean
            blocks = (block.training() for block in data)
            totals = np.sum(
                [rows.weights @ rows.values[:, : spectrum.p] for rows in blocks], axis=0
            )
            variances -= np.square(totals @ to_parts / train.weight)
        return variances

    def spectrum_at(self, data: Dataset, estimate: Estimate) -> Spectrum:
        """Return the spectrum with each row weighted by the loss's curvature at an estimate."""
        return self.spectrum

    def leave_one_out(
        self, data: Dataset, lambdas: Array, shards: Sequence[Sums | None] = ()
    ) -> Array:
        """Return each target's exact leave-one-out MSE at some λ, or NaN if it is not cheap."""
        return np.full((len(data.design.targets), len(lambdas)), np.nan)

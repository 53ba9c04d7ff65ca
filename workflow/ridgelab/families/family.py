"""What a family says about its targets, its scores, its intervals and its names."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from ridgelab.numerics.loss import Loss
from ridgelab.numerics.rows import Array
from ridgelab.numerics.spread import Errors


@dataclass(frozen=True)
class Words:
    """What messages and pages call the parts of a family's model."""

    title: str
    """Stands before "regression", as in "Poisson ridge regression"."""

    scale: str
    """What a coefficient changes, such as "the log-odds"."""

    introduction: str = ""
    """What is predicted. It may hold {target}, {yes}, {no}, {count}, {per_exposure}."""

    requirement: str = ""
    """Why a target outside the family's support is refused."""

    suggestion: str = ""
    """What to say of a target that `suits` this family and was fitted as a plain number."""

    separated: str = "some rows"
    """What a column sets apart, if the fit with no penalty then has no finite coefficients."""

    factor: str = ""
    """What the exponential of an effect multiplies, such as "the odds", if the link makes it so."""

    loss: str = "deviance"
    unpenalised: str = "the fit with no penalty"


@dataclass(frozen=True)
class OtherTools:
    """How to fit the same model elsewhere."""

    sklearn: str = ""
    """The class in sklearn.linear_model, if there is one."""

    sklearn_options: str = 'solver="newton-cholesky", tol=1e-10'
    """Its arguments, beside the penalty."""

    glmnet: str = ""
    """The argument `family` of glmnet, as R code."""


@dataclass(frozen=True)
class Totals:
    """Sums over the training rows, on which other tools' penalties depend."""

    weight: float
    exposure: float
    """The sum of weight × what the exposure is worth."""

    target_deviation: float


@dataclass(frozen=True)
class Uncertainty:
    """What a model knows of how far off its predictions for some rows may be."""

    errors: Errors
    """The quantiles of `Family.residuals` on rows that the fit had not seen."""

    dispersion: float
    standard_error: Array
    """That of each row's η. It is NaN if the model holds no covariance."""


@dataclass(frozen=True)
class Family(Loss):
    """A loss, with all else that differs between kinds of target.

    A new family defines `words`, its `support` and the abstract methods of `Loss`. The other
    methods have defaults that hold for any deviance. Its fields, if any, are its parameters.
    """

    words: ClassVar[Words]
    other_tools: ClassVar[OtherTools] = OtherTools()

    support: ClassVar[tuple[float, float]] = (-np.inf, np.inf)
    """The least and the greatest value of a target."""

    takes_exposure: ClassVar[bool] = False
    """Whether the logarithm of an exposure can be added to η."""

    def refuses(self, y: Array) -> Array:
        """Mark the targets that this family cannot fit."""
        least, greatest = self.support
        return (y < least) | (y > greatest)

    def suits(self, y: Array) -> bool:
        """Say whether a target that was fitted as a plain number looks like one of this family."""
        return False

    def estimated(self, eta: Array, y: Array, weights: Array) -> Self:
        """Return the family with its parameters, if it has any, chosen for the means of a fit."""
        return self

    def worth_of_exposure(self, exposure: Array) -> Array:
        """Return the weight with which a rate has the deviance of a target with that exposure."""
        return exposure

    def residuals(self, eta: Array, y: Array) -> Array:
        """Return Pearson's residuals: each error over the spread that the family expects of it."""
        variance = np.maximum(self.variance(eta), 1e-100)
        return (y - self.mean(eta)) / np.sqrt(variance)

    def scores(self, eta: Array, y: Array, weights: Array) -> dict[str, float]:
        """Return the scores that suit this family, beside its deviance."""
        squares = np.square(self.residuals(eta, y))
        return {"dispersion": float(np.average(squares, weights=weights))}

    def ranking_scores(self, eta: Array, y: Array, weights: Array) -> dict[str, float]:
        """Return any scores that depend only on the order of the rows' η."""
        return {}

    def interval(self, eta: Array, uncertainty: Uncertainty, level: float) -> Array:
        """Return the lower and the upper end of each row's prediction interval."""
        bounds = np.array(uncertainty.errors.bounds(level))
        ends = self.mean(eta) + bounds[:, None] * np.sqrt(self.variance(eta))
        return ends.clip(*self.support)

    def penalties_elsewhere(self, lam: Array, totals: Totals) -> dict[str, Array]:
        """Return λ as other tools count it, by the names of the table `lambda_choices`."""
        nothing = np.full(len(lam), np.nan)
        return {
            "sklearn_alpha": lam / totals.exposure if self.other_tools.sklearn else nothing,
            "sklearn_c": nothing,
            "glmnet_lambda": lam / totals.weight if self.other_tools.glmnet else nothing,
        }

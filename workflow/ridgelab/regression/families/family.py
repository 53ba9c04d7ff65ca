"""What a family is: its loss, and what it says of its targets, scores, intervals and names."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from ridgelab.numerics.prediction_errors import Errors
from ridgelab.numerics.rows import Array

TINY_CHANGE = 1e-5
"""Below this change in η, a difference has fewer digits than the first term of its series."""

WILD_DEVIANCE = 10
"""In squared units of a robust loss. Huber's reaches it at an error of about eight deviations."""


class Loss(ABC):
    """A row's deviance as a function of its target y and its linear predictor η.

    The link between η and the mean need not be canonical. Derivatives are those of half the
    deviance, so that squared error has the gradient η − y and the curvature 1.
    """

    stored_with_class: ClassVar[bool] = True

    name: ClassVar[str]

    is_quadratic: ClassVar[bool] = False
    """Whether the deviance is squared error, so that one decomposition gives every fit."""

    is_joint: ClassVar[bool] = False
    """Whether a row has several linear predictors. η and y then have a row for each."""

    has_classes: ClassVar[bool] = False
    """Whether the target is one of some classes. An interval is then that of a probability."""

    fixes_dispersion: ClassVar[bool] = False
    """Whether the mean settles the variance, so that classical errors take a dispersion of 1."""

    is_robust: ClassVar[bool] = False
    """Whether η is in the target's units, and a row's gradient is bounded however far off it is."""

    saturation: ClassVar[float | None] = None
    """The s in a variance of μ(1 − sμ) under the canonical link, for which descent has a kernel."""

    @property
    def unit(self) -> float:
        """The change in η over which the curvature changes much. Tolerances are shares of it."""
        return 1.0

    @property
    def link_name(self) -> str | None:
        """The way from η to the mean, as a page's script and a query know it, if they do."""
        if self.is_joint:
            return "softmax"
        eta = np.array([-1.5, 0.25, 2.0])
        means = {"identity": eta, "log": np.exp(eta), "logit": 1 / (1 + np.exp(-eta))}
        return next((name for name, own in means.items() if np.allclose(self.mean(eta), own)), None)

    def tamed(self, deviances: Array) -> Array:
        """Cap the deviances of wild rows, beside which any gain on the others would look slight."""
        return np.minimum(deviances, WILD_DEVIANCE * self.unit**2) if self.is_robust else deviances

    def level(self, y: Array, weights: Array, offsets: Array) -> Array:
        """Return one η for each row of `y`, which suits it well enough to start a fit from."""
        with np.errstate(divide="ignore"):
            return self.link(y @ weights / (np.exp(offsets) @ weights))

    @abstractmethod
    def link(self, mean: Array) -> Array:
        """Return the η that has this mean."""

    @abstractmethod
    def mean(self, eta: Array) -> Array:
        """Return the expected target."""

    @abstractmethod
    def variance(self, eta: Array) -> Array:
        """Return the variance of the target, at a dispersion of 1."""

    @abstractmethod
    def deviance(self, eta: Array, y: Array) -> Array:
        """Return each row's deviance, which is 0 where the mean equals y."""

    @abstractmethod
    def gradient(self, eta: Array, y: Array) -> Array:
        """Return the first derivative in η."""

    @abstractmethod
    def curvature(self, eta: Array, y: Array) -> Array:
        """Return the second derivative in η. It must be positive: the loss is convex."""

    def hessian(self, eta: Array, y: Array) -> tuple[Array, Array | None]:
        """Return each row's Hessian in its predictors, as d and u in diag(d) − uuᵀ."""
        return self.curvature(eta, y), None

    def working_residuals(self, eta: Array, y: Array) -> tuple[Array, Array]:
        """Return each row's error on the scale of η, and its weight in Fisher's scoring."""
        curvatures = np.maximum(self.curvature(eta, self.mean(eta)), 1e-30)
        return -self.gradient(eta, y) / curvatures, curvatures

    def gradient_change(self, eta: Array, y: Array, change: Array) -> Array:
        """Return by how much a change in η moves the gradient. A family may know it exactly."""
        difference = self.gradient(eta + change, y) - self.gradient(eta, y)
        series = self.curvature(eta + change / 2, y) * change
        return np.where(np.abs(change) < TINY_CHANGE * self.unit, series, difference)

    def remainder(self, eta: Array, y: Array, change: Array) -> Array:
        """Return the rise of half the deviance above its tangent. A family may know it exactly."""
        rise = (self.deviance(eta + change, y) - self.deviance(eta, y)) / 2
        difference = rise - self.gradient(eta, y) * change
        series = self.curvature(eta + change / 3, y) * change**2 / 2
        return np.where(np.abs(change) < 100 * TINY_CHANGE, series, difference)


@dataclass(frozen=True)
class FamilyWording:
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
    """The arguments of that class, beside the penalty."""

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

    words: ClassVar[FamilyWording]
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

    def estimated(self, eta: Array, y: Array, weights: Array, offsets: Array) -> Self:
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

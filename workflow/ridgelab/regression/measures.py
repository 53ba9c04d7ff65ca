"""The scores of any predictions. A model keeps those of its training, to set later ones beside."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from ridgelab.numerics.prediction_errors import count_of, resampled_means
from ridgelab.numerics.rows import Array
from ridgelab.numerics.serial import Likeness
from ridgelab.regression.assessment import Assessments
from ridgelab.regression.backends.dense import Dense, DenseMatrix
from ridgelab.regression.families import DEFAULT
from ridgelab.regression.families.family import Family, Loss
from ridgelab.regression.families.registry import family_named
from ridgelab.regression.newton import FINE, minimize

VAGUE = 2
"""A slope with a larger standard error, as of a model that hardly varies, is not given."""

THRESHOLDS = [0.01, 0.02, *(step / 20 for step in range(1, 20))]
AT_THRESHOLDS = ["flagged", "precision", "recall", "lift"]

LEAST = 1e-15
"""A probability or a mean is kept this far inside its range, so that its link is finite."""


def calibration_slope(loss: Loss, eta: Array, y: Array, weights: Array, offsets: Array) -> float:
    """Return the slope of y on η, which is under 1 if predictions are too bold."""
    predictor = eta - offsets
    line = Dense(
        loss=loss,
        folds=(0,),
        intercept=1,
        x=DenseMatrix(np.column_stack([predictor, np.ones(len(eta))])),
        y=y[None],
        row_weights=weights,
        offsets=offsets,
        parts=np.zeros(len(eta), int),
    )
    if np.ptp(predictor) <= 1e-9 or not np.isfinite(line.start()).all():
        return np.nan
    no_penalty = np.zeros(2)
    fit = minimize(line, no_penalty, tolerance=FINE)
    variance = line.exact_inverse(fit.point, no_penalty).column(0)[0, 0, 0] * weights.mean()
    variance *= loss.unit**2
    return np.nan if fit.diverged or variance >= VAGUE**2 else float(fit.theta[0, 0])


def calibration_ratio(loss: Loss, eta: Array, y: Array, weights: Array) -> float:
    """Return the sum of the targets over that of the predictions."""
    expected = weights @ loss.mean(eta)
    return float(weights @ y / expected) if expected else np.nan


@dataclass(frozen=True)
class Predicted:
    """Targets and their predictions, in their own units. Of several classes, each has a row."""

    family: Family
    """The one whose deviance judges them."""

    actual: Array
    means: Array
    weights: Array
    units: Array

    @classmethod
    def in_training(cls, every: Assessments) -> "Predicted":
        """Take the rows that were predicted out of sample, for one target or for all classes."""
        found = every[0]
        rows = found.unseen
        family = family_named(DEFAULT) if found.is_measurement else found.family
        if family.is_joint:
            means = family.mean(np.array([each.predicted[0, rows] for each in every]))
        else:
            means = found.in_own_units(found.predicted)[:1, rows]
        actual = np.array([each.observed[rows] for each in every])
        return cls(family, actual, means, found.weights[rows], found.units[rows])

    @property
    def unit_count(self) -> int:
        """The number of independent rows or groups."""
        return count_of(self.units)

    @property
    def eta(self) -> Array:
        """The links of the predictions."""
        least, greatest = self.family.support
        return self.family.link(self.means.clip(least + LEAST, greatest - LEAST))

    @property
    def main(self) -> str:
        """The name of the measure that says whether a model has become worse."""
        if self.family.is_quadratic:
            return "rmse"
        if self.family.is_robust:
            return "capped_deviance"
        return "log_loss" if self.family.has_classes else "deviance"

    def terms(self) -> dict[str, Array]:
        """Return each row's term in the measures that are means, or the root of one."""
        family = self.family
        errors = self.actual - self.means
        deviances = family.deviance(self.eta, self.actual).sum(axis=0)
        if not family.has_classes:
            own = {} if family.is_quadratic else {"deviance": deviances}
            own |= {"capped_deviance": family.tamed(deviances)} if family.is_robust else {}
            return own | {"rmse": errors[0] ** 2, "mae": np.abs(errors[0]), "bias": -errors[0]}
        if family.is_joint:
            is_right = self.means.argmax(axis=0) == self.actual.argmax(axis=0)
            return {
                "log_loss": deviances / 2,
                "brier": (errors**2).sum(axis=0),
                "accuracy": is_right,
            }
        (y,), (chances,) = self.actual, self.means
        return {
            "log_loss": deviances / 2 + special.entr(y) + special.entr(1 - y),
            "brier": errors[0] ** 2 + y * (1 - y),
            "accuracy": np.where(chances > 0.5, y, 1 - y),
            "bias": -errors[0],
        }

    def averages(self) -> dict[str, float]:
        """Return each of those measures."""
        found = {name: np.average(own, weights=self.weights) for name, own in self.terms().items()}
        return {name: float(own**0.5 if name == "rmse" else own) for name, own in found.items()}

    def relative_error(self) -> float:
        """Return the standard error of the main measure, as a share of it."""
        terms = self.terms()[self.main]
        excess = self.weights * (terms - np.average(terms, weights=self.weights))
        share = np.linalg.norm(np.bincount(self.units, excess)) / (self.weights @ terms or 1)
        return float(share / 2 if self.main == "rmse" else share)

    def likenesses(self, clocks: Mapping[str, Array]) -> dict[str, Likeness]:
        """Return how alike in time the terms of the main measure and of the bias are."""
        terms = self.terms()
        names = [name for name in (self.main, "bias") if name in terms]
        found = {name: Likeness.of(terms[name], clocks) for name in names}
        return {name: likeness for name, likeness in found.items() if likeness}

    def resampled(self) -> dict[str, Array]:
        """Return each of those measures, followed by its values in bootstrap draws."""
        terms = self.terms()
        means = resampled_means(list(terms.values()), self.weights, self.units)
        found = dict(zip(terms, means, strict=True))
        return found | ({"rmse": np.sqrt(found["rmse"])} if "rmse" in found else {})

    def others(self) -> dict[str, float]:
        """Return the measures that are no means. One that these rows leave undefined is absent."""
        family = self.family
        if family.is_joint:
            return {}
        (y,), (means,), (eta,), weights = self.actual, self.means, self.eta, self.weights
        found = family.ranking_scores(eta, y, weights)
        variance = np.cov(y, aweights=weights, bias=True) if np.ptp(y) else 0
        if not family.has_classes and variance:
            found["r2"] = 1 - np.average(np.square(y - means), weights=weights) / variance
        if family.is_robust:
            found |= family.scores(eta, y, weights)
        if y.min() >= 0:
            found["calibration_ratio"] = calibration_ratio(family, eta, y, weights)
        found["calibration_slope"] = calibration_slope(family, eta, y, weights, np.zeros(len(y)))
        return {name: float(value) for name, value in found.items() if np.isfinite(value)}

    def at_thresholds(self) -> pd.DataFrame:
        """For two classes, say what acting on the rows from each probability on would give.

        Lift is the precision over the share of all rows that are of the second class.
        """
        has_two = self.family.has_classes and not self.family.is_joint and len(self.weights)
        thresholds = np.array(THRESHOLDS if has_two else [])
        shares = self.weights / (self.weights.sum() or 1)
        is_flagged = self.means[0] >= thresholds[:, None]
        flagged = pd.Series(is_flagged @ shares)
        found = pd.Series(is_flagged @ (shares * self.actual[0]))
        rate = shares @ self.actual[0]
        values = [flagged, found / flagged, found / rate, found / flagged / rate]
        return pd.DataFrame(
            {"threshold": thresholds, **dict(zip(AT_THRESHOLDS, values, strict=True))}
        )

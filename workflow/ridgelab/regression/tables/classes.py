"""The scores, the residuals and the confusion of a model with a linear predictor for each class."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.numerics.out_of_sample import mean_of_others
from ridgelab.numerics.prediction_errors import count_of, resampled_means, with_interval
from ridgelab.numerics.rows import TEST, Array
from ridgelab.regression.assessment import Assessment, Assessments

CONFUSION = {"actual": "str", "predicted": "str", "rows": "int64", "share": "float64"}
NEAR_A_TIE = 2.5 * 3**0.5
"""In deviations of one class's share. The lead of one share over another has √3 of those."""


@dataclass(frozen=True)
class Classified:
    """The assessments of all the classes, as one. Arrays have a row for each class."""

    first: Assessment
    eta: Array
    y: Array

    @classmethod
    def of(cls, found: Assessments) -> "Classified":
        """Join the assessments of the classes."""
        eta = np.array([each.predicted[0] for each in found])
        return cls(found[0], eta, y=np.array([each.actual for each in found]))

    def shares_of_others(self) -> Array:
        """Return the η of a model with only intercepts. Half a row keeps a rare class possible."""
        first = self.first
        weights = first.weights * first.sampled
        shares = np.array(
            [
                mean_of_others(own, weights, first.parts, first.by_fold, first.ordered)
                for own in self.y
            ]
        )
        return first.family.link(np.maximum(shares, 0.5 / first.count))

    def doubt_from_the_fit(self, chosen: Array) -> float:
        """Return the deviation that fitting adds to a mean deviance, and that resampling misses.

        It is that of 2χ²/n. It matters only where little is predicted, and all rows lose alike.
        """
        first = self.first
        if (first.parts[chosen] == TEST).all() or not first.sampled.all():
            return 0.0
        df = (len(self.y) - 1) * np.nansum(first.leverage)
        _, codes = np.unique(first.units[chosen], return_inverse=True)
        weights = np.bincount(codes, first.weights[chosen])
        return float(2 * np.sqrt(2 * df) * (weights @ weights) / weights.sum() ** 2)


def scored(found: Assessments, chosen: Array, level: float) -> Iterator[dict[str, Any]]:
    """Yield the scores of ridge, and of predicting each class's share, on some rows."""
    joined = Classified.of(found)
    first = joined.first
    y = joined.y[:, chosen]
    units = first.units[chosen]
    count = count_of(units)

    fitted = np.array([each.fitted[0, chosen] for each in found])
    is_right = fitted.argmax(axis=0) == y.argmax(axis=0)
    as_fitted = np.average(is_right, weights=first.weights[chosen])
    commonest = (joined.y @ (first.weights * first.sampled * (first.parts != TEST))).argmax()
    ridge = None
    for model, eta in (("ridge", joined.eta), ("mean", joined.shares_of_others())):
        eta = eta[:, chosen]
        # Among classes that tie, leaving out a row would always make its own the rarest.
        likeliest = eta.argmax(axis=0) if model == "ridge" else commonest
        terms = [
            first.family.deviance(eta, y).sum(axis=0),
            likeliest == y.argmax(axis=0),
            np.square(first.family.mean(eta) - y).sum(axis=0),
        ]
        deviance, accuracy, brier = resampled_means(terms, first.weights[chosen], units)
        ridge = deviance if ridge is None else ridge
        noise = np.append(0, np.random.RandomState(0).normal(size=len(deviance) - 1))
        if model == "ridge":
            doubt = _doubt_of_accuracy(first, first.family.mean(eta), accuracy, as_fitted)
            accuracy = (accuracy + doubt * noise).clip(0, 1)
        widened = deviance + joined.doubt_from_the_fit(chosen) * noise
        row: dict[str, Any] = {"model": model, "lambda": first.lam if model == "ridge" else np.nan}
        for name, values in (
            ("deviance", widened),
            ("deviance_excess", deviance - ridge),
            ("log_loss", widened / 2),
            ("accuracy", accuracy),
        ):
            row |= with_interval(name, values, count, level)
        yield row | {"brier": brier[0]}


def _doubt_of_accuracy(
    found: Assessment, probabilities: Array, accuracy: Array, as_fitted: float
) -> float:
    """Return the deviation that fitting adds to an accuracy, which is given with its draws.

    A row near a tie that is left out alone tips away from its own class, and the gap to the rows'
    own fit shows how many do. Two folds each help to predict the other, which doubles the variance
    that comes from such rows.
    """
    if not found.by_fold:
        return abs(as_fitted - accuracy[0]) / 2
    resampled = accuracy[1:].std()
    second, first = np.sort(probabilities, axis=0)[-2:]
    return float(resampled * np.mean(first - second < NEAR_A_TIE * resampled) ** 0.5)


def residual_columns(found: Assessments, classes: Sequence[str]) -> tuple[dict[str, Array], Array]:
    """Return each row's class, the likeliest one and the probability of its own, and its loss."""
    joined = Classified.of(found)
    family = joined.first.family
    names = np.array(classes, object)
    is_known = ~np.isnan(joined.eta[0])
    columns = {
        "actual": names[joined.y.argmax(axis=0)],
        "predicted": np.where(is_known, names[np.nan_to_num(joined.eta).argmax(axis=0)], None),
        "probability": (family.mean(joined.eta) * joined.y).sum(axis=0),
    }
    return columns, joined.first.weights * family.deviance(joined.eta, joined.y).sum(axis=0)


def confusion(found: Assessments, classes: Sequence[str]) -> pd.DataFrame:
    """Count the training rows by their class, and by the likeliest one out of sample."""
    if not classes or not found[0].family.has_classes:
        return pd.DataFrame(columns=list(CONFUSION)).astype(CONFUSION)
    rows = found[0].validated & (found[0].parts != TEST)
    joined = Classified.of(found)
    if len(found) == 1:
        actual = joined.y[0, rows].astype(int)
        predicted = (joined.eta[0, rows] > 0).astype(int)
    else:
        actual = joined.y[:, rows].argmax(axis=0)
        predicted = joined.eta[:, rows].argmax(axis=0)
    count = len(classes)
    counts = np.bincount(actual * count + predicted, minlength=count**2).reshape(count, count)
    table = {
        "actual": np.repeat(classes, count),
        "predicted": np.tile(classes, count),
        "rows": counts.ravel(),
        "share": (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).ravel(),
    }
    return pd.DataFrame(table).astype(CONFUSION)

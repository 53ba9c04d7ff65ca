"""Predictions of rows by fits that have not seen them, whichever solver made those."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ridgelab.numerics.rows import TEST, Array


@dataclass(frozen=True)
class Predictions:
    """Linear predictors, of the shape (targets, 2, rows): ridge, then the fit with no penalty."""

    predicted: Array
    """Each row's from a fit that has not seen it, or NaN if there is none."""

    fitted: Array
    """Each row's from the fit to all the training rows."""

    leverage: Array
    """Each training row's in each target's ridge fit, of the shape (targets, rows)."""

    drift: Array
    """How far the intercept of the fit behind each of `predicted` lies from that of `fitted`.

    Leaving out a row moves the intercept away from it. Where rows are ranked against each other,
    that would put each below its own class, so it is taken out.
    """

    @classmethod
    def empty(cls, targets: int, rows: int) -> "Predictions":
        """Return NaN everywhere, for a solver to fill in."""
        return cls(
            predicted=np.full((targets, 2, rows), np.nan),
            fitted=np.full((targets, 2, rows), np.nan),
            leverage=np.full((targets, rows), np.nan),
            drift=np.zeros((targets, 2, rows)),
        )

    @classmethod
    def joined(cls, blocks: Iterable["Predictions"]) -> "Predictions":
        """Put the rows of some blocks together."""
        by_field = zip(*(vars(block).values() for block in blocks), strict=True)
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in by_field))

    def take(self, rows: Array) -> "Predictions":
        """Keep some rows, by a mask or by their positions."""
        return Predictions(*(array[..., rows] for array in vars(self).values()))


def mean_of_others(
    actual: Array, weights: Array, parts: Array, by_fold: bool, ordered: bool
) -> Array:
    """Predict each row by the mean of the same rows that a fit would have had."""
    training = parts != TEST
    amounts = np.array([weights * actual, weights]) * training
    left_out = amounts
    if by_fold:
        of_folds = np.array([np.bincount(parts[training], row[training]) for row in amounts])
        if ordered:  # a fold is predicted without the later ones too
            of_folds = of_folds[:, ::-1].cumsum(axis=1)[:, ::-1]
        left_out = of_folds[:, parts] * training
    total, weight = amounts.sum(axis=1, keepdims=True) - left_out
    return total / np.where(ordered & (parts == 0), np.nan, weight)

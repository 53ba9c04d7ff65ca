"""K-fold cross-validation from the folds' factors, without reading a row."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ridgelab.numerics.linear.factor import Factor, merge
from ridgelab.numerics.linear.ridge import held_out_mses
from ridgelab.numerics.linear.spectrum import LARGE, Spectrum
from ridgelab.numerics.rows import Array

SAFE = 1e8
"""The condition number of XᵀX up to which its eigenvectors leave a fold's error eight digits."""


def without_each(
    spectrum: Spectrum, folds: Sequence[Factor], ordered: bool
) -> Iterator[tuple[int, Spectrum]]:
    """Yield the fit that predicts each fold. Centring and scaling are refitted too.

    If the folds are `ordered` in time, each is predicted from the earlier ones alone.
    """
    gram = None if ordered or len(folds) < 2 else _gram(spectrum)
    for k in range(len(folds)):
        if others := [*folds[:k], *([] if ordered else folds[k + 1 :])]:
            quick = gram is not None and _from_gram(spectrum, gram, folds[k], others)
            yield k, quick or spectrum.refitted(merge(others))


def _gram(spectrum: Spectrum) -> Array | None:
    """Return the training rows' scatter, if they are many columns and far from dependent."""
    simple = spectrum.full_rank and not spectrum.unpenalized and spectrum.p >= LARGE
    return spectrum.train.r.T @ spectrum.train.r if simple and spectrum.condition() < SAFE else None


def _from_gram(
    spectrum: Spectrum, gram: Array, fold: Factor, others: list[Factor]
) -> Spectrum | None:
    """Take a fold's scatter from the whole. Its eigenvectors cost a fifth of a QR and an SVD.

    Of the factor, the result has only the mean and the counts, which is all that predicting needs.
    """
    whole, p, weight = spectrum.train, spectrum.p, sum(each.weight for each in others)
    apart, rows = fold.mean_from(whole), whole.rows - fold.rows
    between = np.vstack([fold.r, apart * np.sqrt(fold.weight * whole.weight / weight)])
    squares = (rest := gram - between.T @ between).diagonal()[:p]
    if rows <= p + 1 or (squares < 0.1 * gram.diagonal()[:p]).any():
        return None
    scale = np.where(spectrum.standardize, np.sqrt(squares / weight), 1.0)
    values, v = np.linalg.eigh(rest[:p, :p] / np.outer(scale, scale))
    if not values[-1] < SAFE * values[0]:
        return None
    sigma, v = np.sqrt(values[::-1]), v[:, ::-1].copy()
    projections = rest[p:, :p] / scale @ v / sigma
    train = Factor(
        rest[:0], whole.origin, whole.offset - apart * fold.weight / weight, rows, weight
    )
    residuals = rest.diagonal()[p:] - np.square(projections).sum(axis=1)
    found = replace(spectrum, sigma=sigma, v=v, scale=scale, train=train)
    return replace(found, projections=projections, residuals=residuals)


def kfold_mse(
    spectrum: Spectrum, folds: Sequence[Factor], lambdas: Array, ordered: bool
) -> tuple[Array, Array]:
    """Return the pooled error and its standard error, with a row for each target."""
    errors, weights = [], []
    for k, fitted in without_each(spectrum, folds, ordered):
        errors.append(held_out_mses(fitted, folds[k], lambdas))
        weights.append(folds[k].weight)
    nothing = np.full((len(spectrum.residuals), len(lambdas)), np.nan)
    mean = np.average(errors, axis=0, weights=weights) if errors else nothing
    if len(errors) < 2:
        return mean, nothing
    spread = np.average(np.square(errors - mean), axis=0, weights=weights)
    return mean, np.sqrt(spread / (len(errors) - 1))

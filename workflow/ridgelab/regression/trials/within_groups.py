"""Measure a line's slopes within the groups, where those have no effects of their own."""

from collections.abc import Iterator

import numpy as np

from ridgelab.design.dataset import Dataset
from ridgelab.errors import Note, warning
from ridgelab.numerics.rows import Array, Rows
from ridgelab.regression.solvers.solver import Estimate

STANDARD_ERRORS = 4.0
LEAST_CHANGE = 0.5
LEAST_SIZE = 0.2
"""A slope is named if it changes this clearly and by this share of itself, and if that moves the
prediction by this share of its error."""

MOST_NAMED = 3
MOST_FEATURES = 300


def within_groups(data: Dataset, pool: Rows, target: int, estimate: Estimate) -> Iterator[Note]:
    """Warn of slopes that come from how the groups differ, and give their values within groups.

    That is one step of Fisher's scoring with an intercept for each group.
    """
    assert pool.places is not None
    _, groups = np.unique(data.units.of(pool.places), return_inverse=True)
    spare = len(pool) - groups.max() - 1 - data.width
    if spare < 10 or data.width > MOST_FEATURES:
        return
    x = pool.values[:, : data.width].T
    slopes = estimate.coefficients[1:]
    linear = estimate.coefficients[0] + slopes @ x
    eta = linear + data.units.offsets(pool.places)
    residuals, curvatures = data.family.working_residuals(eta, pool.values[:, data.width + target])
    weights = pool.weights * curvatures

    def centred(values: Array) -> Array:
        means = np.bincount(groups, weights * values) / np.bincount(groups, weights)
        return (values - means[groups]) * np.sqrt(weights)

    deviations = x.std(axis=1)
    within = np.array([centred(own) for own in x / np.where(deviations, deviations, 1)[:, None]])
    gram = within @ within.T
    inverse = np.linalg.pinv(gram, rtol=1e-8, hermitian=True)
    moves = inverse @ within @ centred(residuals)
    noise = np.square(centred(residuals) - moves @ within).sum() / spare
    is_determined = np.diag(inverse @ gram) > 0.999
    is_clear = np.abs(moves) > STANDARD_ERRORS * np.sqrt(noise * np.diag(inverse).clip(0))
    error = np.sqrt(np.average(np.square(residuals), weights=weights))
    is_large = np.abs(moves) > np.maximum(
        LEAST_CHANGE * np.abs(slopes) * deviations, LEAST_SIZE * error
    )
    named = np.flatnonzero(is_determined & is_clear & is_large)
    named = named[np.argsort(-np.abs(moves[named]))][:MOST_NAMED]
    if len(named):
        features = data.design.features
        yield warning(
            "differs_within_groups",
            target=data.design.targets[target],
            slopes=[
                [features[at], float(slopes[at]), float(slopes[at] + moves[at] / deviations[at])]
                for at in named
            ],
        )

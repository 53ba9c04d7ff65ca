"""A quick trial of whether curves would improve a linear fit."""

import numpy as np

from ridgelab.numerics.additive.screening import evidence
from ridgelab.numerics.loss import Loss
from ridgelab.numerics.rows import Array

MOST_ROWS = 2000
MOST_COLUMNS = 8
WAVES = np.arange(1, 6)
LEAST_EVIDENCE = 6.0
STANDARD_ERRORS = 2.5


def gain_of_curves(
    loss: Loss, numbers: Array, eta: Array, y: Array, weights: Array, units: Array
) -> tuple[float, list[int]]:
    """Return the share of the deviance that curves save beyond noise, and which numbers need them.

    The curves of half the units predict the residuals of the others, so the gain is out of sample.
    """
    rows = slice(None, None, -(-len(y) // MOST_ROWS))
    numbers, eta, y, weights = numbers[:, rows], eta[rows], y[rows], weights[rows]
    _, units = np.unique(units[rows], return_inverse=True)
    pulls = weights * loss.gradient(eta, y)
    pulls /= np.abs(pulls).max() or 1

    curves = list(map(_bends, numbers))
    signs = np.array([evidence(own @ pulls, np.square(own) @ pulls**2) for own in curves])
    helped = [
        int(place) for place in np.argsort(-signs)[:MOST_COLUMNS] if signs[place] > LEAST_EVIDENCE
    ]
    if not helped:
        return 0.0, []

    x = np.vstack([np.ones(len(y)), *(curves[place] for place in helped)])
    curvatures = weights * loss.curvature(eta, y)
    gradients = weights * loss.gradient(eta, y)
    bent = eta.copy()
    for seen in (units % 2 == 0, units % 2 == 1):
        hessian = x[:, seen] * curvatures[seen] @ x[:, seen].T + curvatures.mean() * np.eye(len(x))
        bent[~seen] -= np.linalg.solve(hessian, x[:, seen] @ gradients[seen]) @ x[:, ~seen]

    before = weights * loss.deviance(eta, y)
    saved = np.bincount(units, before - weights * loss.deviance(bent, y))
    is_clear = saved.sum() > STANDARD_ERRORS * saved.std() * np.sqrt(len(saved))
    return (float(saved.sum() / before.sum()), helped) if is_clear else (0.0, [])


def _bends(number: Array) -> Array:
    """Return a few waves over a number's ranks, less the straight line that each holds."""
    _, codes, counts = np.unique(number, return_inverse=True, return_counts=True)
    angles = np.pi * (counts.cumsum() - counts / 2) / len(number)
    waves = (np.cos(WAVES[:, None] * angles) / WAVES[:, None])[:, codes]
    waves -= waves.mean(axis=1, keepdims=True)
    line = number - number.mean()
    bends = waves - np.outer(waves @ line, line) / (line @ line or 1)
    return np.where(np.abs(bends) > 1e-9, bends, 0)

"""A quick trial of whether curves would help a linear fit."""

from functools import lru_cache

import numpy as np

from ridgelab.numerics.rows import Array
from ridgelab.regression.families.family import Loss
from ridgelab.regression.search.screening import evidence

CURVE_ROWS = 2000
MOST_COLUMNS = 8
WAVES = np.arange(1, 6)
LEAST_EVIDENCE = 6.0
STANDARD_ERRORS = 2.5
"""The trial's rows and columns, the evidence that admits a column, and what makes its gain clear.
"""

AT_ONCE = 20_000
"""Values whose waves are made together, in the processor's cache."""


def gain_of_curves(
    loss: Loss, numbers: Array, eta: Array, y: Array, weights: Array, units: Array
) -> tuple[float, list[int]]:
    """Return the share of the deviance that curves save beyond noise, and which numbers need them.

    The curves of half the units predict the residuals of the others, so the gain is out of sample.
    """
    rows = slice(None, None, -(-len(y) // CURVE_ROWS))
    numbers = np.ascontiguousarray(numbers[:, rows])
    eta, y, weights = eta[rows], y[rows], weights[rows]
    _, units = np.unique(units[rows], return_inverse=True)
    scaled = weights * loss.gradient(eta, y)
    scaled /= np.abs(scaled).max() or 1

    batches = np.array_split(numbers, -(-numbers.size // AT_ONCE))
    signs = np.concatenate([_evidence_of_curves(batch, scaled) for batch in batches])
    helped = [
        int(place) for place in np.argsort(-signs)[:MOST_COLUMNS] if signs[place] > LEAST_EVIDENCE
    ]
    if not helped:
        return 0.0, []

    x = np.vstack([np.ones(len(y)), *_curves(numbers[helped])])
    curvatures = weights * loss.curvature(eta, y)
    gradients = weights * loss.gradient(eta, y)
    curved = eta.copy()
    for seen in (units % 2 == 0, units % 2 == 1):
        hessian = x[:, seen] * curvatures[seen] @ x[:, seen].T + curvatures.mean() * np.eye(len(x))
        curved[~seen] -= np.linalg.solve(hessian, x[:, seen] @ gradients[seen]) @ x[:, ~seen]

    before = weights * loss.deviance(eta, y)
    saved = np.bincount(units, before - weights * loss.deviance(curved, y))
    is_clear = saved.sum() > STANDARD_ERRORS * saved.std() * np.sqrt(len(saved))
    return (float(saved.sum() / before.sum()), helped) if is_clear else (0.0, [])


def _evidence_of_curves(numbers: Array, scaled: Array) -> list[float]:
    curves = _curves(numbers, np.float32)
    scaled = scaled.astype(np.float32)
    sums = curves @ scaled
    variances = np.square(curves, out=curves) @ scaled**2
    return list(map(evidence, sums.astype(float), variances.astype(float)))


def _curves(numbers: Array, precision: type = np.float64) -> Array:
    """Return a few waves over each number's ranks, less the straight line that each holds."""
    rows = numbers.shape[1]
    ranks = _twice_the_ranks(numbers)
    waves = _waves(rows, precision).take(ranks, axis=1, mode="clip").transpose(1, 0, 2)
    line = numbers - numbers.mean(axis=1, keepdims=True)
    line /= np.linalg.norm(line, axis=1, keepdims=True).clip(1e-300)
    basis: Array = np.stack([np.full_like(line, rows**-0.5), line], axis=1, dtype=precision)
    curves = waves - waves @ basis.transpose(0, 2, 1) @ basis
    curves[np.vecdot(curves, curves) < 1e-9 * rows] = 0  # two values leave no room to bend
    return curves


def _twice_the_ranks(numbers: Array) -> Array:
    """Rank each row's values from a half. Equal ones share the middle of their ranks."""
    count, rows = numbers.shape
    order = (numbers.argsort(axis=1) + rows * np.arange(count)[:, None]).ravel()
    ordered = numbers.ravel()[order]
    is_first = np.append(True, ordered[1:] != ordered[:-1])
    is_first[::rows] = True
    starts = np.flatnonzero(is_first)
    ranks = np.empty(len(order), int)
    if len(starts) == len(order):
        ranks[order] = 2 * starts + 1
    else:
        sizes = np.diff(starts, append=len(order))
        ranks[order] = np.repeat(2 * starts + sizes, sizes)
    return ranks.reshape(count, rows) - 2 * rows * np.arange(count)[:, None]


@lru_cache(maxsize=2)
def _waves(rows: int, precision: type) -> Array:
    """Return each wave at every half rank."""
    waves = np.cos(np.outer(WAVES, np.linspace(0, np.pi, 2 * rows + 1))) / WAVES[:, None]
    return waves.astype(precision)

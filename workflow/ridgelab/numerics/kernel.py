"""Matérn's kernel of order 3/2, k(d) = (1 + d)·exp(−d), and a function that is a sum of such bumps.

Points and centres have a row each. A bump around every row would cost the cube of their number, so
there are only some centres, which is Nyström's approximation (Williams and Seeger, 2001).
"""

import numpy as np
from scipy import linalg

from ridgelab.numerics.rows import Array

JITTER = 1e-3
"""It is added to the centres' own kernel, which is singular where two of them meet."""

ROWS_PER_CENTRE = 3


def distances(points: Array, centres: Array) -> Array:
    """Return the Euclidean distances, with a row for each centre."""
    squares = (-2 * centres) @ points.T
    squares += np.vecdot(points, points)
    squares += np.vecdot(centres, centres)[:, None]
    return np.sqrt(squares.clip(0, out=squares), out=squares)


def bumps(points: Array, centres: Array) -> Array:
    """Return the kernel, with a row for each centre."""
    apart = distances(points, centres)
    return (1 + apart) * np.exp(-apart)


def centres_among(points: Array, count: int) -> Array:
    """Draw up to `count` centres, each the mean of three different points that lie together."""
    distinct = np.unique(points, axis=0)
    drawn = np.random.RandomState(0).permutation(len(distinct))[: min(count, len(distinct) // 2)]
    apart = distances(distinct, distinct[drawn])
    nearest = np.argpartition(apart, ROWS_PER_CENTRE - 1, axis=1)[:, :ROWS_PER_CENTRE]
    return distinct[nearest].mean(axis=1)


def whitening(centres: Array) -> Array:
    """Return L⁻¹, where LLᵀ is the centres' own kernel.

    The squared coefficients of the features L⁻¹·bumps then add up to the function's squared norm.
    """
    gram = bumps(centres, centres) + JITTER * np.eye(len(centres))
    return linalg.solve_triangular(np.linalg.cholesky(gram), np.eye(len(gram)), lower=True)


def slope_deviations(points: Array, centres: Array, heights: Array) -> Array:
    """Return how much the slopes of some sums of bumps vary over the points, along each axis.

    `heights` has a row for each sum. The gradient of a bump around c is exp(−d)·(c − x).
    """
    decays = np.exp(-distances(points, centres))
    by_sum = (own[:, None] * decays for own in heights)
    gradients = (pulls.T @ centres - pulls.sum(axis=0)[:, None] * points for pulls in by_sum)
    return np.sqrt(np.sum([each.var(axis=0) for each in gradients], axis=0))

"""The SVD of columns within their numerical rank, found in a way that no choice of units affects.

Each function takes the columns `x`, the rounding `noise` in each, the `scale` by which each is
divided for the fit, and the `most` components that the rows can determine.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, qr, solve_triangular

from ridgelab.numerics.linear.svd import jacobi_svd, svd
from ridgelab.numerics.rows import Array

LARGE = 500
"""Features from which an SVD is worth sparing."""

GRADED = 100
"""The ratio of column lengths from which the usual SVD loses digits of the smallest σ."""


class Truncated(NamedTuple):
    """x / scale = (`basis`·`rotation`)·diag(`sigma`)·`v`ᵀ, but for noise.

    `signal` is the strength of each direction of the basis, over its noise.
    """

    basis: Array
    signal: Array
    rotation: Array
    sigma: Array
    v: Array


def truncated_svd(x: Array, noise: Array, scale: Array, most: int, quick: bool) -> Truncated:
    """Decompose the columns. If `quick`, one SVD is enough wherever the rank is plain to see."""
    found = _in_one_svd(x, noise, scale, most) if quick else None
    return found or _in_full(x, noise, scale, most)


def above_noise(columns: Array, most: int) -> tuple[Array, Array, Array]:
    """Return the SVD of columns whose noise is 1, without the components that noise could make."""
    u, signal, vt = svd(columns)
    rank = min(int((signal > np.sqrt(columns.shape[1])).sum()), most)
    return u[:, :rank], signal[:rank], vt[:rank]


def _in_full(x: Array, noise: Array, scale: Array, most: int) -> Truncated:
    """Find the rank in units of noise, and then the SVD within it in the units of the fit."""
    if clear := _clear_of_noise(x / noise, most):
        basis, signal = clear
    else:
        basis, signal, _ = above_noise(x / noise, most)
    reduced = basis.T @ (x / scale)
    if len(signal) < min(len(noise), most) and _is_graded(reduced):
        directions, reduced = _without_dependent_columns(reduced, noise / scale)
        rotation, sigma, v = _graded_svd(reduced)
        return Truncated(basis, signal, rotation, sigma, directions @ v)
    return Truncated(basis, signal, *_graded_svd(reduced))


def _in_one_svd(x: Array, noise: Array, scale: Array, most: int) -> Truncated | None:
    """Succeed if every column is far above the loudest noise, and each σ is too or is within it."""
    if not x.size:
        return None
    lengths = np.linalg.norm(x, axis=0) / scale
    loudest = (noise / scale).max()
    clear = max(1e3 * loudest, 1e-7 * lengths.max())
    if lengths.min() < clear:
        return None
    u, sigma, vt = svd(x / scale)
    rank = min(int((sigma > loudest).sum()), most)
    if not rank or sigma[rank - 1] < clear:
        return None
    return Truncated(
        basis=u[:, :rank],
        signal=sigma[:rank] / loudest,
        rotation=np.eye(rank),
        sigma=sigma[:rank],
        v=vt[:rank].T,
    )


def _clear_of_noise(columns: Array, most: int) -> tuple[Array, Array] | None:
    """If a large triangle's inverse shows that it has full rank, spare the SVD that would find it.

    Return its basis, and a lower bound on each singular value.
    """
    height, width = columns.shape
    if not LARGE <= width <= min(most, height) or np.tril(columns, -1).any():
        return None
    inverse, failed = lapack.dtrtri(columns[:width])
    if failed:
        return None
    with np.errstate(over="ignore"):
        least = 1 / np.linalg.norm(inverse)
    if least > 1e6:
        return np.eye(height, width), np.full(width, least)
    return None


def _is_graded(matrix: Array) -> bool:
    lengths = np.linalg.norm(matrix, axis=0)
    return bool(matrix.size and lengths.max() >= GRADED * lengths.min())


def _without_dependent_columns(wide: Array, noise: Array) -> tuple[Array, Array]:
    """Return an orthonormal basis Q of the row space, and the square matrix `wide`·Q.

    The rounding noise between two large twins can exceed the whole of a small column, and would
    stand in for it. So each dependent column is written in terms of independent ones, and the
    terms that noise could account for are set to exactly zero.
    """
    rank = len(wide)
    r, order = qr(wide / noise, mode="r", pivoting=True)
    inverse = solve_triangular(r[:, :rank], np.eye(rank))
    terms = inverse @ r[:, rank:]
    doubt = np.outer(np.linalg.norm(inverse, axis=1), 1 + np.abs(terms).sum(axis=0))
    terms[np.abs(terms) < np.minimum(doubt, 1e-6 * np.abs(terms).max(axis=0))] = 0
    kept, dependent = np.split(order, [rank])
    terms *= noise[dependent] / noise[kept, None]
    directions, mixing = np.linalg.qr(np.vstack([np.eye(rank), terms.T]))
    return directions[order.argsort()], wide[:, kept] @ mixing.T


def _graded_svd(wide: Array) -> tuple[Array, Array, Array]:
    """Return U, σ and V, accurate for the smallest σ even if column sizes differ wildly."""
    if not _is_graded(wide):
        u, sigma, vt = svd(wide)
        return u, sigma, vt.T
    v, sigma, u = jacobi_svd(wide.T)
    return u, sigma, v

"""The SVD of columns within their numerical rank, found in a way that no choice of units affects.

Each function takes the columns `x`, the rounding `noise` in each, the `scale` by which each is
divided for the fit, and the `most` components that the rows can determine.
"""

import ctypes
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.linalg import cython_lapack, lapack, qr, solve_triangular

from ridgelab.numerics.rows import Array

_CAPSULE = cython_lapack.__pyx_capi__["dgejsv"]
_NAME = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_POINTER = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_DGEJSV = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 19)(_POINTER(_CAPSULE, _NAME(_CAPSULE)))


def svd(matrix: Array) -> tuple[Array, Array, Array]:
    """Return U, σ and Vᵀ.

    Divide and conquer fails on a rare matrix whose σ repeat, as those of dummies do. QR iteration
    is slower, and does not.
    """
    try:
        return np.linalg.svd(matrix, full_matrices=False)
    except np.linalg.LinAlgError:
        return linalg.svd(matrix, full_matrices=False, lapack_driver="gesvd")


def jacobi_svd(tall: Array) -> tuple[Array, Array, Array]:
    """Return U, σ and V, with full pivoting. It is slow, but its error is relative to each σ.

    SciPy's wrapper holds the GIL for as long as it runs, which stops progress lines and Ctrl-C.
    """
    m, n = tall.shape
    a = np.array(tall, float, order="F")
    sigma = np.zeros(n)
    u = np.zeros((m, n), order="F")
    v = np.zeros((n, n), order="F")
    work = np.zeros(max(6 * n + 2 * n * n, 2 * m + n, 9))
    indices = np.zeros(m + 3 * n + 3, np.intc)
    # Fortran takes even its integers by address.
    rows = np.array(m, np.intc)
    columns = np.array(n, np.intc)
    size = np.array(len(work), np.intc)
    info = np.array(0, np.intc)
    arrays = (rows, columns, a, rows, sigma, u, rows, v, columns, work, size, indices, info)
    _DGEJSV(b"F", b"U", b"V", b"N", b"N", b"P", *(array.ctypes.data for array in arrays))
    if info:
        raise np.linalg.LinAlgError("The Jacobi SVD did not converge.")
    return u, sigma * (work[0] / work[1]), v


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

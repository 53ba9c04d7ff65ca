"""Two of LAPACK's thin SVDs: the usual one, and Jacobi's."""

import ctypes

import numpy as np
from scipy import linalg
from scipy.linalg import cython_lapack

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

"""A penalty λ‖Lw‖², as a plain one in other coordinates (Eldén, 1982)."""

import numpy as np

from ridgelab.errors import InputError
from ridgelab.numerics.rows import Array
from ridgelab.vocabulary import setting

ORDERS = {"first_difference": 1, "second_difference": 2}


def differences(name: str, width: int) -> Array:
    """Return the matrix that takes differences of neighbouring coefficients."""
    order = ORDERS[name]
    if width <= order:
        raise InputError(f"{setting('ridge.operator')}: {name} needs over {order} features.")
    return np.diff(np.eye(width), order, axis=0)


def coordinates(operator: Array) -> tuple[Array, Array]:
    """Return B and N, where any w is Bz + Nc, and the least such ‖z‖ is ‖Lw‖.

    N spans what L does not penalise. B is symmetric, so that its columns are of like size.
    """
    _, strengths, rows = np.linalg.svd(operator)
    rank = int((strengths > 1e-12 * strengths[0]).sum())
    return rows[:rank].T / strengths[:rank] @ rows[:rank], rows[rank:].T

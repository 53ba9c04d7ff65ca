"""The information XᵀVX of dense features, where V holds each row's weight times its curvature."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from ridgelab.numerics.rows import Array
from ridgelab.regression.families.family import Loss

CACHED_VALUES = 250_000
"""So many values are weighted at once, so that they stay in the processor's cache."""

DRIFT = 0.1
"""If no row's curvature is off by more than this share, a step leaves at most that of the error."""

MOST_REPLACED = 0.3
"""If a larger share of the rows has drifted, summing all of them anew is quicker."""


def stretches(rows: int, width: int, least: int = 1000) -> list[slice]:
    """Cut some rows into stretches that fit the processor's cache, but have at `least` so many."""
    step = max(CACHED_VALUES // max(width, 1), least)
    return [slice(start, start + step) for start in range(0, rows, step)]


def weighted_gram(x: Array, curvatures: Array) -> Array:
    """Return XᵀVX. Its products are in the precision of the n × p matrix `x`."""
    roots = np.sqrt(curvatures).astype(x.dtype)
    total = np.zeros((x.shape[1], x.shape[1]))
    for rows in stretches(*x.shape):
        if roots[rows].any():
            weighted = x[rows] * roots[rows, None]
            total += weighted.T @ weighted
    return total


def joint_information(loss: Loss, x: Array, eta: Array, y: Array, weights: Array) -> Array:
    """Return the Kp × Kp information of θ as one vector, with the terms between the classes."""
    diagonal, coupling = loss.hessian(eta, y)
    total = block_diag(*(weighted_gram(x, weights * own) for own in diagonal))
    if coupling is not None:
        for rows in stretches(len(x), len(total)):
            products = by_predictor_and_feature(coupling[:, rows] * np.sqrt(weights[rows]), x[rows])
            total -= products.T @ products
    return total


def by_predictor_and_feature(factors: Array, x: Array) -> Array:
    """Multiply each row of the n × p matrix `x` by each of its K × n `factors`, to give n × Kp."""
    return (factors.T[:, :, None] * x[:, None, :]).reshape(len(x), -1)


@dataclass(frozen=True)
class Information:
    """One or more `matrices` XᵀVX, with the `curvatures` in each V if they are known.

    Near a fit, few rows change their curvature from one step to the next: mostly those that are
    nearly separated. So `updated` replaces only their terms.
    """

    matrices: Array
    curvatures: Array | None = None

    is_rough: bool = False
    """Whether it was summed in float32."""

    @classmethod
    def of(cls, x: Array, curvatures: Array, dtype: np.dtype) -> "Information":
        """Sum over all the rows, for each row of `curvatures`, and keep the sums in a precision."""
        matrices = np.array([weighted_gram(x, own) for own in curvatures], dtype)
        return cls(matrices, curvatures, is_rough=x.dtype == np.float32)

    def updated(self, x: Array, curvatures: Array) -> "Information":
        """Return the information in which no row's curvature is far from the given ones."""
        dtype = self.matrices.dtype
        is_rough = x.dtype == np.float32
        if self.curvatures is None or self.is_rough > is_rough:
            return Information.of(x, curvatures, dtype)
        changes = curvatures - self.curvatures
        has_drifted = np.abs(changes) > DRIFT * curvatures
        if not has_drifted.any():
            return self
        would_cancel = np.vdot(self.curvatures, has_drifted) > curvatures.sum()
        if has_drifted.mean() > MOST_REPLACED or would_cancel:
            return Information.of(x, curvatures, dtype)

        matrices = self.matrices.copy()
        for matrix, change, rows in zip(matrices, changes, has_drifted, strict=True):
            drifted = x[rows]
            matrix += (drifted.T * change[rows].astype(x.dtype)) @ drifted
        return Information(matrices, np.where(has_drifted, curvatures, self.curvatures), is_rough)

"""Factors and a spectrum from XᵀX, for features whose penalties keep the problem well conditioned.

That squares the condition number, and takes a fraction of the time of a QR and an SVD.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.linalg import lapack

from ridgelab.numerics.factor import Factor
from ridgelab.numerics.rows import TEST, Array, Rows, overlapped
from ridgelab.numerics.spectrum import EPS, Spectrum

ROUNDING = 1e3 * EPS
"""An eigenvalue below this share of the largest is lost to rounding."""


class Scatter:
    """The sums of squares and products of some rows, about an origin near their mean."""

    def __init__(self, origin: Array) -> None:
        self.origin = origin
        self.products = np.zeros((len(origin), len(origin)))
        self.sums = np.zeros(len(origin))
        self.rows = 0
        self.weight = 0.0

    def add(self, values: Array, weights: Array) -> None:
        """Count in some rows."""
        roots = np.sqrt(weights)
        weighted = values - self.origin
        if (weights != 1).any():
            weighted *= roots[:, None]
        self.products += weighted.T @ weighted
        self.sums += roots @ weighted
        self.rows += len(values)
        self.weight += float(weights.sum())

    def factor(self, intercept: bool) -> Factor:
        """Return the rows' factor."""
        offset = intercept * self.sums / self.weight
        centred = self.products - self.weight * np.outer(offset, offset)
        return Factor(root_of(centred), self.origin, offset, self.rows, self.weight)


def factors_by_part(blocks: Iterable[Rows], intercept: bool) -> dict[int, Factor]:
    """Reduce a stream of rows. All the training rows count as the first fold."""
    scatters: dict[int, Scatter] = {}

    def add(block: Rows) -> None:
        parts = np.where(block.parts == TEST, TEST, 0)
        for part in np.unique(parts).tolist():
            rows = block.take(parts == part)
            if part not in scatters:
                scatters[part] = Scatter(intercept * rows.values.mean(axis=0))
            scatters[part].add(rows.values, rows.weights)

    for _ in overlapped(add, blocks, threads=1):  # while the next block is encoded
        pass
    return {part: scatter.factor(intercept) for part, scatter in scatters.items()}


def gram_of(factors: Sequence[Factor]) -> tuple[Array, Factor]:
    """Return the centred XᵀX of a union of rows, and a factor with only their mean and counts."""
    first = factors[0]
    weights = np.array([factor.weight for factor in factors])
    means = np.array([factor.mean_from(first) for factor in factors])
    shift = weights @ means / weights.sum()
    between = np.sqrt(weights)[:, None] * (means - shift)
    stacked = np.vstack([*(factor.r for factor in factors), between])
    rows = sum(factor.rows for factor in factors)
    counts = Factor(first.r[:0], first.origin, first.offset + shift, rows, float(weights.sum()))
    return stacked.T @ stacked, counts


def merged(factors: Sequence[Factor]) -> Factor:
    """Return the factor of a union of rows."""
    if len(factors) == 1:
        return factors[0]
    gram, counts = gram_of(factors)
    return Factor(root_of(gram), counts.origin, counts.offset, counts.rows, counts.weight)


def root_of(gram: Array) -> Array:
    """Return an R with RᵀR equal to a matrix that may be singular, by Cholesky with pivoting."""
    lengths = np.sqrt(gram.diagonal().clip(0))
    divisors = np.where(lengths > 0, lengths, 1)
    packed, pivots, rank, _ = lapack.dpstrf(gram / np.outer(divisors, divisors), tol=ROUNDING)
    root = np.zeros((rank, len(gram)))
    root[:, pivots - 1] = np.triu(packed[:rank])
    return root * lengths


def decompose(
    train: Factor, intercept: bool, scale: Array, unpenalized: Sequence[int], targets: int
) -> Spectrum:
    """Decompose the training rows, with each feature divided by its `scale`."""
    z = train.r[:, :-targets] / scale
    ys = train.r[:, -targets:].T

    basis, strength, mix = np.linalg.svd(z[:, list(unpenalized)], full_matrices=False)
    is_clear = np.square(strength) > ROUNDING * np.square(strength).max(initial=0)
    basis = basis[:, is_clear]
    free = np.zeros((len(scale), is_clear.sum()))
    free[list(unpenalized)] = mix[is_clear].T / strength[is_clear]
    shared = basis.T @ z
    free_projections = ys @ basis
    if unpenalized:
        z = z - basis @ shared
        z[:, list(unpenalized)] = 0
        ys = ys - free_projections @ basis.T

    squares, v = np.linalg.eigh(z.T @ z)
    room = train.rows - intercept - free.shape[1]
    rank = min(int((squares > ROUNDING * squares[-1]).sum()), room)
    sigma = np.sqrt(squares[::-1][:rank])
    v = v[:, ::-1][:, :rank]
    projections = ys @ z @ v / sigma
    residuals = np.square(ys).sum(axis=1) - np.square(projections).sum(axis=1)
    return Spectrum(
        sigma=sigma,
        v=v - free @ (shared @ v),
        projections=projections,
        residuals=residuals.clip(0),
        scale=scale,
        precision=EPS * float(sigma[0] / sigma[-1]) ** 2 if rank else EPS,
        intercept=intercept,
        train=train,
        standardize=False,
        unpenalized=unpenalized,
        free=free,
        free_projections=free_projections,
    )

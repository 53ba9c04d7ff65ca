"""A running QR factorisation: all that least squares needs from any number of rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from ridgelab.numerics.rows import TEST, Array, Rows, overlapped

SAFE_CONDITION = 1e6
"""Of the scaled columns, by the Frobenius norm, which overstates it."""

GRAM_CONDITION = 500
"""With a smaller norm of the inverse of their R, XᵀX alone keeps ten digits of the least σ."""

GRAM_VALUES = 100_000
"""A block of fewer values gets all its digits in any case, since they cost it little."""

WAITING = 80_000
"""Values that may gather in one part's factors before they are merged."""


@dataclass(frozen=True)
class Factor:
    """A small matrix `r` with ‖r·z‖ = ‖√weights · ([X y] − mean)·z‖ for every z.

    The mean is kept as `origin + offset`, where the origin is one of the rows. Differences
    between means then stay exact for columns such as 1.7e9 + x, and a constant column centres to
    exactly zero. Without an intercept, both are zero.
    """

    r: Array
    origin: Array
    offset: Array
    rows: int
    weight: float

    @property
    def mean(self) -> Array:
        """The weighted mean of each column."""
        return self.origin + self.offset

    def mean_from(self, other: "Factor") -> Array:
        """Return this factor's mean minus the other's."""
        return (self.origin - other.origin) + (self.offset - other.offset)

    def about(self, other: "Factor") -> Array:
        """Return what `r` would be if the rows were centred on the other's mean."""
        return np.vstack([self.r, np.sqrt(self.weight) * self.mean_from(other)])

    def mapped(self, matrix: Array, constant: Array, intercept: bool) -> "Factor":
        """Return the factor of rows·`matrix` + `constant`. This one must be centred."""
        centred = replace(
            self,
            r=self.r @ matrix,
            origin=self.origin @ matrix + constant,
            offset=self.offset @ matrix,
        )
        if intercept:
            return centred
        zero = np.zeros_like(centred.origin)
        at_zero = replace(centred, origin=zero, offset=zero)
        return replace(at_zero, r=centred.about(at_zero))

    def mean_squared_error(
        self, coefficients: Array, fitted_on: "Factor", target: int = 0
    ) -> Array:
        """Score each row of `coefficients`, with the intercept of the rows it was fitted on."""
        p = coefficients.shape[1]
        root = self.about(fitted_on)
        residuals = coefficients @ root[:, :p].T - root[:, p + target]
        return np.square(residuals).sum(axis=1) / self.weight


@dataclass(frozen=True)
class Factors:
    """One factor for each fold of the training rows, and one for the test rows."""

    folds: list[Factor]
    test: Factor | None

    @classmethod
    def of(cls, parts: dict[int, Factor]) -> "Factors":
        """Put the factors of numbered parts in order."""
        return cls([parts[fold] for fold in sorted(parts) if fold != TEST], parts.get(TEST))


def factorise(blocks: Iterable[Rows], intercept: bool) -> Factors:
    """Reduce a stream of rows to a factor for each fold, and one for the test rows."""
    return Factors.of(by_part(blocks, intercept))


def by_part(blocks: Iterable[Rows], intercept: bool, quick: bool = False) -> dict[int, Factor]:
    """Reduce a stream of rows in one pass, holding a few blocks at a time.

    If `quick`, XᵀX stands in for the QR of each block that is conditioned well enough.
    """

    def reduce(block: Rows) -> dict[int, Factor]:
        return {part: _factor(rows, intercept, quick) for part, rows in block.by_part()}

    return merged_by_part(overlapped(reduce, blocks))


def merged_by_part(some: Iterable[dict[int, Factor]]) -> dict[int, Factor]:
    """Merge the factors of each part.

    Small factors wait for others, since one tall QR is faster than several short ones.
    """
    waiting: dict[int, list[Factor]] = {}
    for each in some:
        for part, new in each.items():
            held = waiting.setdefault(part, [])
            held.append(new)
            if len(held) > 1 and sum(factor.r.size for factor in held) > WAITING:
                waiting[part] = [merge(held)]
    return {part: merge(held) if len(held) > 1 else held[0] for part, held in waiting.items()}


def merge(factors: Sequence[Factor]) -> Factor:
    """Return the factor of a union of rows, whose scatter is that of its parts and their means."""
    first = factors[0]
    weights = np.array([factor.weight for factor in factors])
    means = np.array([factor.mean_from(first) for factor in factors])
    shift = weights @ means / weights.sum()
    between = np.sqrt(weights)[:, None] * (means - shift)
    return Factor(
        r=_triangle(np.vstack([*(factor.r for factor in factors), between])),
        origin=first.origin,
        offset=first.offset + shift,
        rows=sum(factor.rows for factor in factors),
        weight=float(weights.sum()),
    )


def _factor(rows: Rows, intercept: bool, quick: bool) -> Factor:
    weight = float(rows.weights.sum())
    zero = np.zeros(rows.values.shape[1])
    origin = rows.values[0].copy() if intercept else zero
    centred = np.subtract(rows.values, origin, order="F")
    offset = rows.weights @ centred / weight if intercept else zero
    centred -= offset
    if (rows.weights != 1).any():
        centred *= np.sqrt(rows.weights)[:, None]
    r = _by_cholesky(centred) if quick else None
    if r is None:
        r = _triangle(centred)
    return Factor(r=r, origin=origin, offset=offset, rows=len(rows), weight=weight)


def _by_cholesky(tall: Array) -> Array | None:
    """Return R by Cholesky QR, unless the columns are too near to dependent.

    One round leaves Q orthogonal to about cond²·ε. If that matters, a second restores its digits.
    """
    if len(tall) < 4 * tall.shape[1]:
        return None
    gram = tall.T @ tall
    lengths = np.sqrt(gram.diagonal())
    varies = lengths > 0
    if not varies.any():
        return None
    scaled = gram[np.ix_(varies, varies)] / np.outer(lengths[varies], lengths[varies])
    root, failed = lapack.dpotrf(scaled, clean=1)
    if failed:
        return None
    inverse = lapack.dtrtri(root)[0]
    size = np.linalg.norm(inverse)
    if not np.linalg.norm(root) * size < SAFE_CONDITION:
        return None
    if size > GRAM_CONDITION or tall.size < GRAM_VALUES:
        q = (tall if varies.all() else tall[:, varies]) @ (inverse / lengths[varies, None])
        root = lapack.dpotrf(q.T @ q, clean=1)[0] @ root
    r = np.zeros((len(root), len(gram)))
    r[:, varies] = root * lengths[varies]
    return r


def _triangle(matrix: Array) -> Array:
    height, width = matrix.shape
    if height <= width:
        return matrix
    # `dgeqrt` and `np.linalg.qr` hold the GIL, and would leave the second thread idle. Without
    # this much workspace, LAPACK falls back on an unblocked QR.
    packed, *_ = lapack.dgeqrf(matrix, lwork=64 * width, overwrite_a=True)
    return np.triu(packed[:width])

"""A running QR factorisation: all that least squares needs from any number of rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from ridgelab.numerics.overlap import overlapped
from ridgelab.numerics.rows import TEST, Array, Rows

SAFE_CONDITION = 1e6
"""Of the scaled columns, by the Frobenius norm, which overstates it."""
WAITING = 80_000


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
        return self.origin + self.offset

    def mean_from(self, other: "Factor") -> Array:
        """Return this factor's mean minus the other's."""
        return (self.origin - other.origin) + (self.offset - other.offset)

    def about(self, other: "Factor") -> Array:
        """Return what `r` would be if the rows were centred on the other's mean."""
        return np.vstack([self.r, np.sqrt(self.weight) * self.mean_from(other)])

    def mapped(self, matrix: Array, constant: Array, intercept: bool) -> "Factor":
        """Return the factor of rows·`matrix` + `constant`. This one must be centred."""
        origin, offset = self.origin @ matrix + constant, self.offset @ matrix
        new = Factor(self.r @ matrix, origin, offset, self.rows, self.weight)
        zero = replace(new, origin=0 * origin, offset=0 * offset)
        return new if intercept else replace(zero, r=new.about(zero))

    def mean_squared_error(
        self, coefficients: Array, fitted_on: "Factor", target: int = 0
    ) -> Array:
        """Score each row of `coefficients`, with the intercept of the rows it was fitted on."""
        root, p = self.about(fitted_on), coefficients.shape[1]
        residuals = coefficients @ root[:, :p].T - root[:, p + target]
        return np.square(residuals).sum(axis=1) / self.weight


@dataclass(frozen=True)
class Factors:
    """One factor for each fold of the training rows, and one for the test rows."""

    folds: list[Factor]
    test: Factor | None

    @classmethod
    def of(cls, parts: dict[int, Factor]) -> "Factors":
        return cls([parts[fold] for fold in sorted(parts) if fold != TEST], parts.get(TEST))


def factorise(blocks: Iterable[Rows], intercept: bool) -> Factors:
    return Factors.of(by_part(blocks, intercept))


def by_part(blocks: Iterable[Rows], intercept: bool, quick: bool = False) -> dict[int, Factor]:
    """Reduce a stream of rows in one pass, holding a few blocks at a time."""

    def reduce(block: Rows) -> dict[int, Factor]:
        return {part: _factor(rows, intercept, quick) for part, rows in block.by_part()}

    return merged_by_part(overlapped(reduce, blocks))


def merged_by_part(some: Iterable[dict[int, Factor]]) -> dict[int, Factor]:
    """Small factors wait for others, since one tall QR is faster than several short ones."""
    waiting: dict[int, list[Factor]] = {}
    for each in some:
        for part, new in each.items():
            (held := waiting.setdefault(part, [])).append(new)
            if len(held) > 1 and sum(factor.r.size for factor in held) > WAITING:
                held[:] = [merge(held)]
    return {part: merge(held) if held[1:] else held[0] for part, held in waiting.items()}


def merge(factors: Sequence[Factor]) -> Factor:
    """Return the factor of a union of rows, whose scatter is that of its parts and their means."""
    first, weights = factors[0], np.array([factor.weight for factor in factors])
    means = np.array([factor.mean_from(first) for factor in factors])
    shift = weights @ means / weights.sum()
    between = np.sqrt(weights)[:, None] * (means - shift)
    r = _triangle(np.vstack([*(factor.r for factor in factors), between]))
    rows = sum(factor.rows for factor in factors)
    return Factor(r, first.origin, first.offset + shift, rows, float(weights.sum()))


def _factor(rows: Rows, intercept: bool, quick: bool) -> Factor:
    weight = float(rows.weights.sum())
    zero = np.zeros(rows.values.shape[1])
    origin = rows.values[0].copy() if intercept else zero
    centred = np.subtract(rows.values, origin, order="F")
    offset = rows.weights @ centred / weight if intercept else zero
    centred -= offset
    centred *= np.sqrt(rows.weights)[:, None]
    r = _by_cholesky(centred) if quick else None
    return Factor(_triangle(centred) if r is None else r, origin, offset, len(rows), weight)


def _by_cholesky(tall: Array) -> Array | None:
    """Return R by two rounds of Cholesky QR, unless the columns are too near to dependent.

    The first round leaves Q orthogonal to about cond²·ε, and the second restores all its digits.
    """
    lengths = np.sqrt((gram := tall.T @ tall).diagonal())
    if len(tall) < 4 * len(gram) or not (varies := lengths > 0).any():
        return None
    scaled = gram[np.ix_(varies, varies)] / np.outer(lengths[varies], lengths[varies])
    first, failed = lapack.dpotrf(scaled, clean=1)
    if failed:
        return None
    inverse = lapack.dtrtri(first)[0]
    if not np.linalg.norm(first) * np.linalg.norm(inverse) < SAFE_CONDITION:
        return None
    q = (tall if varies.all() else tall[:, varies]) @ (inverse / lengths[varies, None])
    r = np.zeros((len(first), len(gram)))
    r[:, varies] = lapack.dpotrf(q.T @ q, clean=1)[0] @ first * lengths[varies]
    return r


def _triangle(matrix: Array) -> Array:
    height, width = matrix.shape
    if height <= width:
        return matrix
    # `dgeqrt` and `np.linalg.qr` hold the GIL, and would leave the second thread idle. Without
    # this much workspace, LAPACK falls back on an unblocked QR.
    packed, *_ = lapack.dgeqrf(matrix, lwork=64 * width, overwrite_a=True)
    return np.triu(packed[:width])

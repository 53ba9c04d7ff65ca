"""The singular value decomposition that every fit and every run of descent works from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack, qr, solve_triangular

from ridgelab.numerics.linear.factor import Factor
from ridgelab.numerics.linear.svd import jacobi_svd, svd
from ridgelab.numerics.rows import Array

EPS = float(np.finfo(float).eps)
LARGE = 500
"""Features from which an SVD is worth sparing."""


@dataclass(frozen=True)
class Spectrum:
    """Z = U·diag(sigma)·vᵀ, where Z is the training matrix as fitted: centred, scaled, weighted.

    Only the components within the numerical rank are kept. `precision` is the relative error that
    rounding leaves in the weakest column of U. All targets share these. Each has a row of
    `projections`, which is Uᵀy, and one of `residuals`, the part of ‖y‖² that nothing explains.
    Whatever is computed from a spectrum is about its `target`.

    `unpenalized` columns are projected out first (Frisch–Waugh–Lovell). Z·`free` is an orthonormal
    basis of them, and their rows of `v` take back what the other columns share with them.
    """

    sigma: Array
    v: Array
    projections: Array
    residuals: Array
    scale: Array
    precision: float
    intercept: bool
    train: Factor
    standardize: bool | Array
    unpenalized: Sequence[int]
    free: Array
    free_projections: Array
    target: int = 0

    @property
    def projection(self) -> Array:
        return self.projections[self.target]

    @property
    def residual(self) -> float:
        return float(self.residuals[self.target])

    @property
    def each(self) -> list["Spectrum"]:
        """The spectrum of each target."""
        return [replace(self, target=target) for target in range(len(self.residuals))]

    @property
    def rank(self) -> int:
        return len(self.sigma)

    @property
    def free_rank(self) -> int:
        return int(self.free.shape[1])

    @property
    def p(self) -> int:
        return len(self.scale)

    @property
    def full_rank(self) -> bool:
        return self.rank + self.free_rank == self.p

    @property
    def spare_rows(self) -> int:
        """The residual degrees of freedom of least squares."""
        return self.train.rows - self.rank - self.free_rank - self.intercept

    def condition(self, lam: float = 0.0, p: int | None = None) -> float:
        """Return the condition number of ZᵀZ + λI, which is infinite if that is singular."""
        zeros = (p or self.p) - self.free_rank - self.rank
        eigenvalues = np.abs(np.pad(self.sigma**2, (0, zeros)) + lam)
        return float(eigenvalues.max() / eigenvalues.min()) if eigenvalues.min() else np.inf

    def in_original_units(self, components: Array) -> Array:
        """Turn weights in the basis V into the coefficients of the features as they were given."""
        return (components @ self.v.T + self.free @ self.free_projections[self.target]) / self.scale

    @property
    def to_u(self) -> Array:
        """The matrix that turns a centred row into its entries in U, and then in the free basis."""
        return np.hstack([self.v / self.sigma, self.free]).T / self.scale

    @property
    def from_u(self) -> Array:
        """The matrix that turns those entries back into the row as it is fitted."""
        factor = self.train.r[:, : self.p]
        return (factor @ self.to_u.T).T @ (factor / self.scale)

    def centred(self, values: Array) -> Array:
        """Centre rows of [X y] as the training rows were."""
        centred = values - self.train.origin
        centred -= self.train.offset
        return centred

    def refitted(self, train: Factor) -> "Spectrum":
        """Decompose other rows by the same rules, to the eight digits that a score needs."""
        rules = self.intercept, self.standardize, self.unpenalized, len(self.residuals)
        quick = bool(self.rank) and self.sigma[-1] > 1e-7 * self.sigma[0]
        return replace(decompose(train, *rules, quick=quick), target=self.target)


def decompose(
    train: Factor,
    intercept: bool,
    standardize: bool | Array,
    unpenalized: Sequence[int] = (),
    targets: int = 1,
    scale: Array | None = None,
    quick: bool = False,
) -> Spectrum:
    """Decompose the training rows, finding the rank in a way that no choice of units affects.

    Each column is divided by its own rounding noise: that of storing it, which grows with its
    distance from zero, and that of the QR. Directions no larger than that noise are dropped.
    """
    x, ys = train.r[:, :-targets], train.r[:, -targets:].T
    lengths = np.linalg.norm(x, axis=0)
    stored = np.hypot(lengths, np.sqrt(train.weight) * train.mean[:-targets])
    noise = EPS * (stored + lengths * (8 + np.sqrt(train.rows)))
    varies = lengths > noise
    if scale is None:
        scale = np.where(varies & standardize, lengths / np.sqrt(train.weight), 1.0)

    is_free, room = np.isin(np.arange(len(scale)), unpenalized) & varies, train.rows - intercept
    taken, strength, mix = _above_noise(x[:, is_free] / noise[is_free], room)
    free = np.zeros((len(scale), len(strength)))
    free[is_free] = mix.T / strength * (scale[is_free] / noise[is_free])[:, None]
    shared, free_projections = taken.T @ x, ys @ taken
    if len(strength):
        x, ys = x - taken @ shared, ys - free_projections @ taken.T
        varies, room = varies & ~is_free, room - len(strength)

    given = x[:, varies], noise[varies], scale[varies], room
    basis, signal, rotation, sigma, right = (quick and _in_one_svd(*given)) or _in_full(*given)
    rank, saturated = len(signal), len(signal) == room
    v = np.zeros((len(scale), rank))
    v[varies] = right
    v -= free @ (shared / scale @ v)

    explained = [basis.T @ y for y in ys]
    left = [np.square(y - basis @ part).sum() for y, part in zip(ys, explained, strict=True)]
    return Spectrum(
        sigma,
        v,
        np.array([rotation.T @ part for part in explained]),
        np.array(left) * (not saturated),
        scale,
        1 / signal[-1] if rank else EPS,
        intercept,
        train,
        standardize,
        unpenalized,
        free,
        free_projections,
    )


def _in_full(x: Array, noise: Array, scale: Array, most: int) -> tuple[Array, ...]:
    """Return a basis of the columns, its strengths over their noise, and their U, σ and V in it."""
    basis, signal, *_ = _clear_of_noise(x / noise, most) or _above_noise(x / noise, most)
    reduced = basis.T @ (x / scale)
    if len(signal) < min(len(noise), most) and _is_graded(reduced):
        directions, reduced = _without_dependent_columns(reduced, noise / scale)
        rotation, sigma, right = _graded_svd(reduced)
        return basis, signal, rotation, sigma, directions @ right
    return basis, signal, *_graded_svd(reduced)


def _in_one_svd(x: Array, noise: Array, scale: Array, most: int) -> tuple[Array, ...] | None:
    """Return the same if every column is far above the loudest noise, and each σ is too or is
    within it."""
    if not x.size:
        return None
    lengths, loudest = np.linalg.norm(x, axis=0) / scale, (noise / scale).max()
    if lengths.min() < (clear := max(1e3 * loudest, 1e-7 * lengths.max())):
        return None
    u, sigma, vt = svd(x / scale)
    rank = min(int((sigma > loudest).sum()), most)
    if not rank or sigma[rank - 1] < clear:
        return None
    return u[:, :rank], sigma[:rank] / loudest, np.eye(rank), sigma[:rank], vt[:rank].T


def _above_noise(columns: Array, most: int) -> tuple[Array, Array, Array]:
    """Return the SVD of columns whose noise is 1, without the components that noise could make."""
    u, signal, vt = svd(columns)
    rank = min(int((signal > np.sqrt(columns.shape[1])).sum()), most)
    return u[:, :rank], signal[:rank], vt[:rank]


def _clear_of_noise(columns: Array, most: int) -> tuple[Array, Array] | None:
    """If a large triangle's inverse shows that it has full rank, spare the SVD that would find it.

    Return its basis, and a lower bound on each singular value.
    """
    width = columns.shape[1]
    if not LARGE <= width <= min(most, len(columns)) or np.tril(columns, -1).any():
        return None
    inverse, failed = lapack.dtrtri(columns[:width])
    with np.errstate(over="ignore"):
        least = 0 if failed else 1 / np.linalg.norm(inverse)
    return (np.eye(len(columns), width), np.full(width, least)) if least > 1e6 else None


def _is_graded(matrix: Array) -> bool:
    lengths = np.linalg.norm(matrix, axis=0)
    return bool(matrix.size and lengths.max() >= 100 * lengths.min())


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
    kept, dependent = order[:rank], order[rank:]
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

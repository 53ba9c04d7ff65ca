"""The singular value decomposition that every fit and every run of descent works from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ridgelab.errors import InputError
from ridgelab.numerics.factor import Factor
from ridgelab.numerics.rank import above_noise, truncated_svd
from ridgelab.numerics.rows import Array
from ridgelab.wording import setting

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


EPS = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Spectrum:
    """Z = U·diag(sigma)·vᵀ, where Z is the training matrix as fitted: centred, scaled, weighted.

    Only the components within the numerical rank are kept. `precision` is the relative error that
    rounding leaves in the weakest column of U. All targets share these. Each has a row of
    `projections`, which is Uᵀy, and one of `residuals`, the part of ‖y‖² that nothing explains.
    Whatever is computed from a spectrum is about its `target`.

    `unpenalized` columns are projected out first (Frisch–Waugh–Lovell). Z·`free` is an orthonormal
    basis of them, and their rows of `v` take back what the other columns share with them.

    `corrections`, if any, are what refinement adds to each target's Uᵀy for least squares.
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
    corrections: Array | None = None

    operator: Array | None = None
    """The L of a penalty λ‖Lw‖². The SVD is then a generalised one, whose Lv are orthonormal."""

    @property
    def projection(self) -> Array:
        """The target's Uᵀy."""
        return self.projections[self.target]

    @property
    def residual(self) -> float:
        """The target's sum of squared errors under least squares."""
        return float(self.residuals[self.target])

    @property
    def each(self) -> list["Spectrum"]:
        """The spectrum of each target."""
        return [replace(self, target=target) for target in range(len(self.residuals))]

    @property
    def rank(self) -> int:
        """The numerical rank of the penalised columns."""
        return len(self.sigma)

    @property
    def free_rank(self) -> int:
        """The numerical rank of the unpenalised columns."""
        return int(self.free.shape[1])

    @property
    def p(self) -> int:
        """The number of features."""
        return len(self.scale)

    @property
    def full_rank(self) -> bool:
        """Whether least squares has a single solution."""
        return self.rank + self.free_rank == self.p

    @property
    def spare_rows(self) -> int:
        """The residual degrees of freedom of least squares."""
        return self.train.rows - self.rank - self.free_rank - self.intercept

    def condition(self, lam: float = 0.0, p: int | None = None) -> float:
        """Return the condition number of ZᵀZ + λI, which is infinite if that is singular.

        `p` is the number of features, if the spectrum is that of a wide table's reduction.
        """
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
        if self.operator is not None:
            plain = decompose(train, self.intercept, self.standardize, targets=len(self.residuals))
            return replace(under_operator(plain, self.operator), target=self.target)
        found = decompose(
            train,
            intercept=self.intercept,
            standardize=self.standardize,
            unpenalized=self.unpenalized,
            targets=len(self.residuals),
            quick=bool(self.rank) and self.sigma[-1] > 1e-7 * self.sigma[0],
        )
        return replace(found, target=self.target)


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
    x = train.r[:, :-targets]
    ys = train.r[:, -targets:].T
    lengths = np.linalg.norm(x, axis=0)
    stored = np.hypot(lengths, np.sqrt(train.weight) * train.mean[:-targets])
    noise = EPS * (stored + lengths * (8 + np.sqrt(train.rows)))
    varies = lengths > noise
    if scale is None:
        scale = np.where(varies & standardize, lengths / np.sqrt(train.weight), 1.0)
    room = train.rows - intercept

    is_free = np.isin(np.arange(len(scale)), unpenalized) & varies
    free_basis, strength, mix = above_noise(x[:, is_free] / noise[is_free], room)
    free = np.zeros((len(scale), len(strength)))
    free[is_free] = mix.T / strength * (scale[is_free] / noise[is_free])[:, None]
    shared = free_basis.T @ x
    free_projections = ys @ free_basis
    if len(strength):
        x = x - free_basis @ shared
        ys = ys - free_projections @ free_basis.T
        varies &= ~is_free
        room -= len(strength)

    found = truncated_svd(x[:, varies], noise[varies], scale[varies], most=room, quick=quick)
    rank = len(found.signal)
    v = np.zeros((len(scale), rank))
    v[varies] = found.v
    v -= free @ (shared / scale @ v)

    explained = [found.basis.T @ y for y in ys]
    residuals = np.zeros(targets)
    if rank < room:  # otherwise least squares interpolates
        for target, part in enumerate(explained):
            residuals[target] = np.square(ys[target] - found.basis @ part).sum()
    return Spectrum(
        sigma=found.sigma,
        v=v,
        projections=np.array([found.rotation.T @ part for part in explained]),
        residuals=residuals,
        scale=scale,
        precision=1 / found.signal[-1] if rank else EPS,
        intercept=intercept,
        train=train,
        standardize=standardize,
        unpenalized=unpenalized,
        free=free,
        free_projections=free_projections,
    )


def under_operator(plain: Spectrum, operator: Array) -> Spectrum:
    """Decompose the same rows for the penalty λ‖Lw‖², where w is on the fitted scale."""
    train = plain.train
    p = plain.p
    penalised, free = coordinates(operator)
    basis = np.hstack([penalised, free])

    def moved(values: Array) -> Array:
        return np.concatenate([values[..., :p] / plain.scale @ basis, values[..., p:]], axis=-1)

    found = decompose(
        replace(train, r=moved(train.r), origin=moved(train.origin), offset=moved(train.offset)),
        intercept=plain.intercept,
        standardize=False,
        unpenalized=range(p, basis.shape[1]),
        targets=len(plain.residuals),
    )
    return replace(
        found,
        v=basis @ found.v,
        free=basis @ found.free,
        scale=plain.scale,
        train=train,
        standardize=plain.standardize,
        unpenalized=(),
        operator=operator,
    )

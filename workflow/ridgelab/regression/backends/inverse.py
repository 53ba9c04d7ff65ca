"""The inverse of the Hessian XᵀVX + diag(penalty), by Cholesky or by conjugate gradients.

Where the linear predictors are those of classes, adding one vector to every class's θ changes no
probability. So only the θ that sum to zero over the classes are meant.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import blas, lapack

from ridgelab.errors import InputError
from ridgelab.numerics.rows import Array
from ridgelab.regression.backends.information import Information, stretches
from ridgelab.regression.families.family import Loss
from ridgelab.wording import setting

MAX_ITERATIONS = 5000
"""Conjugate gradients that need more have met a Hessian that is singular in all but name."""

SMALLEST_HALVED = 64
"""A triangle of up to so many rows is inverted by LAPACK alone, which is then as quick."""

FLOAT32_CONDITION = 1e3
"""Up to this condition number, by traces, float32 keeps four digits of a step or a leverage."""

LEAST_COMPLEMENT = 1e-3
"""Leaving out the only row of a class would take its intercept to −∞. This bounds the step."""

LEAST_ROW_PENALTY = 1e-8
"""Woodbury's identity divides by the penalty, which is raised to this share of the information."""

Operator = Callable[[Array], Array]


@dataclass(frozen=True)
class Inverse(ABC):
    """The inverse Hessian at one point. Every linear predictor has the same `penalty`."""

    information: Information
    penalty: Array

    classes: int
    """The number of the classes that are fitted together, or 1 if each predictor stands alone."""

    def with_penalty(self, penalty: Array) -> Self:
        """Return the inverse at the same point under another penalty."""
        return self if penalty is self.penalty else replace(self, penalty=penalty)

    @abstractmethod
    def solve(self, right: Array) -> Array:
        """Return the product of the inverse with a K × p array."""

    def precondition(self, right: Array) -> Array:
        """Return a cheap approximation of `solve`."""
        return self.solve(right)

    @property
    @abstractmethod
    def lost_df(self) -> Array:
        """What the penalty takes of each feature's one degree of freedom."""

    @property
    def diagonal(self) -> Array:
        """The diagonal of XᵀVX, averaged over the linear predictors."""
        diagonals = np.einsum("kii->ki", self.information.matrices)
        return diagonals.reshape(-1, len(self.penalty)).mean(axis=0)

    @property
    def suits_float32(self) -> bool:
        """Whether the Hessian is conditioned well enough to be summed in float32."""
        return False

    def column(self, predictor: int) -> Array:
        """Return how one predictor's θ moves with each predictor's gradient, as K × p × p."""
        raise NotImplementedError

    def left_out(
        self, loss: Loss, x: Array, eta: Array, y: Array, weights: Array
    ) -> tuple[Array, Array]:
        """Return each row's η after one Newton step without it, and its leverage.

        With q = w·xᵀH⁻¹x, the step is q·gradient / (1 − q·curvature) (Rad and Maleki, 2020).
        """
        raise NotImplementedError

    def _centred(self, values: Array) -> Array:
        return values - values.mean(axis=0) if self.classes > 1 else values


@dataclass(frozen=True)
class BlockInverse(Inverse):
    """The inverse that takes each linear predictor alone, which is exact unless they are classes.

    Its information has a matrix for each predictor, or one that they share.
    """

    @cached_property
    def roots(self) -> list[Array]:
        """The triangular T of each matrix, with TᵀT equal to its inverse."""
        return [inverse_root(matrix, self.penalty) for matrix in self.information.matrices]

    def solve(self, right: Array) -> Array:
        sizes = np.abs(right).max(initial=1e-300)  # which float32 could not hold
        right = (self._centred(right) / sizes).astype(self.roots[0].dtype)
        by_root = zip(np.split(right, len(self.roots)), self.roots, strict=True)
        found = np.vstack([own @ root.T @ root for own, root in by_root])
        return self._centred(sizes * found.astype(float))

    @cached_property
    def _inverse_diagonal(self) -> Array:
        return np.mean([np.einsum("ij,ij->j", root, root) for root in self.roots], axis=0)

    @property
    def lost_df(self) -> Array:
        return (self.penalty * self._inverse_diagonal).clip(0, 1)

    @property
    def suits_float32(self) -> bool:
        return bool(self.diagonal.mean() * self._inverse_diagonal.sum() < FLOAT32_CONDITION)

    def column(self, predictor: int) -> Array:
        if self.classes == 1:
            return self._inverses
        shares = np.eye(self.classes)[predictor] - 1 / self.classes
        return self._centred(self._inverses * shares[:, None, None])

    @cached_property
    def _inverses(self) -> Array:
        return np.array([root.T @ root for root in self.roots])

    def left_out(
        self, loss: Loss, x: Array, eta: Array, y: Array, weights: Array
    ) -> tuple[Array, Array]:
        multiply = blas.get_blas_funcs("trmm", dtype=x.dtype)
        reach = np.empty((len(self.roots), len(x)))
        for own, root in zip(reach, self.roots, strict=True):
            root = np.asfortranarray(root, x.dtype)
            for rows in stretches(len(x), x.shape[1]):
                images = multiply(1.0, root, x[rows].T, lower=1)
                own[rows] = np.einsum("ij,ij->j", images, images)
        reach *= weights
        leverages = np.minimum(reach * loss.curvature(eta, y), 1)
        complements = np.maximum(1 - leverages, LEAST_COMPLEMENT if self.classes > 1 else 1e-12)
        return eta + reach * loss.gradient(eta, y) / complements, leverages.mean(axis=0)


@dataclass(frozen=True)
class JointInverse(Inverse):
    """The exact inverse for several classes, whose information is one Kp × Kp matrix."""

    @cached_property
    def blocks(self) -> Array:
        """The inverse, as a K × p × K × p array."""
        count = self.classes
        width = len(self.penalty)
        (matrix,) = self.information.matrices
        # Any curvature will do in the directions that change no probability.
        matrix = matrix + matrix.diagonal().mean() * np.kron(np.ones((count, count)), np.eye(width))
        root = inverse_root(matrix, np.tile(self.penalty, count))
        inverse = self._centred((root.T @ root).reshape(count, width, count, width))
        return self._centred(inverse.transpose(2, 3, 0, 1))

    def solve(self, right: Array) -> Array:
        return np.tensordot(self.blocks, right)

    @property
    def lost_df(self) -> Array:
        return self.penalty * np.einsum("kiki->i", self.blocks) / (self.classes - 1)

    def column(self, predictor: int) -> Array:
        return self.blocks[:, :, predictor]

    def left_out(
        self, loss: Loss, x: Array, eta: Array, y: Array, weights: Array
    ) -> tuple[Array, Array]:
        count = self.classes
        width = x.shape[1]
        by_feature = self.blocks.transpose(1, 0, 2, 3).reshape(width, -1)
        moved = eta.copy()
        leverage = np.empty(len(x))
        for rows in stretches(len(x), count * count * width, least=16):
            images = (x[rows] @ by_feature).reshape(-1, count * count, width)
            reach = (images @ x[rows, :, None]).reshape(-1, count, count)
            reach *= weights[rows, None, None]
            diagonal, coupling = map(np.asarray, loss.hessian(eta[:, rows], y[:, rows]))
            hat = reach * diagonal.T[:, None, :]
            hat -= (reach @ coupling.T[:, :, None]) * coupling.T[:, None, :]
            trace = np.einsum("ikk->i", hat)
            ones = 1 + LEAST_COMPLEMENT * (trace > 0.9)
            complement = np.eye(count) * ones[:, None, None] - hat
            gradients = loss.gradient(eta[:, rows], y[:, rows]).T[:, :, None]
            moved[:, rows] += np.linalg.solve(complement, reach @ gradients)[:, :, 0].T
            leverage[rows] = np.minimum(trace / (count - 1), 1)
        return moved, leverage


@dataclass(frozen=True)
class RowInverse(Inverse):
    """The inverse for fewer rows than features, by Woodbury's identity.

    With Z the n × p weighted rows and P the penalty, H⁻¹ = P⁻¹ − P⁻¹Zᵀ(I + ZP⁻¹Zᵀ)⁻¹ZP⁻¹.
    """

    rows: Array

    @classmethod
    def of(cls, rows: Array, penalty: Array, classes: int) -> "RowInverse":
        """Make the inverse from Z. It never forms the information."""
        return cls(Information(np.empty((0, 0, 0))), penalty, classes, rows.astype(float))

    @cached_property
    def _factors(self) -> tuple[Array, Array]:
        """P^-½, and the B with H⁻¹ = P^-½(I − BᵀB)P^-½."""
        least = LEAST_ROW_PENALTY * np.square(self.rows).sum(axis=0).max() + 1e-300
        roots = np.maximum(self.penalty, least) ** -0.5
        scaled = self.rows * roots
        return roots, inverse_root(scaled @ scaled.T, np.ones(len(scaled))) @ scaled

    def solve(self, right: Array) -> Array:
        roots, half = self._factors
        scaled = self._centred(right) * roots
        return self._centred((scaled - scaled @ half.T @ half) * roots)

    @cached_property
    def lost_df(self) -> Array:
        _, half = self._factors
        return (1 - np.einsum("ij,ij->j", half, half)).clip(0, 1)


def inverse_of(matrix: Array, penalty: Array) -> Inverse:
    """Return the inverse Hessian, given the whole information of θ as one vector."""
    classes = len(matrix) // len(penalty)
    kind = JointInverse if classes > 1 else BlockInverse
    return kind(Information(matrix[None]), penalty, classes)


def inverse_root(information: Array, penalty: Array) -> Array:
    """Return the inverse of the Hessian's lower Cholesky factor, in the information's precision.

    If rounding or separated rows have left the Hessian singular, its diagonal is raised a little.
    """
    (factorise,) = lapack.get_lapack_funcs(("potrf",), (information,))
    size = float(information.diagonal().sum()) / max(len(information), 1) + 1e-280
    for floor in (0, 1e-13, 1e-9, 1e-6, 1e-3, 1):
        hessian = information.T.copy(order="F")
        hessian[np.diag_indices_from(hessian)] += penalty + floor * size
        factor, failed = factorise(hessian, lower=1, clean=1, overwrite_a=1)
        if not failed:
            break
    if len(factor):
        _invert(factor)
    return factor


def _invert(lower: Array) -> None:
    """Invert a triangular matrix in place. LAPACK alone is slower, and would hold the GIL."""
    if len(lower) <= SMALLEST_HALVED:
        (invert,) = lapack.get_lapack_funcs(("trtri",), (lower,))
        lower[:], _ = invert(lower, lower=1)
        return
    half = len(lower) // 2
    first = lower[:half, :half]
    second = lower[half:, half:]
    _invert(first)
    _invert(second)
    lower[half:, :half] = -second @ (lower[half:, :half] @ first)


def conjugate_gradients(
    hessian: Operator,
    precondition: Operator,
    right: Array,
    absolute: Array | float = 0.0,
    relative: float = 0.0,
    joint: bool = False,
) -> Array:
    """Solve H·v = `right` for each row of `right`, or for all as one system if they are `joint`.

    A residual r has the energy rᵀM⁻¹r, where M is the preconditioner. The solve ends when that is
    at most `absolute`, or has fallen to a `relative` share of what it was.
    """

    def inner(one: Array, other: Array) -> Array:
        by_row = np.einsum("ij,ij->i", one, other)
        return by_row.sum(keepdims=True) if joint else by_row

    def ratio(above: Array, below: Array) -> Array:
        return np.divide(above, below, out=np.zeros(len(above)), where=below > 0)[:, None]

    residual = right.copy(order="K")
    search = precondition(residual)
    solution = np.zeros_like(search)
    energy = inner(residual, search)
    enough = np.maximum(absolute, relative * energy)
    for _ in range(MAX_ITERATIONS):
        if (energy <= enough).all():
            return solution
        image = hessian(search)
        step = ratio(energy, inner(search, image))
        if not step.any():  # rounding has left no curvature
            return solution
        solution += step * search
        residual -= step * image
        preconditioned = precondition(residual)
        last_energy = energy
        energy = inner(residual, preconditioned)
        search = preconditioned + ratio(energy, last_energy) * search
    raise InputError(
        f"The fit did not converge in {MAX_ITERATIONS:,} iterations of conjugate gradients. Its "
        "penalty is too small for columns that nearly repeat each other, or that separate the "
        f"rows. Raise {setting('ridge.select')}, or list fewer in {setting('ridge.unpenalized')}."
    )

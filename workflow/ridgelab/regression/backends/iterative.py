"""The back end for sparse features, whose Hessian is only multiplied with, and never formed."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ridgelab.numerics.rows import Array
from ridgelab.regression.backends.backend import Point
from ridgelab.regression.backends.in_memory import FORCING, InMemory
from ridgelab.regression.backends.information import Information
from ridgelab.regression.backends.inverse import Inverse, conjugate_gradients, inverse_root
from ridgelab.regression.backends.sparse_matrix import SparseMatrix

SMALL = 300_000
"""A matrix of fewer values is solved to all its digits."""

FINEST_IF_SMALL = 1e-22
FINEST = 1e-12
ROUGHEST = 1e-6
"""These bound the share of J that a solve leaves to be gained."""

LOOSENESS = 5.0
"""A step of a rough fit may leave this many times its tolerance, as a share of its gain."""

PROBED_VALUES = 1_000_000
"""A matrix of fewer values gets more probes and draws, as many as cost the same."""

PROBED_FEATURES = 64_000
"""Probes times features need not exceed this, since a sum over many features averages them too."""

PROBES = (4, 32)
DRAWS = (16, 128)
"""The fewest and the most."""

DF_ERROR = 0.02
"""A probe is solved until it is off by this many degrees of freedom, or by a share of the width."""

DRAW_ERROR = 0.05
"""A draw is solved until its error is at most this share of any coefficient's variance."""

AT_ONCE = 4
"""The kernels multiply so many vectors in one pass."""


@dataclass(frozen=True, kw_only=True)
class Iterative(InMemory):
    """Rows of sparse features, after any dense ones. Each step is by conjugate gradients."""

    is_factorised = False
    max_steps = 100

    x: SparseMatrix

    @property
    def width(self) -> int:
        return self.x.width

    @property
    def constant(self) -> float:
        return 1.0

    def times(self, theta: Array, rough: bool = False) -> Array:
        return self.x.times(theta)

    def transposed_times(self, by_row: Array, rough: bool = False) -> Array:
        return self.x.transposed_times(by_row)

    def inverse(self, point: Point, penalty: Array, near: Inverse | None) -> "IterativeInverse":
        information = self.shared_information(self.x.dense, point, near)
        if not isinstance(near, IterativeInverse):
            hessian = Hessian(self.x, information, has_intercept=self.intercept is not None)
            return IterativeInverse(information, penalty, self.classes, hessian)
        if information is near.information:
            return near.with_penalty(penalty)
        hessian = Hessian(self.x, information, near.hessian.has_intercept)
        return IterativeInverse(information, penalty, self.classes, hessian, near.probes)

    def exact_inverse(self, point: Point, penalty: Array, near: Inverse | None = None) -> Inverse:
        return self.inverse(point, penalty, near)

    def direction(self, point: Point, inverse: Inverse, gradient: Array, tolerance: float) -> Array:
        assert isinstance(inverse, IterativeInverse)
        objectives = self.deviances(point) + np.square(point.theta) @ inverse.penalty
        rounding = 1e-28 * (np.square(point.state) @ self.weights).sum()
        finest = FINEST_IF_SMALL if self.x.size < SMALL else FINEST
        least = finest * objectives + rounding
        if self.loss.is_joint:
            return self.joint_direction(point, inverse, gradient, least.sum())
        if not self.loss.is_quadratic:
            return inverse.solve(-gradient, least, max(FORCING, LOOSENESS * tolerance))
        # There is no further step. Even a short one must be solved, or a path would stand still.
        offered = np.vecdot(gradient, inverse.precondition(gradient))
        enough = np.minimum(min(tolerance**2, ROUGHEST) * objectives, FORCING * offered)
        return inverse.solve(-gradient, np.maximum(enough, least), relative=0.0)


@dataclass(frozen=True)
class Hessian:
    """XᵀVX by its blocks, of which `information` is that of the dense columns."""

    x: SparseMatrix
    information: Information
    has_intercept: bool

    @property
    def curvatures(self) -> Array:
        """The diagonal of V."""
        return np.asarray(self.information.curvatures)[0]

    @cached_property
    def factorised(self) -> Array:
        """The block that is cheap to factorise: the dense columns', or all of a narrow matrix."""
        (dense,) = self.information.matrices
        if not self.x.is_narrow:
            return dense.astype(float)
        return np.block(
            [[dense, self._across.T], [self._across, self.x.sparse_gram(self.curvatures)]]
        )

    @cached_property
    def sparse_diagonal(self) -> tuple[Array, Array]:
        """Each sparse column's mean, if there is an intercept, and its sum of squares about it."""
        sums, squares = self._moments
        means = sums / self.curvatures.sum() * self.has_intercept
        return means, np.maximum(squares - means * sums, 1e-9 * squares)

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        return self.x.sparse_moments(self.curvatures)

    @cached_property
    def _across(self) -> Array:
        if self.has_intercept and self.x.split == 1:  # the only dense column is the constant
            return self._moments[0][:, None]
        return self.x.across(self.curvatures)

    def times(self, vectors: Array) -> Array:
        """Multiply vectors by the Hessian, where possible without reading the dense columns."""
        x = self.x
        if x.is_narrow:
            return vectors @ self.factorised
        if x.split > 1 and x.rest.width > len(x):
            return x.transposed_times(self.curvatures * x.times(vectors))
        of_dense = vectors[:, : x.split]
        of_sparse = vectors[:, x.split :]
        product = np.empty(vectors.shape, order="F")
        product[:, : x.split] = of_dense @ self.factorised + of_sparse @ self._across
        product[:, x.split :] = x.sparse_gram_times(of_sparse, self.curvatures)
        product[:, x.split :] += (self._across @ of_dense.T).T
        return product


@dataclass(frozen=True)
class IterativeInverse(Inverse):
    """Solves by conjugate gradients, and estimates the rest from solves with random vectors."""

    hessian: Hessian

    probes: list[Array] = field(default_factory=list)
    """The latest solutions for `lost_df`, from which those of a nearby Hessian start."""

    def solve(self, right: Array, absolute: Array | float = 0.0, relative: float = 1e-6) -> Array:
        found = conjugate_gradients(
            self._times, self._approximate, self._centred(right), absolute, relative
        )
        return self._centred(found)

    def precondition(self, right: Array) -> Array:
        return self._centred(self._approximate(self._centred(right)))

    @property
    def diagonal(self) -> Array:
        return np.append(self.information.matrices[0].diagonal(), self.hessian.sparse_diagonal[1])

    @cached_property
    def lost_df(self) -> Array:
        """The diagonal of √Λ·H⁻¹·√Λ, by Hutchinson's estimate: u·√Λ·H⁻¹·√Λ·u for random signs u.

        The factorised block's own inverse is known, so only the difference from it is estimated.
        For the other features, only the sums over many are precise.
        """
        root = self._root
        known = len(root)
        exact = self.penalty[:known] * np.einsum("ij,ij->j", root, root)
        if known == len(self.penalty):
            return exact.clip(0, 1)

        width = len(self.penalty)
        shape = width, min(self._count(*PROBES), max(PROBED_FEATURES // width, PROBES[0]))
        right = np.sqrt(self.penalty) * np.random.RandomState(0).choice([-1.0, 1.0], shape).T
        solutions = self.probes[0] if self.probes else np.zeros_like(right)
        enough = DF_ERROR + 1e-5 * len(self.penalty)
        residual = right - self._times(solutions)
        solutions = solutions + conjugate_gradients(
            self._times, self._approximate, residual, enough
        )
        self.probes[:] = [solutions]

        lost = (right * solutions).mean(axis=0)
        of_block = right[:, :known] * (right[:, :known] @ root.T @ root)
        lost[:known] += exact - of_block.mean(axis=0)
        return lost

    def draws(self, with_prior: bool, shifts: Array) -> Array:
        """Return R, with a row for each draw, where RᵀR estimates θ's covariance at dispersion 1.

        Each is how the fit would move with other noise and, `with_prior`, other true coefficients.
        `shifts` are the variances of any further noise in each row's η.
        """
        random = np.random.default_rng(0)
        curvatures = self.hessian.curvatures
        noise = curvatures * (1 + curvatures * shifts)

        def signed(variances: Array) -> Array:
            bits = random.integers(2, size=(len(variances), AT_ONCE), dtype=np.int8)
            return np.sqrt(variances) * (1.0 - 2 * bits).T

        found = []
        for _ in range(self._count(*DRAWS) // AT_ONCE):
            right = self.hessian.x.transposed_times(signed(noise))
            if with_prior:
                right += signed(self.penalty)
            found.append(conjugate_gradients(self._times, self._approximate, right, DRAW_ERROR))
        return np.vstack(found) / np.sqrt(AT_ONCE * len(found))

    def _count(self, fewest: int, most: int) -> int:
        return int(np.clip(fewest * PROBED_VALUES // self.hessian.x.size, fewest, most))

    def _times(self, vectors: Array) -> Array:
        return self.hessian.times(vectors) + self.penalty * vectors

    @cached_property
    def _root(self) -> Array:
        block = self.hessian.factorised
        return inverse_root(block, self.penalty[: len(block)])

    @cached_property
    def _reciprocals(self) -> Array:
        diagonal = self.hessian.sparse_diagonal[1] + self.penalty[self.hessian.x.split :]
        return np.divide(1, diagonal, out=np.zeros(len(diagonal)), where=diagonal > 0)

    def _approximate(self, right: Array) -> Array:
        """Invert the factorised block exactly, and each other column alone, as if centred."""
        known = len(self._root)
        found = np.empty(right.shape, order="F")
        found[:, :known] = right[:, :known] @ self._root.T @ self._root
        if known < len(self.penalty):
            means, _ = self.hessian.sparse_diagonal
            found[:, known:] = self._reciprocals * (
                right[:, known:] - (means[:, None] * right[:, 0]).T
            )
            found[:, 0] -= found[:, known:] @ means
        return found

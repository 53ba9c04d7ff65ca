"""The Hessian of a loss with one or more linear predictors a row, and its inverse.

θ has a row for each predictor. Adding one vector to every class's θ changes no probability, so with
several predictors only θ that sum to zero over them are meant.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag

from ridgelab.numerics.glm.newton import inverse_root
from ridgelab.numerics.loss import Loss
from ridgelab.numerics.rows import Array

BLOCK = 2_000_000
"""Values of the largest array that is made for some rows at once."""

LEAST_COMPLEMENT = 1e-3
"""Leaving out the only row of a class would take its intercept to −∞. This bounds the step."""


def centred(values: Array) -> Array:
    """Take the mean over several predictors from each."""
    return values - values.mean(axis=0) if len(values) > 1 else values


def _stretches(rows: int, width: int) -> list[slice]:
    step = max(BLOCK // width, 16)
    return [slice(start, start + step) for start in range(0, rows, step)]


def information_by_predictor(x: Array, curvatures: Array) -> Array:
    """Return XᵀVX for each row of `curvatures`, which holds the weights too."""
    total = np.zeros((len(curvatures), x.shape[1], x.shape[1]))
    for rows in _stretches(len(x), 8 * x.shape[1]):
        for own, roots in zip(total, np.sqrt(curvatures[:, rows]).astype(x.dtype), strict=True):
            weighted = x[rows] * roots[:, None]
            own += weighted.T @ weighted
    return total


def joint_information(loss: Loss, x: Array, eta: Array, y: Array, weights: Array) -> Array:
    """Return half the Hessian of the deviance, in θ as one vector."""
    count, width = len(eta), x.shape[1]
    diagonal, coupling = loss.hessian(eta, y)
    total = block_diag(*information_by_predictor(x, weights * diagonal))
    if coupling is not None:
        for rows in _stretches(len(x), count * width):
            scaled = (coupling[:, rows] * np.sqrt(weights[rows])).T
            products = (scaled[:, :, None] * x[rows, None, :]).reshape(len(scaled), -1)
            total -= products.T @ products
    return total


@dataclass(frozen=True)
class Inverse(ABC):
    """The inverse of the information plus a diagonal `penalty`, which every predictor has alike."""

    information: Array
    penalty: Array

    @abstractmethod
    def times(self, vector: Array) -> Array:
        """Return its product with something of the shape of θ."""

    @abstractmethod
    def column(self, predictor: int) -> Array:
        """Return how one predictor's θ answers a pull on each predictor: a matrix for each."""

    @abstractmethod
    def left_out(
        self, loss: Loss, x: Array, eta: Array, y: Array, weights: Array
    ) -> tuple[Array, Array]:
        """Return each row's η after one Newton step without it, and its leverage."""

    @property
    @abstractmethod
    def own_blocks(self) -> Array:
        """Each predictor's block of the diagonal."""

    @property
    def df(self) -> Array:
        """The degrees of freedom of each entry of θ."""
        count = len(self.own_blocks)
        free = (count - 1) / count if count > 1 else 1
        return free - np.einsum("kii->ki", self.own_blocks) * self.penalty


@dataclass(frozen=True)
class ExactInverse(Inverse):
    """It takes the result of `joint_information`."""

    @cached_property
    def blocks(self) -> Array:
        """The inverse, of the shape of θ twice."""
        width = len(self.penalty)
        count = len(self.information) // width
        information = self.information
        if count > 1:  # any curvature will do in the directions that mean nothing
            size = information.diagonal().mean()
            information = information + size * np.kron(np.ones((count, count)), np.eye(width))
        root = inverse_root(information, np.tile(self.penalty, count))
        inverse = centred((root.T @ root).reshape(count, width, count, width))
        return centred(inverse.transpose(2, 3, 0, 1))

    @property
    def own_blocks(self) -> Array:
        return np.einsum("kikj->kij", self.blocks)

    def times(self, vector: Array) -> Array:
        return np.tensordot(self.blocks, vector)

    def column(self, predictor: int) -> Array:
        return self.blocks[:, :, predictor]

    def left_out(
        self, loss: Loss, x: Array, eta: Array, y: Array, weights: Array
    ) -> tuple[Array, Array]:
        count, width = len(eta), x.shape[1]
        by_feature = self.blocks.transpose(1, 0, 2, 3).reshape(width, -1)
        moved = eta.copy()
        leverage = np.empty(len(x))
        for rows in _stretches(len(x), count * count * width):
            images = (x[rows] @ by_feature).reshape(-1, count * count, width)
            reach = (images @ x[rows, :, None]).reshape(-1, count, count)
            reach *= weights[rows, None, None]
            diagonal, coupling = loss.hessian(eta[:, rows], y[:, rows])
            hat = reach * diagonal.T[:, None, :]
            if coupling is not None:
                hat -= (reach @ coupling.T[:, :, None]) * coupling.T[:, None, :]
            pull = reach @ loss.gradient(eta[:, rows], y[:, rows]).T[:, :, None]
            trace = np.einsum("ikk->i", hat)
            complement = np.eye(count) * (1 + LEAST_COMPLEMENT * (trace > 0.9))[:, None, None] - hat
            step = pull / complement if count == 1 else np.linalg.solve(complement, pull)
            moved[:, rows] += step[:, :, 0].T
            leverage[rows] = np.minimum(trace / max(count - 1, 1), 1)
        return moved, leverage


@dataclass(frozen=True)
class BlockInverse(Inverse):
    """It takes each predictor alone, from `information_by_predictor`. That costs far less."""

    @cached_property
    def roots(self) -> Array:
        """For each predictor, the triangular T with TᵀT equal to its inverse."""
        return np.array([inverse_root(own, self.penalty) for own in self.information])

    @cached_property
    def inverses(self) -> Array:
        """Each predictor's."""
        return self.roots.transpose(0, 2, 1) @ self.roots

    @property
    def own_blocks(self) -> Array:
        count = len(self.inverses)
        return self.inverses * (count - 1) / count

    def times(self, vector: Array) -> Array:
        return centred((self.inverses @ centred(vector)[:, :, None])[:, :, 0])

    def column(self, predictor: int) -> Array:
        count = len(self.inverses)
        shares = np.eye(count)[predictor] - 1 / count
        return centred(self.inverses * shares[:, None, None])

    def left_out(
        self, loss: Loss, x: Array, eta: Array, y: Array, weights: Array
    ) -> tuple[Array, Array]:
        reach = np.empty_like(eta)
        for rows in _stretches(len(x), 8 * x.shape[1]):
            for own, root in zip(reach, self.roots.astype(x.dtype), strict=True):
                images = x[rows] @ root.T
                own[rows] = np.einsum("ij,ij->i", images, images)
        reach *= weights
        leverages = np.minimum(reach * loss.curvature(eta, y), 1)
        steps = reach * loss.gradient(eta, y) / np.maximum(1 - leverages, LEAST_COMPLEMENT)
        return eta + steps, leverages.mean(axis=0)

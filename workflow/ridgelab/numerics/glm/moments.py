"""A loss over more rows than memory holds: its value and derivatives from one pass."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ridgelab.numerics.glm.hessians import ExactInverse, joint_information
from ridgelab.numerics.loss import Loss
from ridgelab.numerics.rows import TEST, Array

CONVERGED = 1e-7
"""The root mean square change in η, after which the next would be lost in rounding."""


@dataclass(frozen=True)
class Block:
    """Some rows in the orthonormal basis. `y` has a row for each linear predictor."""

    x: Array
    y: Array
    weights: Array
    offsets: Array
    parts: Array


@dataclass(frozen=True)
class Moments:
    """Sums over some rows at one θ. They give the deviance's quadratic model around it."""

    weight: float
    deviance: float
    squares: float
    """The squared errors of the predictions."""

    gradient: Array
    information: Array

    scatter: Array
    """That of the rows' own gradients."""

    def __add__(self, other: "Moments") -> "Moments":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Moments(*(mine + theirs for mine, theirs in pairs))

    def deviance_after(self, move: Array) -> float:
        """Return the model's deviance after θ has moved."""
        flat = move.ravel()
        return float(self.deviance + (2 * self.gradient.ravel() + self.information @ flat) @ flat)

    def newton_step(self, theta: Array, penalty: Array) -> tuple[Array, ExactInverse]:
        """Return the move to the model's minimum under a penalty, and the inverse Hessian."""
        inverse = ExactInverse(self.information, penalty)
        return -inverse.times(self.gradient + penalty * theta), inverse


def moments_by_part(
    loss: Loss, blocks: Iterable[Block], theta: Array, by_fold: bool, with_scatter: bool
) -> dict[int, Moments]:
    """Pass over the rows. Unless `by_fold`, all the training rows count as the first fold."""
    totals: dict[int, Moments] = {}
    for block in blocks:
        parts = block.parts if by_fold else np.minimum(block.parts, 0)
        every_eta = theta @ block.x.T + block.offsets
        for part in np.unique(parts).tolist():
            rows = parts == part
            x, eta, y, weights = (
                block.x[rows],
                every_eta[:, rows],
                block.y[:, rows],
                block.weights[rows],
            )
            pulls = weights * loss.gradient(eta, y)
            scatter = np.zeros(0)
            if with_scatter:
                each = (pulls.T[:, :, None] * x[:, None, :]).reshape(len(x), -1)
                scatter = each.T @ each
            found = Moments(
                weight=float(weights.sum()),
                deviance=float(loss.deviance(eta, y).sum(axis=0) @ weights),
                squares=float(np.square(y - loss.mean(eta)).sum(axis=0) @ weights),
                gradient=pulls @ x,
                information=joint_information(loss, x, eta, y, weights),
                scatter=scatter,
            )
            totals[part] = totals[part] + found if part in totals else found
    return totals


def of_training(by_part: dict[int, Moments]) -> Moments:
    """Add up the folds."""
    first, *others = (moments for part, moments in sorted(by_part.items()) if part != TEST)
    return sum(others, first)


def minimise(
    measure: Callable[[Array], dict[int, Moments]], start: Array, penalty: Array, most_passes: int
) -> tuple[Array, dict[int, Moments]] | None:
    """Return the θ that minimises J, with the moments of the last pass, or None if it runs away."""
    theta = start
    move = np.zeros_like(start)
    least = np.inf
    for _ in range(most_passes):
        by_part = measure(theta + move)
        training = of_training(by_part)
        cost = training.deviance + (np.square(theta + move) @ penalty).sum()
        if not cost <= least * (1 + 1e-12):
            move = move / 2
            continue
        least = cost
        theta = theta + move
        move, _ = training.newton_step(theta, penalty)
        if np.linalg.norm(move) < CONVERGED * np.sqrt(training.weight):
            return theta + move, by_part
    return None

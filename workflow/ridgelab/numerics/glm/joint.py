"""Minimise deviance + λ‖w‖² where a row has a linear predictor for each class.

The Hessian is too large to factor at every step. So each Newton step is solved by conjugate
gradients, with each class's own block of it as the preconditioner.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ridgelab.errors import InputError
from ridgelab.numerics.glm.design import GlmDesign
from ridgelab.numerics.glm.hessians import (
    BlockInverse,
    ExactInverse,
    Inverse,
    information_by_predictor,
    joint_information,
)
from ridgelab.numerics.rows import Array

MOST_STEPS = 200
MOST_INNER_STEPS = 50
LONGEST_STEP = 10

TIGHT = 1e-9
LOOSE = 3e-3
"""The change in any row's η at which a fit has converged: to be used, or only to be scored."""

INTERCEPT_PENALTY = 1e-9
"""It keeps finite the intercept of a class that the rows lack, and moves no other."""

LARGEST_EXACT = 3000
"""The Hessian of more unknowns is never formed."""


@dataclass(frozen=True)
class JointSolution:
    """A fit to some rows, whose y is each one's class. θ and η have a row for each class."""

    rows: GlmDesign
    lam: float
    theta: Array
    eta: Array

    @cached_property
    def y(self) -> Array:
        """A row for each class, which is 1 where it is the row's."""
        return indicators(self.rows, len(self.theta))

    @cached_property
    def by_class(self) -> Array:
        """Each class's own block of the information. It needs few digits."""
        curvatures = self.rows.weights * self.rows.loss.curvature(self.eta, self.y)
        return information_by_predictor(self.rows.x_in_float32, curvatures)

    def inverse(self, affordable: float) -> Inverse:
        """Return the inverse Hessian: exactly if that takes at most so many operations."""
        rows = self.rows
        penalty = penalty_of(rows, self.lam)
        if self.theta.size > LARGEST_EXACT or len(rows.x) * self.theta.size**2 > affordable:
            return BlockInverse(self.by_class, penalty)
        information = joint_information(rows.loss, rows.x, self.eta, self.y, rows.weights)
        return ExactInverse(information, penalty)

    def left_out(self, inverse: Inverse) -> tuple[Array, Array]:
        """Return each row's η after one Newton step without it, and its leverage."""
        rows = self.rows
        x = rows.x_in_float32 if isinstance(inverse, BlockInverse) else rows.x
        return inverse.left_out(rows.loss, x, self.eta, self.y, rows.weights)


def indicators(rows: GlmDesign, classes: int) -> Array:
    """Return a row for each class, which is 1 where it is the row's."""
    return (rows.y == np.arange(classes)[:, None]).astype(float)


def penalty_of(rows: GlmDesign, lam: float) -> Array:
    """Return the diagonal that λ adds to each class's Hessian."""
    return lam * rows.penalty + INTERCEPT_PENALTY / rows.weights.sum()


def mean_deviance(rows: GlmDesign, eta: Array) -> float:
    """Return it over some rows, which is NaN if there are none."""
    if not len(rows.y):
        return np.nan
    deviances = rows.loss.deviance(eta, indicators(rows, len(eta))).sum(axis=0)
    return float(np.average(deviances, weights=rows.weights))


def null(rows: GlmDesign, classes: int) -> JointSolution:
    """Return the fit with only intercepts."""
    theta = np.zeros((classes, rows.x.shape[1]))
    if rows.has_intercept:
        shares = indicators(rows, classes) @ rows.weights / rows.weights.sum()
        theta[:, -1] = rows.loss.link(shares) / rows.to_coefficients[-1, 0]
    return JointSolution(rows, np.inf, theta, theta @ rows.x.T)


def solve(
    rows: GlmDesign, lam: float, start: Array, by_class: Array, tolerance: float = TIGHT
) -> JointSolution:
    """Fit some rows at one λ, from a θ and from the blocks of the information of a fit nearby."""
    loss = rows.loss
    penalty = penalty_of(rows, lam)
    preconditioner = BlockInverse(by_class, penalty)
    y = indicators(rows, len(start))
    theta = start
    eta = theta @ rows.x.T

    def cost(theta: Array, eta: Array) -> float:
        return float(loss.deviance(eta, y).sum(axis=0) @ rows.weights + (theta**2 @ penalty).sum())

    now = cost(theta, eta)
    for count in range(MOST_STEPS):
        gradient = (rows.weights * loss.gradient(eta, y)) @ rows.x + penalty * theta
        direction = _newton_direction(rows, loss.hessian(eta, y), penalty, gradient, preconditioner)
        change = direction @ rows.x.T
        # A class that the rows lack would go on falling, long after that has ceased to matter.
        size = float(np.abs(change * (loss.mean(eta) > 1e-9)).max())
        step = min(1.0, LONGEST_STEP / (np.abs(change).max() or 1))
        while (
            then := cost(theta + step * direction, eta + step * change)
        ) > now and size * step > 0.01:
            step /= 2
        theta = theta + step * direction
        eta = eta + step * change
        now = then
        if size <= tolerance:
            return JointSolution(rows, lam, theta, eta)
        if count % 4 == 3:
            preconditioner = BlockInverse(JointSolution(rows, lam, theta, eta).by_class, penalty)
    raise InputError(
        f"At λ = {lam:g} the fit does not converge, since some columns tell classes apart. Use a "
        "larger λ, or leave fewer columns unpenalised."
    )


def _newton_direction(
    rows: GlmDesign,
    hessian: tuple[Array, Array | None],
    penalty: Array,
    gradient: Array,
    preconditioner: Inverse,
) -> Array:
    """Solve for Newton's step by conjugate gradients, to a thirtieth of the gradient.

    That needs few digits, so its products are in float32. The next gradient corrects for them.
    """
    x = rows.x_in_float32
    diagonal, coupling = (np.asarray(each, np.float32) for each in hessian)
    weights = rows.weights.astype(np.float32)
    size = np.abs(gradient).max() or 1

    direction = np.zeros_like(gradient)
    residual = -gradient / size
    search = preconditioned = preconditioner.times(residual)
    first = energy = float(np.vdot(residual, preconditioned))
    for _ in range(MOST_INNER_STEPS):
        if energy <= 1e-3 * first:
            break
        change = search.astype(np.float32) @ x.T
        bent = diagonal * change - coupling * (coupling * change).sum(axis=0)
        image = (weights * bent) @ x + penalty * search
        curvature = float(np.vdot(search, image))
        if curvature <= 0:
            break
        direction += energy / curvature * search
        residual = residual - energy / curvature * image
        preconditioned = preconditioner.times(residual)
        last, energy = energy, float(np.vdot(residual, preconditioned))
        search = preconditioned + energy / last * search
    return size * direction

"""Newton's method, which fits every family on every back end, and its update of the penalties.

A block's coefficients are taken to be normal with the variance φ/λ. The restricted likelihood is
then stationary where λ = φ·df/‖θ‖², with df the block's share of the trace of the hat matrix.
Iterating that equation is MacKay's (1992) update, which Wood and Fasiolo (2017) extend to other
families.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ridgelab.numerics.rows import Array
from ridgelab.regression.backends.backend import Backend, NewtonLine, Point
from ridgelab.regression.backends.in_memory import InMemory
from ridgelab.regression.backends.inverse import Inverse

TIGHT = 1e-10
"""A fit that is to be used has converged when a step changes no linear predictor by more."""

FINE = 1e-7
"""The same for a fit that is only to be scored. An optimum of λ then keeps six digits."""

ROUGH = 3e-3
"""The same on many rows, where what that last step leaves averages out in a score."""

SHORT_STEP = 0.1
"""A step that changes no linear predictor by more than this cannot overshoot by much."""

Tuner = Callable[[Point, Array, Inverse], Inverse]
"""Changes the penalty of an inverse Hessian, given the point and the deviance's gradient there."""


@dataclass(frozen=True)
class Solution:
    """Where Newton's method ended."""

    point: Point

    inverse: Inverse
    """The inverse Hessian of the last step, which has the last penalty."""

    divergence: Array | None = None
    """The direction in which θ was still moving, if it did not converge."""

    @property
    def theta(self) -> Array:
        """The K × p coefficients."""
        return self.point.theta

    @property
    def diverged(self) -> bool:
        """Whether J seems to have no minimum."""
        return self.divergence is not None


def minimize(
    backend: Backend,
    penalty: Array,
    start: Array | None = None,
    near: Inverse | None = None,
    tolerance: float = TIGHT,
    least_gain: float = 0.0,
    tuner: Tuner | None = None,
    max_steps: int | None = None,
) -> Solution:
    """Minimise J(θ) = deviance + Σ penalty·θ² over the back end's fitted rows.

    It begins at `start`, and with the Hessian of a fit `near` by if there is one. It ends when a
    step moves η by at most the `tolerance`, or saves under `least_gain` as a share of the deviance.
    Squared error takes one step. A `tuner` may change the penalty before each step.
    """
    point = backend.at(backend.start() if start is None else start, tolerance)
    inverse = near
    last_size = np.inf
    futile_steps = 0
    limit = backend.max_steps if penalty.any() else backend.max_steps_without_penalty

    for _ in range(max_steps or limit):
        inverse = backend.inverse(point, penalty, inverse)
        gradient = backend.gradient(point)
        if tuner:
            inverse = tuner(point, gradient, inverse)
            penalty = inverse.penalty
        gradient = gradient + penalty * point.theta
        direction = backend.direction(point, inverse, gradient, tolerance)
        line = backend.line(point, direction, tolerance)
        if backend.loss.is_quadratic:
            return Solution(line.point(1.0), inverse)

        gain = -float(np.vdot(gradient, direction))
        restraint = float((np.square(direction) @ penalty).sum())
        point = line.point(_step_length(line, gain, restraint))

        is_rounding = last_size / 2 < line.size < 1e-6
        is_enough = least_gain and gain < least_gain * _ordinary_deviance(backend, point)
        if line.size <= tolerance or is_rounding or is_enough:
            return Solution(point, inverse)

        # Where rows are separated, J stops falling while whole steps keep their length.
        is_long = line.size > SHORT_STEP
        futile_steps = futile_steps + 1 if is_long and gain < 1e-11 * backend.mean_weight else 0
        is_free = is_long and not penalty.all() and restraint <= 1e-3 * gain
        if is_free and (futile_steps > 3 or (not penalty.any() and line.separates)):
            break
        last_size = line.size
    assert inverse is not None
    return Solution(point, inverse, divergence=direction)


def _ordinary_deviance(backend: Backend, point: Point) -> float:
    """Return the deviance. Wild rows may make most of a robust one, whose scale says more."""
    deviance = float(backend.deviances(point).sum())
    loss = backend.loss
    return min(deviance, backend.weight * loss.unit**2) if loss.is_robust else deviance


def _step_length(line: NewtonLine, gain: float, restraint: float) -> float:
    """Halve a step until the curvature takes back at most 80% of the `gain` that its slope offers.

    `restraint` is the penalty's own curvature along the line.
    """
    if line.size <= SHORT_STEP:
        return 1.0
    step = line.longest_step
    while step * gain > 0 and line.remainder(step) + step**2 * restraint / 2 > 0.8 * step * gain:
        step /= 2
    return step


PRIOR_SPREAD = 5.0
"""The deviation of log λ within a kind of block. It keeps a weak one's λ from following noise."""

LARGEST_MOVE = 4.0
"""The most that log λ changes in one round."""

SETTLED = 0.02
"""The penalties are settled when a round moves under this share of the degrees of freedom."""

LARGE_BLOCK = 50
"""In that share a block counts for at most so many, or one of many levels would hide the rest."""

FREE = -1
"""The block of a feature that has no penalty."""


@dataclass(frozen=True)
class Blocks:
    """Which features share a penalty."""

    of_features: Array
    """Each feature's block, or FREE."""

    kinds: Array
    """A code for each block. Blocks of one kind inform each other's penalties."""

    def sums(self, values: Array) -> Array:
        """Add up a value of each feature, by block."""
        return np.bincount(self.of_features + 1, values, len(self.kinds) + 1)[1:]

    def spread(self, by_block: Array) -> Array:
        """Give each feature its block's value, and a free one 0."""
        return np.append(by_block, 0.0)[self.of_features]


def mackay_moves(blocks: Blocks, penalty: Array, df: Array, squares: Array) -> Array:
    """Return the change in each block's log λ, from each feature's penalty, df and θ²/φ.

    Twice the slope of the log likelihood in log λ is df − λ‖θ‖²/φ. The prior adds a term towards
    the kind's mean of log λ, which joins whichever side of MacKay's ratio keeps it positive.
    """
    widths = blocks.sums(np.ones(len(penalty)))
    is_present = widths > 0
    logs = np.log(np.where(is_present, blocks.sums(penalty) / widths.clip(1), 1))
    means = np.bincount(blocks.kinds, logs) / np.bincount(blocks.kinds, is_present).clip(1)
    prior = 2 * (means[blocks.kinds] - logs) / PRIOR_SPREAD**2
    damping = 2 / PRIOR_SPREAD**2  # without it, the prior alone would overshoot
    above = blocks.sums(df).clip(0) + prior.clip(min=0) + damping
    below = blocks.sums(penalty * squares) - prior.clip(max=0) + damping
    return np.log(above / below).clip(-LARGEST_MOVE, LARGEST_MOVE)


@dataclass(frozen=True)
class PenaltyTuner:
    """Updates the penalties between the steps of Newton's method, on its quadratic model of J.

    Several targets share the penalties, and each has its own dispersion φ.
    """

    backend: InMemory
    blocks: Blocks

    bounds: tuple[Array | float, float]
    """The least and the greatest penalty."""

    max_rounds: int

    copies: float = 1.0
    """How many independent rows each row stands for, on average."""

    tolerance: float = SETTLED

    def __call__(self, point: Point, gradient: Array, inverse: Inverse) -> Inverse:
        """Return the inverse Hessian under the penalties at which the update settles."""
        blocks = self.blocks
        is_penalized = blocks.of_features != FREE
        rows = self.backend.is_fitted.sum() * self.copies
        observed, least = dispersions(self.backend, point, self.copies)
        free_predictors = len(point.theta) - self.backend.loss.is_joint  # classes sum to zero
        last_moves = np.zeros(len(blocks.kinds))
        for _ in range(self.max_rounds):
            penalty = inverse.penalty
            df = 1 - inverse.lost_df
            move = -inverse.solve(gradient + penalty * point.theta)
            theta = point.theta + move
            in_sample = observed
            if self.backend.loss.is_quadratic:  # whose residuals after the move are known exactly
                in_sample = observed - (move * (penalty * theta - gradient)).sum(axis=1) / rows
            variances = np.maximum(in_sample * rows / max(rows - df.sum(), 1.0), least)

            squares = (np.square(theta) / variances[:, None]).sum(axis=0) / free_predictors
            moves = mackay_moves(blocks, penalty, df, squares)
            before = blocks.sums(df)
            # The update creeps where many levels have few rows each, and is then lengthened.
            is_creeping = (moves * last_moves > 0) & (np.abs(moves) > np.abs(last_moves) / 5)
            last_moves = moves * np.where(is_creeping & (before > LARGE_BLOCK), 2, 1)
            updated = (penalty * np.exp(blocks.spread(last_moves))).clip(*self.bounds)
            inverse = inverse.with_penalty(updated * is_penalized)
            if self._is_settled(before, blocks.sums(1 - inverse.lost_df)):
                break
        return inverse

    def _is_settled(self, before: Array, after: Array) -> bool:
        shares = LARGE_BLOCK / np.maximum(before, LARGE_BLOCK)
        return bool(shares @ np.abs(after - before) <= self.tolerance * (shares @ before + 1))


def dispersions(backend: InMemory, point: Point, copies: float) -> tuple[Array, Array]:
    """Return each target's dispersion φ in sample, and the least that it can be.

    It is the gradient's variance over the information, which allows for survey weights. If the
    family's mean settles its variance, that is the least, and a joint family is given no more. Each
    row stands for so many independent `copies`, on average.
    """
    loss = backend.loss
    if loss.is_quadratic:
        observed = backend.deviances(point) / (backend.is_fitted.sum() * copies)
        return observed, 1e-7 * observed + 1e-300
    # The errors of k independent copies add up to √k of one, and those of one row to k.
    weights = backend.weights if copies == 1 else backend.is_fitted
    curvatures = backend.row_curvatures(point).mean(axis=0)
    squares = backend.weights * np.square(loss.gradient(point.state, backend.y))
    observed = squares @ weights / curvatures.sum()
    expected = np.full(len(observed), curvatures @ weights / curvatures.sum())
    return observed * (not loss.is_joint), expected * loss.fixes_dispersion + 1e-300

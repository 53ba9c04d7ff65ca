"""The back end for more rows than memory holds, which sums over them a block at a time.

One pass gives the deviance, its gradient and its Hessian for each fold, and so a quadratic model of
each around one θ. That model places the linear predictors to about the square of their distance
from there. So another pass is made only when a fit moves too far for the tolerance that it asks
for. With so many rows, most λ and most folds give nearly the same fit, and share one pass.

A row that lies far from the others moves far when they hardly do, and may outweigh them all. So the
farthest rows are left out of the passes, and are held in memory.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ridgelab.design.dataset import UnreadError
from ridgelab.numerics.folds import Folds
from ridgelab.numerics.rows import TEST, Array
from ridgelab.regression.backends.backend import Backend, NewtonLine, Point
from ridgelab.regression.backends.dense import Dense
from ridgelab.regression.backends.information import (
    by_predictor_and_feature,
    joint_information,
    stretches,
)
from ridgelab.regression.backends.inverse import Inverse, inverse_of

TRUSTED = 0.1
"""The quadratic model is never used where η has moved further, as a root mean square."""

LONGEST_MOVE = 2.0
"""No step moves η further, as a root mean square."""

SAME = 1e-12
"""Two θ count as one if they differ by this share, as rounding on another machine may make them."""

MOST_FAR = 5000
ROWS_PER_FAR = 50
"""The farthest of every so many rows are held in memory, up to MOST_FAR of them."""


@dataclass(frozen=True)
class PassSums:
    """The sums over some rows at one θ."""

    weight: float
    targets: Array
    deviance: float
    squared_errors: Array
    gradient: Array
    information: Array

    def __add__(self, other: "PassSums") -> "PassSums":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return PassSums(*(mine + theirs for mine, theirs in pairs))


@dataclass(frozen=True)
class Pass:
    """What one pass over the rows has found at a θ."""

    theta: Array
    by_part: dict[int, PassSums]

    scatter: Array
    """The Kp × Kp sum of the outer products of the training rows' gradients."""

    def __add__(self, other: "Pass") -> "Pass":
        by_part = self.by_part | other.by_part
        for part in self.by_part.keys() & other.by_part.keys():
            by_part[part] = self.by_part[part] + other.by_part[part]
        return Pass(self.theta, by_part, self.scatter + other.scatter)

    def total(self, folds: Folds, name: str) -> Any:
        """Add up one of the sums over some folds."""
        return sum(getattr(self.by_part[fold], name) for fold in folds if fold in self.by_part)


class PassNeededError(UnreadError):
    """A fit has stopped for want of the pass at a θ."""

    def __init__(self, theta: Array, by_fold: bool) -> None:
        self.theta = theta
        self.by_fold = by_fold


@dataclass(frozen=True, kw_only=True)
class Streamed(Backend):
    """Rows of features that are orthonormal over the training rows, and are read again for a pass.

    The cache holds it without its `blocks`. It then answers from the `passes` that it has.
    """

    holds_rows = False
    max_steps = 40
    max_steps_without_penalty = 8

    passes: list[Pass]
    """The pass that it was made with, and then the latest."""

    far: Dense
    """The rows that the passes leave out."""

    reach: float
    """Those are the rows whose squared length is above this."""

    by_fold: bool = True
    """Whether a pass keeps the folds apart and sums the scatter, as choosing λ needs."""

    blocks: Callable[[], Iterable[Dense]] | None = None

    ahead: Sequence[Pass] = ()
    """Passes that the shards' jobs have made already, which it takes when it gets to their θ."""

    def reading(self, blocks: Callable[[], Iterable[Dense]] | None, by_fold: bool = True) -> Self:
        return replace(self, blocks=blocks, passes=self.passes[:1], by_fold=by_fold)

    @property
    def weight(self) -> float:
        return float(self.passes[0].total(self.folds, "weight") + self._far.weight)

    @cached_property
    def _far(self) -> Dense:
        return self.far.only(self.folds)

    def start(self) -> Array:
        """Return the θ of the first pass, or infinity if the target never leaves a bound."""
        first = self.passes[0]
        totals = first.total(self.folds, "targets") + self._far.y @ self._far.weights
        with np.errstate(divide="ignore", invalid="ignore"):
            is_finite = np.isfinite(self.loss.link(totals / self.weight)).all()
        return first.theta if is_finite or self.intercept is None else first.theta + np.inf

    def is_near(self, penalty: Array) -> bool:
        point = Point(self.start(), self.passes[0])
        gradient = self.gradient(point) + penalty * point.theta
        return self.distance(self.inverse(point, penalty, None).solve(gradient)) <= TRUSTED

    def distance(self, move: Array) -> float:
        """Return the root mean square of the change that a move of θ makes in η, in its unit."""
        by_part = self.passes[0].by_part
        weight = sum(sums.weight for part, sums in by_part.items() if part != TEST)
        return float(np.linalg.norm(move) / np.sqrt(weight) / self.loss.unit)

    def at(self, theta: Array, tolerance: float) -> Point:
        if self.passes:
            nearest = min(self.passes, key=lambda each: self.distance(theta - each.theta))
            reach = min(2 * np.sqrt(tolerance), TRUSTED)
            if self.blocks is None or self.distance(theta - nearest.theta) <= reach:
                return Point(theta, nearest)
        del self.passes[1:]
        self.passes.append(self._pass(theta))
        return Point(theta, self.passes[-1])

    def _pass(self, theta: Array) -> Pass:
        assert self.blocks is not None
        for made in self.ahead:
            is_there = np.linalg.norm(made.theta - theta) <= SAME * np.linalg.norm(theta)
            if is_there and bool(made.scatter.size) == self.by_fold:
                return made
        try:
            return self.summed(self.blocks(), theta)
        except UnreadError:
            raise PassNeededError(theta, self.by_fold) from None

    def summed(self, blocks: Iterable[Dense], theta: Array) -> Pass:
        """Make a pass over some blocks of rows."""
        total = Pass(theta, {}, np.zeros((theta.size, theta.size) if self.by_fold else 0))
        for whole in blocks:
            total += self._of_block(whole.take(_squared_lengths(whole) <= self.reach), theta)
        return total

    def _of_block(self, block: Dense, theta: Array) -> Pass:
        point = block.at(theta)
        parts = block.parts if self.by_fold else np.minimum(block.parts, 0)
        by_part = {
            part: self._sums(block, point.state, np.flatnonzero(parts == part))
            for part in np.unique(parts).tolist()
        }
        scatter = np.zeros((theta.size, theta.size) if self.by_fold else 0)
        if self.by_fold:
            gradients = block.row_gradients(point)
            for rows in stretches(len(parts), theta.size):
                each = by_predictor_and_feature(gradients[:, rows], block.x.values[rows])
                scatter += each.T @ each
        return Pass(theta, by_part, scatter)

    def _sums(self, block: Dense, eta: Array, rows: Array) -> PassSums:
        loss = self.loss
        x = block.x.values[rows]
        eta = eta[:, rows]
        y = block.y[:, rows]
        weights = block.row_weights[rows]
        return PassSums(
            weight=float(weights.sum()),
            targets=y @ weights,
            deviance=float(loss.deviance(eta, y).sum(axis=0) @ weights),
            squared_errors=np.square(y - loss.mean(eta)) @ weights,
            gradient=(weights * loss.gradient(eta, y)) @ x,
            information=joint_information(loss, x, eta, y, weights),
        )

    def deviances(self, point: Point) -> Array:
        """Return the total over the linear predictors, as an array of one."""
        move = point.theta - point.state.theta
        slopes = point.state.total(self.folds, "gradient") + self._modelled_gradient(point)
        modelled = point.state.total(self.folds, "deviance") + np.sum(slopes * move)
        return np.array([modelled + self._far.deviances(self.far.at(point.theta)).sum()])

    def squared_errors(self, point: Point) -> Array:
        of_far = self._far.squared_errors(self.far.at(point.theta))
        return of_far + point.state.total(self.folds, "squared_errors")

    def gradient(self, point: Point) -> Array:
        return self._modelled_gradient(point) + self._far.gradient(self.far.at(point.theta))

    def _modelled_gradient(self, point: Point) -> Array:
        move = point.theta - point.state.theta
        by_part = point.state.by_part
        gradient = np.zeros_like(move)
        for sums in (by_part[fold] for fold in self.folds if fold in by_part):
            gradient += sums.gradient + (sums.information @ move.ravel()).reshape(move.shape)
        return gradient

    def inverse(self, point: Point, penalty: Array, near: Inverse | None) -> Inverse:
        far = self._far
        eta = far.at(point.theta).state
        of_far = joint_information(self.loss, far.x.values, eta, far.y, far.weights)
        return inverse_of(of_far + point.state.total(self.folds, "information"), penalty)

    def line(self, point: Point, direction: Array, tolerance: float) -> NewtonLine:
        return _StreamedLine(self, point, direction, tolerance)

    def leave_one_out(self, point: Point, inverse: Inverse) -> tuple[float, float]:
        """Return the mean deviance of the rows, each left out.

        The passes' rows have tiny leverages, so
        leaving out each row adds 2·gᵀH⁻¹g, with g its gradient.
        """
        count, width = point.theta.shape
        scatter = point.state.scatter.reshape(count, width, count, width)
        excess = 2 * sum(np.vdot(inverse.column(k), scatter[:, :, k]) for k in range(count))
        far = self._far
        at_far = far.at(point.theta)
        left_out, _ = far.left_out(at_far, inverse)
        excess += (far.deviances(Point(point.theta, left_out)) - far.deviances(at_far)).sum()
        return float((self.deviances(point).sum() + excess) / self.weight), 0.0


@dataclass(frozen=True)
class Glance:
    """What a first pass keeps of some rows: the farthest, and a sample to start the fit from."""

    far: Dense

    reach: float
    """The squared length that only those exceed."""

    sample: Dense

    @classmethod
    def joined(cls, some: Iterable["Glance"], rows: int) -> "Glance":
        """Put together the glances at some blocks or shards, of a table of so many rows."""
        count = min(MOST_FAR, rows // ROWS_PER_FAR)
        kept: list[Dense] = []
        samples = []
        reach = 0.0
        for each in some:
            samples.append(each.sample)
            reach = max(reach, each.reach)
            joined = Dense.joined([*kept, each.far.take(_squared_lengths(each.far) > reach)])
            lengths = _squared_lengths(joined)
            if len(lengths) > count:
                reach = max(reach, float(np.sort(lengths)[-count - 1]))
            kept = [joined.take(lengths > reach)]
        return cls(kept[0], reach, Dense.joined(samples))


def _squared_lengths(rows: Dense) -> Array:
    """Return the rows' squared lengths in float32, where the order of a sum does not show."""
    return np.vecdot(rows.x.values, rows.x.values).astype(np.float32)


class _StreamedLine(NewtonLine):
    """A line on which each point may cost a pass, which the next step then uses too."""

    def __init__(self, rows: Streamed, start: Point, direction: Array, tolerance: float) -> None:
        self.rows = rows
        self.start = start
        self.direction = direction
        self.tolerance = tolerance
        self.far = rows._far.line(rows.far.at(start.theta), direction, tolerance)
        self.distance = rows.distance(direction)
        self.size = max(self.distance, self.far.size)

    @property
    def longest_step(self) -> float:
        return min(self.far.longest_step, LONGEST_MOVE / max(self.distance, LONGEST_MOVE))

    @property
    def separates(self) -> bool:
        return False

    def remainder(self, step: float) -> float:
        rows = self.rows
        rise = (rows.deviances(self.point(step)) - rows.deviances(self.start)).sum() / 2
        return float(rise - step * np.vdot(rows.gradient(self.start), self.direction))

    def point(self, step: float) -> Point:
        return self.rows.at(self.start.theta + step * self.direction, self.tolerance)

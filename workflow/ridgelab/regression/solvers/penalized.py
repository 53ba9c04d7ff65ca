"""The fit at one λ, on any back end: to all the training rows, and without each fold."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ridgelab.numerics.folds import splits
from ridgelab.numerics.rows import TEST, Array
from ridgelab.regression.backends.backend import Backend, Point
from ridgelab.regression.backends.inverse import Inverse
from ridgelab.regression.newton import FINE, ROUGH, Solution, minimize

LEAST_GAIN = 2e-5
LEAST_ITERATIVE_GAIN = 1e-4
"""A step that saves less of the deviance leaves about a hundredth of that to gain."""

ABSENT_CLASS = 1e-9
"""This penalty keeps the intercept of a class finite in a fold that has none of its rows."""


@dataclass(frozen=True)
class PenalizedLoss:
    """J(θ) = deviance + λ·Σ unit_penalty·θ², over the fitted rows of a back end."""

    backend: Backend
    unit_penalty: Array

    def penalty(self, lam: float) -> Array:
        """Return the penalty of each of the p features."""
        backend = self.backend
        floor = ABSENT_CLASS / backend.weight if backend.loss.is_joint else 0.0
        return lam * self.unit_penalty + floor

    @property
    def has_fit_without_penalty(self) -> bool:
        """Rare classes, and sparse features, would nearly always make that fit infinite."""
        return self.backend.is_factorised and not self.backend.loss.is_joint

    @property
    def scoring_tolerance(self) -> float:
        """The tolerance of a fit that is only to be scored."""
        return FINE if self.backend.is_small else ROUGH

    def solved_for_scores(
        self, rows: Backend, lam: float, start: Array, near: Inverse | None
    ) -> Solution:
        """Fit some of the rows at a λ, only as closely as a score needs."""
        least_gain = LEAST_GAIN if rows.is_factorised else LEAST_ITERATIVE_GAIN
        least_gain *= not self.backend.is_small
        return minimize(rows, self.penalty(lam), start, near, self.scoring_tolerance, least_gain)

    @property
    def measure(self) -> str:
        """What tables call the mean deviance."""
        return "mse" if self.backend.loss.is_quadratic else "deviance"

    @cached_property
    def test_rows(self) -> Backend:
        """The back end that scores the test rows."""
        return self.backend.only((TEST,))

    def scores(self, point: Point, inverse: Inverse) -> dict[str, float]:
        """Score a fit. Deviances are means, except `deviance`, which is the training rows' sum."""
        backend = self.backend
        df = max(float((1 - inverse.lost_df).sum()) - (backend.intercept is not None), 0)
        mean = backend.mean_deviance(point)
        total = {} if backend.loss.is_quadratic else {"deviance": mean * backend.weight}
        return {
            "df": df * max(inverse.classes - 1, 1),
            "weight_norm": float(np.sqrt((np.square(point.theta) @ self.unit_penalty).sum())),
            **total,
            f"train_{self.measure}": mean,
            f"test_{self.measure}": self.test_rows.mean_deviance(point),
        }

    def refits(self, ordered: bool) -> list["FoldFit"]:
        """Return a fit without each fold, unless the target never varies in the other folds."""
        return [each for each in self._refits(ordered) if np.isfinite(each.rest.start()).all()]

    def _refits(self, ordered: bool) -> Iterator["FoldFit"]:
        for fold, others in splits(self.backend.folds, ordered):
            yield FoldFit(self, fold, self.backend.only(others), self.backend.only((fold,)))


class FoldFit:
    """The fit without one fold. It follows the fit to all the rows from one λ to the next."""

    def __init__(self, whole: PenalizedLoss, fold: int, rest: Backend, held_out: Backend) -> None:
        self.whole = whole
        self.fold = fold
        self.rest = rest
        self.held_out = held_out
        self._last: Solution | None = None
        self._thetas: list[Array] = []
        self._shifts: list[Array] = []

    def beside(self, lam: float, theta: Array, near: Inverse) -> Point:
        """Fit at a λ, where `theta` fits all the rows and `near` is the inverse Hessian there."""
        penalty = self.whole.penalty(lam)
        last = self._last
        if self.rest.is_factorised:
            start = theta + extrapolated(self._shifts) if last else theta
        else:  # from the whole fit, an inexact solve would keep some of what the fold taught it
            start = extrapolated(self._thetas) if last else self.rest.start()
        rows = self._rough if near.information.is_rough else self.rest
        found = self.whole.solved_for_scores(rows, lam, start, near)
        self._last = found
        self._thetas = [*self._thetas[-2:], found.theta]
        self._shifts = [*self._shifts[-2:], found.theta - theta]

        has_free_columns = (penalty == 0).sum() > (self.rest.intercept is not None)
        if not has_free_columns:
            return found.point
        least = self.rest.least_norm(found.theta, penalty, self._lengths)
        return self.rest.at(least, self.whole.scoring_tolerance)

    @cached_property
    def _rough(self) -> Backend:
        return self.rest.rough()

    @property
    def _lengths(self) -> Array:
        """The weights of the norm, in which a free column counts as a standardised one."""
        unit = self.whole.unit_penalty
        lengths = np.where(unit > 0, unit, 1 / self.rest.weight)
        if self.rest.intercept is not None:
            lengths[self.rest.intercept] = 0
        return lengths


def extrapolated(values: list[Array]) -> Array:
    """Guess the next of some values along a path. The first may lie off it, and is not used."""
    return 2 * values[-1] - values[-2] if len(values) > 2 else values[-1]

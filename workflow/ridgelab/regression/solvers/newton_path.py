"""Score a loss along λ, on any back end. Each fit starts from the ones before it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ridgelab.design.dataset import Units
from ridgelab.errors import Note, note
from ridgelab.numerics import path
from ridgelab.numerics.criteria import one_standard_error
from ridgelab.numerics.folds import pooled
from ridgelab.numerics.path import Curves
from ridgelab.numerics.rows import Array
from ridgelab.regression.newton import ROUGH, Solution, minimize
from ridgelab.regression.solvers.penalized import PenalizedLoss, extrapolated
from ridgelab.regression.solvers.solver import Path

MARGIN = 1e3
"""A whole path reaches this many times beyond the largest and the least curvature of the loss."""

AROUND = 4
"""So many λ on each side of an optimum place it."""

FAR_PAST = 9
"""A whole but costly path goes on for at least so many λ below its optimum."""

RISE = 1.002
"""An error has turned once it is this many times its least."""

MOST_HIGH_LEVERAGE = 0.1
"""Approximate leave-one-out is trusted while at most this share of rows has a leverage over ½."""


@dataclass(frozen=True)
class PathPoint:
    """The fit at one λ of a path."""

    lam: float
    theta: Array
    scores: dict[str, float]

    high_leverage: float
    """The share of the rows with a leverage over ½."""

    lost_df: float
    """The degrees of freedom that the penalty takes."""


@dataclass(frozen=True)
class PathTracer:
    """Traces the path of one penalised loss."""

    problem: PenalizedLoss
    rows: int

    units: Units
    """Which rows belong together."""

    require_minimum: Callable[[float, Solution], None]
    """Raises the error for a first fit that diverges."""

    def settled(self, lambdas: Array) -> Path:
        """Score some multiples of the terms' own penalties, in sample alone."""
        fits = self._fits(lambdas[::-1], start=None, loo=False, kfold=False)
        points = [point for point, _ in fits]
        return Path.settled_at(1.0, _curves(points), _starts(points))

    def chosen(self, every_criterion: bool) -> Path:
        """Score λ out of sample, and apply the criteria.

        K-fold stands in wherever approximate leave-one-out cannot be trusted, or cannot be had.
        """
        backend = self.problem.backend
        kfold = every_criterion or self.units.together or not backend.is_factorised
        points = self._points(kfold, every_criterion)
        doubt = self._doubt(points)
        if doubt and not kfold:
            points = self._points(kfold=True, every_criterion=False)

        curves = _curves(points)
        measure = self.problem.measure
        test = f"test_{measure}"
        names = {test: test, "loo": f"loo_{measure}", "kfold": f"kfold_{measure}"}
        stand_ins = {"test_mse": test}
        if doubt or not backend.is_factorised:
            stand_ins["loo"] = "kfold"
        if not backend.is_factorised:
            del names["loo"]
        optima = {
            name: path.minimum(curves.lambdas, curves.scores[own]) for name, own in names.items()
        }
        optima["kfold_1se"] = one_standard_error(curves, f"kfold_{measure}")
        notes = (doubt,) if doubt else ()
        return Path(curves, optima, stand_ins=stand_ins, starts=_starts(points), notes=notes)

    def _points(self, kfold: bool, every_criterion: bool) -> list[PathPoint]:
        """Fit at falling λ. A costly path leaves out its top, unless an optimum lies near there."""
        problem = self.problem
        backend = problem.backend
        is_whole = (kfold and backend.is_factorised) or every_criterion or backend.is_small
        lambdas = self._grid(is_dense=every_criterion and backend.is_small)
        below_top = lambdas <= 1.01 * lambdas[0] / (1 if is_whole else MARGIN)
        near = (
            at for at in np.flatnonzero(below_top) if backend.is_near(problem.penalty(lambdas[at]))
        )
        first = next(near, int(below_top.argmax()))

        loo = backend.is_factorised
        points = self._until_done(self._fits(lambdas[first:], None, loo, kfold), is_whole)
        upwards = self._fits(lambdas[:first][::-1], points[0].theta, loo, kfold)
        while self._has_optimum_at_top(points) and (higher := next(upwards, None)):
            points.insert(0, higher[0])
        return points

    def _grid(self, is_dense: bool) -> Array:
        """Return falling λ, from "only the intercept" to "no penalty".

        Where rows are separated the curvature keeps falling, and so may the error. So the grid ends
        at a thousandth of one row's share of the least curvature.
        """
        backend = self.problem.backend
        unit = self.problem.unit_penalty
        diagonal = backend.inverse(backend.at(backend.start(), ROUGH), unit, None).diagonal
        is_shrunk = (unit > 0) & (diagonal > 0)
        curvatures = diagonal[is_shrunk] / unit[is_shrunk] if is_shrunk.any() else np.ones(1)
        top = np.ceil(np.log10(curvatures.max() * MARGIN))
        bottom = np.log10(curvatures.min() / (MARGIN * self.rows))
        per_decade = 8 if is_dense else 3
        return 10 ** np.arange(top, bottom, -1 / per_decade)

    def _fits(
        self, lambdas: Array, start: Array | None, loo: bool, kfold: bool
    ) -> Iterator[tuple[PathPoint, Solution]]:
        """Fit and score each λ in turn, until a fit diverges."""
        problem = self.problem
        backend = problem.backend
        refits = problem.refits(self.units.ordered) if kfold else []
        sizes = np.array([refit.held_out.weight for refit in refits])
        thetas = [backend.start() if start is None else start]
        inverse = None
        for lam in map(float, lambdas):
            penalty = problem.penalty(lam)
            guess = extrapolated(thetas)
            found = problem.solved_for_scores(backend, lam, guess, inverse)
            if found.diverged and inverse is not None:
                return
            self.require_minimum(lam, found)
            thetas = [*thetas[-2:], found.theta]
            exact = backend.exact_inverse(found.point, penalty, found.inverse)
            # The steps of several classes need the Hessian of each class alone.
            inverse = found.inverse if backend.loss.is_joint else exact

            scores = problem.scores(found.point, exact)
            left_out, high_leverage = np.nan, 0.0
            if loo:
                left_out, high_leverage = backend.leave_one_out(found.point, exact)
            errors = [
                refit.held_out.mean_deviance(refit.beside(lam, found.theta, inverse))
                for refit in refits
            ]
            mean, error = pooled(np.array(errors), sizes)
            by_fold = {f"kfold_{problem.measure}": float(mean), "kfold_se": float(error)}
            scores = by_fold | scores | {f"loo_{problem.measure}": left_out}
            yield (
                PathPoint(lam, found.theta, scores, high_leverage, float(exact.lost_df.sum())),
                found,
            )

    def _until_done(
        self, fits: Iterator[tuple[PathPoint, Solution]], is_whole: bool
    ) -> list[PathPoint]:
        """Follow a path until the penalty has ceased to matter, or no smaller λ can be the best."""
        problem = self.problem
        backend = problem.backend
        train = f"train_{problem.measure}"
        null_deviance = backend.mean_deviance(backend.at(backend.start(), ROUGH))
        points: list[PathPoint] = []
        least = None
        for point, found in fits:
            points.append(point)
            if point.lost_df < 1 / MARGIN or point.scores[train] < 1e-4 * null_deviance:
                break
            errors = self._errors(points)
            past = len(errors) - 1 - int(np.argmin(errors))
            if not problem.has_fit_without_penalty:
                if _has_turned(errors, past):
                    break
            elif past >= (FAR_PAST if is_whole else AROUND) and point.lost_df < 1:
                if backend.is_small:
                    continue
                # No smaller λ gains more out of sample than in it. With a far row, one gains much.
                least = self._least_deviance(found) if least is None else least
                if point.scores[train] - least < errors[-1] - errors.min():
                    break
        return points

    def _least_deviance(self, near: Solution) -> float:
        """Return the mean deviance that the rows reach, or tend to, with no penalty."""
        backend = self.problem.backend
        free = minimize(backend, self.problem.penalty(0), near.theta, near.inverse, ROUGH)
        if free.divergence is None:
            return backend.mean_deviance(free.point)
        return backend.limiting_deviance(free.point, free.divergence)

    def _errors(self, points: list[PathPoint]) -> Array:
        """Return the errors that decide where a path ends: K-fold's, if it has any."""
        measure = self.problem.measure
        kfold = np.array([point.scores[f"kfold_{measure}"] for point in points])
        loo = np.array([point.scores[f"loo_{measure}"] for point in points])
        prefers_loo = self.problem.has_fit_without_penalty and not self.units.together
        return loo if prefers_loo or np.isnan(kfold).all() else kfold

    def _has_optimum_at_top(self, points: list[PathPoint]) -> bool:
        """Say whether some criterion's λ has too few larger ones beside it to be placed."""
        curves = _curves(points)
        measure = self.problem.measure
        names = (f"{way}_{measure}" for way in ("loo", "kfold", "test"))
        optima = [path.minimum(curves.lambdas, curves.scores[name]) for name in names]
        optima.append(one_standard_error(curves, f"kfold_{measure}"))
        highest = points[min(AROUND - 1, len(points) - 1)].lam
        return any(choice and choice.lam >= highest for choice in optima)

    def _doubt(self, points: list[PathPoint]) -> Note | None:
        """Give any reason to let K-fold stand in for approximate leave-one-out."""
        if not self.problem.backend.is_factorised:
            return None
        if self.units.together:
            return note("kfold_stands_in", because=self.units.kind)
        share = min(points, key=lambda point: point.scores["loo_deviance"]).high_leverage
        if share > MOST_HIGH_LEVERAGE:
            return note("kfold_stands_in", because="leverage", share=share)
        return None


def _has_turned(errors: Array, past: int) -> bool:
    """Say whether errors have risen again, `past` so many λ from their least, or levelled off."""
    last = errors[-3:]
    is_level = len(errors) > 3 and last.max() < 0.99 * errors[0] and np.ptp(last) < 1e-4 * last[-1]
    return bool(is_level or (past >= AROUND - 1 and errors[-1] > RISE * errors.min()))


def _curves(points: list[PathPoint]) -> Curves:
    rising = points[::-1]
    scores = {name: np.array([point.scores[name] for point in rising]) for name in rising[0].scores}
    return Curves(np.array([point.lam for point in rising]), scores)


def _starts(points: list[PathPoint]) -> Array:
    return np.array([point.theta for point in points[::-1]])

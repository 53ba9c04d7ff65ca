"""The solver for every fit that has no closed form. Its subclasses only supply coordinates."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ridgelab.design.dataset import Dataset
from ridgelab.errors import InputError, Note, listed, quoted, warning
from ridgelab.numerics.leave_one_out import Sums
from ridgelab.numerics.out_of_sample import Predictions
from ridgelab.numerics.path import Curves
from ridgelab.numerics.rows import TEST, Array, Rows, Truth
from ridgelab.regression.backends.backend import Backend, Point
from ridgelab.regression.backends.in_memory import InMemory
from ridgelab.regression.backends.inverse import Inverse, inverse_of
from ridgelab.regression.newton import ROUGH, TIGHT, Solution, minimize
from ridgelab.regression.solvers.newton_path import PathTracer
from ridgelab.regression.solvers.penalized import PenalizedLoss
from ridgelab.regression.solvers.solver import (
    Criterion,
    Estimate,
    Fit,
    Fits,
    FoldFactors,
    Path,
    Paths,
    Solver,
    Wanted,
)
from ridgelab.wording import setting

MOST_NAMED = 50


def no_minimum(data: Dataset, lam: float, drift: Array) -> InputError:
    """Return the error for a fit that a user asked for, and whose coefficients would be infinite.

    `drift` is the direction in which they run away, with a row for each target.
    """
    if data.design.is_sparse or data.family.is_joint:
        return InputError(
            f"At λ = {lam:g} the fit does not converge, since some columns separate the rows. "
            f"Raise {setting('ridge.select')}, or list fewer in {setting('ridge.unpenalized')}."
        )
    fields = separation(data, lam, drift).fields
    names = listed([quoted(name) for name in fields["features"]], 5)
    cause = names if fields["alone"] else f"a combination, mostly of {names}"
    if lam and data.unpenalized:
        remedy = f"List fewer in {setting('ridge.unpenalized')}"
    else:
        remedy = f"Set {setting('ridge.select')} above {lam:g}"
    return InputError(
        f"In {fields['target']!r}, {fields['what']} are separated, wholly or in part, by {cause}. "
        f"So without a penalty some coefficients would be infinite. {remedy}, or leave those "
        "columns out."
    )


def separation(data: Dataset, lam: float, drift: Array) -> Note:
    """Name the features that separate the rows alone, or else those that run away the fastest."""
    alone, ranges = _separating_alone(data)
    if lam and data.unpenalized:
        alone &= ~data.design.penalized

    if alone.any():
        culprits = np.flatnonzero(alone)
    else:
        speeds = np.abs(data.expanded(drift[:, 1:])[0]) * ranges
        count = int((speeds > speeds.max() / 10).sum())
        culprits = np.argsort(-speeds, kind="stable")[: min(count, MOST_NAMED)]
    return warning(
        "separation",
        target=data.design.targets[0],
        what=data.family.words.separated,
        features=[data.design.features[place] for place in culprits],
        alone=bool(alone.any()),
    )


def _separating_alone(data: Dataset) -> tuple[Array, Array]:
    """Mark the features at one of whose values the rows with y = 0 part from the others.

    Return each feature's range too.
    """
    lows = np.full((2, len(data.design.features)), np.inf)
    highs = -lows
    for rows in data.encoded():
        block = rows.values[:, :-1]
        sides = np.where(rows.parts == TEST, -1, rows.values[:, -1] > 0)
        for each in np.intersect1d(sides, [0, 1]):
            lows[each] = np.minimum(lows[each], block[sides == each].min(axis=0))
            highs[each] = np.maximum(highs[each], block[sides == each].max(axis=0))

    ranges = highs.max(axis=0) - lows.min(axis=0)
    apart = (highs[0] <= lows[1]) | (highs[1] <= lows[0])
    apart &= (ranges > 0) & np.isfinite(lows[0])
    if not data.family.has_classes:  # only rows of 0 gain from an infinite η, so the rest must stay
        apart &= lows[1] == highs[1]
    return apart, ranges


MULTIPLES = np.logspace(-2, 3, 11)
"""The multiples of the terms' own penalties at which a path is traced for the figures."""

MOST_TRACED = 1000
"""Several classes with more unknowns than this get no such path, which would cost minutes."""


@dataclass(frozen=True)
class NewtonSolver(Solver):
    """Fits by Newton's method. All the targets, or all the classes, share one λ."""

    backend: Backend

    unit_penalty: Array
    """The penalty of each coordinate of θ at λ = 1."""

    @abstractmethod
    def coefficients(self, theta: Array) -> Array:
        """Turn each row of θ into an intercept and the slopes of the fitted columns."""

    @abstractmethod
    def block(self, data: Dataset, rows: Rows) -> InMemory:
        """Return a block of the data's rows, in the coordinates of θ."""

    def _problem(self, data: Dataset | None = None, by_fold: bool = True) -> PenalizedLoss:
        """Return the penalised loss. Without the `data`, a streamed one cannot make a pass."""
        blocks = None if data is None else lambda: (self.block(data, rows) for rows in data)
        return PenalizedLoss(self.backend.reading(blocks, by_fold), self.unit_penalty)

    def paths(
        self, data: Dataset, folds: FoldFactors, wanted: Wanted, shards: Sequence[Sums | None] = ()
    ) -> Paths:
        backend = self.backend
        refuse = partial(self._require_minimum, data)
        rows = self.spectrum.train.rows
        tracer = PathTracer(self._problem(data), rows, data.units, refuse)
        no_curves = Curves(np.ones(1), {"df": np.full(1, np.nan)})
        if self.is_tuned:
            is_cheap = backend.is_factorised and backend.holds_rows
            is_cheap &= not backend.loss.is_joint or backend.start().size <= MOST_TRACED
            is_drawn = wanted.kfold and is_cheap
            path = tracer.settled(MULTIPLES) if is_drawn else Path.settled_at(1.0, no_curves)
        elif wanted.is_given and not backend.is_factorised:
            path = Path(no_curves, optima={})
        else:
            path = tracer.chosen(every_criterion=wanted.kfold)
        return (path,) * len(data.design.targets)

    def fits(self, data: Dataset, paths: Paths, criterion: Criterion) -> Fits:
        path = paths[0]
        lam = path.selected(criterion)
        problem = self._problem(data, by_fold=False)
        found = minimize(problem.backend, problem.penalty(lam), path.start(lam))
        self._require_minimum(data, lam, found)
        estimates = self._estimates(data, problem, lam, found)

        unpenalised = None
        notes = [*path.notes, *self._notes(estimates[0])]
        if problem.has_fit_without_penalty and not self.is_tuned:
            free = minimize(problem.backend, problem.penalty(0), path.start(0))
            if free.divergence is None:
                (unpenalised,) = self._estimates(data, problem, 0.0, free)
            else:
                notes.append(separation(data, 0.0, self.coefficients(free.divergence)))
        by_fold = "loo" in path.stand_ins or not self.backend.is_factorised
        name = path.name(criterion)
        return tuple(Fit(each, unpenalised, name, by_fold, tuple(notes)) for each in estimates)

    def _notes(self, estimate: Estimate) -> list[Note]:
        """Return what a user should know of how a fit was solved."""
        return []

    def _require_minimum(self, data: Dataset, lam: float, found: Solution) -> None:
        if found.divergence is not None:
            raise no_minimum(data, lam, self.coefficients(found.divergence))

    def _estimates(
        self, data: Dataset, problem: PenalizedLoss, lam: float, found: Solution
    ) -> list[Estimate]:
        """Return each target's part of a fit that is to be used."""
        backend = problem.backend
        inverse = backend.exact_inverse(found.point, problem.penalty(lam))
        self._inverses[lam, found.theta.tobytes()] = inverse
        information = None if backend.holds_rows else inverse.information.matrices[0]
        train, test = (
            rows.squared_errors(found.point) / (rows.weight or np.nan)
            for rows in (backend, problem.test_rows)
        )
        estimates = self._by_target(lam, found.theta, problem.scores(found.point, inverse))
        return [
            replace(
                estimate,
                scores=estimate.scores | {"train_mse": train[target], "test_mse": test[target]},
                information=information,
            )
            for target, estimate in enumerate(estimates)
        ]

    def _by_target(self, lam: float, theta: Array, scores: dict[str, float]) -> list[Estimate]:
        every = self.coefficients(theta)
        joint = every if self.backend.loss.is_joint else None
        return [Estimate(lam, own, scores, theta=theta, joint=joint) for own in every]

    def at(self, lam: float, truth: Truth | None) -> list[Estimate]:
        """Solve for each target at any λ.

        A streamed solver has no rows here, and gives NaN unless the fit is near its last pass.
        """
        problem = self._problem()
        backend = problem.backend
        penalty = problem.penalty(abs(lam))
        start, near = self._pilot
        is_allowed = lam > 0 or (lam == 0 and problem.has_fit_without_penalty)
        is_near = backend.is_near(penalty)
        if is_allowed and is_near:
            found = minimize(backend, penalty, start, near, TIGHT)
            if not found.diverged:
                is_costly = backend.loss.is_joint
                inverse = backend.exact_inverse(found.point, penalty, near if is_costly else None)
                loo = np.nan if self.is_tuned else backend.leave_one_out(found.point, inverse)[0]
                scores = problem.scores(found.point, inverse) | {"loo_deviance": loo}
                return self._by_target(lam, found.theta, scores)
        nothing = np.full(self.spectrum.p + 1, np.nan)
        is_minimum = is_allowed and not is_near
        return [Estimate(lam, nothing, {"deviance": np.nan}, is_minimum)] * len(start)

    @cached_property
    def _pilot(self) -> tuple[Array, Inverse]:
        """A fit at a usual λ with its Hessian, from which any other is reached in a few steps."""
        problem = self._problem()
        found = minimize(problem.backend, problem.penalty(1.0), tolerance=ROUGH)
        return self.backend.start() if found.diverged else found.theta, found.inverse

    def inverse(self, estimate: Estimate) -> Inverse:
        """Return the inverse Hessian at an estimate. It is found once for all the targets."""
        theta = np.asarray(estimate.theta)
        key = estimate.lam, theta.tobytes()
        if key not in self._inverses:
            penalty = self._problem().penalty(estimate.lam)
            if estimate.information is None:
                inverse = self.backend.exact_inverse(self.backend.at(theta, TIGHT), penalty)
            else:
                inverse = inverse_of(estimate.information, penalty)
            self._inverses[key] = inverse
        return self._inverses[key]

    @cached_property
    def _inverses(self) -> dict[tuple[float, bytes], Inverse]:
        return {}

    def out_of_sample(
        self, data: Dataset, folds: FoldFactors, fits: Fits
    ) -> Callable[[Rows], Predictions]:
        estimates = list(fits[0].estimates.values())
        refits = [self._without_folds(data, each) if fits[0].by_fold else [] for each in estimates]

        def predict(rows: Rows) -> Predictions:
            block = self.block(data, rows)
            found = Predictions.empty(len(fits), len(rows))
            for model, estimate in enumerate(estimates):
                point = block.at(np.asarray(estimate.theta))
                inverse = self.inverse(estimate)
                predicted, leverage = block.left_out(point, inverse)
                steps = block.row_gradients(point) / np.maximum(1 - leverage, 1e-12)
                drift = self._drift(inverse, self._constant * steps)
                if fits[0].by_fold:
                    predicted[:, block.is_fitted] = np.nan
                    drift[:] = 0
                for fold, theta, shift in refits[model]:
                    own = block.parts == fold
                    predicted[:, own] = block.at(theta).state[:, own]
                    drift[:, own] = shift
                found.fitted[:, model] = point.state
                found.predicted[:, model] = predicted
                found.drift[:, model] = drift
                if model == 0:
                    found.leverage[:] = np.where(block.is_fitted, leverage, np.nan)
            return found

        return predict

    def _without_folds(self, data: Dataset, estimate: Estimate) -> list[tuple[int, Array, Array]]:
        """Return each fold, the θ that is fitted without it, and the drift of its intercept."""
        problem = self._problem(data)
        backend = problem.backend
        theta = np.asarray(estimate.theta)
        point = backend.at(theta, ROUGH)
        near = backend.inverse(point, problem.penalty(estimate.lam), None)
        found = []
        for refit in problem.refits(data.units.ordered):
            moved: Point = refit.beside(estimate.lam, theta, near)
            change = backend.gradient(moved) - backend.gradient(point)
            drift = self._drift(near, change[:, [backend.intercept or 0]])
            found.append((refit.fold, moved.theta, drift))
        return found

    def _drift(self, inverse: Inverse, gradients: Array) -> Array:
        """Return the change in η if the intercept alone took up some gradients in it."""
        place = self.backend.intercept
        if place is None:
            return np.zeros_like(gradients)
        return self._constant * gradients / inverse.diagonal[place]

    @cached_property
    def _constant(self) -> float:
        """The value of the constant feature, or 0 if there is no intercept."""
        is_intercept = np.arange(len(self.unit_penalty)) == self.backend.intercept
        return float(self.coefficients(is_intercept[None].astype(float))[0, 0])

    def scores_along(self, target: int, path: Path, lambdas: Array) -> dict[str, Array]:
        if path.starts is None:
            return {}
        names = ("df", f"test_{self._problem().measure}")
        return {name: path.curves.between(name, lambdas) for name in names}

    def trace(self, target: int, path: Path) -> tuple[Array, Array]:
        if path.starts is None:
            return np.empty(0), self.coefficients(np.empty((0, len(self.unit_penalty))))[:, 1:]
        return path.curves.lambdas, self.coefficients(path.starts[:, target])[:, 1:]

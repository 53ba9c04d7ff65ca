"""What the model predicts for rows that it has not seen. Scores and intervals start from this."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ridgelab.design.dataset import Dataset, Span, on_shard, over_shards
from ridgelab.numerics.out_of_sample import mean_of_others
from ridgelab.numerics.prediction_errors import Errors, Smearing, held
from ridgelab.numerics.rows import TEST, Array
from ridgelab.regression.families.family import Family
from ridgelab.regression.fit import Fitting, Model
from ridgelab.regression.kept_rows import KeptRows, keep_rows
from ridgelab.regression.solvers.solver import Criterion, FoldFactors, Paths, Solver
from ridgelab.regression.validation import HeldOut, leans_on_test_rows

MODELS = ("ridge", "least_squares", "mean")
"""What the tables call the three models that are compared."""


PILE = 0.02
"""If this share of the rows have the least or the greatest target, it is taken for a limit."""

NEARLY_WHOLE = 0.97
"""A target that comes this near to 1 or 100, and never passes it, is a share or a percentage."""

TRENDING = 0.3
"""A time makes a trend if its effect has this share of the deviation of the predictions."""

SLIGHT_LEVERAGE = 0.05
"""At this mean leverage, fitted values have a correlation of at most 0.22 with the errors."""


@dataclass(frozen=True)
class Assessment:
    """One target's rows, on the scale that was fitted. Those not `sampled` are among the worst."""

    family: Family
    log: bool
    lam: float

    places: Array
    rows: Array
    """The rows' places among those that are stored, and their numbers in the file."""

    sampled: Array
    parts: Array
    weights: Array
    offsets: Array
    units: Array
    actual: Array
    leverage: Array

    predicted: Array
    """η out of sample, with a row for ridge and one for the fit with no penalty."""

    fitted: Array
    """The same from the fits to all the training rows."""

    drift: Array
    """The part of `predicted` that comes from the intercept's being refitted."""

    total: float
    """Ridge's weighted deviance out of sample, over all the training rows, kept or not."""

    count: int
    """The number of those rows."""

    kept_together: str
    """What keeps rows together, as `Units.kind` names it."""

    is_measurement: bool
    """Whether the target was given as a plain number, and so is scored by its squared error."""

    has_trend: bool
    """Whether a time moves the target much."""

    by_fold: bool

    is_chosen: bool
    """Whether the model was chosen among others."""

    is_cross_validated: bool
    """Whether each fold was predicted by making the whole fit again without it."""

    by_mean: int
    """For so many rows no such fit could be made, and the mean predicts them."""

    by_test_rows: bool
    """Whether the test rows give the intervals, since the training rows helped to choose."""

    @property
    def together(self) -> bool:
        """Whether some rows are left out, and resampled, together."""
        return bool(self.kept_together)

    @property
    def ordered(self) -> bool:
        """Whether each fold is predicted from the earlier ones alone."""
        return self.kept_together == "time"

    @cached_property
    def validated(self) -> Array:
        """Marks the sampled training rows that have a prediction."""
        return self.sampled & (self.parts != TEST) & ~np.isnan(self.predicted[0])

    @property
    def unseen(self) -> Array:
        """Marks the rows whose errors give the prediction intervals."""
        return self.sampled & (self.parts == TEST) if self.by_test_rows else self.validated

    @cached_property
    def smearings(self) -> list[Smearing]:
        """For each fit of a logarithm, what turns it into a prediction of the mean."""
        rows = self.validated & self.log
        return [
            Smearing.of(self.actual[rows], eta[rows], self.weights[rows], is_strict=self.is_chosen)
            for eta in self.predicted
        ]

    @property
    def observed(self) -> Array:
        """The target in its own units."""
        return np.exp(self.actual) if self.log else self.actual

    @cached_property
    def limits(self) -> tuple[float | None, float | None]:
        """The least and the greatest η that ridge predicts, if it is held to any.

        A model that was chosen stays within the target's range. A plain line stays a line.
        """
        if self.log:
            return None, self.smearings[0].ceiling
        is_held = self.is_chosen and self.family.is_quadratic
        return self.possible_range() if is_held else (None, None)

    def unseen_residuals(self) -> Array:
        """Return ridge's residuals on the rows that give the prediction intervals."""
        eta = held(self.predicted[0, self.unseen], *self.limits)
        return self.family.residuals(eta, self.actual[self.unseen])

    def unseen_units(self) -> Array | None:
        """Return those rows' units, if rows belong together."""
        return self.units[self.unseen] if self.together else None

    def errors(self) -> Errors:
        """Return the quantiles of those residuals."""
        return Errors.of(self.unseen_residuals(), self.unseen_units())

    def unseen_etas(self) -> Array:
        """Return an η for each of those rows, by which it can be sorted with rows like it.

        A row that is left out alone moves its prediction away from its target. Among rows that are
        predicted alike, that would sort them by their errors. The fit to all the rows keeps them
        tied, and leans towards each target by no more than its leverage.
        """
        predicted, fitted = self.predicted[0, self.unseen], self.fitted[0, self.unseen]
        if self.by_fold or self.by_test_rows or not len(fitted):
            return predicted
        is_slight = np.nanmean(self.leverage[self.unseen]) < SLIGHT_LEVERAGE
        return fitted if is_slight else (fitted + predicted) / 2

    def possible_range(self) -> tuple[float | None, float | None]:
        """Return the limits that the target seems to have, on the scale that was fitted.

        One is 0 if no row is negative. Others are any end at which rows pile up, and the whole of a
        share or a percentage. A trend may pass those, since it has only just reached them.
        """
        if self.log:
            return None, None
        actual = self.actual[self.parts != TEST]
        least, greatest = float(actual.min()), float(actual.max())
        lower = 0.0 if least >= 0 else None
        if self.has_trend:
            return lower, None
        piled = max(PILE * len(actual), 5)
        wholes = (whole for whole in (1.0, 100.0) if NEARLY_WHOLE * whole < greatest <= whole)
        upper = next(wholes, None) if least >= 0 else None
        return (
            least if (actual == least).sum() >= piled else lower,
            greatest if (actual == greatest).sum() >= piled else upper,
        )

    def dispersion(self) -> float:
        """Return how much more the target varies out of sample than its family expects."""
        rows = self.validated
        if not rows.any():
            return 1.0
        residuals = self.family.residuals(self.predicted[0, rows], self.actual[rows])
        weights = self.weights[rows]
        squares = weights * np.square(residuals)
        # A far-out row can be predicted so badly that it would make the whole estimate.
        order = np.argsort(squares)
        totals = squares[order].cumsum()
        kept = len(order)
        while kept > 0.9 * len(order) + 1 and totals[kept - 1] > 2 * totals[kept - 2]:
            kept -= 1
        return float(totals[kept - 1] / weights[order[:kept]].sum())

    def losses(self) -> Array:
        """Return each row's weighted deviance out of sample, for ridge."""
        return self.weights * self.family.deviance(self.predicted[0], self.actual)

    def in_own_units(self, eta: Array) -> Array:
        """Turn both fits' linear predictors into predictions of the target."""
        if self.log:
            return np.array([own.mean(row) for own, row in zip(self.smearings, eta, strict=True)])
        return self.family.mean(np.array([held(eta[0], *self.limits), eta[1]]))

    def compared(self) -> Array:
        """Return the out-of-sample predictions of each of `MODELS`, in the target's own units."""
        if self.family.is_quadratic:
            means = self._rates_of_others()
        else:
            means = self.family.mean(self._null_eta)
        return np.vstack([self.in_own_units(self.predicted), means])

    def for_ranking(self) -> Array:
        """Return both fits' η out of sample, as if one intercept had served all the rows."""
        if not self.is_cross_validated:
            return self.predicted - self.drift
        levels = np.where(self.validated, self._null_eta - self.offsets, np.nan)
        return self.predicted - np.nan_to_num(levels - np.nanmean(levels))

    def compared_etas(self) -> Array:
        """Return the out-of-sample linear predictors of each of `MODELS`."""
        return np.vstack([self.predicted, self._null_eta])

    @cached_property
    def _null_eta(self) -> Array:
        """The η of a model with only an intercept, left out in the same way as ridge's."""
        if self.by_fold:
            with np.errstate(divide="ignore", invalid="ignore"):
                levels = self.family.link(self._rates_of_others())
            # The other folds may have one class, or no count above 0.
            return np.nan_to_num(levels, nan=np.nan, neginf=-30, posinf=100) + self.offsets
        weights = self.weights * self.sampled * (self.parts != TEST)
        rate = weights @ self.actual / (weights @ np.exp(self.offsets))
        eta = self.family.link(rate) + self.offsets
        curvatures = weights * self.family.curvature(eta, self.actual)
        gradients = weights * self.family.gradient(eta, self.actual)
        return eta + gradients / (curvatures.sum() - curvatures)

    def _rates_of_others(self) -> Array:
        exposure = np.exp(self.offsets)
        return mean_of_others(
            self.observed / exposure,
            weights=self.weights * exposure * self.sampled,
            parts=self.parts,
            by_fold=self.by_fold,
            ordered=self.ordered,
        )


Assessments = tuple[Assessment, ...]
"""An assessment for each target."""


def scored_together(found: Assessments) -> list[slice]:
    """Return the targets that share a score: all the classes, or else each target alone."""
    if found[0].family.is_joint:
        return [slice(None)]
    return [slice(target, target + 1) for target in range(len(found))]


def assess_shard(
    data: Dataset,
    solver: Solver,
    folds: FoldFactors,
    paths: Paths,
    criterion: Criterion,
    span: Span,
    held_out: Sequence[HeldOut | None],
) -> KeptRows | None:
    """Predict one shard's rows, and keep some."""

    def predict(shard: Dataset) -> KeptRows:
        whole = data.unread()
        model = Model(whole, solver, solver.fits(whole, paths, criterion))
        return keep_rows(model, folds, HeldOut.joined(held_out), shard, seed=span[0])

    return on_shard(data, span, predict)


def fit_and_assess(
    data: Dataset,
    solver: Solver,
    folds: FoldFactors,
    paths: Paths,
    criterion: Criterion,
    shards: Sequence[KeptRows | None],
    held_out: Sequence[HeldOut | None],
    is_refitted: bool,
) -> dict[str, Any]:
    """Solve at the chosen λ, once for all later steps, and assess that fit."""
    model = Model(data, solver, solver.fits(data, paths, criterion))
    refitted = HeldOut.joined(held_out)
    by_shard = over_shards(data, shards, lambda whole: keep_rows(model, folds, refitted, whole))
    kept = KeptRows.joined(by_shard)
    by_test_rows = data.design.is_chosen and leans_on_test_rows(data, is_refitted)
    assessments = assess(model, kept, refitted, by_test_rows)
    return {"fits": model.fits, "assessments": assessments, "pool": kept.pool}


def assess_quickly(fitting: Fitting) -> Assessments:
    """Assess a trial, by the short cut. Its test rows have still played no part in it."""
    model = fitting.model
    return assess(model, keep_rows(model, fitting.decomposition.folds, None, model.data))


def assess(
    model: Model, kept: KeptRows, held_out: HeldOut | None = None, by_test_rows: bool = False
) -> Assessments:
    """Gather each target's predictions out of sample."""
    data = model.data
    units = data.units
    is_time = [column.is_time for column in data.own_columns]
    trends = np.zeros(len(model.fits))
    if any(is_time):
        trends = model.column_deviations()[:, is_time].max(axis=1)
    return tuple(
        Assessment(
            family=data.family,
            log=data.design.outcome.log,
            lam=fit.ridge.lam,
            places=kept.places,
            rows=units.numbers(kept.places),
            sampled=kept.sampled,
            parts=kept.parts,
            weights=kept.weights,
            offsets=units.offsets(kept.places),
            units=units.of(kept.places),
            actual=kept.actual[target],
            leverage=kept.predictions.leverage[target],
            predicted=kept.predictions.predicted[target],
            fitted=kept.predictions.fitted[target],
            drift=kept.predictions.drift[target],
            total=float(kept.totals[target]),
            count=model.spectrum.train.rows,
            kept_together=units.kind,
            has_trend=bool(trends[target] > TRENDING * kept.predictions.fitted[target, 0].std()),
            is_measurement=data.family.is_quadratic or data.design.outcome.is_chosen,
            by_fold=fit.by_fold or held_out is not None,
            is_chosen=data.design.is_chosen,
            is_cross_validated=held_out is not None,
            by_mean=int(held_out.by_mean.sum()) if held_out else 0,
            by_test_rows=by_test_rows,
        )
        for target, fit in enumerate(model.fits)
    )

"""What a statistician would say on seeing the fit."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np

from ridgelab.design.dataset import Dataset
from ridgelab.design.design import Design
from ridgelab.errors import Note, note, warning
from ridgelab.numerics.folds import folds_in
from ridgelab.numerics.rows import TEST, Array, Rows
from ridgelab.regression.assessment import Assessment, Assessments
from ridgelab.regression.fit import Model, Recipe
from ridgelab.regression.leaks import leaks
from ridgelab.regression.search.term_search import Effects
from ridgelab.regression.standard_errors import uneven_spread
from ridgelab.regression.trials.alternatives import Alternatives
from ridgelab.regression.trials.wild_rows import wild_rows
from ridgelab.regression.trials.within_groups import within_groups
from ridgelab.regression.widths import YEARLY, is_too_short_for_a_season

LEAST_SHARE = 0.1
"""A smaller share of the error moves the RMSE by less than 5%."""

LEAST_SHARE_IF_LOG = 0.25
"""Errors that grow with the prediction have a long tail even where the model is right."""

FEWEST_ROWS = 30
"""Among fewer rows, one may make most of the error by chance, and none is named."""

DECISIVE = 0.5
"""From this share on, the score describes the one row more than all the others."""


def dominant_row(target: str, found: Assessment, ids: dict[int, str]) -> Iterator[Note]:
    """Warn of such a row, measured as the headline score is. `ids` names rows by their numbers."""
    if found.total <= 1e-16 * (np.square(found.actual) @ found.weights):
        return
    predicted = found.in_own_units(found.predicted)[0]
    is_training = found.parts != TEST
    as_fitted = np.nan_to_num(found.losses()) * is_training

    # The largest of n normal errors has about 2·log(n) / n of their sum of squares.
    usual = 2 * np.log(found.count) / found.count
    if not found.family.is_quadratic:  # deviances have a longer tail
        usual *= 3
    bar = max(LEAST_SHARE, 2.5 * usual)

    def about(place: int) -> dict[str, Any]:
        row = int(found.rows[place])
        return {
            "target": target,
            "row": row,
            "id": ids.get(row),
            "actual": float(found.observed[place]),
            "predicted": float(predicted[place]),
        }

    if found.log:
        losses = (
            np.nan_to_num(found.weights * np.square(found.observed - predicted)) * found.validated
        )
        share = losses.max() / (losses.sum() or np.inf)
        is_dominant = share > max(bar, LEAST_SHARE_IF_LOG)
    else:
        losses = as_fitted
        share = losses.max() / found.total
        is_dominant = share > bar

    if is_dominant:
        worst = int(losses.argmax())
        yield warning(
            "one_row_makes_the_score" if share > DECISIVE else "dominant_row",
            share=float(share),
            loss=found.family.words.loss,
            without=_scores_without(found, losses, worst),
            **about(worst),
        )
    elif found.log and as_fitted.max() > bar * found.total:
        yield warning("dominant_row_in_the_log", **about(int(as_fitted.argmax())))
    elif (far := _far_row(found, bar)) is not None:
        alone = float(found.in_own_units(found.predicted)[1, far])
        yield warning("far_row", **about(far) | {"predicted": alone})


def _far_row(found: Assessment, bar: float) -> int | None:
    """Find a row that the others predict badly, and that the fit with no penalty bends to meet.

    Ridge may hide it, by choosing a penalty so large that nothing is learnt from the others either.
    """
    rows = np.flatnonzero(found.validated & ~np.isnan(found.predicted[1]))
    if len(rows) < FEWEST_ROWS or found.by_fold:
        return None
    left_out = found.weights[rows] * found.family.deviance(
        found.predicted[1, rows], found.actual[rows]
    )
    fitted = found.weights[rows] * found.family.deviance(found.fitted[1, rows], found.actual[rows])
    worst = left_out.argmax()
    others = left_out.sum() - left_out[worst]
    is_stable = others < 1.5 * fitted.sum()  # with many features, every row bends the fit
    is_far = left_out[worst] > 4 * fitted[worst] and left_out[worst] > 2 * bar * left_out.sum()
    return int(rows[worst]) if is_stable and is_far else None


def _scores_without(found: Assessment, losses: Array, place: int) -> dict[str, float]:
    """Return the headline scores of all the other rows, by their names."""
    others = found.validated.copy()
    others[place] = False
    weights = found.weights[others]
    mean_loss = float(losses[others].sum() / weights.sum())
    if not found.family.is_quadratic:
        return {"the mean deviance": mean_loss}
    observed = found.observed[others]
    deviations = observed - np.average(observed, weights=weights)
    variance = float(np.average(np.square(deviations), weights=weights))
    scores = {"RMSE": mean_loss**0.5}
    return scores | {"R²": 1 - mean_loss / variance} if variance else scores


SLOW = ("trend", *YEARLY)
FEWEST_DAYS = 60
MATTERS = 0.4
"""Those parts of a date matter if, over so many days, they move η by this share of its error."""

MOST_TARGETS = 3

MOST_WILD = 12
"""So many targets are checked for wild rows."""

FEW_GROUPS = 10
FEW_ROWS = 10
FEW_OF_A_CLASS = 5
MOST_DOMINANT_ROWS = 3
"""A warning is due below so many groups, rows or rows of a class, and names so many rows at most.
"""


@dataclass(frozen=True)
class Scoring:
    """The settings that scores and remarks depend on."""

    intercept: bool
    standardize: bool
    level: float
    intervals: str
    errors: str

    family: str
    """The name of the family that was asked for, which may be auto."""

    effects: Effects | None

    @property
    def recipe(self) -> Recipe:
        """The settings of a trial of the same kind of model."""
        return Recipe(self.intercept, self.standardize, effects=self.effects)


def remarks(
    model: Model,
    line: Design,
    found: Assessments,
    pool: Rows | None,
    ids: dict[int, str],
    scoring: Scoring,
) -> Iterator[Note]:
    """Yield the notes and warnings on a fit.

    Other models are tried on the `pool` of rows. `line` is the design before any choice of terms,
    and `ids` names rows by their numbers.
    """
    data = model.data
    design = model.design
    fits = model.fits
    trials = Alternatives(data, scoring.intercept, scoring.standardize, pool)
    yield from _on_the_model(data, found)

    by_target = {} if data.family.is_joint else dict(zip(design.targets, found, strict=True))
    if constant := [name for name, each in by_target.items() if not np.ptp(each.actual)]:
        yield warning("constant_target", targets=constant)
    if found[0].count < FEW_ROWS:
        yield warning("few_rows", rows=found[0].count)
    if design.sources:
        wild = (
            wild_rows(model, line, *each, scoring.recipe) for each in enumerate(found[:MOST_WILD])
        )
        yield from islice(chain.from_iterable(wild), MOST_TARGETS)
    if not data.family.is_robust:
        dominant = (dominant_row(name, each, ids) for name, each in by_target.items())
        yield from islice(chain.from_iterable(dominant), MOST_DOMINANT_ROWS)

    if data.units.kind == "groups":
        groups = len(np.unique(found[0].units))
        if groups < FEW_GROUPS:
            yield warning("few_groups", groups=groups)

    if design.sources:
        yield from islice(_on_the_spread(by_target, scoring, design.is_sparse), 1)
        yield from leaks(model, pool)
        yield from _on_short_series(model, found[0])
    yield from fits[0].notes
    if data.family.is_joint:
        yield from _on_rare_classes(data, found)
        return
    # Another model would cost as much as a sparse one, or would not have this one's operator.
    if design.is_sparse or design.operator is not None:
        return
    if data.units.kind == "groups" and pool is not None and not (design.is_tuned or data.reduction):
        for target, fit in enumerate(fits[:MOST_TARGETS]):
            yield from within_groups(data, pool.training(), target, fit.ridge)
    if not data.family.is_quadratic:
        has_folds = fits[0].by_fold or fits[0].criterion.startswith("kfold")
        if has_folds and not data.family.is_robust:
            yield from _folds_lacking_a_kind(data, found[0])
    elif design.sources and not design.outcome.log:
        if scoring.family == "auto" and len(found) == 1:
            yield from trials.of_codes(found[0])
        if scoring.family == "auto" and len(found) == 1 and not design.is_chosen:
            yield from trials.of_families(found[0])
        if not design.is_chosen:
            yield from trials.of_logarithms(found)
    if design.sources and not design.is_chosen:
        yield from trials.of_curves(fits[0])


def _on_the_model(data: Dataset, found: Assessments) -> Iterator[Note]:
    """Say how the model and its scores are to be read."""
    design = data.design
    yield from design.choice
    if design.outcome.log:
        yield note("log_target", smearing=[each.smearings[0].factor for each in found])
        for target, each in zip(design.targets, found, strict=True):
            if (ceiling := each.smearings[0].ceiling) is not None:
                yield note("log_ceiling", target=target, ceiling=float(np.exp(ceiling)))
    if design.is_sparse:
        free = [term.name for term in design.terms if not term.penalized]
    else:
        free = [name for term in design.terms if not term.penalized for name in term.features]
    if free:
        yield note("unpenalised", features=free)
    if design.operator is not None:
        yield note("operator", rows=len(design.operator))
    sampled = int(found[0].sampled.sum())
    if sampled < (data.parts >= TEST).sum():
        yield note("sampled", rows=sampled)
    if found[0].is_cross_validated:
        yield note("chosen_again", folds=len(folds_in(found[0].parts[found[0].validated])))
    if found[0].by_mean:
        yield warning("scored_by_the_mean", rows=found[0].by_mean)
    if any(each.lam for each in found):
        yield note("ridge_is_biased")


def _on_short_series(model: Model, found: Assessment) -> Iterator[Note]:
    """Warn of a date that matters, if its rows cannot tell a season from a trend."""
    columns = [] if found.family.is_joint else model.data.own_columns
    for time in filter(is_too_short_for_a_season, columns):
        days = round(365.2425 * np.ptp(time.extent or ()))
        is_slow = [each.name == time.name and each.part in SLOW for each in columns]
        size = np.linalg.norm(model.column_deviations()[0, is_slow])
        residuals, weights = found.family.working_residuals(found.fitted[0], found.actual)
        error = np.sqrt(np.average(np.square(residuals), weights=weights))
        if days >= FEWEST_DAYS and size > MATTERS * error:
            yield warning("season_or_trend", column=time.name, days=days)


def _on_the_spread(
    by_target: dict[str, Assessment], scoring: Scoring, is_sparse: bool
) -> Iterator[Note]:
    """Warn if intervals of one width, or classical errors, meet errors of uneven spread."""
    constant = scoring.intervals == "constant"
    for target, found in by_target.items():
        by_default = scoring.errors == "auto" and not (found.is_chosen or found.together)
        is_textbook = found.family.is_quadratic and bool((found.weights == 1).all())
        classical = scoring.errors == "classical" or (by_default and is_textbook and not is_sparse)
        if (constant or classical) and (covered := uneven_spread(found)) is not None:
            yield warning(
                "uneven_spread",
                target=target,
                covered=covered if constant else None,
                classical=classical,
            )


def _on_rare_classes(data: Dataset, found: Assessments) -> Iterator[Note]:
    classes = data.design.outcome.classes
    if not found[0].sampled.all():
        return
    counts = [int(each.actual[each.parts != TEST].sum()) for each in found]
    if rare := [
        name for name, count in zip(classes, counts, strict=True) if count < FEW_OF_A_CLASS
    ]:
        yield warning("rare_classes", classes=rare, fewer_than=FEW_OF_A_CLASS)


def _folds_lacking_a_kind(data: Dataset, found: Assessment) -> Iterator[Note]:
    """Warn if some folds have no row of a class, or no count above 0."""
    classes = data.design.outcome.classes
    kinds: dict[str | None, np.ndarray] = {
        name: found.actual == value for value, name in enumerate(classes)
    }
    training = found.parts != TEST
    folds = len(np.unique(found.parts[training]))
    for name, rows in (kinds or {None: found.actual > 0}).items():
        holding = len(np.unique(found.parts[training & rows]))
        if holding < folds < found.count:
            count = int((training & rows).sum())
            yield warning("folds_lack_kind", kind=name, folds=folds, holding=holding, rows=count)

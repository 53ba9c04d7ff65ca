"""How well the model predicts, how sure that is, and which rows it misses."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.data.dataset import Dataset
from ridgelab.notes import Note, Wording
from ridgelab.numerics.glm.calibration import calibration_ratio, calibration_slope
from ridgelab.numerics.rows import TEST, Array, Rows
from ridgelab.numerics.spread import FEWEST_UNITS, resampled_means, resampled_scores
from ridgelab.ridge.assessment import MODELS, Assessment, Assessments
from ridgelab.ridge.kept_rows import WORST
from ridgelab.ridge.remarks import remarks
from ridgelab.ridge.solvers.solver import Fits
from ridgelab.ridge.targets import stacked
from ridgelab.ridge.trials import Trials

MOST_RESIDUALS = 100_000

ENDS = ("", "_lower", "_upper")
SQUARED = [f"{name}{end}" for name in ("rmse", "r2", "excess") for end in ENDS]
COLUMNS = ["scored_on", "rows", "model", "lambda", *SQUARED, "level"]
"""Those that `scores` has for every family."""

UNDEFINED = -1e300
"""Stands for NaN among draws, so that it counts as the lowest."""


def tables(
    data: Dataset,
    fits: Fits,
    final: Assessments,
    trained: Assessments,
    intercept: bool,
    standardize: bool,
    level: float,
    family: str,
    word: Wording,
    on_intervals: tuple[Note, ...] = (),
    ids: dict[int, str] | None = None,
    pool: Rows | None = None,
) -> dict[str, Any]:
    """Score the `final` model, and on the test rows the one `trained` without them.

    `data` and `fits` are the final model's, and `family` is the one that was asked for.
    """
    targets = data.design.targets
    trials = Trials(data, intercept, standardize, pool)
    notes = remarks(data, fits, final, trials, ids or {}, suggest_family=family == "auto")
    rows = stacked(targets, map(residuals, final))
    by_target = (scores(*pair, level) for pair in zip(trained, final, strict=True))
    return {
        "scores": stacked(targets, by_target),
        "residuals": rows.assign(id=rows.row.map(ids)) if ids else rows,
        "model_notes": word([*notes, *on_intervals]),
    }


def scores(trained: Assessment, final: Assessment, level: float) -> pd.DataFrame:
    """Return a row for each model, by cross-validation and then on any test rows."""
    rows = [
        *_scored(_validation(final), final, final.validated, level),
        *_scored("test", trained, trained.sampled & (trained.parts == TEST), level),
    ]
    if not rows:
        return pd.DataFrame(columns=COLUMNS)
    return pd.DataFrame(rows)


def _validation(found: Assessment) -> str:
    """Name the way in which the training rows were predicted."""
    if found.ordered:
        return "later_folds"
    if found.together:
        return "group_folds"
    return "folds" if found.by_fold else "loo"


def _scored(way: str, found: Assessment, chosen: Array, level: float) -> Iterator[dict[str, Any]]:
    if not chosen.any():
        return
    squared = _by_squared_error(found, chosen, level)
    own = [{}] * len(MODELS) if found.family.is_quadratic else _by_deviance(found, chosen, level)
    for place, (model, lam) in enumerate(zip(MODELS, (found.lam, 0.0, np.nan), strict=True)):
        if model == "least_squares" and np.isnan(found.fitted[1]).all():
            continue  # there is no fit without a penalty
        labels = {"scored_on": way, "rows": int(chosen.sum()), "model": model, "lambda": lam}
        yield labels | squared[place] | {"level": level} | own[place]


def _by_squared_error(found: Assessment, chosen: Array, level: float) -> list[dict[str, float]]:
    """Return each model's RMSE, R², and the excess of its RMSE over ridge's."""
    units = found.units[chosen]
    rmse, r2 = resampled_scores(
        found.observed[chosen], found.compared()[:, chosen], found.weights[chosen], units
    )
    count = len(np.unique(units))
    rows: list[dict[str, float]] = [{} for _ in MODELS]
    for name, by_model in (("rmse", rmse), ("r2", r2), ("excess", rmse - rmse[0])):
        for row, values in zip(rows, by_model, strict=True):
            row |= _with_interval(name, values, count, level, method="nearest")
    return rows


def _by_deviance(found: Assessment, chosen: Array, level: float) -> list[dict[str, float]]:
    """Return each model's mean deviance, its excess over ridge's, and the family's own scores."""
    family = found.family
    etas = found.compared_etas()[:, chosen]
    y = found.actual[chosen]
    weights = found.weights[chosen]
    units = found.units[chosen]
    count = len(np.unique(units))
    deviances = resampled_means(list(family.deviance(etas, y)), weights, units)

    offsets = found.offsets[chosen]
    # Rows are ranked as if one intercept served them all. The mean then ranks none above another.
    for_ranking = [*(found.predicted - found.drift)[:, chosen], offsets]

    rows = []
    for model, eta, ranked, values in zip(MODELS, etas, for_ranking, deviances, strict=True):
        row = _with_interval("deviance", values, count, level)
        row |= _with_interval("deviance_excess", values - deviances[0], count, level)
        if np.isfinite(eta).all():
            row |= family.scores(eta, y, weights)
            row |= _ranking_scores(found, chosen, ranked)
            if model != "mean":
                row["calibration_slope"] = calibration_slope(family, ranked, y, weights, offsets)
                row["calibration_ratio"] = calibration_ratio(family, eta, y, weights)
        rows.append(row)
    return rows


def _ranking_scores(found: Assessment, chosen: Array, eta: Array) -> dict[str, float]:
    """Score the order of some rows.

    Where there is little to learn, leaving a row out tilts the fit away from it, and the order is
    worse than chance. On new rows like these it could not be, so chance is the least that is given.
    """
    y = found.actual[chosen]
    weights = found.weights[chosen]
    scores = found.family.ranking_scores(eta, y, weights)
    if found.ordered or (found.parts[chosen] == TEST).any():
        return scores
    chance = found.family.ranking_scores(np.zeros(len(y)), y, weights)
    return {name: max(value, chance[name]) for name, value in scores.items()}


def _with_interval(
    name: str, values: Array, units: int, level: float, method: Any = "linear"
) -> dict[str, float]:
    """Give a score with the ends of its bootstrap draws, which follow it in `values"""
    lower = upper = np.nan
    if units >= FEWEST_UNITS:
        draws = np.nan_to_num(values[1:], nan=UNDEFINED)
        ends = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], method=method)
        lower, upper = np.where(ends == UNDEFINED, np.nan, ends)
    return {name: values[0], f"{name}_lower": lower, f"{name}_upper": upper}


def residuals(found: Assessment) -> pd.DataFrame:
    """List each row's error. Of a big table, keep some of the sample, and the worst."""
    losses = found.losses()
    losses[found.parts == TEST] = np.nan
    stride = -(-int(found.sampled.sum()) // MOST_RESIDUALS)
    sampled = np.zeros(len(losses), bool)
    sampled[np.flatnonzero(found.sampled)[::stride]] = True
    kept = sampled.copy()
    kept[np.argsort(-losses)[:WORST]] = True
    columns = {
        "row": found.rows,
        "actual": found.observed,
        "predicted": found.in_own_units(found.predicted)[0],
        "leverage": found.leverage,
        "error_share": losses / (found.total or np.nan),
        "sampled": sampled,
    }
    return pd.DataFrame({name: values[kept] for name, values in columns.items()})

"""How well the model predicts, how sure that is, and which rows it misses."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.design.design import Design
from ridgelab.errors import Note, Wording, note, warning
from ridgelab.numerics.prediction_errors import (
    count_of,
    resampled_means,
    resampled_scores,
    with_interval,
)
from ridgelab.numerics.rows import TEST, Array, Rows
from ridgelab.regression.assessment import MODELS, Assessment, Assessments, scored_together
from ridgelab.regression.fit import Model
from ridgelab.regression.kept_rows import WORST
from ridgelab.regression.measures import Predicted, calibration_ratio, calibration_slope
from ridgelab.regression.remarks import Scoring, remarks
from ridgelab.regression.tables import classes
from ridgelab.regression.trials.other_splits import OtherSplit, other_splits
from ridgelab.workflow.tables import stacked

MOST_RESIDUALS = 100_000

ENDS = ("", "_lower", "_upper")
SQUARED = [f"{name}{end}" for name in ("rmse", "r2", "excess") for end in ENDS]
COLUMNS = ["scored_on", "rows", "model", "lambda", *SQUARED, "level", "measure"]
"""The columns that `scores` has for every family."""


def tables(
    model: Model,
    line: Design,
    final: Assessments,
    trained: Assessments,
    scoring: Scoring,
    word: Wording,
    on_intervals: tuple[Note, ...] = (),
    ids: dict[int, str] | None = None,
    pool: Rows | None = None,
) -> dict[str, Any]:
    """Score the `final` model, and on the test rows the one `trained` without them.

    `model` is the final one, and `line` is its design before any choice of terms.
    """
    design = model.design
    notes = remarks(model, line, final, pool, ids or {}, scoring)
    others = other_splits(model, line, scoring.recipe, ids or {})
    table, on_the_splits = of_targets(design.targets, final, trained, others, scoring.level)
    rows = residuals_of_targets(design.targets, final, design.outcome.classes)
    return {
        "scores": table,
        "residuals": rows.assign(id=rows.row.map(ids)) if ids else rows,
        "confusion": classes.confusion(final, design.outcome.classes),
        "thresholds": Predicted.in_training(final[scored_together(final)[0]]).at_thresholds(),
        "model_notes": word([*on_the_splits, *notes, *on_intervals]),
    }


def of_targets(
    targets: Sequence[str],
    final: Assessments,
    trained: Assessments,
    others: Sequence[OtherSplit],
    level: float,
) -> tuple[pd.DataFrame, list[Note]]:
    """Return the table `scores`, and the notes on how the other splits compare with the first."""
    by_target = [scores(final, trained, others, own, level) for own in scored_together(final)]
    notes = list(_on_other_splits(others, by_target[0]))
    for target, table in zip(targets, by_target, strict=False):
        name = target if len(by_target) > 1 else None
        notes[:0] = _on_the_test_rows(name, table)
    return stacked(targets, by_target), notes


def residuals_of_targets(
    targets: Sequence[str], final: Assessments, names: Sequence[str]
) -> pd.DataFrame:
    """Return the table `residuals`. `names` are those of any classes."""
    return stacked(targets, (residuals(final[own], names) for own in scored_together(final)))


def scores(
    final: Assessments,
    trained: Assessments,
    others: Sequence[OtherSplit],
    own: slice,
    level: float,
) -> pd.DataFrame:
    """Return a row for each model of some targets: by cross-validation, and by each other split."""
    first = final[own][0]
    is_tested = trained[0].sampled & (trained[0].parts == TEST)
    rows = list(_scored(_validation(first), final[own], first.validated, level))
    rows += _scored("test", trained[own], is_tested, level)
    for split in others:
        rows += _scored(split.way, split.assessments[own], split.rows, level)
    frame = pd.DataFrame(rows).assign(measure="rmse" if first.is_measurement else "deviance")
    return frame.reindex(columns=[*COLUMNS, *(name for name in frame if name not in COLUMNS)])


WORSE = {"latest": 1.05, "test": 1.2, "new_groups": 1.2}
"""The RMSE of each split is clearly worse if its interval starts at so many times the first one."""


def _beside_the_first(table: pd.DataFrame, way: str) -> tuple[bool, dict[str, Any]]:
    """Say whether a split scores clearly worse than the first, and give both scores."""
    ridge = table[table.model == "ridge"]
    first = ridge.iloc[0]
    other = ridge[ridge.scored_on == way].iloc[0]
    measure = first.measure
    bar = first[measure] * WORSE[way] ** (1 if measure == "rmse" else 2)
    if way == "test":
        bar = np.fmax(bar, first[f"{measure}_upper"])
    is_exact = measure == "rmse" and other.r2 > 1 - 1e-9
    return bool(other[f"{measure}_lower"] > bar and not is_exact), {
        "measure": "RMSE" if measure == "rmse" else "mean deviance",
        "first": float(first[measure]),
        "other": float(other[measure]),
        "rows": int(other.rows),
    }


def _on_the_test_rows(target: str | None, table: pd.DataFrame) -> Iterator[Note]:
    if "test" in set(table.scored_on[1:]):
        is_worse, fields = _beside_the_first(table, "test")
        if is_worse:
            yield warning("test_rows_disagree", target=target, **fields)


def _on_other_splits(others: Sequence[OtherSplit], table: pd.DataFrame) -> Iterator[Note]:
    for split in others:
        if split.way not in set(table.scored_on):
            continue
        is_worse, fields = _beside_the_first(table, split.way)
        if split.way == "latest":
            say = warning if is_worse else note
            yield say("series_split_at_random", column=split.column, **fields)
        elif is_worse:
            yield warning("groups_split_at_random", column=split.column, **fields)


def _validation(found: Assessment) -> str:
    """Name the way in which the training rows were predicted."""
    if found.ordered:
        return "later_folds"
    if found.kept_together == "groups":
        return "group_folds"
    return "folds" if found.by_fold else "loo"


def _scored(way: str, every: Assessments, chosen: Array, level: float) -> Iterator[dict[str, Any]]:
    if not chosen.any():
        return
    found = every[0]
    if found.family.is_joint:
        labels = {"scored_on": way, "rows": int(chosen.sum()), "level": level}
        yield from (labels | row for row in classes.scored(every, chosen, level))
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
    count = count_of(units)
    rows: list[dict[str, float]] = [{} for _ in MODELS]
    for name, by_model in (("rmse", rmse), ("r2", r2), ("excess", rmse - rmse[0])):
        for row, values in zip(rows, by_model, strict=True):
            row |= with_interval(name, values, count, level, method="nearest")
    return rows


def _by_deviance(found: Assessment, chosen: Array, level: float) -> list[dict[str, float]]:
    """Return each model's mean deviance, its excess over ridge's, and the family's own scores."""
    family = found.family
    etas = found.compared_etas()[:, chosen]
    y = found.actual[chosen]
    weights = found.weights[chosen]
    units = found.units[chosen]
    count = count_of(units)
    deviances = resampled_means(list(family.deviance(etas, y)), weights, units)

    offsets = found.offsets[chosen]
    # Rows are ranked as if one intercept served them all. The mean then ranks none above another.
    for_ranking = [*found.for_ranking()[:, chosen], offsets]

    rows = []
    for model, eta, ranked, values in zip(MODELS, etas, for_ranking, deviances, strict=True):
        row = with_interval("deviance", values, count, level)
        row |= with_interval("deviance_excess", values - deviances[0], count, level)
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


def residuals(every: Assessments, names: Sequence[str]) -> pd.DataFrame:
    """List each row's error. Of a big table, keep some of the sample, and the worst."""
    found = every[0]
    if found.family.is_joint:
        outcomes, losses = classes.residual_columns(every, names)
    else:
        outcomes = {"actual": found.observed, "predicted": found.in_own_units(found.predicted)[0]}
        losses = found.losses()
    losses[found.parts == TEST] = np.nan
    stride = -(-int(found.sampled.sum()) // MOST_RESIDUALS)
    sampled = np.zeros(len(losses), bool)
    sampled[np.flatnonzero(found.sampled)[::stride]] = True
    kept = sampled.copy()
    kept[np.argsort(-losses)[:WORST]] = True
    columns = {
        "row": found.rows,
        **outcomes,
        "leverage": found.leverage,
        "error_share": losses / (sum(each.total for each in every) or np.nan),
        "sampled": sampled,
    }
    return pd.DataFrame({name: values[kept] for name, values in columns.items()})

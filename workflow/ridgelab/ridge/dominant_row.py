"""Find a row that makes much more of the error than the worst of so many should."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ridgelab.notes import Note, warning
from ridgelab.numerics.rows import TEST, Array
from ridgelab.ridge.assessment import Assessment

LEAST_SHARE = 0.1
"""A smaller share of the error moves the RMSE by less than 5%."""

LEAST_SHARE_IF_LOG = 0.25
"""Errors that grow with the prediction have a long tail even where the model is right."""

FEWEST_ROWS = 30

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

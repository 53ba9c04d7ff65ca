"""What is said of a model's scores on later rows. Nothing is called a change that may be chance."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ridgelab.errors import listed, quoted
from ridgelab.numerics.prediction_errors import FEWEST_UNITS
from ridgelab.use.scoring import Later
from ridgelab.wording import counted, number, printable, short

NAMES = {"rmse": "RMSE", "deviance": "mean deviance", "log_loss": "log loss"}
NAMES["capped_deviance"] = "mean deviance, with wild rows capped,"

CLEARLY = 2.5
"""A change is clear from so many standard errors on."""

MATTERS = 0.05
"""A smaller change in the main measure, or in the level of the predictions, is not reported."""

LEAST_SHORTFALL = 0.02
"""The same for the share of the rows that the intervals cover."""

LEAST_FALL = 0.03
"""The same for the AUC."""

FEWEST_ROWS = 30
"""Among fewer rows, neither a bias nor one row's large share is reported."""

LEAST_DRIFT = 0.1
FALSE_ALARMS = 0.01
"""A column has drifted if this share of its rows has moved, and chance would show that in some
column of this share of the tables."""

SHOWN = ["rmse", "mae", "deviance", "log_loss", "auc", "accuracy", "bias", "coverage"]


def of_target(later: Later, measures: pd.DataFrame) -> Iterator[str]:
    """Judge one target by its measures over all the rows."""
    by_name = measures.set_index("measure")
    yield _on_the_error(later, by_name.loc[later.predicted.main])
    if "coverage" in by_name.index:
        yield _on_the_coverage(later, by_name.loc["coverage"])
    if "bias" in by_name.index:
        yield from _on_the_level(later)


def _on_the_error(later: Later, row: pd.Series) -> str:
    """Compare the main measure with the promised one, allowing for the noise in both.

    A few rows seldom show how large an error can be, so their noise is taken to be at least what
    so many training rows would have had.
    """
    expected = later.expected
    score = f"For {later.name!r}, the {NAMES[str(row.name)]} is {number(row.value)}"
    if pd.isna(row.expected):
        return f"{score}. The model holds no score from training; fit it again for a comparison."
    said = f"{score}, where training promised {number(row.expected)}."
    if row.rows < FEWEST_UNITS:
        return f"{said} There are too few rows to say whether the model has become worse."
    own = later.predicted.relative_error()
    before = expected.relative_error
    units = later.predicted.unit_count
    noise = np.hypot(before, max(own, before * (expected.units / units) ** 0.5))
    shared = _shared_share(later, row)
    noise = np.hypot(noise, shared)
    change = np.log(max(row.value, 1e-300) / max(row.expected, 1e-300))
    if fall := _fall_of_auc(later):
        return f"{said} The model has become worse: {fall}"
    if change < np.log1p(MATTERS):
        return f"{said} The model has not become worse."
    size = (
        f"{np.expm1(change):.0%} higher"
        if change < 1
        else f"{number(np.exp(change), 2)} times as high"
    )
    losses = later.predicted.weights * later.predicted.terms()[str(row.name)]
    if losses.max() > losses.sum() / 2 and row.rows >= FEWEST_ROWS:
        worst = later.frame.row.iloc[losses.argmax()]
        return f"{said} That is {size}, but row {worst:,} alone makes most of it. Check that row."
    if change > CLEARLY * noise:
        return f"{said} The model has become worse: its error is {size}, which is beyond chance."
    if shared:
        return f"{said} That is {size}, which may be chance, since rows near in time err together."
    if units < row.rows:
        return f"{said} That is {size}, which may be chance, since a group's rows err together."
    return f"{said} That is {size}, which on {counted(row.rows, 'row')} may be chance."


def _shared_share(later: Later, row: pd.Series) -> float:
    """Return how far the main measure moves with the times, as a share of the promised one.

    A shift of variance v that all the rows share moves their mean square by √2·v, at the least.
    """
    promised = max(row.expected, 1e-150)
    deviation = later.shared_deviation(str(row.name))
    if row.name != "rmse":
        return float(deviation / promised)
    deviation = max(deviation, 2**0.5 * later.shared_deviation("bias") ** 2)
    return float(deviation / (2 * promised**2))


def _fall_of_auc(later: Later) -> str:
    """Say that the classes are ranked clearly less well, which a rarer class can hide in the loss.

    The variance of an AUC of A is at most A(1 − A) over the rows of the rarer class.
    """
    predicted = later.predicted
    now, then = predicted.others().get("auc"), later.expected.measures.get("auc")
    if now is None or then is None:
        return ""
    rarer = min(predicted.actual.mean(), 1 - predicted.actual.mean())
    middle = (now + then) / 2
    units = predicted.unit_count
    variance = middle * (1 - middle) / rarer * (1 / units + 1 / later.expected.units)
    if then - now < max(CLEARLY * variance**0.5, LEAST_FALL):
        return ""
    return f"its AUC has fallen from {number(then, 3)} to {number(now, 3)}, which is beyond chance."


def _on_the_coverage(later: Later, row: pd.Series) -> str:
    """Test the coverage, on as many independent rows as would give its interval's width."""
    said = f"Its {100 * row.expected:g}% intervals cover {row.value:.1%} of the rows"
    units = later.predicted.unit_count
    variance = ((row.upper - row.lower) / 4) ** 2
    rows = row.value * (1 - row.value) / variance if variance > 0 else units
    rows = math.ceil(min(max(rows, units), row.rows / later.inflation("coverage")))
    chance = special.bdtr(round(row.value * rows), rows, row.expected - LEAST_SHORTFALL)
    return f"{said}, which is too few." if chance < special.ndtr(-CLEARLY) else f"{said}."


def _on_the_level(later: Later) -> Iterator[str]:
    predicted = later.predicted
    units = predicted.unit_count
    if len(later.frame) < FEWEST_ROWS or units < FEWEST_UNITS:
        return
    bias = predicted.resampled()["bias"]
    promised = later.expected.measures.get("bias", 0.0)
    noise = np.hypot(bias[1:].std(), later.shared_deviation("bias"))
    actual, mean = (
        float(np.average(own[0], weights=predicted.weights))
        for own in (predicted.actual, predicted.means)
    )
    size = min(abs(actual), 2 * predicted.actual.std())
    bar = special.stdtrit(units - 1, special.ndtr(CLEARLY + 0.5))
    is_clear = abs(bias[0] - promised) > bar * noise
    if is_clear and abs(bias[0]) > MATTERS * size:
        yield (
            f"It predicts too {'high' if bias[0] > 0 else 'low'}: {number(mean)} on average, where "
            f"the rows have {number(actual)}."
        )


def of_drift(drifts: pd.DataFrame) -> str:
    """Name the columns whose values have drifted, the most changed first."""
    if drifts.empty:
        return "The model holds no distribution of a column, so no drift was sought."
    is_clear = drifts.p_value < FALSE_ALARMS / len(drifts)
    moved = drifts[is_clear & (drifts.value >= LEAST_DRIFT)].sort_values("value", ascending=False)
    if moved.empty:
        return "No column has clearly drifted."
    named = [f"{quoted(row.column)} ({row.value:.0%})" for row in moved.itertuples()]
    return (
        f"Values have drifted in {listed(named, 8)}. Each figure is the share of rows that moved."
    )


def of_groups(measures: pd.DataFrame, by: str) -> str:
    """Lay out the main measures, with a line for each group."""
    keys = [name for name in ("target", "group") if name in measures]
    shown = measures[measures.measure.isin(SHOWN)]
    table = shown.pivot_table("value", [*keys, "rows"], "measure", sort=False).map(number)
    return _laid_out(table.reset_index().rename(columns={"group": by}))


def of_thresholds(measures: pd.DataFrame) -> str:
    """Lay out every other threshold that flags some rows."""
    table = measures.pivot_table("value", "threshold", "measure", sort=False)
    table = table[
        (table.flagged > 0) & (np.round(20 * table.index) % 2 == 0) & (table.index > 0.05)
    ]
    return _laid_out(table.map(lambda value: number(value, 3)).reset_index()) if len(table) else ""


def _laid_out(table: pd.DataFrame) -> str:
    def cell(value: Any) -> str:
        return printable(short(str(value), 30))

    return table.map(cell).rename(columns=cell).to_string(index=False)

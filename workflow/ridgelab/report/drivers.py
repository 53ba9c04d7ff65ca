"""Which columns matter most, and in which direction, in words."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ridgelab.report.effect_charts import Scale
from ridgelab.wording import joined, number, short

MOST = 5

STEADY = 0.6
"""An effect rises or falls if its ends, over the middle rows, differ by this share of its range."""

ENTANGLED = "it moves closely with other columns, so read their effects together"

NEGLIGIBLE = 0.03
"""A column with less than this share of the first one's importance is not named."""


def drivers(
    effects: pd.DataFrame, importance: pd.DataFrame, scale: Scale, entangled: set[str]
) -> Iterator[tuple[str, str]]:
    """Yield the most important columns, each with what it does.

    The `entangled` ones cannot move while the others are held fixed, so that is said of them.
    """
    top = importance[importance.importance > NEGLIGIBLE * importance.importance.max()]
    for column in top.column[:MOST]:
        rows = effects[effects.column == column]
        alone = rows[rows.column_2.isna()]
        if alone.empty:
            yield column, "what they do together" if len(rows) else ""
            continue
        parts = (own for _, own in alone.groupby(alone.part.fillna(""), sort=False))
        own = max(parts, key=_spread)
        is_part = own.part.notna().any() and own.value.notna().any()
        part = f"by its {own.part.iloc[0]}, " if is_part else ""
        text = _of_a_curve(own, scale) if own.value.nunique() > 1 else _of_levels(own, scale)
        caveat = f". But {ENTANGLED}" if text and column in entangled else ""
        yield column, part + text + caveat


def _spread(rows: pd.DataFrame) -> float:
    return float(rows.rows @ np.square(rows.effect) / max(rows.rows.sum(), 1))


def _of_a_curve(rows: pd.DataFrame, scale: Scale) -> str:
    rows = rows.dropna(subset="value")
    shares = rows.rows.cumsum() / max(rows.rows.sum(), 1)
    first, last = shares.searchsorted([0.05, 0.95]).clip(max=len(rows) - 1)
    middle = rows.iloc[first : last + 1] if last > first else rows
    change = middle.effect.iloc[-1] - middle.effect.iloc[0]
    if abs(change) >= STEADY * np.ptp(middle.effect):
        low, high = (_value(middle.value.iloc[end]) for end in (0, -1))
        return f"from {low} to {high}, {scale.change(change)}"
    lowest, highest = middle.loc[middle.effect.idxmin()], middle.loc[middle.effect.idxmax()]
    change = highest.effect - lowest.effect
    span = f"from {_value(lowest.value)} to {_value(highest.value)}"
    return f"no steady direction; {span}, {scale.change(change)}"


def _value(value: float) -> str:
    return f"{value:.0f}" if 1000 < value < 3000 else number(value, 3)  # it may be a year


def _of_levels(rows: pd.DataFrame, scale: Scale) -> str:
    rows = rows.dropna(subset="level")
    if len(rows) < 2:
        return ""
    weight = rows.effect * np.sqrt(rows.rows)
    if rows.part.iloc[0] == "words":
        return _of_words(rows.assign(weight=weight), scale)
    lowest, highest = rows.loc[weight.idxmin()], rows.loc[weight.idxmax()]
    low, high = (repr(short(each.level, 30)) for each in (lowest, highest))
    return f"from {low} to {high}, {scale.change(highest.effect - lowest.effect)}"


def _of_words(rows: pd.DataFrame, scale: Scale) -> str:
    rising = rows[rows.weight > 0].nlargest(3, "weight").level
    falling = rows[rows.weight < 0].nsmallest(3, "weight").level
    return "; ".join(
        f"words such as {joined([repr(short(word, 30)) for word in words])} {way} {scale.subject}"
        for words, way in ((rising, "raise"), (falling, "lower"))
        if len(words)
    )

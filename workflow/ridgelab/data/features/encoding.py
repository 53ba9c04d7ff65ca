"""What each predictor's features are, learnt from the training rows alone."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ridgelab.config.schema import Preparation
from ridgelab.data import calendar
from ridgelab.data.column import Column
from ridgelab.data.parsing import dates
from ridgelab.data.parsing.column_types import CATEGORY, DATE, NUMBER
from ridgelab.data.parsing.survey import Field
from ridgelab.files.cells import folded
from ridgelab.numerics.blocks import with_parts
from ridgelab.numerics.rows import Array

COMMON = 0.01
"""Gaps get an indicator if this share of the training rows have one, and at least three."""
MOST_LEVELS, MOST_DECLARED_LEVELS = 200, 1000
EVERY_LEVEL = 1200
"""With effects other than linear, a column keeps this many."""
RARE = 0.01
"""A level with a smaller share of the training rows is rare."""


@dataclass
class Seen:
    """One predictor's training rows: their weighted mean and extent, and the count of each code."""

    gaps: int
    mean: float
    extent: tuple[float, float]
    counts: dict[str, Array]
    weight: float = 0.0


def observe(rows: Iterable[Array], parts: Array, predictors: list[Field]) -> list[Seen]:
    slots = [each.slot for each in predictors]
    gaps, weight, total = np.zeros((3, len(slots)))
    low, high = np.full((2, len(slots)), np.nan)
    counts: list[dict[str, Array]] = [{} for _ in slots]
    coded = [(index, each) for index, each in enumerate(predictors) if each.reading.kind != NUMBER]
    for block, some in with_parts(rows, parts):
        values, weights = block[slots][:, some >= 0], block[-1, some >= 0]
        present = ~np.isnan(values)
        gaps, weight = gaps + (~present).sum(axis=1), weight + present @ weights
        low = np.fmin(low, np.fmin.reduce(values, axis=1, initial=np.nan))
        high = np.fmax(high, np.fmax.reduce(values, axis=1, initial=np.nan))
        total += np.nan_to_num(values, copy=False) @ weights
        for index, each in coded:
            known, counted = values[index, present[index]], counts[index]
            kinds = {"": each.labels} if each.reading.kind == CATEGORY else calendar.PARTS
            for part, labels in kinds.items():
                codes = (calendar.part(part, known) if part else known).astype(int)
                new = [np.bincount(codes, w, len(labels)) for w in (None, weights[present[index]])]
                counted[part] = counted.get(part, 0) + np.array(new, float)
            if each.reading.kind == DATE:  # of a month, and of an hour
                starts = [
                    calendar.part("month", known - 4 * calendar.DAY)
                    != calendar.part("month", known + calendar.DAY),
                    known % 3600 == 0,
                ]
                counted["within"] = counted.get("within", 0) + (~np.array(starts)).sum(axis=1)
    means = np.clip(total / np.where(weight, weight, np.nan), low, high)
    return [
        Seen(int(g), float(m), (float(a), float(b)), c, float(w))
        for g, m, a, b, c, w in zip(gaps, means, low, high, counts, weight, strict=True)
    ]


def columns_of(
    each: Field,
    seen: Seen,
    trained: int,
    as_gaps: set[str],
    preparation: Preparation,
    every_level: bool,
) -> tuple[list[Column], Array | None]:
    """Return a predictor's columns and, for a category, the position of each of its codes."""
    if each.reading.kind == CATEGORY:
        return _category(each, seen, trained, as_gaps, preparation, every_level)
    if seen.gaps == trained:
        return [], None
    spelling, indicator = each.reading.spelling, _is_common(seen.gaps, trained)
    if each.reading.kind == NUMBER:
        figures: Any = {"mean": seen.mean, "extent": seen.extent, "unit": each.reading.unit}
        return [Column(each.name, spelling=spelling, indicator=indicator, **figures)], None
    base = Column(each.name, spelling=spelling, indicator=indicator)
    (first, last), clock = seen.extent, each.reading.spelling in (dates.TIME, dates.DURATION)
    within_months, within_hours = seen.counts["within"]
    suits = {
        "month": not clock and last - first >= 360 * calendar.DAY,
        "weekday": not clock and within_months and last - first >= 14 * calendar.DAY,
        "hour": last - first >= 2 * calendar.DAY
        or (each.reading.spelling == dates.TIME and last < calendar.DAY),
    }
    columns = []
    for part, labels in calendar.PARTS.items():
        rows, weights = seen.counts[part]
        if suits[part] and (kept := rows > 0).sum() > 1 and rows.sum() >= 8 * kept.sum():
            levels, shares = (
                np.array(labels)[kept].tolist(),
                (weights[kept] / weights.sum()).tolist(),
            )
            columns.append(replace(base, levels=levels, part=part, mean=shares, indicator=False))
    if clock and columns and not within_hours:
        return [replace(columns[0], indicator=base.indicator)], None
    part = "hours" if clock else "trend"
    low, mean, high = calendar.part(part, np.array([first, seen.mean, last])).tolist()
    return [replace(base, part=part, mean=mean, extent=(low, high)), *columns], None


def _category(
    each: Field,
    seen: Seen,
    trained: int,
    as_gaps: set[str],
    preparation: Preparation,
    every_level: bool,
) -> tuple[list[Column], Array | None]:
    rows, weights, gaps = Counter[str](), Counter[str](), seen.gaps
    counts, spellings, names = seen.counts[""], dict[str, str](), list(each.labels)
    for code in sorted(range(len(names)), key=lambda code: (-counts[0, code], names[code])):
        label = each.labels[code]
        names[code] = label if each.declared else spellings.setdefault(folded(label), label)
        if label in as_gaps:
            gaps += int(counts[0, code])
        elif counts[0, code]:
            rows[names[code]] += counts[0, code]
            weights[names[code]] += counts[1, code]
    averages = preparation.rare_levels == "average" and each.declared != "config"
    most = MOST_DECLARED_LEVELS if each.declared else MOST_LEVELS
    common = rows.most_common(EVERY_LEVEL if every_level else most)
    if not (levels := sorted(dict(common))):
        return [], None
    # Standardising would spare a rare level's dummy the shrinkage that it needs most.
    thin = averages and min(rows.values()) < RARE * trained
    if thin or preparation.reference == "commonest":
        levels.sort(key=lambda level: level != common[0][0])
    trusted = {level for level, count in common if count > averages}
    shares = np.array([weights[level] for level in levels], float)
    column = Column(
        each.name,
        levels,
        mean=(shares / shares.sum()).tolist(),
        indicator=_is_common(gaps, trained),
        rare=tuple(
            level for level, _ in rows.most_common(MOST_DECLARED_LEVELS * 2) if level not in trusted
        ),
        scaled=not thin,
    )
    absent = np.array([label in as_gaps for label in each.labels])
    return [column], np.where(absent, np.nan, column.positions(names))


def _is_common(gaps: int, trained: int) -> bool:
    return gaps >= max(3, COMMON * trained)

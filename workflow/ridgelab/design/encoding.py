"""What each predictor's features are, learnt from the training rows alone."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ridgelab.config.schema import Preparation
from ridgelab.design.terms.words import WORD, Words
from ridgelab.numerics.rows import Array, columns_where, with_parts
from ridgelab.reading.cells import folded
from ridgelab.reading.column import DAY, MANY_LEVELS, PARTS, Column, date_part
from ridgelab.reading.columns import dates, zones
from ridgelab.reading.columns.column_types import CATEGORY, DATE, NUMBER
from ridgelab.reading.columns.survey import Field

FEWEST_GAPS = 3
"""From so many training rows on, a gap is a feature."""

MOST_LEVELS = 200
MOST_DECLARED_LEVELS = 1000
"""With linear effects, a column keeps this many."""

MOST_DUMMIES = 600
ALWAYS_DENSE = 20
"""A dense fit's time grows with the cube of its dummies, and beyond so many a sparse one is faster.
So the widest categories become sparse, down to those of so few levels."""

RARE = 0.01
"""A level with a smaller share of the training rows is rare."""

ROWS_PER_PART = 8
"""A date's months, weekdays or hours become levels if they have so many rows on average."""


@dataclass
class Seen:
    """One predictor's training rows: their weighted mean and extent, and the count of each code."""

    gaps: int
    mean: float
    extent: tuple[float, float]

    counts: dict[str, Array]
    """For a category, or each part of a date, the rows and then the weight of each code."""

    weight: float = 0.0


def observe(rows: Iterable[Array], parts: Array, predictors: list[Field]) -> list[Seen]:
    """Pass over the stored matrices, and sum up each predictor's training rows."""
    slots = [each.slot for each in predictors]
    gaps = np.zeros(len(slots), int)
    weight = np.zeros(len(slots))
    total = np.zeros(len(slots))
    low = np.full(len(slots), np.nan)
    high = np.full(len(slots), np.nan)
    counts: list[dict[str, Array]] = [{} for _ in slots]
    coded = [(index, each) for index, each in enumerate(predictors) if each.reading.kind != NUMBER]

    for block, own_parts in with_parts(rows, parts):
        values = columns_where(block, own_parts >= 0)[slots]
        weights = block[-1, own_parts >= 0]
        present = ~np.isnan(values)
        low = np.fmin(low, np.fmin.reduce(values, axis=1, initial=np.nan))
        high = np.fmax(high, np.fmax.reduce(values, axis=1, initial=np.nan))
        if present.all():
            weight += weights.sum()
        else:
            gaps += (~present).sum(axis=1)
            weight += present @ weights
            values[~present] = 0
        total += values @ weights
        for index, each in coded:
            known = present[index]
            for part, found in _counted(each, values[index, known], weights[known]).items():
                counts[index][part] = counts[index].get(part, 0) + found

    means = np.clip(total / np.where(weight, weight, np.nan), low, high)
    return [
        Seen(
            gaps=int(gaps[index]),
            mean=float(means[index]),
            extent=(float(low[index]), float(high[index])),
            counts=counts[index],
            weight=float(weight[index]),
        )
        for index in range(len(slots))
    ]


def _counted(field: Field, values: Array, weights: Array) -> dict[str, Array]:
    """Return the `counts` of some values that are present."""
    kinds = {"": field.labels} if field.reading.kind == CATEGORY else PARTS
    counts = {}
    for part, labels in kinds.items():
        codes = (date_part(part, values) if part else values).astype(int)
        by_code = [np.bincount(codes, each, len(labels)) for each in (None, weights)]
        counts[part] = np.array(by_code, float)
    if field.reading.kind == DATE:
        before = date_part("month", values - 4 * DAY)
        after = date_part("month", values + DAY)
        within_a_month = before == after
        within_an_hour = values % 3600 != 0
        counts["within"] = np.array([within_a_month.sum(), within_an_hour.sum()])
    return counts


def most_dense_levels(predictors: Sequence[Field]) -> int:
    """Return the most levels that a category of this table may have, and still be dense."""
    counts = np.sort([len(each.labels) for each in predictors if not each.reading.is_text])
    too_wide = counts[counts.cumsum() > MOST_DUMMIES]
    return int(np.clip(too_wide.min(initial=MANY_LEVELS + 1) - 1, ALWAYS_DENSE, MANY_LEVELS))


def columns_of(
    each: Field,
    seen: Seen,
    trained: int,
    as_gaps: set[str],
    preparation: Preparation,
    most_dense: int | None,
) -> tuple[list[Column], Array | None]:
    """Return a predictor's columns and, for a category, the position of each of its codes.

    With `most_dense`, a category keeps every level, and is sparse if it has more.
    """
    reading = each.reading
    if reading.is_text:
        return [Column(each.name, is_text=True)], None
    if reading.kind == CATEGORY:
        return _category(each, seen, trained, as_gaps, preparation, most_dense)
    if seen.gaps == trained:
        return [], None
    column = partial(
        Column, each.name, spelling=reading.spelling, indicator=seen.gaps >= FEWEST_GAPS
    )
    if reading.kind == NUMBER:
        return [column(mean=seen.mean, extent=seen.extent, unit=reading.unit)], None
    zone = reading.zone or zones.zone_of(reading.offsets)
    return _of_a_date(column(zone=zone), seen), None


def _of_a_date(base: Column, seen: Seen) -> list[Column]:
    """Return a date's trend, and each part of it that it spans and has rows enough for."""
    first, last = seen.extent
    is_clock = base.spelling in (dates.TIME, dates.DURATION)
    within_months, within_hours = seen.counts["within"]
    is_time_of_day = base.spelling == dates.TIME and last < DAY
    suits = {
        "month": not is_clock and last - first >= 360 * DAY,
        "weekday": not is_clock and within_months and last - first >= 14 * DAY,
        "hour": is_time_of_day or last - first >= 2 * DAY,
    }

    columns = []
    for part, labels in PARTS.items():
        rows, weights = seen.counts[part]
        kept = rows > 0
        if suits[part] and kept.sum() > 1 and rows.sum() >= ROWS_PER_PART * kept.sum():
            levels = np.array(labels)[kept].tolist()
            shares = (weights[kept] / weights.sum()).tolist()
            columns.append(replace(base, levels=levels, part=part, mean=shares, indicator=False))
    if is_clock and columns and not within_hours:
        return [replace(columns[0], indicator=base.indicator)]

    part = "hours" if is_clock else "trend"
    low, mean, high = date_part(part, np.array([first, seen.mean, last])).tolist()
    return [replace(base, part=part, mean=mean, extent=(low, high)), *columns]


def _category(
    each: Field,
    seen: Seen,
    trained: int,
    as_gaps: set[str],
    preparation: Preparation,
    most_dense: int | None,
) -> tuple[list[Column], Array | None]:
    names, rows, weights = _levels(each, seen, as_gaps)
    if not rows:
        return [], None
    absent = np.array([label in as_gaps for label in each.labels])
    gaps = seen.gaps + int(seen.counts[""][0, absent].sum())
    most = MOST_DECLARED_LEVELS if each.declared else MOST_LEVELS
    common = rows.most_common(None if most_dense else most)
    levels = sorted(dict(common))
    if most_dense and each.declared == "config":  # which keeps its exact standard errors
        most_dense = MANY_LEVELS
    has_many_levels = most_dense is not None and len(levels) > most_dense

    averages = preparation.rare_levels == "average" and each.declared != "config"
    # Standardising would spare a rare level's dummy the shrinkage that it needs most.
    is_thin = averages and min(rows.values()) < RARE * trained
    if is_thin or preparation.reference == "commonest":
        levels.sort(key=lambda level: level != common[0][0])
    fewest = 2 if averages and not has_many_levels else 1
    trusted = {level for level, count in common if count >= fewest}
    listed = rows.most_common(MOST_DECLARED_LEVELS * 2)

    shares = np.array([weights[level] for level in levels], float)
    column = Column(
        each.name,
        levels,
        mean=(shares / shares.sum()).tolist(),
        indicator=gaps >= FEWEST_GAPS,
        rare=tuple(level for level, _ in listed if level not in trusted),
        scaled=not is_thin,
        has_many_levels=has_many_levels,
    )
    return [column], np.where(absent, np.nan, column.positions(names))


def _levels(
    each: Field, seen: Seen, as_gaps: set[str]
) -> tuple[list[str], Counter[str], dict[str, float]]:
    """Name each code's level by its commonest spelling. Give each level's rows and weight too."""
    counts, totals = seen.counts[""].tolist()
    names = list(each.labels)
    spellings: dict[str, str] = {}
    rows: dict[str, int] = {}
    weights: dict[str, float] = {}
    for code in sorted(range(len(names)), key=lambda code: (-counts[code], names[code])):
        label = each.labels[code]
        name = label if each.declared else spellings.setdefault(folded(label), label)
        names[code] = name
        if counts[code] and label not in as_gaps:
            rows[name] = rows.get(name, 0) + counts[code]
            weights[name] = weights.get(name, 0) + totals[code]
    return names, Counter(rows), weights


SAMPLED = 500
FEWEST_WORDS = 3

SHARED = 0.25
"""In text, at least this share of the words occur in more than one row."""


def is_free_text(labels: Sequence[str]) -> bool:
    """Say whether labels that mostly differ are made of several words, which they share."""
    sample = labels[:: -(-len(labels) // SAMPLED)]
    # Codes such as 3f2a-77c1-9b are no words, and nor are the parts of an address on the web.
    spaced = [text for text in sample if " " in text.strip() or not text.isascii()]
    words = [
        word
        for text in spaced
        for word in set(re.findall(WORD, text.lower()))
        if not any(map(str.isdigit, word))
    ]
    if len(words) < FEWEST_WORDS * len(sample):
        return False
    _, counts = np.unique(words, return_counts=True)
    return bool(counts[counts > 1].sum() >= SHARED * len(words))


def words_of(name: str, place: int, labels: Iterable[str], training_rows: Array) -> Words | None:
    """Return the term of a column of text, given the number of training rows with each label."""
    # A text that is repeated counts twice, or a word that only it has would be lost.
    counted = zip(labels, training_rows, strict=True)
    texts = [label for label, rows in counted for _ in range(min(int(rows), 2))]
    return Words.of(name, place, texts)


SHORTEST = 4
"""A shorter word with a letter changed is usually another word, or a code."""


def meant_as(rare: str, common: Iterable[str]) -> str | None:
    """Return the common level that a rare one was probably meant to be."""
    return next((level for level in common if _is_slip(rare, level)), None)


def _is_slip(typed: str, meant: str) -> bool:
    """Say whether two labels differ in one word, by two letters swapped or by one more or less.

    One letter in place of another is no sign: Iran and Iraq, Ireland and Iceland, iPad and iPod.
    """
    typed_words = typed.split()
    meant_words = meant.split()
    if len(typed_words) != len(meant_words):
        return False
    differing = [pair for pair in zip(typed_words, meant_words, strict=True) if pair[0] != pair[1]]
    if len(differing) != 1:
        return False

    shorter, longer = sorted(differing[0], key=len)
    is_word = longer.isalpha() and longer[1:].islower() and len(shorter) >= SHORTEST
    if not is_word or shorter[0] != longer[0]:
        return False
    if len(shorter) == len(longer):
        return shorter in _with_a_swap(longer)
    return shorter in _with_a_letter_less(longer)


def _with_a_swap(word: str) -> set[str]:
    return {word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1)}


def _with_a_letter_less(word: str) -> set[str]:
    """Return the spellings of a label that have one letter less.

    The last letter stays, since it often makes another word: India and Indian.
    """
    return {word[:at] + word[at + 1 :] for at in range(len(word) - 1)}

"""A shard's triangular factors, made without knowing the other shards.

The table's features depend on all its files: on which levels occur, and the means that fill gaps.
But each is a linear function of a few columns that a shard can make alone: the values, a dummy for
each of its own levels, and a mark for its gaps. So the factors of those columns can be turned into
factors of the features later, and a new file leaves the old shards' factors as they are.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ridgelab.config.schema import Preparation
from ridgelab.design.dataset import Dataset
from ridgelab.design.design import Design, Outcome
from ridgelab.design.encoding import Seen, observe
from ridgelab.design.linear_terms import linear_terms, linear_width
from ridgelab.design.selection import Selection
from ridgelab.design.splits import Partition
from ridgelab.numerics import folds
from ridgelab.numerics.factor import Factor, by_part, merge
from ridgelab.numerics.rows import TEST, UNUSED, Array
from ridgelab.reading.column import PARTS, Column, Piece, Stored
from ridgelab.reading.columns.column_types import CATEGORY, DATE, NUMBER
from ridgelab.reading.columns.survey import Field, Survey


@dataclass(frozen=True)
class View:
    """What a shard has found alone.

    It cannot know whether the table's incomplete rows will be dropped. So `seen` has its complete
    training rows and then any others, by the predictors' names.
    """

    parts: Array
    incomplete: Array
    dealt_alone: bool
    seen: list[dict[str, Seen]]

    def kinds(self, parts: Array) -> int:
        """Return how many of those two kinds the table's `parts` use, or 0 if they differ."""
        if np.array_equal(parts, self.parts):
            return 2
        return int(np.array_equal(parts, np.where(self.incomplete, UNUSED, self.parts)))


def gathered(
    views: Sequence[View | None], pieces: Sequence[Piece], parts: Array, predictors: list[Field]
) -> list[Seen] | None:
    """Return what each predictor's training rows hold, over all the shards.

    That is unknown if some shard took other rows for incomplete than the whole table does, or
    read a column in another way.
    """
    found: list[list[Seen]] = [[] for _ in predictors]
    start = 0
    for view, piece in zip(views, pieces, strict=True):
        own_parts = parts[start : start + piece.count]
        start += piece.count
        if view is None:
            continue
        kinds = view.kinds(own_parts)
        if not kinds:
            return None
        for seen, field in zip(found, predictors, strict=True):
            if piece.slots is not None and piece.slots[field.slot] < 0:
                gaps = int((own_parts >= 0).sum())
                seen.append(Seen(gaps, mean=np.nan, extent=(np.nan, np.nan), counts={}))
                continue
            codes = piece.codes.get(field.slot)
            own = [kind[field.name] for kind in view.seen[:kinds]]
            if codes is not None and not (field.labels and "" in own[0].counts):
                return None
            seen += [_recoded(each, codes, field) for each in own]
    return list(map(_together, found))


def _recoded(seen: Seen, codes: Array | None, each: Field) -> Seen:
    if codes is None:
        return seen
    counts = np.zeros((2, len(each.labels)))
    counts[:, codes.astype(int)] = seen.counts[""]
    return Seen(seen.gaps, mean=np.nan, extent=seen.extent, counts={"": counts})


def _together(some: list[Seen]) -> Seen:
    lows, highs = np.transpose([each.extent for each in some])
    extent = float(np.fmin.reduce(lows)), float(np.fmax.reduce(highs))
    weight = sum(each.weight for each in some)
    total = sum(each.weight * each.mean for each in some if each.weight)
    counts: dict[str, Array] = {}
    for each in some:
        counts |= {part: counts.get(part, 0) + more for part, more in each.counts.items()}
    return Seen(
        gaps=sum(each.gaps for each in some),
        mean=float(np.clip(total / (weight or np.nan), *extent)),
        extent=extent,
        counts=counts,
        weight=weight,
    )


MOST_LEVELS, MOST_COLUMNS = 300, 2000
"""Beyond these, a shard is factorised only once the table's design has chosen among them."""
INCOMPLETE = 1000
"""Added to the part of an incomplete row."""


@dataclass(frozen=True)
class Sketch:
    """`factors` are of `columns` and the targets, centred, by part."""

    columns: list[Column]
    factors: dict[int, Factor]


def sketch(
    rows: Iterable[Array],
    survey: Survey | None,
    dealt: tuple[Array, list[int]] | None,
    place: int | None,
    seed: int,
    partition: Partition,
    preparation: Preparation,
    missing: list[str],
) -> dict[str, Any]:
    """Reduce one shard to its view and its factors.

    If the shards were `dealt` together, this is the one at `place`. If not, `seed` deals it.
    """
    if survey is None or not len(survey.rows):
        return {"view": None, "sketch": None}
    chosen = Selection.of(survey, preparation, missing)
    if dealt and place is not None:
        all_parts, starts = dealt
        parts = all_parts[starts[place] : starts[place + 1]]
    else:
        parts = folds.alone(len(survey.rows), partition.test_fraction, partition.folds, seed)
        parts[survey.totals] = UNUSED

    made = _factors(rows, survey, parts, chosen, preparation)
    fields = [each for each in survey.fields if each.role == "predictor"]
    are_numbers = all(each.reading.kind == NUMBER for each in fields)
    if made and are_numbers and not survey.holes:
        seen = [dict(_from_factors(made, fields))]
    else:
        kinds = [~chosen.incomplete]
        if chosen.incomplete.any():
            kinds.append(chosen.incomplete)
        stored = Stored(rows, survey.pieces)
        names = [each.name for each in fields]
        found = (observe(stored, np.where(kind, parts, UNUSED), fields) for kind in kinds)
        seen = [dict(zip(names, each, strict=True)) for each in found]
    return {"view": View(parts, chosen.incomplete, not dealt, seen), "sketch": made}


def _factors(
    rows: Iterable[Array], survey: Survey, parts: Array, chosen: Selection, asked: Preparation
) -> Sketch | None:
    """Factorise the shard's own columns, unless they must wait for the other shards."""
    if any(each.may_be_recoded for each in survey.fields):
        return None
    own = [(column, each.slot) for each in survey.fields for column in _columns(each)]
    columns = [column for column, _ in own]
    slots = [slot for _, slot in own]
    log = asked.transform == "log"
    targets = [each for each in survey.fields if each.role == "target"]
    has_odd_target = any(each.labels or (log and each.extent[0] <= 0) for each in targets)
    if has_odd_target or not 0 < linear_width(columns) <= MOST_COLUMNS:
        return None

    stored = sum(each.slot >= 0 for each in survey.fields)
    is_as_stored = all(column.is_plain for column in columns) and slots == list(range(stored))
    design = Design(
        targets=survey.targets,
        columns=columns,
        terms=linear_terms(columns),
        outcome=Outcome(log=log),
        slots=() if is_as_stored else slots,
    )
    cells = np.where(parts == UNUSED, UNUSED, parts + INCOMPLETE * chosen.incomplete)
    data = Dataset(rows, cells, design, pieces=survey.pieces)
    return Sketch(columns, by_part(data, intercept=True, quick=True))


def _columns(each: Field) -> Iterator[Column]:
    """Yield the columns of which any features of a predictor are linear functions."""
    least, mean, greatest = each.extent
    is_empty = np.isnan(least) or each.has_only_gaps
    if each.role != "predictor" or is_empty or len(each.labels) > MOST_LEVELS:
        return
    gaps = each.gaps > 0
    if each.reading.kind == CATEGORY:
        yield _coded(each.name, "", each.labels, gaps)
        return
    yield Column(each.name, mean=float(np.clip(mean, least, greatest)), indicator=gaps)
    if each.reading.kind == DATE:
        for part, labels in PARTS.items():
            yield _coded(each.name, part, labels, gaps)


def _coded(name: str, part: str, labels: list[str], gaps: bool) -> Column:
    """Return a column of levels, as one shard encodes it.

    A gap counts as the first level, and its indicator makes up the difference.
    """
    shares = [1.0] + [0.0] * (len(labels) - 1)
    return Column(name, levels=labels, part=part, mean=shares, indicator=gaps)


def _from_factors(made: Sketch, fields: list[Field]) -> Iterator[tuple[str, Seen]]:
    """Describe columns of numbers from the factors of their rows.

    Columns of numbers with no gap need no pass of their own. Their extent is over all rows.
    """
    training = [factor for part, factor in made.factors.items() if part != TEST]
    whole = merge(training) if training else None
    for place, each in enumerate(fields):
        mean = float(whole.mean[place]) if whole else np.nan
        weight = whole.weight if whole else 0.0
        yield each.name, Seen(gaps=0, mean=mean, extent=each.extent[::2], counts={}, weight=weight)

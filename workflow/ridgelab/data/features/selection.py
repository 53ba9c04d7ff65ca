"""Which of a table's columns and rows are used, and each row's part."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ridgelab.config.schema import MISSING, Preparation
from ridgelab.data.parsing.column_types import LEFT_OUT
from ridgelab.data.parsing.converter import LEVELS
from ridgelab.data.parsing.survey import Field, Survey
from ridgelab.data.parsing.union import united
from ridgelab.data.splits import Partition
from ridgelab.errors import InputError
from ridgelab.files.cells import folded
from ridgelab.notes import Note, note
from ridgelab.numerics.blocks import UNUSED
from ridgelab.numerics.rows import Array

MOST_DROPPED = 0.05


@dataclass(frozen=True)
class Selection:
    """The labels `as_gaps` count as missing. If it `drops` incomplete rows, `dropped` were."""

    fields: list[Field]
    as_gaps: set[str]
    incomplete: Array
    used: Array
    drops: bool
    dropped: int

    @classmethod
    def of(cls, survey: Survey, preparation: Preparation, missing: list[str]) -> "Selection":
        fields = [judged(each, len(survey.rows)) for each in survey.fields]
        strict = preparation.on_missing == "drop" or not set(MISSING) <= set(missing)
        gappy, with_na = _holes(survey, {each.name for each in fields if each.role == "predictor"})
        incomplete, used = with_na if strict else gappy, np.ones(len(survey.rows), bool)
        used[survey.totals] = False
        few = (with_na & used).sum() <= MOST_DROPPED * used.sum()
        drops = preparation.on_missing == "drop" or bool(preparation.on_missing == "auto" and few)
        dropped, used = int((incomplete & used).sum()) * drops, used & (~incomplete | (not drops))
        as_gaps = LEVELS.intersection(missing) if strict else set()
        return cls(fields, as_gaps, incomplete, used, drops, dropped)

    @property
    def predictors(self) -> list[Field]:
        return [each for each in self.fields if each.role == "predictor"]

    def dealt(
        self, survey: Survey, partition: Partition, given: Array | None = None
    ) -> tuple[Array, Note]:
        """Return the parts, and how they were chosen. Shards may have `given` their own."""
        if (count := int(self.used.sum())) < 2:
            worst = max(self.predictors, key=lambda each: each.gaps)
            raise InputError(
                f"Only {count} of {survey.total:,} rows are complete, and a fit needs at least 2. "
                f"Column {worst.name!r} lacks {worst.gaps:,} values; data.on_missing can be set to "
                "impute."
            )
        parts = np.full(len(self.used), UNUSED, np.int16)
        folds = np.empty(0) if given is None else np.bincount(given[self.used] + 1)[1:]
        if given is not None and len(folds) == partition.folds and all(folds):
            parts[self.used], how = given[self.used], note("random_split")
        else:
            key = survey.key and replace(survey.key, values=survey.key.values[self.used])
            parts[self.used], how = partition.deal(count, key)
        return parts, how


def split(
    surveys: list[Survey | None],
    labels: Sequence[str],
    partition: Partition,
    preparation: Preparation,
    missing: list[str],
) -> tuple[Array, list[int]]:
    """Deal the rows of all the shards together. Return their parts, and where each shard starts."""
    survey = united(surveys, labels)
    parts, _ = Selection.of(survey, preparation, missing).dealt(survey, partition)
    return parts, np.cumsum([0, *(piece.count for piece in survey.pieces)]).tolist()


def judged(each: Field, rows: int) -> Field:
    """Leave out a column that is empty, or whose texts are nearly all different."""
    levels, present = len(set(map(folded, each.labels))), rows - each.gaps
    if each.role != "predictor" or (each.declared == "config" and present):
        return each
    if not present:
        reason = "it is empty"
    elif (levels == rows > 2 or levels > max(10, present / 2)) and (
        not each.declared or levels > 50
    ):
        reason = "it holds IDs or free text"
    else:
        return each
    return replace(each, role=LEFT_OUT, reading=replace(each.reading, kind=LEFT_OUT, remark=reason))


def _holes(survey: Survey, names: set[str]) -> tuple[Array, Array]:
    """Mark the rows with a gap in those columns, and the rows with a gap or a level such as NA."""
    marks = np.zeros((2, len(survey.rows)), bool)
    for holes in survey.holes:
        bits = np.bitwise_or.reduce(holes.bits[[name in names for name in holes.names]], axis=0)
        rows = slice(holes.start, holes.start + holes.count)
        marks[int(holes.labelled) :, rows] |= np.unpackbits(bits, count=holes.count).view(bool)
    return marks[0], marks[1]

"""Which of a table's columns and rows are used, and each row's part."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ridgelab.config.schema import MISSING, Preparation
from ridgelab.design.encoding import is_free_text
from ridgelab.design.meanings import are_ids, are_numbered_ids
from ridgelab.design.splits import Partition
from ridgelab.errors import InputError, Note, note
from ridgelab.numerics.rows import UNUSED, Array
from ridgelab.reading.cells import digest, folded
from ridgelab.reading.column import MANY_LEVELS
from ridgelab.reading.columns.column_types import LEFT_OUT, NUMBER, Reason, left_out
from ridgelab.reading.columns.schema import LEVELS
from ridgelab.reading.columns.survey import Field, Survey
from ridgelab.reading.columns.union import united
from ridgelab.wording import setting

NEARLY_ALL = 0.8
"""Where levels are shrunk by their own penalty, a column is an ID if this share of it differs."""

FEW_LEVELS = 10
FEW_TYPED_LEVELS = 50
"""So many texts are levels, even if few of them repeat. The second is for a categorical type."""


@dataclass(frozen=True)
class Selection:
    """The columns and rows that a fit uses."""

    fields: list[Field]

    as_gaps: set[str]
    """The labels, such as NA, that count as missing."""

    incomplete: Array
    used: Array

    drops: bool
    """Whether incomplete rows are dropped, and not filled."""

    dropped: int

    optional: set[str]
    """The columns of text, or of levels that seldom repeat. No row is dropped for a gap in them."""

    @classmethod
    def of(
        cls, survey: Survey, preparation: Preparation, missing: list[str], keeps_more: bool = False
    ) -> "Selection":
        """Leave out the columns that cannot predict, and decide what becomes of gaps."""
        fields = [_judged(field, len(survey.rows), keeps_more) for field in survey.fields]
        plain = [_judged(field, len(survey.rows), keeps_more=False) for field in survey.fields]
        predictors = {each.name for each in plain if each.role == "predictor"}
        predictors -= {each.name for each in plain if each.reading.is_text}
        with_gap, with_gap_or_na = _incomplete_rows(survey, predictors)
        na_is_gap = preparation.on_missing == "drop" or not set(MISSING) <= set(missing)
        incomplete = with_gap_or_na if na_is_gap else with_gap

        used = np.ones(len(survey.rows), bool)
        used[survey.totals] = False
        for start, stop in survey.without_target:
            used[start:stop] = False

        drops = preparation.on_missing == "drop"
        dropped = 0
        if drops:
            dropped = int((incomplete & used).sum())
            used &= ~incomplete
        return cls(
            fields=fields,
            as_gaps=LEVELS.intersection(missing) if na_is_gap else set(),
            incomplete=incomplete,
            used=used,
            drops=drops,
            dropped=dropped,
            optional={each.name for each in fields if each.role == "predictor"} - predictors,
        )

    def without_ids(self, has_codes: bool) -> "Selection":
        """Replace IDs by their digests, so that no table, page or saved model comes to hold one.

        A number can be digested only if the model `has_codes`, which need no order.
        """
        return replace(self, fields=[_without_ids(field, has_codes) for field in self.fields])

    @property
    def predictors(self) -> list[Field]:
        """The columns that may give features."""
        return [field for field in self.fields if field.role == "predictor"]

    def drops_for(self, field: Field) -> bool:
        """Say whether a row is dropped for a gap in a predictor."""
        return self.drops and field.name not in self.optional

    def dealt(
        self, survey: Survey, partition: Partition, given: Array | None = None
    ) -> tuple[Array, Note]:
        """Return the parts, and how they were chosen. Shards may have `given` their own."""
        count = int(self.used.sum())
        if count < 2:
            worst = max(self.fields, key=lambda field: (field.role != LEFT_OUT, field.gaps))
            raise InputError(
                f"Only {count} of {survey.total:,} rows are complete, and a fit needs at least 2. "
                f"Column {worst.name!r} lacks {worst.gaps:,} values; {setting('data.on_missing')} "
                "can be set to impute."
            )

        parts = np.full(len(self.used), UNUSED, np.int16)
        if given is not None and _fills_the_folds(given[self.used], partition.folds):
            parts[self.used] = given[self.used]
            return parts, note("random_split")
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
    counts = [piece.count for piece in survey.pieces]
    return parts, np.cumsum([0, *counts]).tolist()


def _fills_the_folds(parts: Array, folds: int) -> bool:
    sizes = np.bincount(parts[parts >= 0])
    return len(sizes) == folds and bool(sizes.all())


def _without_ids(field: Field, has_codes: bool) -> Field:
    if field.role != "predictor" or field.reading.is_text or field.declared == "config":
        return field
    if field.reading.kind == NUMBER:
        are_codes = has_codes and are_numbered_ids(field.name, *field.extent[::2])
        return replace(field, is_digested=True, suspicion="") if are_codes else field
    if not are_ids(field.name, field.labels):
        return field
    labels = [label if label in LEVELS else digest(label) for label in field.labels]
    return replace(field, labels=labels, is_digested=True)


def _judged(field: Field, rows: int, keeps_more: bool) -> Field:
    """Leave out a column that is empty, or whose labels mostly differ and are no free text."""
    if field.role != "predictor":
        return field
    present = rows - field.gaps
    if not present:
        return replace(field, role=LEFT_OUT, reading=left_out(Reason.EMPTY))
    if field.declared == "config" or len(field.labels) <= min(FEW_LEVELS, rows - 1):
        return field
    if len(field.labels) <= present / 2:
        return field

    levels = len(set(map(folded, field.labels)))
    mostly_differ = levels == rows > 2 or levels > max(FEW_LEVELS, present / 2)
    if mostly_differ and (not field.declared or levels > FEW_TYPED_LEVELS):
        if keeps_more and is_free_text(field.labels):
            return replace(field, reading=replace(field.reading, is_text=True))
        if keeps_more and MANY_LEVELS < levels <= NEARLY_ALL * present:
            return field
        return replace(field, role=LEFT_OUT, reading=left_out(Reason.IDS))
    return field


def _incomplete_rows(survey: Survey, names: set[str]) -> tuple[Array, Array]:
    """Mark the rows with a gap in those columns, and the rows with a gap or a level such as NA."""
    with_gap = np.zeros(len(survey.rows), bool)
    with_gap_or_na = np.zeros(len(survey.rows), bool)
    for holes in survey.holes:
        wanted = [name in names for name in holes.names]
        bits = np.bitwise_or.reduce(holes.bits[wanted], axis=0)
        marked = np.unpackbits(bits, count=holes.count).view(bool)
        rows = slice(holes.start, holes.start + holes.count)
        with_gap_or_na[rows] |= marked
        if not holes.labelled:
            with_gap[rows] |= marked
    return with_gap, with_gap_or_na

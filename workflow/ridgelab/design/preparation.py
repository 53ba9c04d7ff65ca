"""The step that makes a table's design: which rows are used, and each column's terms."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ridgelab.config.schema import Preparation
from ridgelab.design.candidates import predictors_named
from ridgelab.design.column_report import ColumnReport
from ridgelab.design.copies import find_copies, stored_blocks
from ridgelab.design.dataset import Units
from ridgelab.design.design import INTERCEPT, Account, Design, with_operator
from ridgelab.design.encoding import Seen, columns_of, most_dense_levels, observe, words_of
from ridgelab.design.linear_terms import linear_terms
from ridgelab.design.meanings import with_meaning
from ridgelab.design.selection import Selection
from ridgelab.design.sketch import View, gathered
from ridgelab.design.splits import Partition
from ridgelab.design.target import described, outcome_of, target_names
from ridgelab.design.terms.words import Words
from ridgelab.errors import NOTE, WARNING, InputError, Note, note, warning
from ridgelab.numerics.rows import NARROW, Array, Truth, require_features
from ridgelab.reading.column import Column, Numbers, Piece, Stored
from ridgelab.reading.columns.column_types import DATE, NUMBER
from ridgelab.reading.columns.survey import Survey
from ridgelab.reading.columns.union import united

LARGE = 20_000_000
"""A table of more values than this, all of them numbers and present, is not read again here."""


@dataclass(frozen=True)
class Prepared:
    """The step's outputs. All but `accounts` and `truth` are parts of a `Dataset`."""

    parts: Array
    design: Design
    units: Units
    pieces: tuple[Piece, ...]
    truth: Truth | None
    accounts: list[Account]


def prepare(
    rows: Iterable[Array],
    surveys: list[Survey | None],
    partition: Partition,
    preparation: Preparation,
    missing: list[str],
    unpenalized: Sequence[str] = (),
    every_level: bool = False,
    labels: Sequence[str] = (),
    views: Sequence[View | None] = (),
    copies: Sequence[str] = (),
    skipped: Sequence[Note] = (),
    operator: str | None = None,
) -> Prepared:
    """Deal a table's rows, and learn its features from the training rows.

    A table in shards has their `labels`, and `views` of them that spare reading it here.
    `copies` names those that repeat another, and `skipped` tells of a folder's other files.
    """
    survey = united(surveys, labels)
    rows = Stored(rows, survey.pieces)
    chosen = Selection.of(survey, preparation, missing, keeps_more=every_level)
    chosen = chosen.without_ids(has_codes=every_level and len(survey.fields) <= NARROW)
    dealt_alone = [view.parts for view in views if view and view.dealt_alone]
    given_parts = np.concatenate(dealt_alone) if dealt_alone else None
    parts, split_note = chosen.dealt(survey, partition, given_parts)

    by_predictor: dict[str, list[Column]] = {}
    positions: dict[int, Array] = {}
    slots: list[int] = []
    texts: dict[int, list[str]] = {}
    words: list[Words] = []
    training_rows = int((parts >= 0).sum())
    observed = _observed(rows, parts, survey, chosen, views)
    most_dense = most_dense_levels(chosen.predictors) if every_level else None
    for field, seen in zip(chosen.predictors, observed, strict=True):
        own, codes = columns_of(field, seen, training_rows, chosen.as_gaps, preparation, most_dense)
        if field.reading.is_text:
            term = words_of(field.name, len(slots), field.labels, seen.counts[""][0])
            if term:
                words.append(term)
                texts[len(slots)] = field.labels
            else:
                own = []
        own = [with_meaning(each, field.is_digested, survey.key, partition.split) for each in own]
        by_predictor[field.name] = own
        if codes is not None:
            positions[len(slots)] = codes
        slots += [field.slot] * len(own)
    columns = [column for own in by_predictor.values() for column in own]

    stored_predictors = sum(field.slot >= 0 for field in chosen.fields)
    is_as_stored = _is_plain(chosen) and slots == list(range(stored_predictors))
    compact = _compact(columns) if is_as_stored and len(columns) > NARROW else columns
    sources = [field.name for field in chosen.fields]
    if survey.matrix:
        compact = Numbers(survey.matrix.names)
        sources = [*compact.names, *survey.targets]
    outcome = outcome_of(rows, parts, survey, preparation)

    by_name = dict(zip(by_predictor, observed, strict=True))
    report = ColumnReport(survey, chosen, columns=by_predictor, seen=by_name, words=words)
    on_files = [*skipped, *survey.notes]
    if copies:
        on_files.append(warning("copied_files", copies=list(copies)))
    notes = [
        *(each for each in on_files if each.level == NOTE),
        split_note,
        *_on_the_time(survey, partition),
        *report.notes(),
        *described(outcome, survey.targets[0]),
        *(each for each in on_files if each.level == WARNING),
        *report.warnings(),
    ]

    free = predictors_named("ridge.unpenalized", unpenalized, compact, sources)
    design = Design(
        targets=target_names(outcome, survey.targets),
        columns=compact,
        terms=[
            *linear_terms(compact, free),
            *(replace(term, penalized=term.name not in free) for term in words),
        ],
        outcome=outcome,
        slots=() if is_as_stored else slots,
        positions=positions,
        texts=texts,
        matrix=survey.matrix,
        sources=sources,
        id=survey.id,
        observed={role: _read_as(survey, role) for role in ("target", "weights")},
        notes=notes,
    )
    if not design.features:
        raise InputError(report.why_no_features())
    _check_features(design.features)
    if survey.matrix or min(design.width, int(chosen.used.sum())) > NARROW:
        is_dense = not any(term.is_sparse for term in design.terms)
        design = replace(design, is_large=is_dense)
    design = with_operator(design, operator, survey.operator)
    if survey.truth and outcome.family.is_quadratic and outcome.is_as_stored:
        design = replace(design, truth=_truth(survey.truth, sources, design.features))

    # Every shard's jobs read the rows' numbers, so they are left out where they only count up.
    numbers = survey.rows[:0] if labels and len(survey.rows) == survey.total else survey.rows
    units = replace(partition.units(numbers, survey.key), exposure=survey.exposure)
    # A line is too stiff for copies to matter in a table that is too large to read again.
    is_read = every_level or not (views or len(design.columns) * len(parts) > LARGE)
    is_read &= not (units.together or survey.matrix)
    if is_read and (found := find_copies(stored_blocks(rows, design), parts, design, every_level)):
        parts = found.dealt(parts, keeps_test_rows=partition.split == "flag")
        units = replace(units, codes=found.units, are_copies=True)
        design = replace(design, notes=[*notes, found.note])
    return Prepared(parts, design, units, survey.pieces, design.truth, report.accounts())


def _on_the_time(survey: Survey, partition: Partition) -> Iterator[Note]:
    """Warn if the rows are split by a date that is no feature."""
    for field in survey.fields:
        if partition.split == "time" and field.role == "split":
            say = warning if field.reading.kind == DATE else note
            yield say("time_left_out", column=field.name)


def _is_plain(chosen: Selection) -> bool:
    """Say whether every predictor is a number, and every row is complete and used."""
    is_numeric = all(
        each.reading.kind == NUMBER and not each.is_digested for each in chosen.predictors
    )
    return bool(is_numeric and chosen.used.all() and not chosen.incomplete.any())


def _observed(
    rows: Iterable[Array],
    parts: Array,
    survey: Survey,
    chosen: Selection,
    views: Sequence[View | None],
) -> list[Seen]:
    """Return what each predictor's training rows hold, without reading them if that is known."""
    predictors = chosen.predictors
    if (
        views
        and not chosen.optional
        and (seen := gathered(views, survey.pieces, parts, predictors))
    ):
        return seen
    if _is_plain(chosen) and len(predictors) * len(parts) > LARGE:
        extents = (field.extent for field in predictors)
        return [Seen(0, mean, (least, greatest), {}) for least, mean, greatest in extents]
    return observe(rows, parts, predictors)


def _truth(truth: Truth, sources: list[str], features: list[str]) -> Truth | None:
    """Give the file's true weights to the features that are its columns, and 0 to any others."""
    if len(features) > NARROW:
        return None
    known = dict(zip(sources, truth.weights, strict=False))
    return replace(truth, weights=np.array([known.get(name, 0.0) for name in features]))


def _compact(columns: list[Column]) -> Numbers | list[Column]:
    """Keep very many plain columns as arrays, unless some need more than their figures."""
    if any(column.unit or column.spelling == "," for column in columns):
        return columns
    figures = np.transpose([(column.mean, *(column.extent or ())) for column in columns])
    return Numbers([column.name for column in columns], figures)


def _check_features(features: list[str]) -> None:
    require_features(len(features))
    name, count = Counter([INTERCEPT, *features]).most_common(1)[0]
    if count > 1:
        raise InputError(f"Two coefficients would be named {name!r}. Rename that column.")


def _read_as(survey: Survey, role: str) -> list[Column]:
    fields = (each for each in survey.fields if each.role == role)
    return [
        Column(own.name, spelling=own.reading.spelling, unit=own.reading.unit) for own in fields
    ]

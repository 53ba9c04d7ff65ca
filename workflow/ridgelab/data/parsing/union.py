"""One survey from those of a table's shards, or a message on how one of them differs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ridgelab.data.parsing.column_types import (
    CATEGORY,
    DATE,
    LEFT_OUT,
    NUMBER,
    Reading,
    Reason,
    left_out,
)
from ridgelab.data.parsing.converter import LEVELS, MOST_LABELS
from ridgelab.data.parsing.survey import Field, Holes, Survey
from ridgelab.data.pieces import Piece
from ridgelab.data.splits import Key
from ridgelab.errors import InputError, listed, quoted
from ridgelab.files.numbers import MAGNITUDE
from ridgelab.notes import Note, note
from ridgelab.numerics.rows import Array

MAX_ROWS = 4 * 10**9
Versions = list[tuple[str, Field]]
"""One column, as each of the shards that have values in it gives it."""


def united(surveys: Sequence[Survey | None], labels: Sequence[str]) -> Survey:
    """`labels` name the shards. With none, the table is one file."""
    if not labels and surveys[0]:
        return surveys[0]
    read = [(label, each) for label, each in zip(labels, surveys, strict=True) if each]
    filled = [(label, each) for label, each in read if len(each.rows)]
    count, total = sum(len(each.rows) for _, each in read), sum(each.total for _, each in read)
    if count < 2 or total > MAX_ROWS:
        raise InputError(
            f"The table's {len(labels):,} parts have {total:,} rows, of which {count:,} can be "
            f"fitted. A fit needs at least 2, and the limit is {MAX_ROWS:,}."
        )
    fields, first = list(_fields(filled)), filled[0][1]
    pieces, holes, totals, rows, start, before = [], [], [], [], 0, 0
    for each in surveys:
        if each is None:
            pieces.append(Piece(0))
            continue
        pieces.append(piece := _aligned(each, fields, before))
        holes += [replace(some, start=some.start + start) for some in each.holes]
        holes += _absent(piece, fields, start)
        totals += [start + place for place in each.totals]
        rows.append(each.rows + np.uint32(before))
        start, before = start + piece.count, before + each.total
    empty = [label for label, each in zip(labels, surveys, strict=True) if each is None]
    notes = [note("read_in_parts", parts=len(labels))]
    if empty:
        notes.append(note("skipped_empty_files", names=empty))
    exposures = [each.exposure for _, each in filled if each.exposure is not None]
    return Survey(
        fields,
        first.targets,
        np.concatenate(rows),
        total,
        sum(each.unusable for _, each in read),
        totals,
        _key([each.key for _, each in filled if each.key]),
        [*notes[len(labels) == 1 :], *_said([(label, each.notes) for label, each in read])],
        None,
        np.concatenate(exposures) if exposures else None,
        holes,
        tuple(pieces),
    )


def _fields(shards: list[tuple[str, Survey]]) -> Iterator[Field]:
    (first, model), slot = shards[0], 0
    named = [(label, {each.name: each for each in survey.fields}) for label, survey in shards]
    for label, own in named[1:]:
        lacks = [quoted(name) for name in named[0][1] if name not in own]
        adds = [quoted(name) for name in own if name not in named[0][1]]
        if lacks or adds:
            said = [
                f"{verb} {listed(some, 5)}"
                for verb, some in (("lacks", lacks), ("adds", adds))
                if some
            ]
            raise InputError(
                f"{label} has other columns than {first}: it {' and '.join(said)}. "
                "Give the files the same columns."
            )
    rows = {label: len(survey.rows) for label, survey in shards}
    for name in (each.name for each in model.fields):
        joined = _field([(label, own[name]) for label, own in named], rows)
        if joined.role == "predictor":
            joined, slot = replace(joined, slot=slot), slot + 1
        yield joined


def _field(every: Versions, rows: dict[str, int]) -> Field:
    if every[0][1].role not in ("predictor", LEFT_OUT):
        versions, gaps = every, sum(each.gaps for _, each in every)
    else:
        versions = [(label, each) for label, each in every if _has_values(each, rows[label])]
        if any(each.reading.kind != CATEGORY for _, each in versions):
            versions = [pair for pair in versions if not set(pair[1].labels or "?") <= LEVELS]
        if not versions or any(each.reading.reason == Reason.IDS for _, each in versions):
            each = max(
                (each for _, each in versions or every),
                key=lambda each: each.reading.reason == Reason.IDS,
            )
            return Field(each.name, each.reading if versions else _left_out(each), LEFT_OUT)
        gaps = sum(rows.values()) - sum(rows[label] - each.gaps for label, each in versions)
    _require_alike(versions)
    fields = [each for _, each in versions]
    labels = list(dict.fromkeys(label for each in fields for label in each.labels))
    if len(labels) > MOST_LABELS and fields[0].role == "predictor":
        return Field(fields[0].name, left_out(Reason.IDS), LEFT_OUT)
    lows, means, highs = np.transpose([each.extent for each in fields])
    shares = [max(rows[label] - each.gaps, 1) for label, each in versions]
    signs = [each.suspicion for each in fields if each.suspicion]
    return replace(
        max(fields, key=lambda each: bool(each.reading.remark or each.reading.unit)),
        slot=-1,
        labels=labels,
        gaps=gaps,
        suspicion=signs[0] if 2 * len(signs) > len(fields) else "",
        extent=(lows.min(), float(np.average(means, weights=shares)), highs.max()),
    )


def _left_out(each: Field) -> Reading:
    return each.reading if each.role == LEFT_OUT else left_out(Reason.EMPTY)


def _has_values(each: Field, rows: int) -> bool:
    return each.gaps < rows if each.role == "predictor" else each.reading.reason != Reason.EMPTY


def _require_alike(versions: Versions) -> None:
    def written(each: Field) -> tuple[str, str, str]:
        """Whole numbers below 1,000 show no decimal mark, and ISO dates no order."""
        reading, (low, _, high) = each.reading, each.extent
        if reading.kind == NUMBER:
            ends = np.round(np.array([low, high]) * (100 if reading.unit == "%" else 1), 9)
            whole = each.role != "predictor" or not ((ends % 1).any() or abs(ends).max() >= 1000)
            shown = reading.spelling == "," or (reading.spelling and not whole)
            bare = scaled and (each.role != "predictor" or max(-low, high) > 1)
            unit = f"the unit {reading.unit!r}" if reading.unit else "no unit" * bare
            return "numbers", f"decimal mark {reading.spelling!r}" * bool(shown), unit
        if reading.kind == DATE:
            return "dates", reading.remark * ("first" in reading.remark), ""
        return (
            "text" if reading.kind == CATEGORY else "nothing to fit",
            "",
            "",
        )

    scaled = any(MAGNITUDE.fullmatch(each.reading.unit) for _, each in versions)
    remedies = (
        "List it in data.categorical, data.numeric or data.drop, or correct the file.",
        "Set data.decimal or data.date_format to what the files use, or correct the odd one.",
        "Give it in one unit.",
    )
    for aspect, remedy in enumerate(remedies):
        found: dict[str, str] = {}
        for label, each in versions:
            found.setdefault(written(each)[aspect], label)
        found.pop("", None)
        if len(found) > 1:
            (one, first), (other, label) = list(found.items())[:2]
            raise InputError(
                f"Column {versions[0][1].name!r} has {one} in {first}, and {other} in {label}. "
                + remedy
            )


def _aligned(survey: Survey, fields: list[Field], before: int) -> Piece:
    piece = replace(survey.pieces[0], offset=survey.pieces[0].offset + before)
    if not piece.count:
        return piece
    own, width = (
        {each.name: each for each in survey.fields},
        sum(f.slot >= 0 for f in survey.fields),
    )
    predictors = [each for each in fields if each.slot >= 0]
    targets = [next(each for each in fields if each.name == name) for name in survey.targets]
    slots = [
        own[each.name].slot if own[each.name].reading.kind == each.reading.kind else -1
        for each in predictors
    ]
    slots += range(width, width + len(targets) + 1)
    codes = {
        slot: _places(own[each.name].labels, each.labels)
        for slot, each in enumerate(predictors + targets)
        if each.labels and slots[slot] >= 0
    }
    same = slots == list(range(width + len(targets) + 1)) and not codes
    return piece if same else replace(piece, slots=np.array(slots), codes=codes)


def _places(own: list[str], every: list[str]) -> Array:
    known = {label: place for place, label in enumerate(every)}
    return np.array([known.get(label, np.nan) for label in own], float)


def _absent(piece: Piece, fields: list[Field], start: int) -> list[Holes]:
    slots = np.empty(0) if piece.slots is None else piece.slots
    names = [f.name for f in fields if 0 <= f.slot < len(slots) and slots[f.slot] < 0]
    bits = np.packbits(np.ones((len(names), piece.count), bool), axis=1)
    return [Holes(start, piece.count, names, bits)] * bool(names)


def _key(keys: list[Key]) -> Key | None:
    if not keys or keys[0].labels is None:
        return (
            replace(keys[0], values=np.concatenate([key.values for key in keys])) if keys else None
        )
    labels = list(dict.fromkeys(label for key in keys for label in key.labels or ()))
    codes = [_places(key.labels or [], labels)[key.values.astype(int)] for key in keys]
    return Key(keys[0].name, labels, np.concatenate(codes))


def _said(by_file: list[tuple[str, list[Note]]]) -> Iterator[Note]:
    """Give each kind of note once, as the first file has it, with all the files that have it."""
    firsts: dict[tuple[str, str], Note] = {}
    files: dict[tuple[str, str], dict[str, None]] = {}
    for label, notes in by_file:
        for each in notes:
            kind = each.code, each.fields.get("value", "")
            firsts.setdefault(kind, each)
            files.setdefault(kind, {})[label] = None
    for kind, first in firsts.items():
        yield replace(first, fields=first.fields | {"files": list(files[kind])})

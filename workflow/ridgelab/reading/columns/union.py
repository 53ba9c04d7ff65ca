"""One survey from those of a table's shards, or a message on how one of them differs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ridgelab.errors import InputError, Note, listed, note, quoted
from ridgelab.numerics.rows import Array
from ridgelab.reading.column import Key, Piece
from ridgelab.reading.columns.agreement import Version, agreed
from ridgelab.reading.columns.survey import Field, Holes, Survey

MAX_ROWS = 4 * 10**9


@dataclass(frozen=True)
class Columns:
    """A table's columns, and how each shard has them."""

    fields: list[Field]

    versions: dict[tuple[str, str], Version]
    """By the shard's label and the column's name. A shard with no value in a column has none."""


def united(surveys: Sequence[Survey | None], labels: Sequence[str]) -> Survey:
    """Join the surveys of the shards that `labels` name. With none, the table is one file."""
    if not labels and surveys[0]:
        return surveys[0]
    by_label = dict(zip(labels, surveys, strict=True))
    read = {label: survey for label, survey in by_label.items() if survey}
    filled = {label: survey for label, survey in read.items() if len(survey.rows)}
    _require_rows(list(read.values()), parts=len(labels))
    if large := [label for label, survey in filled.items() if survey.matrix]:
        raise InputError(
            f"{large[0]} is a large sparse matrix, which must be the table's only file."
        )
    if own := [label for label, survey in filled.items() if survey.operator is not None]:
        raise InputError(f"{own[0]} holds an operator L, and so must be the table's only file.")
    columns = _columns(filled)
    targets = next(iter(filled.values())).targets

    pieces = []
    holes: list[Holes] = []
    totals: list[int] = []
    without_target = []
    rows = []
    stored_before = 0
    rows_before = 0
    for label, survey in by_label.items():
        if survey is None:
            pieces.append(Piece(0))
            continue
        piece = _aligned(label, survey, columns, rows_before)
        pieces.append(piece)
        holes += [replace(some, start=some.start + stored_before) for some in survey.holes]
        holes += _absent(piece, columns.fields, stored_before)
        totals += [stored_before + place for place in survey.totals]
        if piece.count and any((label, name) not in columns.versions for name in targets):
            without_target.append((stored_before, stored_before + piece.count))
        rows.append(survey.rows + np.uint32(rows_before))
        stored_before += piece.count
        rows_before += survey.total

    unusable = sum(survey.unusable for survey in read.values())
    exposures = [survey.exposure for survey in filled.values() if survey.exposure is not None]
    return Survey(
        fields=columns.fields,
        targets=targets,
        rows=np.concatenate(rows),
        total=rows_before,
        unusable=unusable + sum(stop - start for start, stop in without_target),
        totals=totals,
        without_target=tuple(without_target),
        key=_key(filled, columns),
        notes=list(_notes(by_label)),
        exposure=np.concatenate(exposures) if exposures else None,
        holes=holes,
        pieces=tuple(pieces),
    )


def _require_rows(surveys: list[Survey], parts: int) -> None:
    usable = sum(len(survey.rows) for survey in surveys)
    total = sum(survey.total for survey in surveys)
    if usable < 2 or total > MAX_ROWS:
        raise InputError(
            f"The table's {parts:,} parts have {total:,} rows with the target's column, of which "
            f"{usable:,} can be fitted. A fit needs at least 2, and the limit is {MAX_ROWS:,}."
        )


def _columns(shards: dict[str, Survey]) -> Columns:
    by_name = {
        label: {field.name: field for field in survey.fields} for label, survey in shards.items()
    }
    _require_same_names(by_name)
    fields = []
    versions: dict[tuple[str, str], Version] = {}
    slot = 0
    for name in next(iter(by_name.values())):
        every = [Version(label, by_name[label][name], shards[label]) for label in shards]
        field, kept = agreed(every)
        if field.role == "predictor":
            field = replace(field, slot=slot)
            slot += 1
        fields.append(field)
        versions |= {(version.shard, name): version for version in kept}
    return Columns(fields, versions)


def _require_same_names(by_name: dict[str, dict[str, Field]]) -> None:
    first, expected = next(iter(by_name.items()))
    for label, own in by_name.items():
        differences = []
        if lacks := [quoted(name) for name in expected if name not in own]:
            differences.append(f"lacks {listed(lacks, 5)}")
        if adds := [quoted(name) for name in own if name not in expected]:
            differences.append(f"adds {listed(adds, 5)}")
        if differences:
            raise InputError(
                f"{label} has other columns than {first}: it {' and '.join(differences)}. "
                "Give the files the same columns."
            )


def _aligned(label: str, survey: Survey, columns: Columns, rows_before: int) -> Piece:
    """Return a shard's piece, with the way from its own slots and codes to the table's."""
    piece = replace(survey.pieces[0], offset=survey.pieces[0].offset + rows_before)
    if not piece.count:
        return piece
    predictors = [field.name for field in columns.fields if field.slot >= 0]
    own_width = sum(field.slot >= 0 for field in survey.fields)

    slots = []
    codes = {}
    for slot, name in enumerate([*predictors, *survey.targets]):
        version = columns.versions.get((label, name))
        if version is None:
            slots.append(-1)
            continue
        is_target = slot >= len(predictors)
        slots.append(own_width + slot - len(predictors) if is_target else version.field.slot)
        if version.values is not None:
            codes[slot] = version.values
    weight = own_width + len(survey.targets)
    slots.append(weight)
    if slots == list(range(weight + 1)) and not codes:
        return piece
    return replace(piece, slots=np.array(slots), codes=codes)


def _absent(piece: Piece, fields: list[Field], start: int) -> list[Holes]:
    """Mark every row of a shard in the predictors that it has no value for."""
    if piece.slots is None:
        return []
    names = [field.name for field in fields if field.slot >= 0 and piece.slots[field.slot] < 0]
    if not names:
        return []
    bits = np.packbits(np.ones((len(names), piece.count), bool), axis=1)
    return [Holes(start, piece.count, names, bits)]


def _key(shards: dict[str, Survey], columns: Columns) -> Key | None:
    keys = {label: survey.key for label, survey in shards.items() if survey.key}
    if not keys:
        return None
    groups: dict[str, int] = {}
    values: list[Array] = []
    for label, key in keys.items():
        by_code = columns.versions[label, key.name].values
        if key.labels is not None:
            codes = [groups.setdefault(group, len(groups)) for group in key.labels]
            by_code = np.array(codes, float)
        values.append(key.values if by_code is None else by_code[key.values.astype(int)])
    name = next(iter(keys.values())).name
    return Key(name, list(groups) or None, np.concatenate(values))


def _notes(by_label: dict[str, Survey | None]) -> Iterator[Note]:
    """Give each kind of note once, as the first file has it, with all the files that have it."""
    if len(by_label) > 1:
        yield note("read_in_parts", parts=len(by_label))
    if empty := [label for label, survey in by_label.items() if survey is None]:
        yield note("skipped_empty_files", names=empty)

    firsts: dict[tuple[str, str], Note] = {}
    files: dict[tuple[str, str], dict[str, None]] = {}
    for label, survey in by_label.items():
        for each in survey.notes if survey else ():
            kind = each.code, each.fields.get("value", "")
            firsts.setdefault(kind, each)
            files.setdefault(kind, {})[label] = None
    for kind, first in firsts.items():
        yield replace(first, fields=first.fields | {"files": list(files[kind])})

"""Settle one column across a table's shards, as if their cells stood in one file.

Each shard is read alone, so that a new file leaves the others' work as it is. Where its own cells
may mislead, it keeps their texts. Here they get the values that the whole column gives them.
"""

import math
from collections import Counter
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np

from ridgelab.config.schema import Dialect
from ridgelab.errors import InputError
from ridgelab.numerics.rows import Array
from ridgelab.reading.cells import is_gap_word
from ridgelab.reading.columns import dates, zones
from ridgelab.reading.columns.column_types import (
    CATEGORY,
    DATE,
    LEFT_OUT,
    NUMBER,
    Reading,
    Reason,
    left_out,
    loose_cells,
)
from ridgelab.reading.columns.inference import Inference
from ridgelab.reading.columns.profile import FEW, Profile
from ridgelab.reading.columns.schema import LEVELS, MOST_LABELS
from ridgelab.reading.columns.survey import Field, Survey
from ridgelab.reading.numbers import MAGNITUDE
from ridgelab.reading.table import Ambiguities
from ridgelab.wording import setting

MOST_CELLS = 20_000
"""So many cells stand in for a whole column, when its kind is judged again."""


@dataclass(frozen=True)
class Version:
    """A column as one shard has it."""

    shard: str
    field: Field
    survey: Survey

    values: Array | None = None
    """The table's value for each value that the shard stored, if they differ."""

    @property
    def reading(self) -> Reading:
        """How its cells are read."""
        return self.field.reading

    @property
    def present(self) -> int:
        """The stored rows that have a value. Those that lack a target are not stored."""
        rows = len(self.survey.rows)
        return rows - self.field.gaps if self.field.role == "predictor" else rows


def agreed(versions: list[Version]) -> tuple[Field, list[Version]]:
    """Return the table's column, and the versions of the shards that have values in it."""
    first = versions[0].field
    kept = _with_values(versions)
    if not kept:
        return Field(first.name, left_out(Reason.EMPTY), LEFT_OUT), []
    if any(each.reading.reason == Reason.IDS for each in kept):
        return Field(first.name, left_out(Reason.IDS), LEFT_OUT), []

    kept = _of_one_kind(kept)
    kept = _of_one_spelling(kept, marks={mark for each in versions for mark in each.survey.marks})
    _require_alike(kept)
    _require_one_century(kept)

    labels = list(dict.fromkeys(label for each in kept for label in each.field.labels))
    if len(labels) > MOST_LABELS and kept[0].field.role == "predictor":
        return Field(first.name, left_out(Reason.IDS), LEFT_OUT), []
    if labels:
        codes = {label: code for code, label in enumerate(labels)}
        kept = [_with_codes(each, codes) for each in kept]
    return _joined(versions, kept, labels), kept


def _with_values(versions: list[Version]) -> list[Version]:
    """Leave out the shards in which the column is empty, or has only words for a gap."""
    kept = [each for each in versions if each.present and each.reading.reason != Reason.EMPTY]
    if not kept or kept[0].field.role not in ("predictor", "target"):
        return kept
    others = [each for each in kept if not each.field.has_only_gaps]
    if others:
        is_category = any(each.reading.kind == CATEGORY for each in others)
        return kept if is_category else others

    labels = {label for each in kept for label in each.field.labels} - LEVELS
    is_one_gap = len(labels) <= 1 and all(map(is_gap_word, labels))
    is_inferred = kept[0].field.role == "predictor" and not kept[0].field.declared
    return [] if is_one_gap and is_inferred else kept


def _of_one_kind(versions: list[Version]) -> list[Version]:
    """Let the whole column say whether a shard's 7 is a level like 7a, or its 5 kg a number."""
    if len({(each.reading.kind, each.reading.unit) for each in versions}) == 1:
        return versions
    numeric = [each for each in versions if each.reading.kind != CATEGORY]
    may_be_levels = all(each.field.texts and not each.reading.is_open for each in numeric)
    if may_be_levels and _is_category(versions):
        return [each if each.reading.kind == CATEGORY else _as_levels(each) for each in versions]
    model = numeric[0].reading
    if model.kind != NUMBER or not model.unit:
        return versions
    return [_as_numbers(each, model) if each.field.labels else each for each in versions]


def _is_category(versions: list[Version]) -> bool:
    counts: Counter[str] = Counter()
    for each in versions:
        labels = each.field.labels[: FEW + 1]
        counts.update(each.field.texts or dict.fromkeys(labels, each.present // len(labels)))
    thinning = max(counts.total() / MOST_CELLS, 1)
    texts = [text for text, count in counts.items() for _ in range(math.ceil(count / thinning))]

    field = versions[0].field
    inference = Inference(Dialect(), Ambiguities(""))
    settle = inference.target if field.role == "target" else inference.predictor
    reading = settle(field.name, _profile(field.name, texts))
    return reading.kind == CATEGORY and not inference.problems.found


def _as_levels(version: Version) -> Version:
    """Make levels of a few whole numbers, each of which then serves as the code of its text."""
    texts = list(version.field.texts)
    numbers = version.reading.values_of(texts).astype(int)
    labels = loose_cells("", texts).labels()
    codes = np.full(numbers.max() + 1, np.nan)
    codes[numbers] = labels.indices.to_numpy()
    field = replace(
        version.field, reading=Reading(CATEGORY), labels=labels.dictionary.to_pylist(), suspicion=""
    )
    return replace(version, field=field, values=codes)


def _as_numbers(version: Version, model: Reading) -> Version:
    """Make numbers of a few repeated texts, if each has the unit of the other shards' numbers."""
    labels = version.field.labels
    profile = _profile(version.field.name, labels)
    is_alike = profile.has_one_unit and set(profile.units) == {model.unit}
    if not is_alike or profile.present < len(labels) or profile.ambiguous:
        return version
    counts = {label: version.field.texts.get(label, 1) for label in labels}
    field = replace(version.field, labels=[], texts=counts)
    return _read_as(replace(version, field=field), model)


def _of_one_spelling(versions: list[Version], marks: set[str]) -> list[Version]:
    """Settle the open readings: by the column's other shards, or by the table's other numbers."""
    unsettled = [each for each in versions if each.reading.is_open]
    if not unsettled or len({each.reading.kind for each in versions}) > 1:
        return versions
    shown = [
        each.reading.spelling
        for each in versions
        if each.reading.matters and not each.reading.is_open
    ]
    first = unsettled[0]
    name = first.field.name
    texts = list(dict.fromkeys(text for each in unsettled for text in each.field.texts))
    profile = _profile(name, texts)

    problems = Ambiguities("The table")
    if first.reading.kind == DATE:
        dialect = Dialect(date_format=shown[0] if shown else "auto")
        reading = Inference(dialect, problems).date(name, profile)
    else:
        # Another shard's 950 is as telling as one beside 1.200 would be.
        profile.has_short |= any(_has_short_numbers(each) for each in versions)
        inference = Inference(Dialect(), problems, first.survey.separator, set(shown) or marks)
        reading = inference.measurement(name, profile)
    try:
        problems.refuse()
    except InputError as error:
        raise InputError(f"In {first.shard}: {error}") from None

    def settled(version: Version) -> Version:
        return _read_as(version, replace(reading, unit=version.reading.unit))

    return [settled(each) if each.reading.is_open else each for each in versions]


def _has_short_numbers(version: Version) -> bool:
    low, _, high = version.field.extent
    is_whole_text = version.reading.spelling and not version.reading.matters
    return bool(is_whole_text and min(abs(low), abs(high)) < 1000)


def _profile(name: str, texts: list[str]) -> Profile:
    profile = Profile()
    profile.add(loose_cells(name, texts), perhaps_dates=True)
    return profile


def _read_as(version: Version, reading: Reading) -> Version:
    """Give values to a shard's texts, whose places it stored."""
    field = version.field
    values = reading.values_of(list(field.texts), utc=field.role == "split")
    if np.isnan(values).any():
        text = list(field.texts)[np.isnan(values).argmax()]
        raise InputError(
            f"In {version.shard}: Column {field.name!r} has {text!r}, which is not written as in "
            "the other files. Write it as they do."
        )
    counts = np.array(list(field.texts.values()))
    extent = field.extent
    if counts.any():
        used = values[counts > 0]
        extent = (used.min(), float(np.average(values, weights=counts)), used.max())
    return replace(version, field=replace(field, reading=reading, extent=extent), values=values)


def _with_codes(version: Version, codes: dict[str, int]) -> Version:
    values = np.array([codes[label] for label in version.field.labels], float)
    if version.values is not None:
        own_codes = np.nan_to_num(version.values, nan=-1).astype(int)
        values = np.append(values, np.nan)[own_codes]
    return replace(version, values=values)


def _require_alike(versions: list[Version]) -> None:
    """Refuse a column whose shards show for certain that they differ."""
    kinds = {NUMBER: "numbers", DATE: "dates", CATEGORY: "text", LEFT_OUT: "nothing to fit"}
    ways = {kinds[each.reading.kind]: each for each in reversed(versions)}
    if len(ways) > 1:
        keys = [setting(f"data.{key}") for key in ("categorical", "numeric", "drop")]
        remedy = f"List it in {keys[0]}, {keys[1]} or {keys[2]}, or correct the file."
        _refuse(ways, versions, remedy)

    ways = {_spelling(each.reading): each for each in reversed(versions) if each.reading.matters}
    if len(ways) > 1:
        key = setting("data.date_format" if versions[0].reading.kind == DATE else "data.decimal")
        _refuse(ways, versions, f"Set {key} to what the files use, or correct the odd one.")

    is_scaled = any(MAGNITUDE.fullmatch(each.reading.unit) for each in versions)
    ways = {}
    for each in reversed(versions):
        low, _, high = each.field.extent
        if each.reading.unit:
            ways[f"the unit {each.reading.unit!r}"] = each
        elif is_scaled and (each.field.role != "predictor" or max(-low, high) > 1):
            ways["no unit"] = each
    if len(ways) > 1:
        _refuse(ways, versions, "Give it in one unit.")


def _require_one_century(versions: list[Version]) -> None:
    """Refuse years of two digits that a shard alone has taken otherwise than all would."""
    name = versions[0].field.name
    years = {year for each in versions for year in each.reading.years}
    century = dates.century_of(years, name) if years else None
    for each in versions:
        if not all(century and century <= year < century + 100 for year in each.reading.years):
            raise InputError(
                f"In {each.shard}: Column {name!r} has years of two digits, which that file alone "
                f"would put in {each.reading.years[0]}, and the others would not. Write four."
            )


def _spelling(reading: Reading) -> str:
    if reading.kind == DATE:
        return reading.spelling.replace("first", " first")
    return f"decimal mark {reading.spelling!r}"


def _refuse(ways: dict[str, Version], versions: list[Version], remedy: str) -> NoReturn:
    """Name two ways in which the column is written, each with the first shard that has it."""
    shards = [each.shard for each in versions]
    one, other, *_ = sorted(ways, key=lambda way: shards.index(ways[way].shard))
    raise InputError(
        f"Column {versions[0].field.name!r} has {one} in {ways[one].shard}, and {other} in "
        f"{ways[other].shard}. {remedy}"
    )


def _joined(versions: list[Version], kept: list[Version], labels: list[str]) -> Field:
    fields = [each.field for each in kept]
    most_telling = max(
        fields, key=lambda each: (bool(each.reading.remark), bool(each.reading.unit))
    )
    gaps = sum(len(each.survey.rows) for each in versions) - sum(each.present for each in kept)
    if most_telling.role != "predictor":
        gaps += sum(each.field.gaps for each in versions)
    lows, means, highs = np.transpose([each.extent for each in fields])
    mean = float(np.average(means, weights=[each.present for each in kept]))
    signs = [each.suspicion for each in fields if each.suspicion]
    return replace(
        most_telling,
        reading=_of_all_shards(most_telling.reading, [each.reading for each in fields]),
        slot=-1,
        labels=labels,
        gaps=gaps,
        suspicion=signs[0] if 2 * len(signs) > len(fields) else "",
        extent=(lows.min(), mean, highs.max()),
        texts={},
    )


def _of_all_shards(reading: Reading, of_shards: list[Reading]) -> Reading:
    """Give a reading what all the shards show of their time zone and their years."""
    is_shared = len({each.zone for each in of_shards}) == 1
    offsets = zones.joined(each.offsets for each in of_shards)
    years = tuple(sorted({year for each in of_shards for year in each.years}))
    return replace(reading, zone=reading.zone if is_shared else "", offsets=offsets, years=years)

"""Prepare new rows as a model's training rows were, and say what that took."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, groupby

import numpy as np
import pyarrow as pa

from ridgelab.config.schema import Dialect
from ridgelab.data.column import AVERAGE, Column
from ridgelab.data.parsing import dates
from ridgelab.data.parsing.column_types import (
    DATE,
    NUMBER,
    Reading,
    as_missing,
    ask_for_order,
    profiles,
)
from ridgelab.data.parsing.converter import LEVELS
from ridgelab.data.parsing.profile import Profile
from ridgelab.errors import listed, quoted
from ridgelab.files import numbers
from ridgelab.files.ambiguities import Problems
from ridgelab.files.cells import Cells, folded
from ridgelab.files.headers import Header
from ridgelab.files.table import Opened
from ridgelab.numerics.rows import LARGEST, Array

FAR = 0.5
"""A value is far outside the training data if it is beyond their range by this share of it."""
MOST_NOTES = 8


@dataclass(frozen=True)
class Prepared:
    """A block of new rows. `values` has those of each column, and `notes` are by position."""

    rows: Array
    ids: pa.Array | None
    values: list[Array]
    notes: dict[int, list[str]]

    def note_column(self) -> list[str]:
        texts = [""] * len(self.rows)
        for row, notes in self.notes.items():
            more = [f"and {len(notes) - MOST_NOTES:,} more"] * (len(notes) > MOST_NOTES)
            texts[row] = "; ".join(notes[:MOST_NOTES] + more)
        return texts


def prepared(
    table: Opened, columns: Sequence[Column], id_: str | None, dialect: Dialect, problems: Problems
) -> Iterator[Prepared]:
    header = Header(table.header)
    every = {name: list(some) for name, some in groupby(columns, lambda column: column.name)}
    sources = {name: some for name, some in every.items() if any(c.is_used for c in some)}
    places = _places(header, list(sources), table.hint, problems)
    measured = {
        places[n]: n for n, (first, *_) in sources.items() if first.part or first.levels is None
    }
    dated = {place for place, name in measured.items() if sources[name][0].part}
    automatic = dialect.model_copy(update={"decimal": "auto", "thousands": None})
    found = profiles(table, measured, automatic, dated)
    marks = {
        mark for place, profile in found.items() if place not in dated for mark in profile.marks
    }
    readings = {
        name: _reading(sources[name][0], found.get(place), marks, dialect, problems)
        for place, name in measured.items()
    }
    problems.refuse()
    id_place = next(iter(header.matches(id_)), None) if id_ else None
    missing, codes = as_missing(dialect.missing), numbers.codes(dialect.missing)
    wanted = list({*places.values(), *[id_place] * (id_place is not None)} - {None})
    for block in table.blocks(wanted):  # type: ignore[arg-type]
        values, notes = [], dict[int, list[str]]()
        for name, some in every.items():
            if name not in sources:
                values += [np.zeros(len(block.rows))] * len(some)
                continue
            cells = Cells(name, block.cells[places[name]], block.rows, missing)
            if name in readings:
                stored, positions = _measured(cells, readings[name], codes, some[0], notes), None
            else:
                stored, positions = _coded(cells, some[0], dialect, notes)
            values += [column.values(stored, positions) for column in some]
        ids = (
            None
            if id_place is None
            else as_written(block.cells[id_place], block.rows, bool(table.types))
        )
        yield Prepared(block.rows, ids, values, notes)
    problems.refuse()


def _places(header: Header, names: list[str], hint: str, problems: Problems) -> dict[str, int]:
    found = {name: header.matches(name) for name in names}
    if len(absent := [name for name, places in found.items() if not places]) == 1:
        problems.stop(f"The model needs a column: {header.lacks(absent[0])} {hint}".strip())
    if absent:
        shown = listed([repr(name) for name in absent], 20)
        problems.stop(
            f"The table lacks {len(absent):,} of the model's columns: {shown}. {hint}".strip()
        )
    for name, places in found.items():
        if len(places) > 1 and f"{name} (2)" not in found:
            problems.stop(
                f"Columns {places[0] + 1} and {places[1] + 1} are both named {name!r}. Rename one."
            )
    if len({places[0] for places in found.values()}) < len(names):
        problems.stop("Two of the model's columns differ only in letter case; the table has one.")
    return {name: places[0] for name, places in found.items()}


def _reading(
    column: Column, profile: Profile | None, marks: set[str], dialect: Dialect, problems: Problems
) -> Reading:
    """Go by the new file's own cells and, where they leave it open, by the training file's.

    The reading has a `unit` if some cell's is not the model's.
    """
    if profile is None:
        return Reading(DATE if column.part else NUMBER)
    if not column.part:
        known = profile.marks or (marks if dialect.decimal == "auto" else {dialect.decimal})
        reading = Reading(NUMBER, next(iter(known)) if len(known) == 1 else column.spelling or ".")
        unread, strays = profile.not_numbers.count - profile.with_words.count, profile.not_numbers
        units = list(profile.units)
        marked = _foreign(pa.array([f"1 {unit}" for unit in units]), column) if units else ()
        odd = list(compress(units, marked))
        if sum(profile.units[unit] for unit in odd) > max(1, profile.present / 2):
            own = f"were in {quoted(column.unit)}" if column.unit else "had none"
            problems.add(
                f"Column {column.name!r} has the unit {quoted(odd[0])}, and the training rows "
                f"{own}. Write it as they did."
            )
        reading = replace(reading, unit="".join(odd))
    elif not profile.not_dates and not profile.not_numbers.count:
        return Reading(DATE)
    else:
        left = profile.not_dates or {column.spelling: profile.not_numbers}
        liked = [dialect.date_format, column.spelling]
        best = min(left, key=lambda r: (left[r].count, liked.index(r) if r in liked else 2))
        reading, unread, strays = Reading(DATE, best), left[best].count, left[best]
        tied = len({left[r].count for r in (dates.DAY_FIRST, dates.MONTH_FIRST) if r in left}) == 1
        if best not in liked and tied and profile.order_matters and not profile.dotted:
            ask_for_order(profile, problems)
    if unread > max(1, profile.present / 2):
        problems.add(
            f"{strays.first}, and most of its cells are no {reading.kind}s, as the model's were."
        )
    return reading


def _measured(
    cells: Cells, reading: Reading, codes: Array, column: Column, notes: dict[int, list[str]]
) -> Array:
    stored = reading.values(cells, codes)
    foreign = _foreign(cells.text, column) if reading.unit else np.zeros(len(stored), bool)
    stored = np.where((np.abs(stored) <= LARGEST) & ~foreign, stored, np.nan)
    for row in np.flatnonzero(np.isnan(stored)).tolist():
        text = cells.shown(row)
        what = f"was {quoted(text)}" if text else "was missing"
        what += ", in another unit than the training rows" if foreign[row] else ""
        notes.setdefault(row, []).append(f"{column.name} {what}{_remedy(column)}")
    if column.extent:
        (low, high), values = column.extent, column.values(stored, None)
        reach = FAR * (high - low)
        for row in np.flatnonzero((values < low - reach) | (values > high + reach)).tolist():
            notes.setdefault(row, []).append(
                f"{column.name} is {cells.shown(row)}, far outside the training range of "
                f"{low:.6g} to {high:.6g}"
            )
    return stored


def _foreign(text: pa.Array, column: Column) -> Array:
    fractions = column.extent is not None and max(map(abs, column.extent)) <= 1
    return numbers.foreign(text, column.unit, fractions)


def _coded(
    cells: Cells, column: Column, dialect: Dialect, notes: dict[int, list[str]]
) -> tuple[Array, Array]:
    levels = column.levels or []
    absent = as_missing(set(dialect.missing) - LEVELS.intersection([*levels, *column.rare]))
    encoded = Cells(cells.name, cells.raw, cells.rows, absent).labels()
    spellings = {folded(level): level for level in levels} | {level: level for level in levels}
    labels = encoded.dictionary.to_pylist()
    positions = column.positions([spellings.get(t) or spellings.get(folded(t), t) for t in labels])
    positions = column.for_new_rows(positions)
    codes = encoded.indices.fill_null(-1).to_numpy()
    for row in np.flatnonzero(np.append(positions, AVERAGE)[codes] == AVERAGE).tolist():
        label = labels[codes[row]] if codes[row] >= 0 else None
        what = (
            "was missing"
            if label is None
            else f"is {quoted(label)}, a {'rare' if label in column.rare else 'new'} level"
        )
        notes.setdefault(row, []).append(f"{column.name} {what}{_remedy(column, label is None)}")
    return np.where(codes < 0, np.nan, codes), positions


def _remedy(column: Column, gap: bool = True) -> str:
    if column.mean is None:
        return ", so this older model cannot predict"
    if gap and column.indicator:
        return ", and counts like the training rows that lacked it"
    plain = isinstance(column.mean, float) and not column.part
    return f", and was filled with {column.mean:.6g}" if plain else ", and got the average effect"


def as_written(raw: pa.Array, rows: Array, typed: bool) -> pa.Array:
    if typed:
        return raw.dictionary_decode() if pa.types.is_dictionary(raw.type) else raw
    cells = Cells("", raw, rows, as_missing([]))
    return pa.array(map(cells.shown, range(len(raw))), pa.string())

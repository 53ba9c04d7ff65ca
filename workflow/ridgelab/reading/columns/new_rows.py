"""Prepare new rows as a model's training rows were, and say what that took."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgelab.config.schema import Dialect
from ridgelab.errors import listed, quoted
from ridgelab.numerics.rows import LARGEST, Array
from ridgelab.reading.cells import Cells, as_shown, digest, mask
from ridgelab.reading.column import AVERAGE, FAR, Column
from ridgelab.reading.columns import dates, new_spellings, zones
from ridgelab.reading.columns.column_types import NUMBER, Reading
from ridgelab.reading.columns.new_labels import lost_to_pandas, matched
from ridgelab.reading.columns.profile import profiles
from ridgelab.reading.columns.schema import LEVELS
from ridgelab.reading.numbers import Missing, missing_in
from ridgelab.reading.table import Ambiguities, Block, Header, Table, named_twice

MOST_NOTES = 8

RowNotes = dict[int, list[str]]
"""What there is to say of some rows, by their positions in a block."""


@dataclass(frozen=True)
class NewBlock:
    """A block of new rows. `values` has those of each column, and `labels` some as written."""

    rows: Array
    labels: dict[str, pa.Array]
    values: list[Array]
    notes: RowNotes

    def note_column(self) -> list[str]:
        """Return one text for each row."""
        texts = [""] * len(self.rows)
        for row, notes in self.notes.items():
            texts[row] = "; ".join(notes[:MOST_NOTES])
            if len(notes) > MOST_NOTES:
                texts[row] += f"; and {len(notes) - MOST_NOTES:,} more"
        return texts


def prepared(
    table: Table,
    columns: Sequence[Column],
    labels: Sequence[str],
    dialect: Dialect,
    problems: Ambiguities,
) -> Iterator[NewBlock]:
    """Yield the values of a model's columns in each block, and those `labels` that it has."""
    header = Header(table.header)
    by_name = {name: list(parts) for name, parts in groupby(columns, lambda column: column.name)}
    used = {name: parts[0] for name, parts in by_name.items() if any(c.is_used for c in parts)}
    used = {name: own for name, own in used.items() if not own.is_group or header.matches(name)}
    places = _places(header, list(used), table.hint, problems)
    measured = {
        places[name]: column
        for name, column in used.items()
        if not (column.is_category or column.is_text)
    }
    readings = _readings(table, measured, dialect, problems)
    problems.refuse()

    label_places = {name: found[0] for name in labels if (found := header.matches(name))}
    for block in table.blocks(list({*places.values(), *label_places.values()})):
        values = []
        notes: RowNotes = defaultdict(list)
        for name, parts in by_name.items():
            if name not in used:
                values += [np.full(len(block.rows), AVERAGE * float(c.is_group)) for c in parts]
                continue
            place = places[name]
            missing = missing_in(name, dialect.missing)
            positions = None
            if place in readings:
                stored = _measured(block, place, parts[0], readings[place], missing, notes)
            elif parts[0].is_text:
                texts = Cells(name, block.cells[place], block.rows, missing.texts).labels()
                stored = texts.indices.fill_null(-1).to_numpy()
                positions = np.array(texts.dictionary.to_pylist(), object)
            else:
                stored, positions = _coded(block, place, parts[0], table, missing, notes)
            for column in parts:
                values.append(column.values(stored, positions))
                if column.part and column.levels:
                    _note_new_parts(column, values[-1], notes)
        typed = bool(table.types)
        written = {name: as_written(block.cells[at], typed) for name, at in label_places.items()}
        yield NewBlock(block.rows, written, values, notes)
    problems.refuse()


def _note_new_parts(column: Column, positions: Array, notes: RowNotes) -> None:
    """Mark the dates whose month, weekday or hour the training rows never had."""
    for row in np.flatnonzero(positions == AVERAGE).tolist():
        notes[row].append(
            f"{column.name} is in a {column.part} that no training row had, and got the average one"
        )


def as_written(raw: pa.Array, typed: bool) -> pa.Array:
    """Return the cells of a column of IDs, as the user would see them."""
    if typed:
        return raw.dictionary_decode() if pa.types.is_dictionary(raw.type) else raw
    return pa.array([as_shown(text.strip()) for text in raw.to_pylist()], pa.string())


def _places(header: Header, names: list[str], hint: str, problems: Ambiguities) -> dict[str, int]:
    found = {name: header.matches(name) for name in names}
    absent = [name for name, places in found.items() if not places]
    if len(absent) == 1:
        problems.stop(f"The model needs a column: {header.lacks(absent[0])} {hint}".strip())
    if absent:
        shown = listed([repr(name) for name in absent], 20)
        problems.stop(
            f"The table lacks {len(absent):,} of the model's columns: {shown}. {hint}".strip()
        )
    for name, places in found.items():
        if len(places) > 1 and f"{name} (2)" not in found:
            problems.stop(named_twice(name, places))
    if len({places[0] for places in found.values()}) < len(names):
        problems.stop("Two of the model's columns differ only in letter case; the table has one.")
    return {name: places[0] for name, places in found.items()}


def _readings(
    table: Table, columns: dict[int, Column], dialect: Dialect, problems: Ambiguities
) -> dict[int, Reading]:
    """Settle how the numbers and the dates are written, by their places."""
    names = {place: column.name for place, column in columns.items()}
    dated = {place for place, column in columns.items() if column.part}
    with_either_mark = dialect.model_copy(update={"decimal": "auto", "thousands": None})
    found = profiles(table, names, with_either_mark, dated)
    marks: Counter[str] = Counter()
    for place in found.keys() - dated:
        marks += found[place].marks

    readings = {}
    for place, column in columns.items():
        profile = found.get(place)
        if profile is None and column.part:
            readings[place] = new_spellings.counted_reading(column, problems)
        elif profile is None:
            readings[place] = Reading(NUMBER)
        elif column.part:
            readings[place] = new_spellings.date_reading(column, profile, dialect, problems)
        else:
            readings[place] = new_spellings.number_reading(
                column, profile, marks, dialect, problems
            )
    return readings


def _measured(
    block: Block, place: int, column: Column, reading: Reading, missing: Missing, notes: RowNotes
) -> Array:
    """Return the numbers or the dates of one column."""
    cells = Cells(column.name, block.cells[place], block.rows, missing.texts)
    stored = reading.values(cells, missing.codes)
    if column.part and column.spelling not in (dates.TIME, dates.DURATION):
        stored = _on_the_models_clock(stored, cells, column, reading, notes)
    elif not column.part:
        stored = _in_the_models_unit(stored, column, reading, notes)
    if reading.spelling and new_spellings.takes_booleans(column):
        for text, value in new_spellings.BOOLEANS.items():
            stored = np.where(mask(pc.equal(pc.utf8_lower(cells.text), text)), value, stored)
    is_foreign = np.zeros(len(stored), bool)
    if reading.unit:
        is_foreign = new_spellings.foreign(cells.text, column)
    stored = np.where((np.abs(stored) <= LARGEST) & ~is_foreign, stored, np.nan)

    for row in np.flatnonzero(np.isnan(stored)).tolist():
        text = cells.shown(row)
        what = f"was {quoted(text)}" if text else "was missing"
        if is_foreign[row]:
            what += ", in another unit than the training rows"
        notes[row].append(f"{column.name} {what}, {_remedy(column, is_gap=True)}")

    if column.extent:
        for row, where in _beyond(column, column.values(stored, None)):
            notes[row].append(f"{column.name} is {cells.shown(row)}, {where}")
    return stored


def _on_the_models_clock(
    clocks: Array, cells: Cells, column: Column, reading: Reading, notes: RowNotes
) -> Array:
    """Move the dates that give their zone to that of the training rows."""
    if column.zone == zones.LOCAL:
        return clocks
    if reading.spelling in ("", dates.MILLISECONDS):  # the time since 1970 is in UTC
        is_instant = np.abs(Reading(NUMBER).values(cells, np.empty(0))) > dates.FIRST_INSTANT
        return np.where(is_instant, zones.clocks_in(column.zone or "UTC", clocks), clocks)
    is_zoned = cells.like(dates.ZONED) & ~np.isnan(clocks)
    if not is_zoned.any():
        return clocks
    if not column.zone:
        for row in np.flatnonzero(is_zoned).tolist():
            notes[row].append(f"{column.name} has a zone, which the model lacks and so ignores")
        return clocks
    instants = reading.values(cells, np.empty(0), utc=True)
    moved = np.where(is_zoned, zones.clocks_in(column.zone, instants), clocks)
    # Training rows of one season cannot show that their clocks change.
    may_be_summer = (np.abs(moved - clocks) == 3600) & (clocks != instants)
    for row in np.flatnonzero(may_be_summer & (column.zone[0] in "+-U")).tolist():
        notes[row].append(f"{column.name} was moved an hour, to the training rows' {column.zone}")
    return moved


def _in_the_models_unit(values: Array, column: Column, reading: Reading, notes: RowNotes) -> Array:
    """Give durations the training rows' unit of time, and say where one side has none."""
    is_duration = reading.spelling == dates.ELAPSED
    if is_duration and column.unit in new_spellings.SECONDS_IN:
        return values / new_spellings.SECONDS_IN[column.unit]
    if is_duration != (column.spelling == dates.ELAPSED):
        lacking = "the training rows' numbers" if is_duration else "this number"
        for row in np.flatnonzero(~np.isnan(values)).tolist():
            notes[row].append(f"{column.name} is a duration, and {lacking} counted as seconds")
    return values


def _beyond(column: Column, values: Array) -> Iterator[tuple[int, str]]:
    """Yield the rows that lie beyond a column's training range, each with where it lies."""
    assert column.extent is not None
    low, high = column.extent
    reach = 0 if column.held else FAR * (high - low)
    is_later = column.is_time & (values > high)
    for row in np.flatnonzero(is_later).tolist():
        yield row, "later than the training rows, so this is a forecast"
    is_outside = (values < low - reach) | (values > high + reach)
    for row in np.flatnonzero(is_outside & ~is_later).tolist():
        # Rounded ends must not seem to hold the value.
        is_blurred = float(f"{low:.6g}") <= values[row] <= float(f"{high:.6g}")
        ends = f"{low} to {high}" if is_blurred else f"{low:.6g} to {high:.6g}"
        yield row, f"{'outside' if column.held else 'far outside'} the training range of {ends}"


def _coded(
    block: Block, place: int, column: Column, table: Table, missing: Missing, notes: RowNotes
) -> tuple[Array, Array]:
    """Return the codes of one column's labels, and the position of each among the levels."""
    levels = column.levels or []
    missing = missing.without(LEVELS.intersection([*levels, *column.rare]))
    encoded = Cells(column.name, block.cells[place], block.rows, missing.texts).labels()
    written = encoded.dictionary.to_pylist()
    labels = matched(written, levels)
    if column.is_digested:
        labels = [label if label in LEVELS else digest(label) for label in written]
    codes = encoded.indices.fill_null(-1).to_numpy()

    gaps = np.flatnonzero(codes < 0).tolist()
    lost = lost_to_pandas(levels, written) if table.types else []
    if table.is_frame and len(lost) == 1 and not column.indicator:
        codes = np.where(codes < 0, len(labels), codes)
        labels += lost
        written += lost
        gap_note = f"was missing, and was taken for the level {lost[0]!r}, which pandas reads so"
    else:
        gap_note = f"was missing, {_remedy(column, is_gap=True)}"
        if lost:
            gap_note += f" (pandas reads the level {lost[0]!r} so, unless keep_default_na=False)"
    for row in gaps:
        notes[row].append(f"{column.name} {gap_note}")

    positions = column.for_new_rows(column.positions(labels))
    remedy = _remedy(column, is_gap=False)
    by_code = {
        code: f"{column.name} is {quoted(written[code])}, {why}, {remedy}"
        for code, why in _why_averaged(column, labels, positions)
    }
    for row in np.flatnonzero(np.isin(codes, list(by_code))).tolist():
        notes[row].append(by_code[codes[row]])
    return np.where(codes < 0, np.nan, codes), positions


def _why_averaged(column: Column, labels: list[str], positions: Array) -> Iterator[tuple[int, str]]:
    """Yield the code of each label that has no effect of its own, with the reason."""
    if not (positions == AVERAGE).any():
        return
    levels = set(column.levels or ())
    rare = set(column.rare)
    had_more_levels = not rare <= levels
    for code in np.flatnonzero(positions == AVERAGE).tolist():
        if labels[code] in levels:
            yield code, "a rare level"
        elif had_more_levels:
            yield code, f"not among the {len(levels):,} levels that the model kept"
        else:
            yield code, "a new level"


def _remedy(column: Column, is_gap: bool) -> str:
    if column.mean is None:
        return "so this older model cannot predict"
    if is_gap and column.indicator:
        return "and counts like the training rows that lacked it"
    if isinstance(column.mean, float) and not column.part:
        return f"and was filled with {column.mean:.6g}"
    return "and got the average effect"

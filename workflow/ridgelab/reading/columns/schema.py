"""How each column of a table is to be read, and the conversion of its cells into values."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgelab.config.schema import Dialect, Roles
from ridgelab.numerics.rows import Array
from ridgelab.reading.cells import LARGEST_EXACT, Cells
from ridgelab.reading.columns import dates, questions
from ridgelab.reading.columns.column_types import (
    CATEGORY,
    DATE,
    NUMBER,
    Places,
    Reading,
    Reason,
    left_out,
    locate,
)
from ridgelab.reading.columns.inference import Inference
from ridgelab.reading.columns.profile import Profile, profiles
from ridgelab.reading.numbers import Missing, missing_in
from ridgelab.reading.table import Ambiguities, Block, Header, Table

BYTES = (pa.types.is_binary, pa.types.is_large_binary, pa.types.is_fixed_size_binary)


@dataclass(frozen=True)
class Schema:
    """The names, the parts and the readings of a table's columns."""

    names: list[str]
    places: Places
    readings: list[Reading]

    profiles: dict[int, Profile]
    """Those of the columns whose cells had to be looked at."""

    marks: set[str]
    """The decimal marks that the table's numbers show."""


def schema_of(table: Table, dialect: Dialect, roles: Roles, problems: Ambiguities) -> Schema:
    """Settle every column's kind: by the config, by its type, or by a pass over its cells."""
    header = Header(table.header)
    names = header.names
    places = locate(header, roles, problems, table.hint)
    given = [_given(place, table, places, roles.split) for place in range(len(names))]

    unsettled = {place: name for place, name in enumerate(names) if given[place] is None}
    dated = {place for place, kind in places.declared.items() if kind == "dates"}
    found = profiles(table, unsettled, dialect, dated={*dated, places.key})
    inference = Inference(dialect, problems, table.separator, defers=problems.is_shard)
    inference = inference.informed_by(found.values())

    readings = []
    for place, reading in enumerate(given):
        if reading is None:
            reading = _inferred(inference, place, names[place], found.get(place), places)
            if place in dated and reading.kind == NUMBER and reading.spelling != dates.ELAPSED:
                reading = Reading(DATE)
        zone = getattr(table.types[place], "tz", None) if table.types else None
        readings.append(replace(reading, zone=zone) if zone else reading)
    schema = Schema(names, places, readings, found, inference.marks)
    return _with_numbers_seen(schema, table, dialect)


def _given(place: int, table: Table, places: Places, split: str) -> Reading | None:
    """Return the reading that a column's part, the config or its type gives, if any does."""
    kind = table.types[place] if table.types else pa.string()
    role = places.role(place)
    if role == "ID":
        return left_out(Reason.COPIED)
    is_label = place == places.key and split != "time"
    if is_label or (role == "target" and pa.types.is_boolean(kind)):
        return Reading(CATEGORY)
    if role:
        return None
    if place in places.dropped:
        return left_out(Reason.DROPPED)
    if places.declared.get(place) == "text":
        return Reading(CATEGORY, is_text=True)
    if place in places.declared:
        return Reading(CATEGORY) if places.declared[place] == "categorical" else None
    if place == places.series:
        return Reading(CATEGORY)
    if place == table.queries:
        return left_out(Reason.QUERIES)
    if place in table.row_names:
        return left_out(Reason.ROW_NAMES)
    if pa.types.is_primitive(kind):
        return None
    if pa.types.is_dictionary(kind):  # a categorical of pandas, or a factor of R
        return Reading(CATEGORY)
    is_bytes = kind == pa.binary_view() or any(test(kind) for test in BYTES)
    return left_out(Reason.NESTED) if is_bytes or pa.types.is_nested(kind) else None


def _inferred(
    inference: Inference, place: int, name: str, profile: Profile | None, places: Places
) -> Reading:
    if profile is None:
        return Reading(NUMBER)
    role = places.role(place)
    if role == "split" or places.declared.get(place) == "dates":
        return inference.clock(name, profile)
    if role == "target":
        return inference.target(name, profile)
    if role:
        return inference.amount(name, profile, role)
    if place in places.declared:
        return inference.measurement(name, profile)
    return inference.predictor(name, profile)


LONG_NUMBER = re.compile(r"-?\d{11,}")


def _with_numbers_seen(schema: Schema, table: Table, dialect: Dialect) -> Schema:
    """Look at the first block of the columns whose numbers may be dates or long codes."""
    candidates = [place for place in range(len(schema.names)) if _is_doubtful(place, schema, table)]
    block = next(table.blocks(candidates), None) if candidates else None
    if block is None:
        return schema
    readings = list(schema.readings)
    for place in candidates:
        name = schema.names[place]
        missing = missing_in(name, dialect.missing)
        cells = Cells(name, block.cells[place], block.rows, missing.texts)
        values = replace(readings[place], kind=NUMBER).values(cells, missing.codes)
        is_declared = readings[place].kind == DATE
        if questions.are_milliseconds("date" if is_declared else name, values):
            readings[place] = Reading(DATE, dates.MILLISECONDS, remark="milliseconds", zone="UTC")
        elif is_declared:
            continue
        elif questions.DATE_NAME.search(name) and questions.are_serial_dates(values):
            readings[place] = Reading(DATE, remark="serial_dates")
        elif (np.abs(values) >= LARGEST_EXACT).any() and questions.are_long_codes(cells):
            readings[place] = Reading(CATEGORY, remark="long_codes")
    return replace(schema, readings=readings)


def _is_doubtful(place: int, schema: Schema, table: Table) -> bool:
    reading = schema.readings[place]
    if reading == Reading(DATE):  # the user says that these numbers are dates
        return True
    is_inferred = not schema.places.role(place) and place not in schema.places.declared
    if reading.kind != NUMBER or reading.spelling == dates.ELAPSED or not is_inferred:
        return False
    if questions.DATE_NAME.search(schema.names[place]):
        return True
    if profile := schema.profiles.get(place):
        return any(map(LONG_NUMBER.fullmatch, profile.distinct))
    return bool(table.types and table.types[place] in (pa.int64(), pa.uint64()))


LEVELS = {"NA", "N/A", "n/a"}
"""In a text column these are categories, such as "has no pool", though data.missing lists them."""

NO_GROUP = "(missing)"

MOST_LABELS = 200_000
"""A predictor with more different texts than this is taken for an ID."""

# The last rows of a matrix. Those from the exposure's on are not stored.
WEIGHT = -3
EXPOSURE = -2
KEY = -1

TRANSPOSED = 30_000
"""Values that are copied at once, which keeps a change of their order in the processor's cache."""


@dataclass(frozen=True)
class Converter:
    """Makes matrices with a row for each predictor and target, a weight, an exposure and a key.

    The lists hold places of columns.
    """

    names: list[str]
    readings: list[Reading]
    predictors: list[int]
    targets: list[int]

    beside: tuple[int | None, int | None, int | None]
    """The places of the weight, the exposure and the key to split by."""

    missing: list[str]

    has_groups: bool = False
    """Whether the key names groups. The rows that lack one then form a group of their own."""

    labels: dict[int, dict[str, int]] = field(default_factory=dict)
    """The code of each text of a category, or of an open reading. They grow as texts are met."""

    @cached_property
    def needed(self) -> list[int]:
        """A row that lacks one of these cannot be used."""
        return [place for place in (*self.targets, *self.beside) if place is not None]

    @cached_property
    def slots(self) -> dict[int, int]:
        """Each place's row in the matrix."""
        slots: dict[int, int] = {}
        for slot, place in enumerate([*self.predictors, *self.targets, *self.beside]):
            if place is not None:
                slots.setdefault(place, slot)  # the key may be a predictor too
        return slots

    @cached_property
    def open_places(self) -> list[int]:
        """The columns that are stored as codes of their texts, for other files to settle."""
        return [place for place in self.slots if self.readings[place].is_open]

    def values(self, block: Block) -> Array:
        """Return a block's matrix. A weight, an exposure or a key that the table lacks is 1."""
        height = len(self.predictors) + len(self.targets) + len(self.beside)
        values = np.empty((height, len(block.rows)))
        values[WEIGHT:] = 1
        copied = 0
        if block.floats is not None and len(block.floats) <= self._plain_numbers:
            copied = len(block.floats)
            step = TRANSPOSED // copied + 1
            for rows in (slice(start, start + step) for start in range(0, len(block.rows), step)):
                values[:copied, rows] = block.floats[:, rows]
        for place, slot in self.slots.items():
            if slot >= copied:
                values[slot] = self._column(place, block, is_key=slot == height + KEY)
        if (key := self.beside[KEY]) is not None and key in self.predictors:
            values[KEY] = self._column(key, block, is_key=True)
        return values

    def guessed(self, values: Array) -> Array:
        """Return a matrix with the likeliest values in place of the codes of open readings."""
        if not self.open_places:
            return values
        values = values.copy()
        for place in self.open_places:
            by_code = self.readings[place].values_of(list(self.labels[place]))
            codes = np.nan_to_num(values[self.slots[place]], nan=-1).astype(int)
            values[self.slots[place]] = np.append(by_code, np.nan)[codes]
        return values

    def usable(self, values: Array) -> Array:
        """Mark the rows that have all that is needed, and a weight above 0."""
        is_whole = ~np.isnan(values[len(self.predictors) :]).any(axis=0)
        return is_whole & (values[WEIGHT] > 0)

    def cells(self, place: int, block: Block) -> Cells:
        """Return one column of a block."""
        missing = self._missing[place]
        if self.readings[place].kind == CATEGORY and place not in self.needed:
            missing = missing.without(LEVELS)  # the design decides whether they are levels
        return Cells(self.names[place], block.cells[place], block.rows, missing.texts)

    @cached_property
    def _plain_numbers(self) -> int:
        """How many of the first columns are predictors whose numbers all stand for themselves."""
        for slot, place in enumerate(self.predictors):
            is_number = self.readings[place].kind == NUMBER and not len(self._missing[place].codes)
            if slot != place or not is_number:
                return slot
        return len(self.predictors)

    @cached_property
    def _missing(self) -> dict[int, Missing]:
        if not any("=" in entry for entry in self.missing):
            return dict.fromkeys(self.slots, missing_in("", self.missing))
        return {place: missing_in(self.names[place], self.missing) for place in self.slots}

    def _column(self, place: int, block: Block, is_key: bool) -> Array:
        reading = self.readings[place]
        if reading.kind == CATEGORY:
            if len(self.labels.get(place, ())) > MOST_LABELS and not (is_key or reading.is_text):
                return np.full(len(block.rows), np.nan)
            labels = self.cells(place, block).labels()
            if place == self.beside[KEY] and self.has_groups:
                labels = pc.dictionary_encode(labels.dictionary_decode().fill_null(NO_GROUP))
            return self._coded(place, labels)

        raw = block.cells[place]
        codes = self._missing[place].codes
        if reading.kind == NUMBER and raw.type == pa.float64() and not len(codes):
            return raw.to_numpy(zero_copy_only=False)
        cells = self.cells(place, block)
        values = reading.values(cells, codes, utc=is_key)
        if not reading.is_open:
            return values
        texts = pc.if_else(np.isnan(values), None, cells.text)
        return self._coded(place, pc.dictionary_encode(texts))

    def _coded(self, place: int, texts: pa.DictionaryArray) -> Array:
        known = self.labels.setdefault(place, {})
        codes = [known.setdefault(text, len(known)) for text in texts.dictionary.to_pylist()]
        return np.array([*codes, np.nan])[texts.indices.fill_null(-1).to_numpy()]

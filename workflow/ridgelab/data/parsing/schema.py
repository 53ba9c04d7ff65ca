"""How each column of a table is to be read."""

from dataclasses import dataclass, replace

import pyarrow as pa

from ridgelab.config.schema import Dialect, Roles
from ridgelab.data.parsing import number_checks
from ridgelab.data.parsing.column_types import CATEGORY, DATE, NUMBER, Reading, Reason, left_out
from ridgelab.data.parsing.inference import Inference
from ridgelab.data.parsing.profile import Profile, profiles
from ridgelab.data.parsing.roles import Places, locate
from ridgelab.files.ambiguities import Problems
from ridgelab.files.cells import Cells
from ridgelab.files.headers import Header
from ridgelab.files.missing import missing_in
from ridgelab.files.table import Table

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


def schema_of(table: Table, dialect: Dialect, roles: Roles, problems: Problems) -> Schema:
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
            if place in dated and reading.kind == NUMBER:
                reading = Reading(DATE)
        readings.append(reading)
    schema = Schema(names, places, readings, found, inference.marks)
    return _with_serial_dates(schema, table, dialect)


def _given(place: int, table: Table, places: Places, split: str) -> Reading | None:
    """Return the reading that a column's part, the config or its type gives, if any does."""
    kind = table.types[place] if table.types else pa.string()
    role = places.role(place)
    if role == "ID":
        return left_out(Reason.COPIED)
    if (role == "split" and split != "time") or (role == "target" and pa.types.is_boolean(kind)):
        return Reading(CATEGORY)
    if role:
        return None
    if place in places.dropped:
        return left_out(Reason.DROPPED)
    if places.declared.get(place) == "text":
        return Reading(CATEGORY, is_text=True)
    if place in places.declared:
        return Reading(CATEGORY) if places.declared[place] == "categorical" else None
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


def _with_serial_dates(schema: Schema, table: Table, dialect: Dialect) -> Schema:
    """Read numbers as a spreadsheet's days, if their column is named like a date."""
    candidates = [
        place
        for place, reading in enumerate(schema.readings)
        if reading.kind == NUMBER
        and number_checks.DATE_NAME.search(schema.names[place])
        and not schema.places.role(place)
        and place not in schema.places.declared
    ]
    block = next(table.blocks(candidates), None) if candidates else None
    if block is None:
        return schema
    readings = list(schema.readings)
    for place in candidates:
        name = schema.names[place]
        missing = missing_in(name, dialect.missing)
        cells = Cells(name, block.cells[place], block.rows, missing.texts)
        if number_checks.are_serial_dates(readings[place].values(cells, missing.codes)):
            readings[place] = Reading(DATE, remark="serial_dates")
    return replace(schema, readings=readings)

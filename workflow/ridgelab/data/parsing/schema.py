"""How each column of a table is to be read."""

from itertools import islice

import pyarrow as pa

from ridgelab.config.schema import Dialect, Roles
from ridgelab.data.parsing import number_checks
from ridgelab.data.parsing.column_types import (
    CATEGORY,
    DATE,
    NUMBER,
    Judge,
    Reading,
    Reason,
    as_missing,
    left_out,
    profiles,
)
from ridgelab.data.parsing.roles import Cast
from ridgelab.files import numbers
from ridgelab.files.ambiguities import Problems
from ridgelab.files.cells import Cells
from ridgelab.files.headers import Header
from ridgelab.files.table import Opened

MOST_CLASSES = 30
"""A target with more different texts than this was hardly meant as classes."""


def readings_of(
    table: Opened, header: Header, parts: Cast, dialect: Dialect, roles: Roles, problems: Problems
) -> list[Reading]:
    """Settle every column's kind: by the config, by its type, or by a pass over its cells."""
    names, readings = header.names, dict[int, Reading]()
    for place in range(len(names)):
        kind, role = table.types[place] if table.types else pa.string(), parts.role(place)
        if role == "split" and roles.split != "time":
            readings[place] = Reading(CATEGORY)
        elif role == "ID":
            readings[place] = left_out(Reason.COPIED)
        elif role == "target" and pa.types.is_boolean(kind):
            readings[place] = Reading(CATEGORY)
        elif role:
            continue
        elif place in parts.dropped:
            readings[place] = left_out(Reason.DROPPED)
        elif parts.declared.get(place) == "categorical":
            readings[place] = Reading(CATEGORY)
        elif place in parts.declared:
            continue
        elif place in table.row_names:
            readings[place] = left_out(Reason.ROW_NAMES)
        elif pa.types.is_dictionary(kind):  # a categorical of pandas, or a factor of R
            readings[place] = Reading(CATEGORY)
        elif pa.types.is_nested(kind) or "binary" in str(kind):
            readings[place] = left_out(Reason.NESTED)
    open_ = {place: name for place, name in enumerate(names) if place not in readings}
    dated = {place for place, kind in parts.declared.items() if kind == "dates"}
    found = profiles(table, open_, dialect, {*dated, parts.key})
    judge = Judge.of(table, found.values(), dialect, problems)
    for place, name in open_.items():
        profile, role = found.get(place), parts.role(place)
        if profile is None:
            reading = Reading(NUMBER)
        elif role == "split" or place in dated:
            reading = judge.clock(name, profile)
        elif (
            role
            and 2 * profile.not_numbers.count > profile.present
            and not profile.units
            and not profile.marks
        ):
            if role != "target" or len(profile.distinct) > MOST_CLASSES:
                problems.add(f"{profile.not_numbers.first}. The {role} must be numeric.")
            reading = Reading(CATEGORY)
        elif role or place in parts.declared:
            reading = judge.measurement(name, profile)
        else:
            reading = judge.predictor(name, profile)
        readings[place] = Reading(DATE) if place in dated and reading.kind == NUMBER else reading
    named = [
        p
        for p, name in open_.items()
        if readings[p].kind == NUMBER and number_checks.DATE_NAME.search(name)
    ]
    named = [place for place in named if not parts.role(place) and place not in parts.declared]
    for block in islice(table.blocks(named), 1) if named else ():
        for place in named:
            cells = Cells(names[place], block.cells[place], block.rows, as_missing(dialect.missing))
            if number_checks.are_serial_dates(
                readings[place].values(cells, numbers.codes(dialect.missing))
            ):
                readings[place] = Reading(DATE, remark="serial_dates")
    return [readings[place] for place in range(len(names))]

"""JSON and JSON Lines: a record for each row, or a list of values for each column."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pandas as pd

from ridgelab.errors import InputError, quoted
from ridgelab.reading.formats.text import open_text
from ridgelab.reading.source import SourceFile
from ridgelab.reading.table import MAX_COLUMNS, Header, NoTableError, Request, Table, as_format
from ridgelab.reading.typed import from_frame

SUFFIXES = (
    ".json",
    ".jsonl",
    ".ndjson",
    ".json.gz",
    ".jsonl.gz",
    ".ndjson.gz",
    ".json.zst",
    ".jsonl.zst",
    ".ndjson.zst",
)

LONGEST_RECORD = 1_000_000
"""A longer text is not tried as a single record."""

EXACT_DIGITS = 15

WRAPPERS = {"data", "records", "results", "rows"}
"""Under these names a web service puts its records, beside fields of its own."""

NEXT_VALUE = re.compile(r"[^\s\ufeff]")


@contextmanager
def open_table(source: SourceFile, request: Request) -> Iterator[Table]:
    """Read the whole file. A record within a record gives columns such as `address.town`."""
    name = source.path.name
    with as_format(name, "JSON"), open_text(source.path, request) as text:
        content = text.read()
        values = list(_values(content))
        value = values[0] if len(values) == 1 else values
        shapes = _shapes(value, is_short=len(content) < LONGEST_RECORD, request=request)
        frame = _with_most_names(shapes, request.names)
    if frame is None or frame.columns.empty:
        raise NoTableError(f"{name} holds no list of records, and no columns of equal length.")

    # Many folders have a JSON file that describes their data.
    header = Header(list(map(str, frame.columns)))
    if source.label and not any(map(header.matches, [*request.names, *request.numbers])):
        raise NoTableError(f"{name} has none of the columns that are needed.")
    for wanted in request.names:  # a record that is null has all its fields missing
        if request.has_model and wanted not in frame and wanted.rpartition(".")[0] in frame:
            frame[wanted] = None
    yield from_frame(frame.apply(_with_whole_numbers) if len(frame) else frame)


def _with_whole_numbers(column: pd.Series) -> pd.Series:
    """Restore the whole numbers that a null has turned into floats. pandas writes its dates so."""
    converted = column.convert_dtypes()
    return converted if converted.dtype.kind in "iuf" else column.infer_objects()


def _values(text: str) -> Iterator[Any]:
    """Yield the one value of JSON, or each of JSON Lines, which Spark also names .json."""
    decoder = json.JSONDecoder(parse_int=_whole_number)
    end = 0
    while start := NEXT_VALUE.search(text, end):
        value, end = decoder.raw_decode(text, start.start())
        yield value


def _whole_number(digits: str) -> int | str:
    """Keep a long number as its text, since a null beside it would round it to a float."""
    return digits if len(digits) > EXACT_DIGITS else int(digits)


def _with_most_names(shapes: Iterable[pd.DataFrame], names: Sequence[str]) -> pd.DataFrame | None:
    """Return the first table that has all the wanted columns, or else the most of them."""
    best = None
    most = -1
    for frame in shapes:
        count = _count(frame, names)
        if count > most:
            best, most = frame, count
        if count == len(names):
            break
    return best


def _count(frame: pd.DataFrame, names: Sequence[str]) -> int:
    """Count the names under which a frame has single values."""
    header = Header(list(map(str, frame.columns)))
    places = [found[0] for found in map(header.matches, names) if found]
    firsts = frame.iloc[:1, places].to_numpy(object).ravel()
    return sum(not isinstance(value, list | dict) for value in firsts)


def _shapes(value: Any, is_short: bool, request: Request) -> Iterator[pd.DataFrame]:
    """Yield the table in each shape that pandas, R and web services write, the likeliest first."""
    if _is_records(value):
        yield pd.json_normalize(value)
    elif isinstance(value, list) and value and isinstance(value[0], list):
        names, *rows = value
        if all(isinstance(name, str) for name in names):
            yield pd.DataFrame(rows, columns=names)
    elif isinstance(value, dict):
        is_one_new_row = is_short and request.has_model and WRAPPERS.isdisjoint(value)
        if is_one_new_row:
            yield pd.json_normalize([value])
        yield from _tables_within(value, request)
        if is_short and not is_one_new_row:
            yield pd.json_normalize([value])


def _tables_within(value: dict[str, Any], request: Request) -> Iterator[pd.DataFrame]:
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        yield pd.DataFrame(value["data"], columns=value["columns"])
    if isinstance(value.get("schema"), dict) and _is_records(value.get("data")):
        yield _by_schema(pd.json_normalize(value["data"]), value["schema"].get("fields", []))

    members = list(value.values())
    lists = {key: pd.json_normalize(each) for key, each in value.items() if _is_records(each)}
    whole = [
        key for key, frame in lists.items() if _count(frame, request.names) == len(request.names)
    ]
    if len(whole) > 1:
        raise InputError(
            f"{request.problems.file} has the table's columns under both {quoted(whole[0])} and "
            f"{quoted(whole[1])}. Join the lists, or give each a file of its own."
        )
    yield from lists.values()
    if members and all(isinstance(member, dict) for member in members):
        if not all(map(str.isdecimal, value)) and len(value) <= MAX_COLUMNS:
            yield pd.DataFrame(value)
        if len(members[0]) <= MAX_COLUMNS:
            yield pd.json_normalize(members)
    if all(isinstance(member, list) for member in members) and len(set(map(len, members))) == 1:
        yield pd.DataFrame(value)


def _by_schema(frame: pd.DataFrame, fields: list[dict[str, Any]]) -> pd.DataFrame:
    """Give back the zones and the categories that pandas lists beside its records."""
    for field in fields:
        if not isinstance(field, dict):
            continue
        name = field.get("name")
        if "tz" in field and name in frame:
            instants = pd.to_datetime(frame[name], format="ISO8601", utc=True)
            frame[name] = instants.dt.tz_convert(field["tz"])
        elif "enum" in field.get("constraints", ()) and name in frame:
            frame[name] = frame[name].astype("category")
    return frame.drop(columns="index", errors="ignore")


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(each, dict) for each in value)

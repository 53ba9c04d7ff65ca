"""JSON and JSON Lines: a record for each row, or a list of values for each column."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from ridgelab.files.formats.text import open_text
from ridgelab.files.headers import Header
from ridgelab.files.source import SourceFile
from ridgelab.files.table import NoTableError, Request, Table, as_format
from ridgelab.files.typed import from_frame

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

NEXT_VALUE = re.compile(r"[^\s\ufeff]")


@contextmanager
def open_table(source: SourceFile, request: Request) -> Iterator[Table]:
    """Read the whole file. A record within a record gives columns such as `address.town`."""
    name = source.path.name
    with as_format(name, "JSON"), open_text(source.path, request) as text:
        values = list(_values(text.read()))
        frame = _frame(values[0] if len(values) == 1 else values)
    if frame is None or frame.columns.empty:
        raise NoTableError(f"{name} holds no list of records, and no columns of equal length.")

    # Many folders have a JSON file that describes their data.
    header = Header(list(map(str, frame.columns)))
    if source.label and not any(map(header.matches, [*request.names, *request.numbers])):
        raise NoTableError(f"{name} has none of the columns that are needed.")
    yield from_frame(frame)


def _values(text: str) -> Iterator[Any]:
    """Yield the one value of JSON, or each of JSON Lines, which Spark also names .json."""
    decoder = json.JSONDecoder()
    end = 0
    while start := NEXT_VALUE.search(text, end):
        value, end = decoder.raw_decode(text, start.start())
        yield value


def _frame(value: Any) -> pd.DataFrame | None:
    """Return the table in any of the shapes that pandas, R and web services write."""
    if _is_records(value):
        return pd.json_normalize(value)
    if isinstance(value, list) and value and isinstance(value[0], list):
        names, *rows = value
        has_header = all(isinstance(name, str) for name in names)
        return pd.DataFrame(rows, columns=names) if has_header else None
    if not isinstance(value, dict):
        return None
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return pd.DataFrame(value["data"], columns=value["columns"])

    members = list(value.values())
    lists_of_records = list(filter(_is_records, members))
    if len(lists_of_records) == 1:
        frame = pd.json_normalize(lists_of_records[0])
        has_row_numbers = "schema" in value and "index" in frame
        return frame.drop(columns="index") if has_row_numbers else frame
    if all(isinstance(member, dict) for member in members):
        is_by_row = all(map(str.isdecimal, value))
        return pd.json_normalize(members) if is_by_row else pd.DataFrame(value)
    if all(isinstance(member, list) for member in members):
        return pd.DataFrame(value) if len(set(map(len, members))) == 1 else None
    return pd.json_normalize([value])


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(each, dict) for each in value)

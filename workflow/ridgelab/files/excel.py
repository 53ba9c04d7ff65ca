"""Spreadsheets, read by calamine."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree import ElementTree

import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ridgelab.config.schema import Dialect
from ridgelab.errors import InputError, suggest
from ridgelab.files import layout
from ridgelab.files.cells import STORED_NUMBER, is_number
from ridgelab.files.table import Block, Opened, Request, as_format, refuse_too_wide
from ridgelab.notes import Note, note, warning

MAX_BYTES, MAX_CELLS = 100_000_000, 200_000_000
_CELL = rb'<(?:\w+:)?c (?=[^>]*\br="([A-Z]+)(\d+)")'
UNREAD = {
    "error_cells": re.compile(_CELL + rb'[^>]*\bt="e"'),
    "uncalculated_cells": re.compile(
        _CELL + rb'(?![^>]*t="str")[^>]*><f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
    ),
}
"""Cells of an xlsx file that calamine gives as empty."""
FILLED = re.compile(_CELL + rb"[^>]*[^/]><(?!/)")


@contextmanager
def open_workbook(path: Path, dialect: Dialect, request: Request) -> Iterator[Opened]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(
            f"{path.name} is over the 100 MB limit for a spreadsheet. Save it as CSV or Parquet."
        )
    with as_format(path.name, "a spreadsheet"), path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        name, others, rows, warnings = _sheet(path, book, dialect, request)
    head = list(islice(rows(), layout.HEAD))
    refuse_too_wide(path.name, width := len(head[0]) if head else 0)
    found = layout.lay_out(head, width, dialect, request)

    def blocks(places: list[int]) -> Iterator[Block]:
        body = islice(rows(), found.start, None)
        chunks = iter(lambda: list(islice(body, 20_000)), [])
        grid = ([pa.array(c, pa.string()) for c in zip(*chunk, strict=True)] for chunk in chunks)
        return layout.data_rows(grid, found, places, notes)

    if path.suffix.lower() not in (".xlsx", ".xlsm") and any(
        not row[place]
        for row in islice(rows(), found.start, None)
        if any(row)
        for place in found.numeric
    ):
        warnings.append(warning("perhaps_error_cells"))
    notes = [*found.notes, *warnings]
    hint = "Set data.header_row if that is not the header."
    if others:
        notes.insert(0, note("sheet_read", sheet=name))
        hint += f" Read the sheet {name!r}; data.sheet chooses another."
    yield Opened(found.header, blocks, None, notes, hint)


def _sheet(path: Path, book: Any, dialect: Dialect, request: Request) -> tuple[Any, ...]:
    """Return the sheet that has the wanted names, or failing that the first with anything in it."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if dialect.sheet in book.sheet_names:
        names = [dialect.sheet]
    elif dialect.sheet and not request.lenient:
        raise InputError(
            f"data.sheet: {path.name} has no sheet "
            f"{dialect.sheet!r}.{suggest(dialect.sheet, names)}"
        )
    skipped = dialect.header_row - 1 if isinstance(dialect.header_row, int) else 0
    best: tuple[Any, ...] = (-1, "", lambda: iter(()), [])
    for name in names:
        warnings = _unread(path, name) if path.suffix.lower() in (".xlsx", ".xlsm") else []
        sheet = book.get_sheet_by_name(name)

        def rows(sheet: Any = sheet) -> Iterator[list[str]]:
            every = sheet.iter_rows() if sheet.height else ()
            return (list(map(_spelt, row)) for row in islice(every, skipped, None))

        head = list(islice(rows(), layout.HEAD))
        at = layout.header_among(head, request.names)
        # A sheet that explains the columns has their names too, but no numbers below them.
        below = [] if at is None else head[at + 1 :]
        numbers = 2 * sum(any(map(is_number, row)) for row in below) > len(below)
        merit = bool(head) + (at is not None) + numbers
        best = max(best, (merit, name, rows, warnings), key=lambda entry: entry[0])
        if numbers:
            break
    return best[1], len(names) > 1, *best[2:]


def _spelt(cell: Any) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    return text + STORED_NUMBER if "." in text and "e" not in text else text


def _unread(path: Path, sheet: str) -> list[Note]:
    """Return warnings about a sheet's cells that will be read as empty, though they are not."""
    found: dict[str, list[str]] = {what: [] for what in UNREAD}
    width = height = 0
    with zipfile.ZipFile(path) as archive, archive.open(_member(archive, sheet)) as xml:
        rest, huge = b"", None
        while chunk := xml.read(1 << 24):
            text, end, rest = (rest + chunk).rpartition(b"row>")
            if huge is None:  # calamine would allocate every cell of a sparse sheet's whole extent
                size = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', text[:4000])
                huge = not size or _column(size[1]) * int(size[2]) > MAX_CELLS
            for letters, row in FILLED.findall(text) if huge else ():
                width, height = max(width, _column(letters)), max(height, int(row))
            for what, pattern in UNREAD.items() if b't="e"' in text or b"<f" in text else ():
                found[what] += [b"".join(cell).decode() for cell in pattern.findall(text + end)]
    if width * height > MAX_CELLS:
        raise InputError(
            f"The sheet {sheet!r} spans {height:,} rows and {width:,} columns; the limit is "
            f"{MAX_CELLS:,} cells. Delete any stray cell far from the table."
        )
    return [
        warning(what, cells=cells[:5], count=len(cells)) for what, cells in found.items() if cells
    ]


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _member(archive: zipfile.ZipFile, sheet: str) -> str:
    """Return the file in an xlsx archive that holds a sheet."""
    book, links = (
        ElementTree.fromstring(archive.read(f"xl/{name}"))
        for name in ("workbook.xml", "_rels/workbook.xml.rels")
    )
    entry = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return str(PurePosixPath("/xl", target)).lstrip("/")

"""Spreadsheets, read by calamine."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any
from xml.etree import ElementTree

import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ridgelab.errors import InputError, Note, note, suggest, warning
from ridgelab.reading import footers, layout
from ridgelab.reading.cells import STORED_NUMBER, is_number
from ridgelab.reading.source import SourceFile
from ridgelab.reading.table import Block, Request, Table, as_format, refuse_too_wide
from ridgelab.wording import setting

MAX_CELLS = 200_000_000
CHUNK = 1 << 24

_CELL = rb'<(?:\w+:)?c (?=[^>]*\br="([A-Z]+)(\d+)")'
_FORMULA = rb"[^>]*><f(?:[^>]*/>|[^>]*>[^<]*</f>)"
FILLED = re.compile(_CELL + rb"[^>]*[^/]><(?!/)")
ERROR = re.compile(_CELL + rb'[^>]*\bt="e"')
NO_RESULT = re.compile(_CELL + rb'(?![^>]*t="str")' + _FORMULA + rb"(?:<v ?/>|<v></v>)?</c>")
ZERO_RESULT = re.compile(_CELL + _FORMULA + rb"<v>0</v>")
OTHER_RESULT = re.compile(rb"(?:</f>|<f [^>]*/>)<v>(?!0?</v>)")

Place = tuple[int, int]
"""A row and a column, counted from 0."""


@dataclass
class Unread:
    """The cells of a sheet that hold no value, though they are not empty."""

    errors: list[Place] = field(default_factory=list)
    uncalculated: list[Place] = field(default_factory=list)


def unread_cells(path: Path, sheet: str) -> Unread:
    """Find a sheet's errors and uncalculated formulas. Refuse it if it is too large to hold."""
    found = Unread()
    zeros = []
    has_results = False
    height = 0
    width = 0
    with zipfile.ZipFile(path) as archive, archive.open(_member(archive, sheet)) as xml:
        may_be_huge = None
        for text in _whole_rows(xml):
            if may_be_huge is None:
                may_be_huge = _may_be_huge(text[:4000])
            if may_be_huge:
                for row, column in _places(FILLED, text):
                    height = max(height, row + 1)
                    width = max(width, column + 1)
            if b't="e"' in text:
                found.errors += _places(ERROR, text)
            if b"<f" in text:
                found.uncalculated += _places(NO_RESULT, text)
                zeros += _places(ZERO_RESULT, text)
                has_results = has_results or bool(OTHER_RESULT.search(text))
        asks_to_calculate = re.search(
            rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml")
        )

    # calamine would allocate every cell of a sparse sheet's whole extent.
    if width * height > MAX_CELLS:
        raise InputError(
            f"The sheet {sheet!r} spans {height:,} rows and {width:,} columns; the limit is "
            f"{MAX_CELLS:,} cells. Delete any stray cell far from the table."
        )
    # XlsxWriter stores 0 as every formula's result, and asks the spreadsheet to calculate them.
    if asks_to_calculate and not has_results:
        found.uncalculated = sorted(found.uncalculated + zeros)
    return found


def address(place: Place) -> str:
    """Name a cell as a spreadsheet does, such as B5."""
    row, column = place
    letters = ""
    while column >= 0:
        letters = chr(ord("A") + column % 26) + letters
        column = column // 26 - 1
    return f"{letters}{row + 1}"


def _whole_rows(xml: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while chunk := xml.read(CHUNK):
        text, end, rest = (rest + chunk).rpartition(b"row>")
        yield text + end


def _may_be_huge(start: bytes) -> bool:
    corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', start)
    return not corner or _column_number(corner[1]) * int(corner[2]) > MAX_CELLS


def _places(pattern: re.Pattern[bytes], text: bytes) -> list[Place]:
    return [(int(row) - 1, _column_number(letters) - 1) for letters, row in pattern.findall(text)]


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _member(archive: zipfile.ZipFile, sheet: str) -> str:
    """Return the file in an xlsx archive that holds a sheet."""
    workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    entry = next(each for each in workbook.iterfind(".//{*}sheet") if each.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return str(PurePosixPath("/xl", target)).lstrip("/")


SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

WITH_XML = (".xlsx", ".xlsm")
MAX_BYTES = 100_000_000
BLOCK_ROWS = 20_000
MOST_NAMED = 5


@dataclass(frozen=True)
class Sheet:
    """One sheet's cells, from the row that the user says is the header, or else the first."""

    name: str
    cells: Any
    skipped: int

    unread: Unread | None
    """None if the format does not tell."""

    @cached_property
    def merged(self) -> list[tuple[Place, Place]]:
        """The corners of the cells that span several rows."""
        ranges = self.cells.merged_cell_ranges or []
        return [(first, last) for first, last in ranges if last[0] > first[0]]

    @cached_property
    def head(self) -> list[list[str]]:
        """The rows in which the header is looked for."""
        return list(islice(self.rows(), layout.HEAD))

    def rows(self) -> Iterator[list[str]]:
        """Yield each row's cells as text."""
        return islice(self._every_row(), self.skipped, None)

    def _every_row(self) -> Iterator[list[str]]:
        if not self.cells.height:
            return
        left = self.cells.start[1]  # calamine gives empty rows above the cells, but no columns
        to_blank = defaultdict(list)
        for row, column in self.unread.uncalculated if self.unread else ():
            to_blank[row].append(column - left)
        to_copy = defaultdict(list)
        for (top, column), (bottom, _) in self.merged:
            for row in range(top + 1, min(bottom, self.cells.end[0]) + 1):
                to_copy[row].append(column - left)

        above: list[str] = []
        for number, values in enumerate(self.cells.iter_rows()):
            texts = list(map(_as_text, values))
            for place in to_blank.get(number, ()):
                if 0 <= place < len(texts):
                    texts[place] = ""
            # A merged cell that stands alone is a title or a footnote, and one is enough.
            for place in to_copy.get(number, ()) if any(texts) else ():
                if 0 <= place < len(above):
                    texts[place] = above[place]
            yield texts
            above = texts if any(texts) else above


@contextmanager
def open_table(source: SourceFile, request: Request) -> Iterator[Table]:
    """Open the sheet that holds the table."""
    name = source.path.name
    if source.size > MAX_BYTES:
        raise InputError(
            f"{name} is over the 100 MB limit for a spreadsheet. Save it as CSV or Parquet."
        )
    with as_format(name, "a spreadsheet"), source.path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
        candidates = _candidates(workbook, name, request)
        sheet = _best_sheet(workbook, candidates, source, request)
    width = len(sheet.head[0]) if sheet.head else 0
    refuse_too_wide(name, width)
    found = layout.lay_out(sheet.head, width, request)
    found.notes.extend(_notes_on_cells(sheet, found))

    def grid() -> Iterator[list[pa.Array]]:
        body = islice(sheet.rows(), found.start, None)
        while rows := list(islice(body, BLOCK_ROWS)):
            yield [pa.array(column, pa.string()) for column in zip(*rows, strict=True)]

    def blocks(places: list[int]) -> Iterator[Block]:
        return footers.data_rows(grid(), found, places)

    hint = f"Set {setting('data.header_row')} if that is not the header."
    if len(candidates) > 1:
        found.notes.insert(0, note("sheet_read", sheet=sheet.name))
        hint += f" Read the sheet {sheet.name!r}; {setting('data.sheet')} chooses another."
    cause_of_gaps = ""
    if sheet.unread and sheet.unread.uncalculated:
        cause_of_gaps = (
            "The sheet has formulas that were never calculated. Recalculate it in a spreadsheet, "
            "and save it."
        )
    elif sheet.unread and sheet.unread.errors:
        cause_of_gaps = "Cells with an error count as missing."
    yield Table(found.header, blocks, notes=found.notes, hint=hint, cause_of_gaps=cause_of_gaps)


def _candidates(workbook: Any, name: str, request: Request) -> list[str]:
    """Return the sheet that the user names, or else the visible ones."""
    wanted = request.dialect.sheet
    if wanted in workbook.sheet_names:
        return [str(wanted)]
    visible = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if wanted and not request.has_model:
        raise InputError(
            f"{setting('data.sheet')}: {name} has no sheet {wanted!r}.{suggest(wanted, visible)}"
        )
    if not visible:
        raise InputError(f"{name} has no visible worksheet.")
    return visible


def _best_sheet(workbook: Any, names: list[str], source: SourceFile, request: Request) -> Sheet:
    """Return the sheet that has the wanted names, or failing that the first with anything in it."""
    header_row = request.dialect.header_row
    skipped = header_row - 1 if isinstance(header_row, int) else 0
    merits = []
    for name in names:
        unread = unread_cells(source.path, name) if source.suffix in WITH_XML else None
        sheet = Sheet(name, workbook.get_sheet_by_name(name), skipped, unread)
        header = layout.header_among(sheet.head, request.names)
        # A sheet that explains the columns has their names too, but no numbers below them.
        below = [] if header is None else sheet.head[header + 1 :]
        if 2 * sum(any(map(is_number, row)) for row in below) > len(below):
            return sheet
        merits.append(((header is not None, bool(sheet.head)), sheet))
    return max(merits, key=lambda pair: pair[0])[1]


def _notes_on_cells(sheet: Sheet, found: layout.Layout) -> Iterator[Note]:
    first_row = sheet.skipped + found.start
    if in_data := sum(top >= first_row for (top, _), _ in sheet.merged):
        yield note("merged_cells", ranges=in_data)

    if sheet.unread is None:
        body = filter(any, islice(sheet.rows(), found.start, None))
        if any(not row[place] for row in body for place in found.numeric):
            yield warning("perhaps_error_cells")
        return
    by_code = {"error_cells": sheet.unread.errors, "uncalculated_cells": sheet.unread.uncalculated}
    for code, places in by_code.items():
        if places:
            named = list(map(address, places[:MOST_NAMED]))
            yield warning(code, cells=named, count=len(places))


def _as_text(cell: Any) -> str:
    if isinstance(cell, timedelta):
        return f"PT{cell.total_seconds()!r}S"
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    return text + STORED_NUMBER if "." in text and "e" not in text else text

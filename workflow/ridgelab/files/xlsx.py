"""What an xlsx file's own XML tells of a sheet, and calamine does not."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO
from xml.etree import ElementTree

from ridgelab.errors import InputError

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
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    entry = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return str(PurePosixPath("/xl", target)).lstrip("/")

"""ARFF, the format of Weka and OpenML, read by liac-arff."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import arff
import pandas as pd

from ridgelab.errors import InputError, quoted, warning
from ridgelab.reading.formats.text import open_text
from ridgelab.reading.source import SourceFile
from ridgelab.reading.table import Request, Table, as_format
from ridgelab.reading.typed import from_frame

SUFFIXES = (".arff", ".arff.gz")

ATTRIBUTE = re.compile(
    r"""(?i)\s*@attribute\s+(?P<name>"(\\.|[^"])*"|'(\\.|[^'])*'|[^\s{]+)\s*"""
    r"(?P<kind>\{.*?\}(?=\s*(%|$))|[^%]*[^%\s]).*"
)
WEIGHT = re.compile(r"[,\s]\s*\{[\d.]+\}\s*$")
JAVA_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMM": "%b", "MM": "%m", "dd": "%d", "'T'": "T"}
JAVA_FIELDS |= {"HH": "%H", "mm": "%M", "ss": "%S"}
"""The parts of a date's format, as ARFF writes them and as Python does."""


@contextmanager
def open_table(source: SourceFile, request: Request) -> Iterator[Table]:
    """Read the whole file. A nominal attribute is a category, even if its values are digits."""
    declared: list[tuple[str, str]] = []
    with as_format(source.path.name, "ARFF"), open_text(source.path, request) as text:
        lines = text.read().split("\n")
        try:
            content = arff.load(_for_the_library(lines, declared))
        except arff.BadDataFormat as error:
            raise InputError(
                f"Line {error.line - 1} ({quoted(lines[error.line - 2])}) of {source.path.name} "
                f"should have {len(declared):,} cells, one for each attribute. Mend it."
            ) from None
        frame = pd.DataFrame(content["data"], columns=range(len(declared)))
    for place, (_, kind) in enumerate(declared):
        if kind.startswith("{"):
            frame[place] = frame[place].astype("category")
        elif kind.lower().startswith("date"):
            frame[place] = _dates(frame[place], java_format=kind[4:].strip(" \t\"'"))
    has_weights = any(WEIGHT.search(line) for line in lines if not ATTRIBUTE.fullmatch(line))
    table = from_frame(frame.set_axis([name for name, _ in declared], axis=1))
    yield replace(table, notes=[warning("arff_weights")] if has_weights else [])


def _for_the_library(lines: Iterable[str], declared: list[tuple[str, str]]) -> Iterator[str]:
    """Write each line in the one way that liac-arff reads, and add each attribute to `declared`.

    It knows no dates, cuts the fraction off an `integer`, and wants quotes around any space.
    """
    yield "@relation table"
    for line in map(str.strip, lines):
        if attribute := ATTRIBUTE.fullmatch(line):
            kind = attribute["kind"]
            declared.append((re.sub(r"""^["']|["']$|\\(?=.)""", "", attribute["name"]), kind))
            if kind.startswith("{"):
                kind = f"{{{_with_quotes(kind[1:-1])}}}"
            yield f"@attribute a{len(declared)} {re.sub(r'(?i)^(date|integer).*', 'string', kind)}"
        elif line.lower().startswith("@relation"):
            yield ""
        else:
            row = WEIGHT.sub("", line).removesuffix(",")
            yield row if row.startswith(("@", "%", "{")) else _with_quotes(row)


def _with_quotes(cells: str) -> str:
    """Separate cells by commas, and quote those that hold a space, unless some are quoted."""
    if "'" in cells or '"' in cells:
        return cells if "," in cells else cells.replace("\t", ",")
    parts = (cell.strip() for cell in re.split(r"\s*,|\t+", cells.replace(",\t", ",")))
    return ",".join(f"'{cell}'" if " " in cell else cell for cell in parts)


def _dates(texts: pd.Series, java_format: str) -> pd.Series:
    """Read dates by their declared format. Any other are left to be read as a text file's are."""
    pattern = re.sub("|".join(JAVA_FIELDS), lambda field: JAVA_FIELDS[field[0]], java_format)
    if "%y" in pattern.lower():
        with suppress(ValueError):
            stamps = pd.to_datetime(texts, format=pattern)
            # The format gives the order, and leaves the century to be settled as for text.
            return stamps.dt.strftime("%d %b %y %H:%M:%S") if "%y" in pattern else stamps
    return texts

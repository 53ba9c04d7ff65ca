"""Find what separates the cells in some lines of text, and split the lines there."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from ridgelab.files.layout import Row, filled, header_among

CHARACTERS = ("\t", ";", "|", ",")
"""The likelier last: a comma or a space is also found inside cells."""

COLUMNS = "  "
"""Stands for runs of two or more spaces."""

WORDS = " "
"""Stands for runs of spaces of any length."""

UNSPLIT = "\x1f"
"""The separator of a table of one column, whose commas are part of its numbers."""

TRIED_LINES = 60

csv.field_size_limit(2**31 - 1)


def split(lines: Iterable[str], separator: str, quote: str) -> Any:
    """Return a `csv.reader` of the rows."""
    if separator == COLUMNS:
        lines = (re.sub(r"\s{2,}|\t", "\t", line.strip()) for line in lines)
        separator = "\t"
    elif separator == WORDS:
        lines = (line.strip().replace("\t", " ") for line in lines)
    if quote == "none":
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, quoting=csv.QUOTE_NONE)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, quotechar=quote)


def usual_width(rows: list[Row]) -> tuple[int, float]:
    """Return the commonest number of cells in the later rows, and their share that has it."""
    widths = [len(row) for row in rows if filled(row)] or [1]
    later = Counter(widths[len(widths) // 2 :])
    width = max(later, key=lambda width: (later[width], width == widths[0], width))
    return width, later[width] / later.total()


def guess(lines: list[str], quote: str, names: Sequence[str]) -> str:
    """Return the separator of a file's first lines, in whose header some names are expected."""
    merits = {
        separator: _merit(separator, lines, quote, names)
        for separator in (*CHARACTERS, COLUMNS, WORDS)
    }
    best = max(merits, key=merits.__getitem__)
    first_line_is_a_name = header_among([lines[:1]], names) is not None
    if first_line_is_a_name and not merits[best][0]:
        return UNSPLIT
    return best if any(merits[best]) else ","


def _merit(
    separator: str, lines: list[str], quote: str, names: Sequence[str]
) -> tuple[bool, bool, bool]:
    """Best is to set a wanted name apart and suit the rows, then the first, then the second."""
    rows = list(split(lines[:TRIED_LINES], separator, quote))
    width, share = usual_width(rows)
    # Columns that are aligned by spaces may still have one tab between them.
    runs_on = separator == "\t" and re.search(r"\d {2,}\d", lines[-1]) is not None
    suits_rows = width > 1 and share > 0.6 and not runs_on

    header = header_among(rows, names)
    if header is None:
        return False, False, suits_rows
    sets_apart = len(rows[header]) > 1
    suits_header = len(rows[header]) == width or separator != COLUMNS
    is_spaces = separator in (COLUMNS, WORDS)
    return sets_apart and suits_rows and suits_header, sets_apart and not is_spaces, False

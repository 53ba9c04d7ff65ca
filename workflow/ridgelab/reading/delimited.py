"""The rows of delimited text, parsed by Arrow from a copy that holds nothing but them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ridgelab.errors import InputError, listed, quoted, warning
from ridgelab.reading import footers
from ridgelab.reading.cells import is_number
from ridgelab.reading.layout import Layout, Row, filled, header_among
from ridgelab.reading.table import Block, Request, add_once
from ridgelab.wording import setting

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


MEGABYTE = 1 << 20
MOST_MISFITS = 1000


@dataclass(frozen=True)
class Lines:
    """The lines below a header, in UTF-8."""

    copy: Path
    separator: str
    layout: Layout
    request: Request

    first_line: int
    """The number that the copy's first line has in the user's file."""

    longest_line: int
    """An upper bound, in bytes."""

    def blocks(self, places: list[int]) -> Iterator[Block]:
        """Read the columns at some places."""
        return footers.data_rows(self._grid(), self.layout, places)

    def _is_blank(self, line: str) -> bool:
        return not line.strip(f" \t\n\x1a{self.separator}")

    def _grid(self) -> Iterator[list[pa.Array]]:
        misfits: list[str] = []

        def set_aside(row: Any) -> str:
            if len(misfits) < MOST_MISFITS and not self._is_blank(row.text):
                misfits.append(row.text)
            return "skip"

        names = [str(place) for place in range(len(self.layout.header))]
        block_size = max(4000 * len(names), 2 * MEGABYTE) + 2 * self.longest_line
        block_size = min(block_size, 1024 * MEGABYTE)
        quote = self.request.dialect.quote
        reading = pyarrow.csv.ReadOptions(
            use_threads=False, column_names=names, block_size=block_size
        )
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self.separator,
            quote_char=False if quote == "none" else quote,
            newlines_in_values=True,
            invalid_row_handler=set_aside,
        )
        # Every cell stays text, so that a stray one can be quoted.
        as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
        try:
            with pyarrow.csv.open_csv(self.copy, reading, parsing, as_text) as batches:
                for batch in batches:
                    self._check_quotes(batch.columns)
                    yield batch.columns
        except pa.ArrowInvalid as error:  # Arrow has one type for all of these
            if "straddl" in str(error):
                self._refuse_quote(f"A quoted cell runs on for over {block_size / 1e6:.0f} MB")
            if "Empty CSV" not in str(error):
                file = self.request.problems.file
                raise InputError(f"{file} cannot be read as text ({error}).") from None
        if misfits:
            self._judge(misfits)

    def _check_quotes(self, columns: list[pa.Array]) -> None:
        """Look for a cell whose later lines read as rows of the table."""
        for place, column in enumerate(columns):
            characters = column.buffers()[2]
            if characters is None or b"\n" not in characters.to_pybytes():
                continue
            for cell in column.filter(pc.match_substring(column, "\n")).to_pylist():
                if any(self._is_row(line, place) for line in cell.split("\n")[1:]):
                    self._refuse_quote(f"A quote before {quoted(cell)} swallows the rows below")

    def _is_row(self, line: str, last_place: int) -> bool:
        """Say whether a line reads as a row, or as one up to the cell that closes the quote."""
        cells = line.split(self.separator)
        if len(cells) not in (len(self.layout.header), last_place + 1):
            return False
        numeric = [cells[place] for place in self.layout.numeric if place < len(cells)]
        return 2 * sum(map(is_number, numeric)) > len(numeric)

    def _refuse_quote(self, what: str) -> NoReturn:
        self.request.problems.stop(
            f"{what}. If quotes in this file are ordinary characters, set {setting('data.quote')} "
            "to none; otherwise close that one.",
            ("quote", "none"),
        )

    def _judge(self, misfits: list[str]) -> None:
        """Let comments and footnotes pass, and name the other lines of the wrong length."""
        line_numbers, last_row = self._locate(misfits)
        width = len(self.layout.header)
        comments = []
        bad = []
        in_footer = False
        for text in misfits:
            number = line_numbers.get(text.partition("\n")[0], 0)
            if text.count("\n") > 1 or ("\n" in text and self.request.dialect.quote in text):
                self._refuse_quote(f"Line {number} has a quote that runs on: {quoted(text)}")
            cells = next(split([text], self.separator, self.request.dialect.quote))
            in_footer = number > last_row and footers.is_closing_line(cells, width, in_footer)
            if in_footer or text.startswith("#"):
                comments.append(text)
            else:
                bad.append(f"{number} ({quoted(text)})")

        if comments:
            add_once(self.layout.notes, warning("left_out_comments", text=comments[0][:60]))
        if bad and self.request.dialect.skip_bad_lines:
            skipped = warning("skipped_lines", lines=bad[:3], count=len(bad), cells=width)
            add_once(self.layout.notes, skipped)
        elif bad:
            word = "Lines" if len(bad) > 1 else "Line"
            self.request.problems.add(
                f"{word} {listed(bad, 3)} should have {width:,} cells, one for each column of the "
                f"header. Set {setting('data.skip_bad_lines')} to leave such lines out, or mend "
                "them.",
                ("skip-bad-lines", None),
            )

    def _locate(self, misfits: list[str]) -> tuple[dict[str, int], int]:
        """Return the number of each misfit's first line, and that of the last proper row."""
        firsts = {text.partition("\n")[0] for text in misfits}
        numbers: dict[str, int] = {}
        last_row = 0
        with self.copy.open(encoding="utf-8", newline="\n") as copy:
            for number, line in enumerate(copy, self.first_line):
                if line[:-1] in firsts:
                    numbers.setdefault(line[:-1], number)
                elif not self._is_blank(line):
                    last_row = number
        return numbers, last_row

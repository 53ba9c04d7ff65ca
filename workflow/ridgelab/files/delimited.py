"""Text with a separator between its cells, perhaps compressed."""

import bz2
import csv
import gzip
import io
import lzma
import re
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ridgelab.config.schema import Dialect
from ridgelab.errors import InputError, listed, quoted
from ridgelab.files import layout, totals
from ridgelab.files.cells import is_number
from ridgelab.files.layout import Layout, Row
from ridgelab.files.source import MAX_BYTES, PARQUET, WORKBOOKS
from ridgelab.files.table import Block, Opened, Request, add_once, as_format, refuse_too_wide
from ridgelab.notes import warning

COLUMNS, WORDS = "  ", " "
"""Stand-ins for a separator: runs of two or more spaces, and runs of any length."""
SEPARATORS = ("\t", ";", "|", ",", COLUMNS, WORDS)
"""The likelier last: a comma or a space is also found inside cells."""
UNSPLIT = "\x1f"
"""The separator of a table of one column, whose commas are part of its numbers."""
UNPACKERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
CHUNK = 1 << 20
HINT = (
    "Set data.header_row if that is not the header, or data.separator if it is not split rightly."
)

csv.field_size_limit(2**31 - 1)


@contextmanager
def open_delimited(path: Path, dialect: Dialect, request: Request) -> Iterator[Opened]:
    """Find the table in the first lines, and copy its rows as UTF-8 for Arrow to parse."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            with as_format(path.name, "text"), _text(path, dialect.encoding) as text:
                table = _Table(text, Path(folder, "rows"), dialect, request)
        except InputError as error:
            if isinstance(error.__cause__, UnicodeError):
                request.problems.stop(
                    f"{path.name} is not {dialect.encoding} text. Set data.encoding (--encoding) "
                    "to its encoding, such as cp1252, gb18030 or utf-16, or save it as UTF-8."
                )
            raise
        header, notes = table.layout.header, table.layout.notes
        yield Opened(header, table.blocks, None, notes, HINT, table.separator)


@contextmanager
def _text(path: Path, encoding: str) -> Iterator[IO[str]]:
    if path.suffix.lower() != ".zip":
        with UNPACKERS.get(path.suffix.lower(), open)(path, "rt", encoding=encoding) as text:
            yield text
        return
    with zipfile.ZipFile(path) as archive:
        files = [n for n in archive.namelist() if not re.search(r"(^|/)(__MACOSX|\.)|/$", n)]
        tables = [
            name for name in files if name.lower().endswith((".csv", ".tsv", ".data"))
        ] or files
        if len(tables) != 1 or tables[0].lower().endswith((*PARQUET, *WORKBOOKS)):
            held = listed([quoted(name) for name in files], 5) or "nothing"
            raise InputError(f"{path.name} holds {held}, and not one text file. Unpack the table.")
        yield io.TextIOWrapper(archive.open(tables[0]), encoding)


def _split(lines: Iterable[str], separator: str, quote: str) -> Any:
    """Return a reader of rows. Several spaces count as one tab."""
    if separator == COLUMNS:
        lines, separator = (re.sub(r"\s{2,}|\t", "\t", line.strip()) for line in lines), "\t"
    elif separator == WORDS:
        lines = (line.strip().replace("\t", " ") for line in lines)
    quoting: Any = {"quoting": csv.QUOTE_NONE} if quote == "none" else {"quotechar": quote}
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, **quoting)


def _width(rows: list[Row]) -> tuple[int, float]:
    """Return the commonest number of cells, and the share of the later rows that have it."""
    widths = [len(row) for row in rows if layout.filled(row)] or [1]
    later = widths[len(widths) // 2 :]
    width = max(Counter(later).items(), key=lambda item: (item[1], item[0] == widths[0], item[0]))
    return width[0], width[1] / len(later)


def _separator(head: list[str], quote: str, names: Iterable[str]) -> str:
    """Prefer one that sets a wanted name apart and suits the rows, then one that suits the rows."""

    def merit(separator: str) -> tuple[bool, bool, bool]:
        rows = list(_split(head[:60], separator, quote))
        (width, share), at = _width(rows), layout.header_among(rows, names)
        # Columns that are aligned by spaces may still have one tab between them.
        run_on = separator == "\t" and re.search(r"\d {2,}\d", head[-1]) is not None
        named = at is not None and len(rows[at]) > 1
        suits = width > 1 and share > 0.6 and not run_on
        fits = at is not None and suits and (len(rows[at]) == width or separator != COLUMNS)
        return named and fits, named and separator.strip(" ") != "", suits and at is None

    best = max(SEPARATORS, key=merit)
    alone = layout.header_among([[line] for line in head[:1]], names) is not None
    if alone and not merit(best)[0]:
        return UNSPLIT
    return best if any(merit(best)) else ","


class _Table:
    def __init__(self, text: IO[str], copy: Path, dialect: Dialect, request: Request) -> None:
        self.copy, self.dialect, self.problems = copy, dialect, request.problems
        skipped = dialect.header_row - 1 if isinstance(dialect.header_row, int) else 0
        head = self._head(text, skipped)
        declared = re.fullmatch(r'"?sep=(.)"?\W*', head[0] if head else "", re.IGNORECASE)
        head[: bool(declared)] = ["\n"] * bool(declared)
        given = declared[1] if declared and dialect.separator == "auto" else dialect.separator
        found = _separator(head or [""], dialect.quote, request.names) if given == "auto" else given
        # A single space that the user names may stand on both sides of an empty cell.
        literal = given == WORDS and not re.match(r" |.*\S {3}", head[-1] if head else "")
        reader = csv.reader(head, delimiter=" ") if literal else _split(head, found, dialect.quote)
        rows, ends = [], [0]
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
        refuse_too_wide(self.problems.file, width := _width(rows)[0])
        self.layout: Layout = layout.lay_out(rows, width, dialect, request)
        self.first_line = skipped + ends[self.layout.start] + 1
        body, self.separator = head[ends[self.layout.start] :], found
        chunks: Iterable[str] = chain(body, iter(lambda: text.read(CHUNK), ""))
        foreign = found in (COLUMNS, WORDS) or not found.isascii()
        if not literal and (foreign or f'{found} "' in "".join(body)):
            self.separator = "\t" if foreign else found
            chunks = self._tidied(_split(chain(body, text), found, dialect.quote))
        self.longest = self._write(chunks)

    @staticmethod
    def _head(text: IO[str], skipped: int) -> list[str]:
        head, size = list[str](), 0
        for line in islice(iter(lambda: text.readline(64 * CHUNK), ""), skipped, None):
            head.append(line if head else line.removeprefix("\ufeff"))
            size += len(line)
            if len(head) == layout.HEAD or (size > CHUNK and len(head) > 5) or size > 256 * CHUNK:
                break
        return head

    def _tidied(self, rows: Iterable[Row]) -> Iterator[str]:
        quote = self.dialect.quote.replace("none", "")
        for row in rows:
            cells = (quote + (cell.replace(quote, 2 * quote)) + quote for cell in row)
            yield self.separator.join(cells) + "\n"

    def _write(self, chunks: Iterable[str]) -> int:
        """Return a bound on the length of a line."""
        size = run = longest = 0
        with self.copy.open("wb") as out:
            for chunk in chunks:
                size += (written := out.write(chunk.encode()))
                longest = max(longest, run + written)
                run = 0 if chunk.endswith("\n") else written + run * ("\n" not in chunk)
                if size > MAX_BYTES or longest > 256 * CHUNK:
                    raise InputError(
                        f"{self.problems.file} is over the limit of {MAX_BYTES / 1e9:.0f} GB once "
                        "unpacked, or has a line over the limit of 256 MB."
                    )
            out.write(b"\n")
        return longest

    def blocks(self, places: list[int]) -> Iterator[Block]:
        return layout.data_rows(self._grid(), self.layout, places, self.layout.notes)

    def _grid(self) -> Iterator[list[pa.Array]]:
        names, misfits = [str(place) for place in range(len(self.layout.header))], list[str]()

        def set_aside(row: Any) -> str:
            if len(misfits) < 1000 and row.text.strip(f" \t\x1a{self.separator}"):
                misfits.append(row.text)
            return "skip"

        size = min(max(4000 * len(names), 2 * CHUNK) + 2 * self.longest, 1024 * CHUNK)
        reading = pyarrow.csv.ReadOptions(use_threads=False, column_names=names, block_size=size)
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self.separator,
            quote_char=self.dialect.quote != "none" and self.dialect.quote,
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
        except pa.ArrowInvalid as error:
            if "straddl" in str(error):
                self._stray_quote(f"A quoted cell runs on for over {size / 1e6:.0f} MB")
            elif "Empty CSV" not in str(error):
                raise InputError(
                    f"{self.problems.file} cannot be read as text ({error})."
                ) from None
        self._judge(misfits)

    def _check_quotes(self, columns: list[pa.Array]) -> None:
        """Look for a cell whose later lines read as rows of the table."""
        for place, column in enumerate(columns):
            if b"\n" not in (column.buffers()[2] or pa.py_buffer(b"")).to_pybytes():
                continue
            for cell in column.filter(pc.match_substring(column, "\n")).to_pylist():
                for pieces in (line.split(self.separator) for line in cell.split("\n")[1:]):
                    numbers = [pieces[at] for at in self.layout.numeric if at < len(pieces)]
                    like = numbers and 2 * sum(map(is_number, numbers)) > len(numbers)
                    if like and len(pieces) in (len(columns), place + 1):
                        self._stray_quote(f"A quote before {quoted(cell)} swallows the rows below")

    def _stray_quote(self, what: str) -> None:
        self.problems.stop(
            f"{what}. If quotes in this file are ordinary characters, set data.quote to none; "
            "otherwise close that one.",
            ("quote", "none"),
        )

    def _judge(self, misfits: list[str]) -> None:
        """Let comments and footnotes pass, and name the other lines of the wrong length."""
        if not misfits:
            return
        firsts, last_row, lines = {text.partition("\n")[0] for text in misfits}, 0, dict[str, int]()
        with self.copy.open(encoding="utf-8", newline="\n") as copy:
            for number, line in enumerate(copy, self.first_line):
                if line[:-1] in firsts:
                    lines.setdefault(line[:-1], number)
                elif line.strip(f" \t\n\x1a{self.separator}"):
                    last_row = number
        bad, width = [], len(self.layout.header)
        for text in misfits:
            number = lines.get(text.partition("\n")[0], 0)
            if text.count("\n") > 1 or ("\n" in text and self.dialect.quote in text):
                self._stray_quote(f"Line {number} has a quote that runs on: {quoted(text)}")
            cells = text.split(self.separator)
            wordy = not is_number(cells[0]) and (
                len(cells) == 1 or (" " in cells[0] and 2 * len(cells) <= width)
            )
            if text.startswith("#") or (
                number > last_row and (wordy or totals.starts_like_a_total(text))
            ):
                add_once(self.layout.notes, warning("left_out_comments", text=misfits[0][:60]))
            else:
                bad.append(f"{number} ({quoted(text)})")
        if bad:
            which = f"Line{'s' * (len(bad) > 1)} {listed(bad, 3)}"
            if self.dialect.skip_bad_lines:
                add_once(
                    self.layout.notes,
                    warning("skipped_lines", lines=bad[:3], count=len(bad), cells=width),
                )
                return
            self.problems.add(
                f"{which} should have {width:,} cells, one for each column of the header. Set "
                "data.skip_bad_lines to leave such lines out, or mend them.",
                ("skip-bad-lines", None),
            )

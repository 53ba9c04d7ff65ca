"""Text with a separator between its cells, perhaps compressed."""

import bz2
import codecs
import csv
import gzip
import io
import lzma
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NoReturn

import pyarrow as pa
import webencodings

from ridgelab.errors import InputError, listed, quoted
from ridgelab.reading import delimited, formats, layout
from ridgelab.reading.delimited import MEGABYTE, Lines
from ridgelab.reading.source import MAX_BYTES, SourceFile
from ridgelab.reading.table import Request, Table, as_format, refuse_too_wide
from ridgelab.wording import choice, setting

SUFFIXES = (
    ".csv",
    ".tsv",
    ".tab",
    ".psv",
    ".txt",
    ".dat",
    ".data",
    ".gz",
    ".gzip",
    ".bz2",
    ".xz",
    ".zst",
    ".zstd",
    ".zip",
)

UNPACKERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".gzip": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": partial(pa.input_stream, compression="zstd"),
    ".zstd": partial(pa.input_stream, compression="zstd"),
}
LONGEST_LINE = 256 * MEGABYTE
EXCEL_SEPARATOR = re.compile(r'(?i)"?sep=(.)"?\W*')


@contextmanager
def open_table(source: SourceFile, request: Request) -> Iterator[Table]:
    """Find the table in the first lines, and copy its rows as UTF-8 for Arrow to parse."""
    with tempfile.TemporaryDirectory() as folder:
        with as_format(source.path.name, "text"), open_text(source.path, request) as text:
            rows = _copied(text, Path(folder, "rows"), request)
        yield Table(
            header=rows.layout.header,
            blocks=rows.blocks,
            notes=rows.layout.notes,
            hint=f"Set {setting('data.header_row')} if that is not the header, or "
            f"{setting('data.separator')} if it is not split rightly.",
            separator=rows.separator,
        )


@contextmanager
def open_text(path: Path, request: Request) -> Iterator[IO[str]]:
    """Open a file as text, unpacking it if its name says so.

    It is in the user's encoding, unless it begins with a byte-order mark.
    """
    name = request.dialect.encoding
    encoding = webencodings.Encoding(name, codecs.lookup(name))
    decoder = webencodings.IncrementalDecoder(encoding, errors="strict")

    def as_utf_8(chunk: pa.Buffer) -> bytes:
        return decoder.decode(chunk.to_pybytes(), final=not chunk).encode()

    try:
        with open_bytes(path) as raw:
            recoded = pa.TransformInputStream(pa.PythonFile(raw, "r"), as_utf_8)
            yield io.TextIOWrapper(recoded, "utf-8")
    except UnicodeDecodeError as error:
        _refuse_encoding(path.name, decoder.encoding.name, byte=error.object[error.start])


def _refuse_encoding(file: str, encoding: str, byte: int) -> NoReturn:
    raise InputError(
        f"{file} is not {encoding} text: it has the byte {byte:#04x}. Save it as UTF-8, or use "
        f"{choice('data.encoding', 'NAME')} to say what it was saved in, such as cp1252 for "
        "Western European, cp1251 for Cyrillic, gb18030 for Chinese or shift_jis for Japanese."
    ) from None


def open_bytes(path: Path) -> Any:
    """Open a file, and unpack it if its name says so."""
    suffix = path.suffix.lower()
    if suffix in UNPACKERS:
        return io.BufferedReader(UNPACKERS[suffix](path))
    if suffix != ".zip":
        return path.open("rb")

    with zipfile.ZipFile(path) as archive:  # whose file stays open as long as the member does
        files = [
            name for name in archive.namelist() if not re.search(r"(^|/)(__MACOSX|\.)|/$", name)
        ]
        tables = [name for name in files if name.lower().endswith((".csv", ".tsv", ".data"))]
        tables = tables or files
        kinds = [formats.BY_SUFFIX.get(formats.suffix_of(name), formats.TEXT) for name in tables]
        if kinds != [formats.TEXT]:
            held = listed([quoted(name) for name in files], 5) or "nothing"
            raise InputError(f"{path.name} holds {held}, and not one text file. Unpack the table.")
        return archive.open(tables[0])


def _copied(text: IO[str], copy: Path, request: Request) -> Lines:
    """Find the separator and the header, and copy the lines below it."""
    dialect = request.dialect
    skipped = dialect.header_row - 1 if isinstance(dialect.header_row, int) else 0
    head = _first_lines(text, skipped)
    if "\0" in head[0]:
        raise InputError(
            f"{request.problems.file} has zero bytes in its first line. It is no text, or is in "
            "UTF-32, or in UTF-16 with no byte-order mark. Save it as UTF-8."
        )
    given = dialect.separator
    if declared := EXCEL_SEPARATOR.fullmatch(head[0]):
        head[0] = "\n"
        given = declared[1] if given == "auto" else given
    separator = delimited.guess(head, dialect.quote, request.names) if given == "auto" else given

    # A single space that the user names may stand on both sides of an empty cell.
    is_one_space = given == delimited.WORDS and not re.match(r" |.*\S {3}", head[-1])
    if is_one_space:
        reader = csv.reader(head, delimiter=" ")
    else:
        reader = delimited.split(head, separator, dialect.quote)
    rows: list[layout.Row] = []
    lines_before = [0]
    for row in reader:
        rows.append(row)
        lines_before.append(reader.line_num)
    width, _ = delimited.usual_width(rows)
    refuse_too_wide(request.problems.file, width)
    found = layout.lay_out(rows, width, request)

    body = head[lines_before[found.start] :]
    is_beyond_arrow = separator in (delimited.COLUMNS, delimited.WORDS) or not separator.isascii()
    has_spaced_quotes = f'{separator} "' in "".join(body)
    chunks: Iterable[str] = chain(body, iter(lambda: text.read(MEGABYTE), ""))
    if not is_one_space and (is_beyond_arrow or has_spaced_quotes):
        every_row = delimited.split(chain(body, text), separator, dialect.quote)
        separator = "\t" if is_beyond_arrow else separator
        chunks = _rewritten(every_row, separator, dialect.quote)
    return Lines(
        copy=copy,
        separator=separator,
        layout=found,
        request=request,
        first_line=skipped + lines_before[found.start] + 1,
        longest_line=_write(chunks, copy, request.problems.file),
    )


def _first_lines(text: IO[str], skipped: int) -> list[str]:
    """Return enough lines to find the header in, and at least one."""
    lines: list[str] = []
    size = 0
    for line in islice(iter(lambda: text.readline(64 * MEGABYTE), ""), skipped, None):
        lines.append(line if lines else line.removeprefix("\ufeff"))
        size += len(line)
        has_enough = len(lines) == layout.HEAD or (size > MEGABYTE and len(lines) > 5)
        if has_enough or size > LONGEST_LINE:
            break
    return lines or [""]


def _rewritten(rows: Iterable[layout.Row], separator: str, quote: str) -> Iterator[str]:
    for row in rows:
        if quote != "none":
            row = [quote + cell.replace(quote, quote + quote) + quote for cell in row]
        yield separator.join(row) + "\n"


def _write(chunks: Iterable[str], copy: Path, name: str) -> int:
    """Write some text, and return a bound on the length of its lines."""
    size = 0
    unfinished = 0
    longest = 0
    with copy.open("wb") as out:
        for chunk in chunks:
            written = out.write(chunk.encode())
            size += written
            longest = max(longest, unfinished + written)
            if chunk.endswith("\n"):
                unfinished = 0
            elif "\n" in chunk:
                unfinished = written
            else:
                unfinished += written
            if size > MAX_BYTES or longest > LONGEST_LINE:
                raise InputError(
                    f"{name} is over the limit of {MAX_BYTES / 1e9:.0f} GB once unpacked, or has a "
                    "line over the limit of 256 MB."
                )
        out.write(b"\n")
    return longest

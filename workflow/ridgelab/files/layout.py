"""Where the table is in a grid of text: below any title, and above any totals and footnotes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgelab.config.schema import Dialect
from ridgelab.errors import listed, quoted
from ridgelab.files.cells import GAP, is_number, mask
from ridgelab.files.footers import aside
from ridgelab.files.headers import loosely
from ridgelab.files.table import Block, Request, add_once
from ridgelab.notes import Note, note, warning

HEAD = 200
"""The rows in which the header is looked for."""

Row = Sequence[str]


@dataclass(frozen=True)
class Layout:
    """`start` is the first row of data. `numeric` has the columns that mostly hold numbers."""

    header: list[str]
    start: int
    numeric: set[int]
    notes: list[Note] = field(default_factory=list)


def filled(row: Row) -> list[str]:
    return [cell for cell in row if cell.strip()]


def header_among(rows: Sequence[Row], names: Iterable[str]) -> int | None:
    """Return the row that has most of the names that the user's command relies on, if any has."""
    wanted = set(map(loosely, names))
    found = [len(wanted.intersection(map(loosely, row))) for row in rows]
    if not (best := max(found, default=0)):
        return None
    places = [place for place, count in enumerate(found) if count == best]
    # A title may be such a name too, and so may a value in a row of data.
    wordy = [place for place in places if not any(map(is_number, rows[place]))]
    wide = [place for place in wordy if len(filled(rows[place])) > 1]
    return max(wide or places, key=lambda place: len(filled(rows[place])))


def lay_out(rows: Sequence[Row], width: int, dialect: Dialect, request: Request) -> Layout:
    """Find the header among a table's first rows. Its rows of data have `width` cells."""
    counts = [len(filled(row)) * (abs(len(row) - width) <= 1) for row in rows]
    if not any(map(filled, rows)):
        request.problems.stop(f"{request.problems.file} has no header and no rows.")
    named = header_among(rows, request.names) if dialect.header_row == "auto" else None
    least = max(counts) / 2 if dialect.header_row in ("auto", "none") else 0
    at = (
        named
        if named is not None
        else next(
            (place for place, count in enumerate(counts) if count > least),
            next(place for place, row in enumerate(rows) if filled(row)),
        )
    )
    notes = []
    if above := [filled(row)[0] for row in rows[:at] if filled(row)]:
        notes.append(note("skipped_title", texts=above))
    body = [row for row in rows[at + 1 :] if len(row) == width and filled(row)]
    numeric = {
        place
        for place, cells in enumerate(zip(*body[-12:], strict=True))
        if 2 * sum(map(is_number, cells)) > len(filled(cells))
    }
    if dialect.header_row == "none":
        return Layout([f"column_{place + 1}" for place in range(width)], at, numeric, notes)

    header, start = _fitted([cell.strip() for cell in rows[at]], body, width), at + 1
    if (
        dialect.header_row == "auto"
        and _is_data(header, numeric)
        and not (request.lenient and named is not None)
    ):
        place = next((p for p, name in enumerate(header) if name in request.names), None)
        request.problems.stop(
            f"The header looks like a row of data: {listed([quoted(n) for n in header], 4)}. If "
            "there is no header, set data.header_row to none, and the columns become column_1, "
            "column_2 and so on. If those are names, set it to their row's number.",
            ("header-row", "none"),
            *([] if place is None else [("target", f"column_{place + 1}")]),
        )
    for place, row in enumerate(rows[start : start + 3] if len(body) > 3 else (), start):
        if _is_about_columns(row, numeric, body[3:40]):
            notes.append(note("skipped_second_header", texts=filled(row)))
            start = place + 1
        elif filled(row):
            break
    return Layout(header, start, numeric, notes)


def _fitted(header: list[str], body: list[Row], width: int) -> list[str]:
    """R leaves its row names without a heading, NumPy writes its header as a comment, and some
    programs end rows with a separator."""
    if len(header) == width + 1 and header[0] == "#" and header[-1]:
        return header[1:]
    if len(header) == width - 1 and body:
        return ["", *header] if any(row[-1].strip() for row in body) else [*header, ""]
    return header[:width] if not any(header[width:]) else header


def _is_data(header: list[str], numeric: set[int]) -> bool:
    """Say whether the names over the numeric columns are numbers, and not 0, 1, 2 or years."""
    names = [name for place, name in enumerate(header) if place in numeric and name]
    names = [name for name in names if not re.match(GAP, name)]
    if not names or not all(map(is_number, names)):
        return False
    steps = {int(b) - int(a) for a, b in pairwise(names)} if all(map(str.isdecimal, names)) else ()
    return not (steps == {1} or (len(steps) == 1 and len(names) > 3 and 0 not in steps))


def _is_about_columns(row: Row, numeric: set[int], below: list[Row]) -> bool:
    """Say whether a row has words over the numbers, and no ID or level over the texts."""
    cells = [cell.strip() for place, cell in enumerate(row) if place in numeric and cell.strip()]
    words = [cell for cell in cells if not re.match(GAP, cell) or set(cell) == {"-"}]
    enough = len(words) > 1 or len(words) == len(filled(row)) == 1
    alike = {(place, re.sub(r"\d", "0", cell)) for each in below for place, cell in enumerate(each)}
    texts = [
        (place, cell) for place, cell in enumerate(row) if place not in numeric and cell.strip()
    ]
    is_data = any((place, re.sub(r"\d", "0", cell)) in alike for place, cell in texts)
    return enough and not is_data and not any(re.search(r"^\W*\d(?!/[^\W\d])", c) for c in cells)


def data_rows(
    grid: Iterable[list[pa.Array]], layout: Layout, places: list[int], said: list[Note]
) -> Iterator[Block]:
    """Yield some columns of the rows that are data, and add to `said` what was not."""
    first = 1
    blocks = (columns for columns in grid if len(columns[0]))
    for columns, following in pairwise(chain(blocks, [None])):
        assert columns
        kept = ~_rows_of(columns, [""] * len(columns))
        if (again := _rows_of(columns, layout.header) & kept).any():
            add_once(said, warning("skipped_repeated_headers"))
        kept &= ~again
        ends = [np.flatnonzero(kept)[:-9:-1]] * (following is None)
        for end in [np.flatnonzero(kept)[:1]] * (first == 1) + ends:
            for row in end if layout.numeric and len(layout.header) > 1 else ():
                whole = first == 1 and following is None
                if not (what := aside(columns, int(row), layout.numeric, whole)):
                    break
                kept[row] = False
                add_once(said, what)
        cells = [columns[place] if kept.all() else columns[place].filter(kept) for place in places]
        if kept.any():
            yield Block(first + np.flatnonzero(kept), dict(zip(places, cells, strict=True)))
        first += len(kept)


def _rows_of(columns: list[pa.Array], texts: list[str]) -> np.ndarray:
    """Mark the rows that hold just those texts."""
    same = np.ones(len(columns[0]), bool)
    for column, text in zip_longest(columns, texts):
        if same.any():
            same &= mask(pc.equal(pc.utf8_trim_whitespace(column), text))
    return same

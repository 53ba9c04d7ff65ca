"""Leave out the rows of a grid that are no data: repeated headers, totals and footnotes."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgelab.files import totals
from ridgelab.files.cells import is_gap, is_mark, is_number, mask
from ridgelab.files.layout import Layout, filled
from ridgelab.files.table import Block, add_once
from ridgelab.notes import Note, warning
from ridgelab.numerics.rows import Array

FOOTNOTE = re.compile(r"^[*#†©(\[]|: |\w{3}\.$|(\S+ ){4}|(?i:^(source|note|total)s?\b)")
LEGEND = re.compile(r"(?i)(special values?|(available|observation) flags|legend|symbols):?")
"""The heading above a list of the marks that a statistical office uses."""

LAST_ROWS = 8
LAST_ROWS_OF_LEGEND = 30


def data_rows(grid: Iterable[list[pa.Array]], layout: Layout, places: list[int]) -> Iterator[Block]:
    """Yield some columns of the rows that are data, and add to the layout's notes what was not."""
    first = 1
    blocks = (columns for columns in grid if len(columns[0]))
    for columns, following in pairwise(chain(blocks, [None])):
        assert columns
        kept = ~_rows_of(columns, [""] * len(columns))
        repeats_header = _rows_of(columns, layout.written) & kept
        if repeats_header.any():
            add_once(layout.notes, warning("skipped_repeated_headers"))
            kept &= ~repeats_header
        if layout.numeric and len(layout.header) > 1:
            _trim(columns, kept, layout, is_first=first == 1, is_last=following is None)

        if kept.any():
            cells = {place: columns[place] for place in places}
            if not kept.all():
                cells = {place: column.filter(kept) for place, column in cells.items()}
            yield Block(first + np.flatnonzero(kept), cells)
        first += len(kept)


def is_closing_line(cells: list[str], width: int, follows_one: bool) -> bool:
    """Say whether a line of the wrong length, below the last row, is a footnote or a total."""
    first = cells[0].strip()
    if totals.starts_like_a_total(first):
        return True
    if is_number(first):
        return False
    if len(cells) == 1 or (" " in first and 2 * len(cells) <= width):
        return True
    return len(cells) == 2 and not is_number(cells[1]) and (follows_one or is_mark(first))


def _trim(
    columns: list[pa.Array], kept: Array, layout: Layout, is_first: bool, is_last: bool
) -> None:
    """Unmark in `kept` the rows at the table's edges that are no data."""

    def peel(rows: Array) -> None:
        for row in rows.tolist():
            why = _why_no_data(columns, row, layout.numeric, is_whole=is_first and is_last)
            if not why:
                return
            kept[row] = False
            add_once(layout.notes, why)

    if is_first:
        peel(np.flatnonzero(kept)[:1])
    if is_last:
        upwards = np.flatnonzero(kept)[::-1]
        top = _top_of_legend(columns, upwards[:LAST_ROWS_OF_LEGEND], layout.numeric)
        if top is not None:
            kept[top:] = False
            text = " ".join(filled(_cells(columns, top)))
            add_once(layout.notes, warning("left_out_footnote", text=text))
        peel(np.flatnonzero(kept)[::-1][:LAST_ROWS])


def _cells(columns: list[pa.Array], row: int) -> list[str]:
    return [column[row].as_py().strip() for column in columns]


def _why_no_data(
    columns: list[pa.Array], row: int, numeric: set[int], is_whole: bool
) -> Note | None:
    cells = _cells(columns, row)
    place, text = next((place, cell) for place, cell in enumerate(cells) if cell)
    if totals.is_summary(columns, row, label_place=place, numeric=numeric, is_whole=is_whole):
        return warning("left_out_summary", label=text)
    is_wordy = not is_number(text) and not is_gap(text)
    stands_alone = row > 0 and len(cells) > 2 and not any(cells[place + 1 :])
    if stands_alone and is_wordy and (place in numeric or FOOTNOTE.search(text)):
        return warning("left_out_footnote", text=text)
    return None


def _top_of_legend(columns: list[pa.Array], upwards: Array, numeric: set[int]) -> int | None:
    """Return the row at which a legend starts, such as ":" beside "not available"."""
    top = None
    for row in upwards.tolist():
        cells = {place: cell for place, cell in enumerate(_cells(columns, row)) if cell}
        texts = list(cells.values())
        if len(texts) > 2 or any(map(is_number, texts)):
            break
        is_heading = len(texts) == 1 and LEGEND.fullmatch(texts[0])
        is_explained = len(texts) == 2 and max(cells) in numeric and not is_gap(texts[1])
        if is_heading or (is_explained and is_mark(texts[0])):
            top = row
    return top


def _rows_of(columns: list[pa.Array], texts: list[str]) -> Array:
    """Mark the rows that hold just those texts."""
    same = np.ones(len(columns[0]), bool)
    for column, text in zip_longest(columns, texts):
        if same.any():
            same &= mask(pc.equal(pc.utf8_trim_whitespace(column), text))
    return same

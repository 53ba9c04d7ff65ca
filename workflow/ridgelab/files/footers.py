"""Rows that are no data: totals, other summaries and footnotes."""

import re

import pyarrow as pa

from ridgelab.files import totals
from ridgelab.files.cells import GAP, is_number
from ridgelab.notes import Note, warning

FOOTNOTE = re.compile(r"^[*#†©(\[]|: |\w{3}\.$|(\S+ ){4}|(?i:^(source|note|total)s?\b)")


def aside(columns: list[pa.Array], row: int, numeric: set[int], whole: bool) -> Note | None:
    """Say what a row at the edge of the table is, if it is no data.

    The columns are those of a block, which may be the `whole` table.
    """
    cells = [column[row].as_py().strip() for column in columns]
    place, text = next((place, cell) for place, cell in enumerate(cells) if cell)
    if totals.is_summary(columns, row, place, numeric, whole):
        return warning("left_out_summary", label=text)
    wordy = not is_number(text) and not re.match(GAP, text)
    alone = row and len(cells) > 2 and not any(cells[place + 1 :])
    if alone and wordy and (place in numeric or FOOTNOTE.search(text)):
        return warning("left_out_footnote", text=text)
    return None

"""Leave out the rows of a grid that are no data: repeated headers, totals and footnotes."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgelab.errors import Note, warning
from ridgelab.numerics.rows import Array
from ridgelab.reading import numbers
from ridgelab.reading.cells import is_gap, is_mark, is_number, mask
from ridgelab.reading.layout import Layout, filled
from ridgelab.reading.table import Block, add_once

_TOTAL = r"(?:grand |overall |sub-? ?)?totals?|gesamt|summe|totale|totaal|итого|合计|总计|合計"
_STATISTIC = r"sum|all|overall|mean|average|avg|median|sd|st\.?d\.? ?(?:dev\.?)?|min|max"
TOTAL = re.compile(rf"(?i)({_TOTAL}):?")
SUBTOTAL = re.compile(rf"(?i)(.* )?({_TOTAL}):?|(sub)?total (for|of|\d+)\b.*")
SUMMARY = re.compile(rf"(?i)({_TOTAL}|{_STATISTIC}):?")
"""Most of these are also ordinary levels and names."""

MOST_CHECKED = 20
"""So many columns of numbers are enough to tell."""

ROUNDING = 2e-3
"""By how much, relatively, a rounded sum may be off."""


def starts_like_a_total(line: str) -> bool:
    """Say whether a line that is not cut into the table's cells is labelled as a total."""
    return bool(TOTAL.match(line))


def subtotal_labels(labels: Iterable[str]) -> list[str]:
    """Return the labels such as "East Total"."""
    return list(filter(SUBTOTAL.fullmatch, labels))


def is_summary(
    columns: list[pa.Array], row: int, label_place: int, numeric: set[int], is_whole: bool
) -> bool:
    """Say whether a row at the edge of a table sums up the others, as its label may claim.

    The columns are those of a block. If that `is_whole` table, the claim can be checked.
    """
    labels = columns[label_place]
    label = labels[row].as_py().strip()
    if not SUMMARY.fullmatch(label) or mask(pc.equal(labels, label)).sum() > 1:
        return False
    if TOTAL.fullmatch(label) or label_place in numeric or not is_whole:
        return True

    is_data = ~mask(pc.match_substring_regex(labels, f"^{SUMMARY.pattern}$"))
    matches = []
    for place in sorted(numeric)[:MOST_CHECKED]:
        values = numbers.spelt(pc.utf8_trim_whitespace(columns[place])).values(".")
        others = values[is_data & np.isfinite(values)]
        if len(others) > 2 and np.isfinite(values[row]):
            matches.append(_matching_statistics(values[row], others))
    # Most of the row's numbers must be one and the same statistic of their columns.
    return bool(matches) and np.mean(matches, axis=0).max() > 0.5


def _matching_statistics(value: float, others: Array) -> Array:
    spread = others.std()
    statistics = [others.sum(), others.mean(), np.median(others), others.min(), others.max()]
    statistics += [spread, others.std(ddof=1)]
    tolerance = 0.03 * spread
    if value % 1 == 0 and spread > 5:
        tolerance += 0.5
    return np.abs(np.array(statistics) - value) <= tolerance


def are_sums(candidates: Array, totals: Array, sample: Array) -> Array:
    """Mark the columns in which one value, the candidate, is the sum of several others.

    `totals` include the candidates, and `sample` has a row of values for each column.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        is_half = np.abs(totals / candidates - 2) < ROUNDING
    if not is_half.any():
        return is_half
    sizes = np.abs(np.nan_to_num(sample))
    is_smaller = 1.5 * sizes < np.abs(candidates)[:, None]
    has_addends = (is_smaller & (sizes > 0)).sum(axis=1) > 3
    stands_alone = (~is_smaller).sum(axis=1) <= 1
    return is_half & has_addends & stands_alone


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
    if starts_like_a_total(first):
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
    if is_summary(columns, row, label_place=place, numeric=numeric, is_whole=is_whole):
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

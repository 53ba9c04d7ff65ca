"""Rows that are no data: totals, other summaries and footnotes."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgelab.data.parsing import numbers
from ridgelab.errors import quoted
from ridgelab.files.cells import GAP, is_number, mask

_TOTAL = r"(?:grand |overall |sub-? ?)?totals?|gesamt|summe|totale|totaal|итого|合计|总计|合計"
_SUMMARY = r"sum|all|overall|mean|average|avg|median|sd|st\.?d\.? ?(?:dev\.?)?|min|max"
TOTAL = re.compile(rf"(?i)({_TOTAL}):?")
SUBTOTAL = re.compile(rf"(?i)(.* )?({_TOTAL}):?|(sub)?total (for|of|\d+)\b.*")
SUMMARY = re.compile(rf"(?i)({_TOTAL}|{_SUMMARY}):?")
"""Most of these are also ordinary levels and names."""
FOOTNOTE = re.compile(r"^[*#†©(\[]|: |\w{3}\.$|(\S+ ){4}|(?i:^(source|note|total)s?\b)")


def aside(columns: list[pa.Array], row: int, numeric: set[int], whole: bool) -> str | None:
    """Say what a row at the edge of the table is, if it is no data.

    The columns are those of a block, which may be the `whole` table.
    """
    cells = [column[row].as_py().strip() for column in columns]
    place, text = next((place, cell) for place, cell in enumerate(cells) if cell)
    if SUMMARY.fullmatch(text) and mask(pc.equal(columns[place], text)).sum() <= 1:
        sure = TOTAL.fullmatch(text) or place in numeric or not whole
        if sure or _sums_up(columns, row, place, numeric):
            return f"the row {quoted(text)}, which sums up the others"
    wordy = not is_number(text) and not re.match(GAP, text)
    alone = row and len(cells) > 2 and not any(cells[place + 1 :])
    if alone and wordy and (place in numeric or FOOTNOTE.search(text)):
        return f"a footnote, {quoted(text)}"
    return None


def _sums_up(columns: list[pa.Array], row: int, label: int, numeric: set[int]) -> bool:
    """Say whether most of a row's numbers are one and the same statistic of their columns."""
    others = ~mask(pc.match_substring_regex(columns[label], f"^{SUMMARY.pattern}$"))
    matches = []
    for place in sorted(numeric)[:20]:
        values = numbers.spelt(pc.utf8_trim_whitespace(columns[place])).values(".")
        rest, value = values[others & np.isfinite(values)], values[row]
        if len(rest) > 2 and np.isfinite(value):
            figures = [f(rest) for f in (np.sum, np.mean, np.median, np.std, np.min, np.max)]
            room = 0.03 * rest.std() + 0.5 * (value % 1 == 0 and rest.std() > 5)
            matches.append(np.abs(np.array([*figures, rest.std(ddof=1)]) - value) <= room)
    return bool(matches) and np.mean(matches, axis=0).max() > 0.5

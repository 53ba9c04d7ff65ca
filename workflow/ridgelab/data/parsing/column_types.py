"""The kinds of columns, and how each one's cells become values."""

from dataclasses import dataclass
from enum import StrEnum, auto

import numpy as np
import pyarrow as pa

from ridgelab.data.parsing import dates
from ridgelab.files import numbers
from ridgelab.files.cells import Cells
from ridgelab.files.missing import Missing
from ridgelab.numerics.rows import Array

NUMBER = "number"
CATEGORY = "category"
DATE = "date"
LEFT_OUT = "left out"


class Reason(StrEnum):
    """Why a column adds no feature."""

    EMPTY = auto()
    IDS = auto()
    ROW_NAMES = auto()
    NESTED = auto()
    DROPPED = auto()
    COPIED = auto()
    TOO_FEW_ROWS = auto()
    ONE_LEVEL = auto()


@dataclass(frozen=True)
class Reading:
    """How a column's cells become values."""

    kind: str

    spelling: str = ""
    """A number's decimal mark or a date's format. It is empty for cells stored as numbers."""

    remark: str = ""
    """The code of what a user should know of that."""

    unit: str = ""

    reason: str = ""
    """Why it is left out."""

    matters: bool = False
    """Whether the other decimal mark, or the other order of day and month, would change a cell."""

    is_open: bool = False
    """Whether the spelling is only a guess, which the table's other files are to settle."""

    is_text: bool = False
    """Whether a category's labels are free text."""

    def values(self, cells: Cells, codes: Array, utc: bool = False) -> Array:
        """Return numbers or dates, with NaN where there is none. `codes` mean a missing number."""
        if self.kind == DATE and self.spelling:
            return dates.seconds(cells.text, self.spelling, utc)
        found = numbers.plain(cells) if self.spelling != "," else None
        if found is None:
            found = numbers.spelt(cells.text).values(self.spelling or ".")
        if len(codes):
            stored = codes.astype(np.float32) if cells.raw.type == pa.float32() else codes
            found = np.where(np.isin(found, stored), np.nan, found)
        return dates.of_numbers(found) if self.kind == DATE else found

    def values_of(self, texts: list[str], utc: bool = False) -> Array:
        """Return the values of some texts that stand in no row."""
        return self.values(loose_cells("", texts), np.empty(0), utc)


def left_out(reason: Reason) -> Reading:
    """Return the reading of a column that is not read."""
    return Reading(LEFT_OUT, reason=reason)


def loose_cells(name: str, texts: list[str]) -> Cells:
    """Return some texts of a column as cells that stand in no row."""
    return Cells(name, pa.array(texts, pa.string()), rows=None, missing=Missing().texts)

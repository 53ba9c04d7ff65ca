"""Signs that a column which reads as dates may mean something else."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgelab.files.ambiguities import Flag
from ridgelab.files.cells import Cells
from ridgelab.numerics.rows import Array
from ridgelab.vocabulary import setting

SHAPES = {
    "season": r"^\d\d(?P<a>\d\d)[-/](?P<b>\d\d)$",
    "named": r"^\pL{3,9} (?P<a>\d\d?)$",
    "short": r"^(?P<a>\d\d)[-/.](?P<b>\d\d)[-/.](?P<c>\d\d)$",
    "long": r"^(?P<a>\d\d?)[-/](?P<b>\d\d?)[-/]\d\d",
    "pair": r"^(?P<a>\d+):\d\d(?:\.\d+)?$",
    "triple": r"^(?P<a>\d+):\d\d:\d\d",
}


@dataclass
class DateShapes:
    """The shapes that a column's cells have, and the numbers in them."""

    numbers: dict[str, Array] = field(default_factory=dict)
    """For each shape, the different rows of its numbers."""

    partial: set[str] = field(default_factory=set)
    """The shapes that some cell does not have."""

    first: str = ""
    """Words for the first cell."""

    first_text: str = ""

    def add(self, cells: Cells, present: Array) -> None:
        """Take in a block."""
        if not self.first:
            self.first = cells.quote(present)
            self.first_text = cells.shown(int(present.argmax()))
        texts = pc.unique(cells.text.filter(present))
        for shape, pattern in SHAPES.items():
            matches = pc.extract_regex(texts, pattern).drop_null()
            if len(matches) < len(texts):
                self.partial.add(shape)
            if len(matches):
                rows = np.transpose([group.cast(pa.float64()) for group in matches.flatten()])
                known = self.numbers.get(shape, rows)
                self.numbers[shape] = np.unique(np.vstack([known, rows]), axis=0)

    @property
    def are_seasons(self) -> bool:
        """Whether they are like 2008-09 and 2009-10."""
        found = self._of_all("season")
        if found is None:
            return False
        starts, ends = found
        return len(starts) > 1 and bool(((starts + 1) % 100 == ends).all())

    @property
    def are_durations(self) -> bool:
        """Whether they are like 59:40 and 1:00:05."""
        return {"pair", "triple"} <= set(self.numbers) and self.numbers["pair"].max() > 24

    @property
    def suggest_month_first(self) -> bool:
        """Whether that order makes each the first of a month."""
        found = self._of_all("long")
        return found is not None and bool((found[1] == 1).all())

    def question(self) -> tuple[str, Flag] | None:
        """Return what the cells leave open, besides the order of day and month."""
        key = setting("data.date_format")
        named = self._of_all("named")
        if named is not None and _are_days(named):
            month = "%b" if self.first_text[3] == " " else "%B"
            text = (
                f"{self.first}, whose number may be a day or a year. Set {key} to '{month} %d' or "
                f"'{month} %y'."
            )
            return text, ("date-format", f"{month} %d")

        short = self._of_all("short")
        if short is None:
            return None
        years, months, days = short
        if months.max() <= 12 and _are_days(days) and np.ptp(days) > 2 * np.ptp(years):
            pattern = self.first_text[2].join(["%y", "%m", "%d"])
            text = (
                f"{self.first}, which may start with its year. Set {key} to '{pattern}' if so, and "
                "otherwise to dayfirst or monthfirst."
            )
            return text, ("date-format", pattern)
        return None

    def _of_all(self, shape: str) -> Array | None:
        """Return a row for each number of a shape, if every cell has that shape."""
        if shape in self.partial or shape not in self.numbers:
            return None
        return self.numbers[shape].T


def _are_days(numbers: Array) -> bool:
    return bool(1 <= numbers.min() <= numbers.max() <= 31)

"""Signs that a column which reads as dates may mean something else."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgelab.files.ambiguities import Flag
from ridgelab.files.cells import Cells
from ridgelab.numerics.rows import Array

SHAPES = {
    "season": r"^\d\d(?P<a>\d\d)[-/](?P<b>\d\d)$",
    "named": r"^\pL{3,9} (?P<a>\d\d?)$",
    "short": r"^(?P<a>\d\d)[-/.](?P<b>\d\d)[-/.](?P<c>\d\d)$",
    "long": r"^(?P<a>\d\d?)[-/](?P<b>\d\d?)[-/]\d\d",
    "pair": r"^(?P<a>\d+):\d\d(?:\.\d+)?$",
    "triple": r"^(?P<a>\d+):\d\d:\d\d",
}


@dataclass
class Doubts:
    """`numbers` has, for each shape of cell, the different rows of its numbers."""

    numbers: dict[str, Array] = field(default_factory=dict)
    left_over: set[str] = field(default_factory=set)
    """The shapes that some cell does not have."""
    first: str = ""
    text: str = ""

    def add(self, cells: Cells, present: Array) -> None:
        self.first = self.first or cells.quote(present)
        self.text = self.text or cells.shown(int(present.argmax()))
        texts = pc.unique(cells.text.filter(present))
        for name, shape in SHAPES.items():
            parts = pc.extract_regex(texts, shape).drop_null()
            self.left_over.update([name] * (len(parts) < len(texts)))
            if len(parts):
                rows = np.transpose([part.cast(pa.float64()) for part in parts.flatten()])
                self.numbers[name] = np.unique(
                    np.vstack([self.numbers.get(name, rows), rows]), axis=0
                )

    @property
    def are_seasons(self) -> bool:
        """As in 2008-09, 2009-10."""
        found = self._all("season")
        return found is not None and len(found.T) > 1 and ((found[0] + 1) % 100 == found[1]).all()

    @property
    def are_durations(self) -> bool:
        """As in 59:40, 1:00:05."""
        return {"pair", "triple"} <= set(self.numbers) and self.numbers["pair"].max() > 24

    @property
    def are_months_first(self) -> bool:
        """Whether that order makes each the first of a month."""
        return (found := self._all("long")) is not None and (found[1] == 1).all()

    def question(self) -> tuple[str, Flag] | None:
        """Return what the cells leave open, besides the order of day and month."""
        if (found := self._all("named")) is not None and 1 <= found.min() <= found.max() <= 31:
            month = "%b" if self.text[3] == " " else "%B"
            return (
                f"{self.first}, whose number may be a day or a year. Set data.date_format to "
                f"'{month} %d' or '{month} %y'."
            ), ("date-format", f"{month} %d")
        if (found := self._all("short")) is not None:
            year, month, day = found
            if (
                month.max() <= 12
                and 1 <= day.min() <= day.max() <= 31
                and np.ptp(day) > 2 * np.ptp(year)
            ):
                pattern = self.text[2].join(["%y", "%m", "%d"])
                return (
                    f"{self.first}, which may start with its year. Set data.date_format to "
                    f"'{pattern}' if so, and otherwise to dayfirst or monthfirst."
                ), ("date-format", pattern)
        return None

    def _all(self, name: str) -> Array | None:
        return None if name in self.left_over or name not in self.numbers else self.numbers[name].T

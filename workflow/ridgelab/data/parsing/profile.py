"""What the cells of one text column look like, gathered over all its blocks."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from ridgelab.data.parsing import dates
from ridgelab.data.parsing.date_checks import Doubts
from ridgelab.files import numbers
from ridgelab.files.cells import Cells, mask
from ridgelab.numerics.rows import Array

FEW = 50
"""Distinct texts are counted to just over this."""
DOUBTFUL = r"^\D*[1-9]\d{0,2}[.,]\d{3}\D*$"


@dataclass
class Strays:
    """Cells that a reading leaves over: how many, words for the first, and some of their texts."""

    count: int = 0
    first: str = ""
    texts: dict[str, None] = field(default_factory=dict)

    def add(self, cells: Cells, marked: Array) -> None:
        if marked.any():
            self.count, self.first = (
                self.count + int(marked.sum()),
                self.first or cells.quote(marked),
            )
            if len(self.texts) <= FEW:
                self.texts |= dict.fromkeys(
                    pc.unique(cells.written.filter(marked))[: FEW + 1].to_pylist()
                )


@dataclass
class Profile:
    """`mark` is the decimal mark and `pattern` the format of dates, if the config gives them."""

    mark: str | None
    pattern: str | None
    present: int = 0
    distinct: set[str] = field(default_factory=set)
    not_numbers: Strays = field(default_factory=Strays)
    with_words: Strays = field(default_factory=Strays)
    """Numbers that a word follows, as in 12 kg."""
    units: Counter[str] = field(default_factory=Counter)
    bare: Strays = field(default_factory=Strays)
    """Numbers over 1 with no unit, among others that have one."""
    graded: bool = False
    """Whether some cell is like the grade 2-, which among amounts is −2."""
    marks: set[str] = field(default_factory=set)
    """The decimal marks that some cell can only be read with."""
    doubtful: dict[str, str] = field(default_factory=dict)
    """By its mark, the words for a cell such as 1.234 that can be read both ways."""
    short: bool = False
    padded: bool = False
    """No program writes decimals as 950 in one row, which is `short`, and as 1.200 in the next."""
    not_dates: dict[str, Strays] = field(default_factory=dict)
    order_matters: str = ""
    dotted: bool = False
    doubts: Doubts = field(default_factory=Doubts)

    def add(self, cells: Cells, perhaps_dates: bool = False) -> None:
        if len(self.distinct) <= FEW:
            some = pc.unique(cells.text).drop_null()
            self.distinct.update(some[: FEW + 1].to_pylist())
        if self.mark != "," and (values := numbers.plain(cells)) is not None:
            present = ~np.isnan(values)
            if "." not in self.marks:
                self._add_plain(cells)
        else:
            present = cells.present
            self._add_dressed(cells, present)
            perhaps_dates |= 2 * self.not_numbers.count > self.present + present.sum()
        if present.any() and (
            self.not_dates or (not self.present and (perhaps_dates or self.pattern))
        ):
            self._add_dates(cells, present)
        self.present += int(present.sum())

    def _add_plain(self, cells: Cells) -> None:
        if (pointed := cells.like(r"\.\d*$")).any():
            doubtful = cells.like(DOUBTFUL)
            if (pointed & ~doubtful).any():
                self.marks.add(".")
                return
            self._add_doubtful(cells, doubtful)
        self.short = self.short or bool(cells.like(r"^-?\d{1,3}$").any())

    def _add_doubtful(self, cells: Cells, doubtful: Array) -> None:
        for mark in ".,":
            if (these := doubtful & cells.like(f"[{mark}]")).any():
                self.doubtful.setdefault(mark, cells.quote(these))
        self.padded = self.padded or bool((doubtful & cells.like(r"0\D*$")).any())

    def _add_dressed(self, cells: Cells, present: Array) -> None:
        found = numbers.spelt(cells.text)
        assert found.units is not None
        read = ~np.isnan(found.values(self.mark or ".", strictly=bool(self.mark)))
        worded = read & ~mask(pc.match_substring_regex(found.units, numbers.SYMBOL))
        self.not_numbers.add(cells, present & (~read | worded))
        self.with_words.add(cells, worded)
        if len(self.units) <= FEW:
            counted = pc.value_counts(found.units.filter(read))[: FEW + 1].to_pylist()
            self.units.update(
                {each["values"]: each["counts"] for each in counted if each["values"]}
            )
        for mark, one, other in ((".", found.point, found.comma), (",", found.comma, found.point)):
            self.marks.update(mark * bool((~np.isnan(one) & np.isnan(other)).any()))
        if self.units:
            large = np.abs(found.values(".")) > 1
            self.bare.add(cells, large & mask(pc.equal(found.units, "")))
        self.graded = self.graded or bool(cells.like(r"^\d-$").any())
        self._add_doubtful(cells, read & cells.like(DOUBTFUL))
        self.short = self.short or bool((read & cells.like(r"^\D*\d{1,3}\D*$")).any())

    def _add_dates(self, cells: Cells, present: Array) -> None:
        if not self.not_dates and 2 * cells.like(dates.PERHAPS).sum() <= present.sum():
            return
        given = [self.pattern] if self.pattern else []
        read = {
            r: dates.seconds(cells.text, r) for r in self.not_dates or [*given, *dates.PATTERNS]
        }
        if not self.not_dates and all(np.isnan(values).all() for values in read.values()):
            return
        for reading, values in read.items():
            self.not_dates.setdefault(reading, Strays()).add(cells, present & np.isnan(values))
        self.doubts.add(cells, present)
        differ = np.abs(read[dates.DAY_FIRST] - read[dates.MONTH_FIRST]) > 0
        if differ.any() and not self.order_matters:
            self.order_matters = cells.quote(differ)
            self.dotted = bool(cells.like(r"^\d+\.")[differ.argmax()])

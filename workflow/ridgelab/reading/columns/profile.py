"""What the cells of one text column look like, gathered over all its blocks."""

from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgelab.config.schema import Dialect
from ridgelab.numerics.rows import Array
from ridgelab.reading import numbers
from ridgelab.reading.cells import Cells, is_gap, is_gap_word, is_mark, is_numeric, mask
from ridgelab.reading.columns import dates, zones
from ridgelab.reading.columns.dates import DateShapes
from ridgelab.reading.columns.zones import Offsets
from ridgelab.reading.numbers import missing_in
from ridgelab.reading.table import Table

FEW = 50
"""Distinct texts are counted to just over this."""

SAMPLED = 1000
"""A long block is not read as dates unless one of so many of its cells is one."""

AMBIGUOUS = r"^\D*[1-9]\d{0,2}[.,]\d{3}\D*$"
"""A number such as 1.234, which is a fraction with one decimal mark and whole with the other."""


@dataclass
class Sighting:
    """Some of a column's cells: how many, words for the first, and some of their texts."""

    count: int = 0
    first: str = ""
    texts: dict[str, None] = field(default_factory=dict)

    def add(self, cells: Cells, marked: Array) -> None:
        """Take in the marked cells of a block."""
        if not marked.any():
            return
        self.count += int(marked.sum())
        self.first = self.first or cells.quote(marked)
        if len(self.texts) <= FEW:
            texts = pc.unique(cells.written.filter(marked))
            self.texts |= dict.fromkeys(texts[: FEW + 1].to_pylist())


@dataclass
class Profile:
    """The evidence for a column's kind and spelling."""

    mark: str | None = None
    """The decimal mark, if the config gives it."""

    pattern: str | None = None
    """The format of dates, if the config gives it."""

    present: int = 0
    """The cells that are no gap of any kind."""

    is_plain: bool = True
    """Whether every cell is a number as a program would write it."""

    distinct: Counter[str] = field(default_factory=Counter)
    not_numbers: Sighting = field(default_factory=Sighting)

    with_words: Sighting = field(default_factory=Sighting)
    """Those of them that are a number and a word, as in 12 kg."""

    units: Counter[str] = field(default_factory=Counter)

    without_unit: Sighting = field(default_factory=Sighting)
    """Numbers over 1 with no unit, among others that have one."""

    has_grades: bool = False
    """Whether some cell is like the grade 2-, which among amounts is −2."""

    marks: Counter[str] = field(default_factory=Counter)
    """The cells that can only be read with one decimal mark. Plain ones are not all counted."""

    ambiguous: dict[str, Sighting] = field(default_factory=dict)
    """The cells that can be read with either, by the mark that they have."""

    has_short: bool = False
    has_padded: bool = False

    not_dates: dict[str, Sighting] = field(default_factory=dict)
    """What each spelling of dates leaves over. It is empty if the column is nothing like dates."""

    orders: Counter[str] = field(default_factory=Counter)
    """The dates that can only be read in one order of day and month."""

    either_order: Sighting = field(default_factory=Sighting)
    """The dates that differ between the two orders."""

    is_dotted: bool = False
    """Whether the first of those is like 01.02.2024, which is day first wherever it is written."""

    shapes: DateShapes = field(default_factory=DateShapes)

    short_years: dict[str, set[int]] = field(default_factory=dict)
    """The years of the dates that give only two digits of theirs, by each spelling."""

    offsets: dict[str, Offsets] = field(default_factory=dict)
    """Some of the dates that show how far they are from UTC, by each spelling."""

    @property
    def has_few_texts(self) -> bool:
        """Whether `distinct` has every text."""
        return len(self.distinct) <= FEW

    @property
    def is_mostly_text(self) -> bool:
        """Whether most cells are no plain numbers."""
        return 2 * self.not_numbers.count > self.present

    @property
    def has_one_unit(self) -> bool:
        """Whether one and the same word follows most numbers, and nothing else is amiss."""
        only_words = self.not_numbers.count == self.with_words.count
        return only_words and self.is_mostly_text and len(self.units) == 1

    @property
    def has_other_mark(self) -> bool:
        """Whether some cell contradicts the decimal mark of the config."""
        return bool(self.mark and self.marks.keys() - {self.mark})

    @property
    def looks_grouped(self) -> bool:
        """No program writes decimals as 950 in one row, and as 1.200 in the next."""
        return self.has_short and self.has_padded

    @property
    def is_elapsed(self) -> bool:
        """Whether most cells are durations, and some name their days or their units."""
        left_over = {spelling: strays.count for spelling, strays in self.not_dates.items()}
        own = left_over.pop(dates.ELAPSED, self.present)
        # 3 days is a number with a unit, and a few such texts beside a word are levels.
        is_spelt_so = self.with_words.count < self.present - own
        are_levels = own and self.has_few_texts and 3 * len(self.distinct) < self.present
        is_best = 2 * own < self.present and own < min(left_over.values())
        return is_best and is_spelt_so and not are_levels

    @property
    def is_symbolic(self) -> bool:
        """Whether marks are its levels, as in 0, + and ++, and not gaps among its numbers."""
        if self.is_plain:
            return False
        marks = sum(is_mark(text) and not is_gap_word(text) for text in self.distinct)
        others = sum(not is_gap(text) for text in self.distinct)
        return marks > 0 and marks >= others

    def add(self, cells: Cells, perhaps_dates: bool = False) -> None:
        """Take in a block. Plain numbers are tried as dates only if the caller suspects them."""
        if self.has_few_texts:
            self.distinct.update(_counts(cells.text))
        values = numbers.plain(cells) if self.mark != "," else None
        if values is not None:
            present = ~np.isnan(values)
            if "." not in self.marks:
                self._add_plain(cells)
        else:
            self.is_plain = False
            present = cells.present
            self._add_dressed(cells, present)
            perhaps_dates |= 2 * self.not_numbers.count > self.present + present.sum()

        may_begin = not self.present and (perhaps_dates or self.pattern)
        if present.any() and (self.not_dates or may_begin):
            self._add_dates(cells, present)
        self.present += int(present.sum())

    def _add_plain(self, cells: Cells) -> None:
        with_point = cells.like(r"\.\d*$")
        if with_point.any():
            ambiguous = cells.like(AMBIGUOUS)
            if sure := int((with_point & ~ambiguous).sum()):
                self.marks["."] += sure
                if ambiguous.any():
                    self.ambiguous.setdefault(".", Sighting()).add(cells, ambiguous)
                return
            self._add_ambiguous(cells, ambiguous)
        self.has_short = self.has_short or bool(cells.like(r"^-?\d{1,3}$").any())

    def _add_ambiguous(self, cells: Cells, ambiguous: Array) -> None:
        if not ambiguous.any():
            return
        for mark in ".,":
            marked = ambiguous & cells.like(f"[{mark}]")
            if marked.any():
                self.ambiguous.setdefault(mark, Sighting()).add(cells, marked)
        self.has_padded = self.has_padded or bool((ambiguous & cells.like(r"0\D*$")).any())

    def _add_dressed(self, cells: Cells, present: Array) -> None:
        found = numbers.spelt(cells.text)
        is_read = ~np.isnan(found.values(self.mark or ".", strictly=bool(self.mark)))
        has_word = is_read & ~mask(pc.match_substring_regex(found.units, numbers.SYMBOL))
        self.not_numbers.add(cells, present & (~is_read | has_word))
        self.with_words.add(cells, has_word)

        has_no_unit = mask(pc.equal(found.units, ""))
        if len(self.units) <= FEW:
            self.units.update(_counts(found.units.filter(is_read & ~has_no_unit)))
        if self.units:
            self.without_unit.add(cells, has_no_unit & (np.abs(found.values(".")) > 1))

        self.marks += Counter({mark: int(found.needs(mark).sum()) for mark in ".,"})
        self._add_ambiguous(cells, is_read & cells.like(AMBIGUOUS))
        self.has_short = self.has_short or bool((is_read & cells.like(r"^\D*\d{1,3}\D*$")).any())
        self.has_grades = self.has_grades or bool(cells.like(r"^\d-$").any())

    def _add_dates(self, cells: Cells, present: Array) -> None:
        is_first = not self.not_dates
        if is_first and 2 * cells.like(dates.PERHAPS).sum() <= present.sum():
            return
        spellings = [self.pattern, *dates.PATTERNS] if self.pattern else list(dates.PATTERNS)
        if is_first and present.sum() > 2 * SAMPLED:
            sample = cells.text.take(np.flatnonzero(present)[:: present.sum() // SAMPLED])
            if all(np.isnan(dates.seconds(sample, spelling)).all() for spelling in spellings):
                return
        read = {spelling: dates.seconds(cells.text, spelling) for spelling in spellings}
        unread = {spelling: np.isnan(values) for spelling, values in read.items()}
        if is_first and all(marked.all() for marked in unread.values()):
            return
        for spelling, marked in unread.items():
            self.not_dates.setdefault(spelling, Sighting()).add(cells, present & marked)
        self.shapes.add(cells, present)
        self._add_years_and_zones(cells, present, read)

        for order, other in dates.OTHER_ORDER.items():
            if count := int((unread[other] & ~unread[order]).sum()):
                self.orders[order] += count
        differ = np.abs(read[dates.DAY_FIRST] - read[dates.MONTH_FIRST]) > 0
        if differ.any() and not self.either_order.count:
            self.is_dotted = bool(cells.like(r"^\d+\.")[differ.argmax()])
        self.either_order.add(cells, differ)

    def _add_years_and_zones(self, cells: Cells, present: Array, read: dict[str, Array]) -> None:
        is_short = present & ~cells.like(dates.LONG_YEAR)
        is_zoned = cells.like(dates.ZONED)
        for spelling in read.keys() - {dates.TIME, dates.DURATION, dates.ELAPSED}:
            clocks = read[spelling]
            self.short_years.setdefault(spelling, set()).update(dates.years_of(clocks[is_short]))
            if is_zoned.any():
                instants = dates.seconds(cells.text.filter(is_zoned), spelling, utc=True)
                found = zones.sampled(clocks[is_zoned], instants)
                self.offsets[spelling] = zones.joined([self.offsets.get(spelling, ()), found])


def profiles(
    table: Table, names: Mapping[int, str], dialect: Dialect, dated: Container[int | None] = ()
) -> dict[int, Profile]:
    """Pass over those of some columns that a typed format does not already give as numbers.

    The columns at the places `dated` are tried as dates whatever they look like.
    """
    mark: str | None = dialect.decimal
    if mark == "auto":
        mark = numbers.OTHER_MARK.get(dialect.thousands or "")
    pattern = dialect.date_format if "%" in dialect.date_format else None
    places = [place for place in names if not (table.types and is_numeric(table.types[place]))]
    if not places:
        return {}

    found = {place: Profile(mark, pattern) for place in places}
    missing = {place: missing_in(names[place], dialect.missing) for place in places}
    for block in table.blocks(places):
        for place, profile in found.items():
            cells = Cells(names[place], block.cells[place], block.rows, missing[place].texts)
            profile.add(cells, perhaps_dates=place in dated)
    return found


def _counts(texts: pa.Array) -> dict[str, int]:
    """Count the first few different texts."""
    distinct, counts = pc.value_counts(texts.drop_null())[: FEW + 1].flatten()
    return dict(zip(distinct.to_pylist(), counts.to_numpy().tolist(), strict=True))

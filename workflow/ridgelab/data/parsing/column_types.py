"""Settle what each column is, from all of its cells, and turn its cells into values."""

import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum, auto

import numpy as np
import pyarrow as pa

from ridgelab.config.schema import Dialect
from ridgelab.data.parsing import dates
from ridgelab.data.parsing.profile import FEW, Profile, Strays
from ridgelab.errors import listed, quoted
from ridgelab.files import numbers
from ridgelab.files.ambiguities import Flag, Problems
from ridgelab.files.cells import Cells, is_numeric
from ridgelab.files.table import Opened
from ridgelab.numerics.rows import Array

NUMBER, CATEGORY, DATE, LEFT_OUT = "number", "category", "date", "left out"
OTHER_MARK = {".": ",", ",": "."}
ORDERS = {dates.DAY_FIRST: "dayfirst", dates.MONTH_FIRST: "monthfirst"}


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
    """How a column's cells become values.

    `spelling` is a number's decimal mark or a date's format, and is empty for cells that a program
    wrote as numbers. `remark` is what a user should know of that, or why the column is left out.
    """

    kind: str
    spelling: str = ""
    remark: str = ""
    unit: str = ""
    reason: str = ""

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


def left_out(reason: Reason) -> Reading:
    """Return the reading of a column that is not read."""
    return Reading(LEFT_OUT, reason=reason)


def profiles(
    table: Opened, names: Mapping[int, str], dialect: Dialect, dated: Container[int | None] = ()
) -> dict[int, Profile]:
    """Pass over those of some columns that a typed format does not already give as numbers."""
    mark = dialect.decimal if dialect.decimal != "auto" else OTHER_MARK.get(dialect.thousands or "")
    pattern = dialect.date_format if "%" in dialect.date_format else None
    places = [place for place in names if not (table.types and is_numeric(table.types[place]))]
    found, missing = (
        {place: Profile(mark, pattern) for place in places},
        as_missing(dialect.missing),
    )
    for block in table.blocks(places) if places else ():
        for place, profile in found.items():
            profile.add(
                Cells(names[place], block.cells[place], block.rows, missing), place in dated
            )
    return found


def as_missing(texts: Iterable[str]) -> pa.Array:
    return pa.array(["", *texts])


def ask_for_order(profile: Profile, problems: Problems) -> None:
    orders = sorted(ORDERS, reverse=bool(profile.doubts.are_months_first))
    problems.add(
        f"{profile.order_matters}, and no day in it is over 12. Set data.date_format to "
        f"{' or '.join(orders)}.",
        ("date-format", orders[0]),
    )


def _is_like_lists(profile: Profile) -> bool:
    return all(re.fullmatch(r"\d(,\d)*", text) for text in profile.distinct)


@dataclass
class Judge:
    """Settles the columns of one file. `marks` are the decimal marks that its numbers show.

    If it has `lists`, such as "1,3" between commas, those show nothing for certain.
    """

    dialect: Dialect
    separator: str
    marks: set[str]
    problems: Problems
    lists: bool

    @classmethod
    def of(
        cls, table: Opened, found: Iterable[Profile], dialect: Dialect, problems: Problems
    ) -> "Judge":
        numeric = [p for p in found if 2 * p.not_numbers.count < p.present and p.marks]
        sure = [p for p in numeric if table.separator != "," or not _is_like_lists(p)]
        marks = {mark for profile in sure for mark in profile.marks}
        return cls(dialect, table.separator, marks, problems, len(sure) < len(numeric))

    def predictor(self, name: str, profile: Profile) -> Reading:
        strays, few = profile.not_numbers, len(profile.distinct) <= FEW
        if not profile.present:
            return Reading(CATEGORY) if len(profile.distinct) > 1 else left_out(Reason.EMPTY)
        if profile.doubts.are_seasons and not profile.pattern:
            return Reading(CATEGORY)
        if reading := self._date_format(profile):
            failed = profile.not_dates[reading].count
            repeated = few and 3 * len(profile.distinct) < profile.present and failed > 1
            if not (failed and repeated) and (strays.count or reading == profile.pattern):
                return self.date(name, profile, ("drop", name))
        codes = few and len(profile.distinct) <= max(10, profile.present / 2)
        worded = strays.count == profile.with_words.count > profile.present / 2
        if worded and len(profile.units) == 1 and not codes:
            return self.measurement(name, profile)
        # 1, 2, 3 and "4+" are categories. So are 1, 2 and "1,2" where decimals have points.
        scale = len(profile.distinct) <= min(20, profile.present / 3)
        listing = profile.marks == {","} and "." in self.marks and not profile.mark
        if scale and (listing or profile.graded or strays.count > max(1, profile.present / 50)):
            return Reading(
                CATEGORY,
                remark="text_among_numbers" * (2 * strays.count < profile.present),
            )
        measured = len(profile.distinct) > len(strays.texts) + 10 and len(strays.texts) <= 3
        if (
            2 * strays.count <= profile.present
            or measured
            or (profile.mark and profile.marks - {profile.mark} and not codes)
        ):
            return self.number(name, profile, "data.categorical or data.drop", ("drop", name))
        return Reading(CATEGORY)

    def measurement(self, name: str, profile: Profile) -> Reading:
        """Settle a column that must be numeric. One word after every number is its unit."""
        united = profile.not_numbers.count == profile.with_words.count > profile.present / 2
        united &= len(profile.units) == 1
        return self.number(name, replace(profile, not_numbers=Strays()) if united else profile)

    def clock(self, name: str, profile: Profile) -> Reading:
        """Settle a column that the user says is a date, or that orders the rows."""
        reading = self._date_format(profile)
        if reading and (profile.not_numbers.count or not profile.not_dates[reading].count):
            return self.date(name, profile)
        return self.number(name, profile)

    def number(self, name: str, profile: Profile, keys: str = "", *last_resort: Flag) -> Reading:
        if (strays := profile.not_numbers).count:
            other = profile.marks - {profile.mark} if profile.mark else set()
            if other:
                text = f"{strays.first}, which data.decimal does not allow. Set that to auto."
                self.problems.add(text, ("decimal", "auto"))
            else:
                elsewhere = f", or list the column in {keys}" * bool(keys)
                self._stray(strays, "a number", f"or correct it{elsewhere}", last_resort)
        if len(units := [unit for unit in profile.units if not strays.count]) > 1:
            text = f"Column {name!r} mixes the units {listed([quoted(u) for u in units], 3)}."
            self.problems.add(
                f"{text} {'Drop it, or c' if last_resort else 'C'}onvert them.", *last_resort
            )
        elif units and numbers.MAGNITUDE.fullmatch(units[0]) and profile.bare.count:
            self.problems.add(
                f"{profile.bare.first}, and {quoted(units[0])} after other numbers. Write them "
                f"alike{', or drop it' * bool(last_resort)}.",
                *last_resort,
            )
        mark = profile.mark or self._mark(profile)
        has_commas = mark == "," and (profile.marks or profile.doubtful)
        return Reading(NUMBER, mark, "decimal_commas" if has_commas else "", "".join(units[:1]))

    def date(self, name: str, profile: Profile, *last_resort: Flag) -> Reading:
        reading = self._date_format(profile)
        assert reading
        if self.dialect.date_format == "auto" and (question := profile.doubts.question()):
            self.problems.add(*question)
            return Reading(DATE, reading)
        if reading == dates.TIME and profile.doubts.are_durations:
            return Reading(DATE, dates.DURATION, "durations")
        if (strays := profile.not_dates[reading]).count:
            self._stray(strays, "a date like the others", "or correct it", last_resort)
        other = profile.not_dates[dates.MONTH_FIRST]
        open_ = reading == dates.DAY_FIRST and other.count == strays.count and profile.order_matters
        if open_ and not profile.dotted and not self._order():
            ask_for_order(profile, self.problems)
        counts = {profile.not_dates[order].count for order in ORDERS}
        return Reading(
            DATE, reading, ORDERS.get(reading, "") * bool(profile.order_matters or len(counts) > 1)
        )

    def _order(self) -> str | None:
        """Return the order of day and month that the config gives, by name or in a pattern."""
        given = self.dialect.date_format
        if "%d" in given and "%m" in given and not given.lower().startswith("%y"):
            return dates.DAY_FIRST if given.index("%d") < given.index("%m") else dates.MONTH_FIRST
        return given if given in ORDERS else None

    def _date_format(self, profile: Profile) -> str | None:
        """Return the reading that leaves the fewest cells over, if it reads most of them."""
        left = {reading: strays.count for reading, strays in profile.not_dates.items()}
        if order := self._order():  # first, so that it wins a tie with the other order
            left = dict(
                sorted(left.items(), key=lambda item: item[0] not in (profile.pattern, order))
            )
        best = min(left, key=left.__getitem__, default=None)
        return best if best and 2 * left[best] < profile.present else None

    def _mark(self, profile: Profile) -> str:
        """Go by the column's own cells, then by the file's, then by its separator."""
        if len(known := profile.marks or self.marks) == 1:
            return next(iter(known)) if profile.marks or profile.doubtful else "."
        grouped = profile.short and profile.padded
        if set(profile.doubtful) == {"."} and not grouped and not profile.marks:
            return "."
        if (
            set(profile.doubtful) == {","}
            and (grouped or (self.separator == "," and not self.lists))
            and not profile.marks
        ):
            return "."
        for mark, where in list(profile.doubtful.items())[:1]:
            other = OTHER_MARK[mark]
            self.problems.add(
                f"{where}, which can be read in two ways. Set data.decimal to {other!r} if that "
                f"mark separates thousands, or to {mark!r} if it does not.",
                ("decimal", other),
            )
        return "."

    def _stray(
        self, strays: Strays, what: str, otherwise: str, last_resort: tuple[Flag, ...]
    ) -> None:
        more = f", and {strays.count - 1:,} more such cells" * (strays.count > 1)
        text = f"{strays.first}, which is not {what}{more}."
        if len(strays.texts) <= 5:
            flags = [("missing", stray) for stray in strays.texts]
            self.problems.add(f"{text} List it in data.missing, {otherwise}.", *flags)
        else:
            self.problems.add(
                f"{text} {'List the column in data.drop, or c' if last_resort else 'C'}orrect "
                "them.",
                *last_resort,
            )

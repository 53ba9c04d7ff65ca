"""Dates and times as people write them, as seconds since 1970 on the clock that they show."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ridgelab.numerics.rows import Array
from ridgelab.reading.cells import Cells
from ridgelab.reading.column import DAY, MONTHS
from ridgelab.reading.table import Flag
from ridgelab.wording import setting

# The spellings of a column. A pattern such as %d/%m/%Y is one too.
DAY_FIRST = "dayfirst"
MONTH_FIRST = "monthfirst"
TIME = "time"
DURATION = "duration"

ELAPSED = "elapsed"
"""The spelling of durations that name their days or units. They become numbers of seconds."""

MILLISECONDS = "milliseconds"
"""The spelling of dates as milliseconds since 1970, which pandas writes to JSON."""

NO_ORDER = "noorder"
"""That of dates which show no order of day and month, as ISO's do not."""

OTHER_ORDER = {DAY_FIRST: MONTH_FIRST, MONTH_FIRST: DAY_FIRST}

USUAL_CENTURY = 1969
"""The first of the hundred years that two digits stand for, unless a column shows others."""

SERIAL_OF_1970 = 25_569
"""A spreadsheet's number for 1 January 1970."""

_NAME = (
    r"(?P<name>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
)
_YEAR = r"(?P<year>\d{4}|\d\d)"
_LONG_YEAR = r"(?P<year>[12]\d{3})"
_MONTH = r"(?P<month>\d\d?)"
_DAY = r"(?P<day>\d\d?)"
_NTH = r"(?:st|nd|rd|th|\.)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_CLOCK = (
    r"(?P<hour>\d\d?)[:.](?P<minute>[0-5]\d)(?:[:.](?P<second>[0-6]\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt|[a-z]{1,2}[sde]t)?"
    r"(?:(?P<zone>[-+]\d\d?):?(?P<zone_minute>\d\d)?)?"
)
_SECONDS = r"(?:(?P<second>-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)s)?"
_WHOLE_CELLS = [
    rf"^[a-z]{{3}} {_NAME} +{_DAY} {_CLOCK} {_LONG_YEAR}$",
    rf"^{_LONG_YEAR}(?P<month>\d\d)(?P<day>\d\d)t"
    r"(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)?z?$",
    rf"^{_LONG_YEAR}-?w(?P<week>[0-4]\d|5[0-3])$",
]
_IN_ANY_ORDER = [
    rf"{_LONG_YEAR}[-/.年] ?{_MONTH}[-/.月] ?{_DAY}日?",
    rf"{_DAY}{_NTH}[- /]?{_NAME}[-, /]*{_YEAR}",
    rf"{_NAME}[- ]{_DAY}{_NTH}[-, ]+{_YEAR}",
    rf"{_LONG_YEAR}[- ]{_NAME}(?:[- ]{_DAY})?",
    rf"{_NAME}[-, /]*{_YEAR}",
    rf"{_LONG_YEAR}[-/年m]{_MONTH}月?",
    rf"{_MONTH}[-/.]{_LONG_YEAR}",
    rf"{_LONG_YEAR}[- ]?q(?P<quarter>[1-4])",
    rf"q(?P<quarter>[1-4])[- ]{_LONG_YEAR}",
]


def _with_clocks(ordered: str) -> list[str]:
    """SAS and the logs of web servers put a colon before the clock."""
    forms = [ordered, *_IN_ANY_ORDER]
    return [rf"^{_WEEKDAY}{form}(?:(?:[t, ]+|:){_CLOCK})?$" for form in forms] + _WHOLE_CELLS


PATTERNS = {
    DAY_FIRST: _with_clocks(rf"{_DAY}[-/.] ?{_MONTH}[-/.] ?{_YEAR}"),
    MONTH_FIRST: _with_clocks(rf"{_MONTH}[-/.]{_DAY}[-/.]{_YEAR}"),
    TIME: [rf"^{_CLOCK}$"],
    DURATION: [r"^(?:(?P<hour>\d+):)?(?P<minute>\d+):(?P<second>[0-5]\d(?:\.\d+)?)$"],
    ELAPSED: [
        rf"^p(?:(?P<days>-?\d+)d)?t(?:(?P<hour>\d+)h)?(?:(?P<minute>\d+)m)?{_SECONDS}$",
        r"^(?:(?P<days>-?\d+) days?,? \+?)?(?P<hour>\d+):(?P<minute>[0-5]\d)"
        r":(?P<second>[0-5]\d(?:\.\d+)?)$",
        r"^p?(?P<days>-?\d+)(?:d| days?)$",
    ],
}

ZONED = r"(?i)(:\d\d[^-+]*|t\d+)(z|utc|gmt|[-+]\d[\d:]*)( \d{4})?$"
"""What ends a date that says how far its clock is from UTC."""

LONG_YEAR = r"(^|\D)[12]\d{3}(\D|$)|\d{8}"

PERHAPS = r"(?i)\d[-/.:年 ]?[qm]?\d|[a-z]{3}\W*\d\d|^p.*\d[dhms]$|\d days?$"
"""What every date matches, and most other text does not."""


def order_in(spelling: str) -> str | None:
    """Return the order of day and month that a spelling gives, by name or in a pattern."""
    if "%d" in spelling and "%m" in spelling and not spelling.lower().startswith("%y"):
        return DAY_FIRST if spelling.index("%d") < spelling.index("%m") else MONTH_FIRST
    return spelling if spelling in OTHER_ORDER else None


def seconds(
    text: pa.Array, spelling: str, utc: bool = False, century: int = USUAL_CENTURY
) -> Array:
    """Read cells, with NaN for one that is no date. With `utc`, any offset is taken off.

    A year of two digits is one of the hundred from `century` on.
    """
    encoded = pc.dictionary_encode(text)
    patterns = PATTERNS.get(DAY_FIRST if spelling == NO_ORDER else spelling)
    if patterns:
        lower = pc.utf8_lower(encoded.dictionary)
        found = np.full(len(lower), np.nan)
        for pattern in patterns:
            unread = np.isnan(found)
            if unread.any():
                found[unread] = _matched(lower.filter(unread), pattern, utc, century)
    else:
        texts = encoded.dictionary.to_pandas()
        stamps = pd.to_datetime(texts, format=spelling, errors="coerce", utc=True)
        if "%y" in spelling:
            hundred = pd.DateOffset(years=100)
            stamps = stamps.mask(stamps.dt.year >= century + 100, stamps - hundred)
            stamps = stamps.mask(stamps.dt.year < century, stamps + hundred)
        found = (stamps - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
    return np.append(found, np.nan)[encoded.indices.fill_null(-1).to_numpy()]


FIRST_INSTANT = 3e7
"""A number over this counts the time since 1970 in UTC, and is no date such as 20240131."""

MOST_SECONDS = 4.2e9
"""Seconds since 1970 reach the year 2103 here, so a larger number counts a smaller unit."""


def of_numbers(values: Array) -> Array:
    """Read 20240131, a spreadsheet's serial number of days, or the time since 1970 in any unit."""
    is_digits = (values > 1e7) & (values < FIRST_INSTANT)
    fields = [values // 10_000, values // 100 % 100, values % 100]
    from_digits = _days(*np.where(is_digits, fields, 1)) * DAY
    from_serial = (values - SERIAL_OF_1970) * DAY
    thousands = sum(np.abs(values) > MOST_SECONDS * 1000**power for power in range(3))
    since_1970 = values / 1000.0**thousands
    return np.select([is_digits, np.abs(values) < 1e6], [from_digits, from_serial], since_1970)


def years_of(seconds: Array) -> set[int]:
    """Return the years in which some dates fall."""
    known = seconds[~np.isnan(seconds)].astype("datetime64[s]")
    return set((np.unique(known.astype("datetime64[Y]")).astype(int) + 1970).tolist())


BIRTHS = re.compile(r"(?i)birth|born|(^|[\W_])dob($|[\W_])|geb(urt|oren)|naissance|nacimiento")
DEADLINES = re.compile(r"(?i)matur|expir|(^|[\W_])(due|until)($|[\W_])")

SURELY_PAST = 2030
LATEST_START = 2045
"""Years of two digits that would all be later than this are taken for a century earlier."""


def century_of(years: Collection[int], name: str) -> int | None:
    """Return the first of the hundred years that keep a column's short years closest together.

    There is none if they leave no year out.
    """
    digits = sorted({year % 100 for year in years})
    if len(digits) == 100:
        return None
    gaps = np.diff(digits, prepend=digits[-1] - 100)
    first = 2000 + digits[int(gaps.argmax())]
    span = 100 - int(gaps.max())
    is_late = first > LATEST_START and not DEADLINES.search(name)
    if is_late or first + span > (SURELY_PAST if BIRTHS.search(name) else 2068):
        first -= 100
    is_usual = first >= USUAL_CENTURY and first + span < USUAL_CENTURY + 100
    return USUAL_CENTURY if is_usual else century_around(first, first + span)


def century_around(first: float, last: float) -> int:
    """Return the first of the hundred years that have some others in their middle."""
    return math.floor((first + last + 1) / 2) - 50


def _matched(text: pa.Array, pattern: str, utc: bool, century: int) -> Array:
    matches = pc.extract_regex(text, pattern)
    if matches.null_count == len(matches):
        return np.full(len(matches), np.nan)
    groups = dict(zip(matches.type.names, matches.flatten(), strict=True))

    def number(name: str, default: float = 0) -> Array:
        digits = groups.get(name, pa.nulls(len(matches), pa.string()))
        values = pc.if_else(pc.equal(digits, ""), None, digits).cast(pa.float64())
        return values.fill_null(default).to_numpy()

    year = number("year", 1970)
    year = np.where(year < 100, century + (year - century) % 100, year)
    month = number("month", 1) + 3 * (number("quarter", 1) - 1)
    if "name" in groups:
        names = pa.array(map(str.lower, MONTHS))
        month = 1 + pc.index_in(groups["name"], names).fill_null(0).to_numpy()
    days = _days(year, month, number("day", 1)) + number("days")
    if "week" in groups:  # the first has 4 January, and 1970 began on a Thursday
        days += 3 - (days + 6) % 7 + 7 * (number("week") - 1)

    hour = number("hour")
    if "half" in groups:
        half = np.array(groups["half"].fill_null(""))
        hour = np.where(half == "", hour, hour % 12 + np.where(half == "pm", 12, 0))
    valid = matches.is_valid().to_numpy(zero_copy_only=False)
    if "year" in groups:
        valid = valid & (hour <= 24)
    if utc:
        zone = number("zone")
        hour = hour - (zone + np.copysign(number("zone_minute") / 60, zone))
    clock = 3600 * hour + 60 * number("minute") + number("second")
    return np.where(valid, days * DAY + clock, np.nan)


def _days(year: Array, month: Array, day: Array) -> Array:
    """Return days since 1970, or NaN for a day that the calendar lacks."""
    months = ((year - 1970) * 12 + month - 1).astype(np.int64)
    first = _first_day(months)
    length = _first_day(months + 1) - first
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= length)
    return np.where(valid, first + day - 1, np.nan)


def _first_day(months: Array) -> Array:
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)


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

"""Dates and times as people write them, as seconds since 1970 on the clock that they show."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ridgelab.data.calendar import DAY, MONTHS
from ridgelab.numerics.rows import Array

# The spellings of a column. A pattern such as %d/%m/%Y is one too.
DAY_FIRST = "dayfirst"
MONTH_FIRST = "monthfirst"
TIME = "time"
DURATION = "duration"

NO_ORDER = "noorder"
"""That of dates which show no order of day and month, as ISO's do not."""

OTHER_ORDER = {DAY_FIRST: MONTH_FIRST, MONTH_FIRST: DAY_FIRST}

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
}

PERHAPS = r"(?i)\d[-/.:年 ]?[qm]?\d|[a-z]{3}\W*\d\d"
"""What every date matches, and most other text does not."""


def order_in(spelling: str) -> str | None:
    """Return the order of day and month that a spelling gives, by name or in a pattern."""
    if "%d" in spelling and "%m" in spelling and not spelling.lower().startswith("%y"):
        return DAY_FIRST if spelling.index("%d") < spelling.index("%m") else MONTH_FIRST
    return spelling if spelling in OTHER_ORDER else None


def seconds(text: pa.Array, spelling: str, utc: bool = False) -> Array:
    """Read cells, with NaN for one that is no date. With `utc`, any offset is taken off."""
    encoded = pc.dictionary_encode(text)
    patterns = PATTERNS.get(DAY_FIRST if spelling == NO_ORDER else spelling)
    if patterns:
        lower = pc.utf8_lower(encoded.dictionary)
        found = np.full(len(lower), np.nan)
        for pattern in patterns:
            unread = np.isnan(found)
            if unread.any():
                found[unread] = _matched(lower.filter(unread), pattern, utc)
    else:
        texts = encoded.dictionary.to_pandas()
        stamps = pd.to_datetime(texts, format=spelling, errors="coerce", utc=True)
        found = (stamps - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
    return np.append(found, np.nan)[encoded.indices.fill_null(-1).to_numpy()]


def of_numbers(values: Array) -> Array:
    """Read 20240131, a spreadsheet's serial number of days, or seconds since 1970."""
    is_digits = (values > 1e7) & (values < 3e7)
    fields = [values // 10_000, values // 100 % 100, values % 100]
    from_digits = _days(*np.where(is_digits, fields, 1)) * DAY
    from_serial = (values - SERIAL_OF_1970) * DAY
    return np.select([is_digits, values < 1e6], [from_digits, from_serial], values)


def _matched(text: pa.Array, pattern: str, utc: bool) -> Array:
    matches = pc.extract_regex(text, pattern)
    if matches.null_count == len(matches):
        return np.full(len(matches), np.nan)
    groups = dict(zip(matches.type.names, matches.flatten(), strict=True))

    def number(name: str, default: float = 0) -> Array:
        digits = groups.get(name, pa.nulls(len(matches), pa.string()))
        values = pc.if_else(pc.equal(digits, ""), None, digits).cast(pa.float64())
        return values.fill_null(default).to_numpy()

    year = number("year", 1970)
    year = np.where(year < 100, year + np.where(year < 69, 2000, 1900), year)
    month = number("month", 1) + 3 * (number("quarter", 1) - 1)
    if "name" in groups:
        names = pa.array(map(str.lower, MONTHS))
        month = 1 + pc.index_in(groups["name"], names).fill_null(0).to_numpy()
    days = _days(year, month, number("day", 1))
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

"""Dates and times as people write them, as seconds since 1970 on the clock that they show."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ridgelab.data.calendar import DAY, MONTHS
from ridgelab.numerics.rows import Array

DAY_FIRST, MONTH_FIRST, TIME, DURATION = "dayfirst", "monthfirst", "time", "duration"
"""The readings of a column. A pattern such as %d/%m/%Y is one too."""

_NAME = (
    r"(?P<name>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
)
_YEAR, _DAY, _MONTH = r"(?P<year>\d{4}|\d\d)", r"(?P<day>\d\d?)", r"(?P<month>\d\d?)"
_LONG_YEAR, _NTH = r"(?P<year>[12]\d{3})", r"(?:st|nd|rd|th|\.)?"
_CLOCK = (
    r"(?P<hour>\d\d?)[:.](?P<minute>[0-5]\d)(?:[:.](?P<second>[0-6]\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt|[a-z]{1,2}[sde]t)?"
    r"(?:(?P<zone>[-+]\d\d?):?(?P<zone_minute>\d\d)?)?"
)
_WHOLE = [
    rf"^[a-z]{{3}} {_NAME} +{_DAY} {_CLOCK} {_LONG_YEAR}$",
    rf"^{_LONG_YEAR}(?P<month>\d\d)(?P<day>\d\d)t"
    r"(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)?z?$",
    rf"^{_LONG_YEAR}-?w(?P<week>[0-4]\d|5[0-3])$",
]
_ANY_ORDER = [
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
_FORMS = {
    DAY_FIRST: [rf"{_DAY}[-/.] ?{_MONTH}[-/.] ?{_YEAR}", *_ANY_ORDER],
    MONTH_FIRST: [rf"{_MONTH}[-/.]{_DAY}[-/.]{_YEAR}", *_ANY_ORDER],
}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
PATTERNS = {
    reading: [rf"^{_WEEKDAY}{form}(?:[t, ]+{_CLOCK})?$" for form in forms] + _WHOLE
    for reading, forms in _FORMS.items()
} | {
    TIME: [rf"^{_CLOCK}$"],
    DURATION: [r"^(?:(?P<hour>\d+):)?(?P<minute>\d+):(?P<second>[0-5]\d(?:\.\d+)?)$"],
}
PERHAPS = r"(?i)\d[-/.:年 ]?[qm]?\d|[a-z]{3}\W*\d\d"
"""What every date matches, and most other text does not."""


def seconds(text: pa.Array, reading: str, utc: bool = False) -> Array:
    """Return NaN for a cell that is no date. With `utc`, any offset from UTC is taken off."""
    encoded = pc.dictionary_encode(text)
    if reading in PATTERNS:
        lower, found = pc.utf8_lower(encoded.dictionary), np.full(len(encoded.dictionary), np.nan)
        for pattern in PATTERNS[reading]:
            if (open_ := np.isnan(found)).any():
                found[open_] = _matched(lower.filter(open_), pattern, utc)
    else:
        stamps = pd.to_datetime(
            encoded.dictionary.to_pandas(), format=reading, errors="coerce", utc=True
        )
        found = (stamps - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
    return np.append(found, np.nan)[encoded.indices.fill_null(-1).to_numpy()]


def of_numbers(values: Array) -> Array:
    """Read 20240131, a spreadsheet's serial number of days, or seconds since 1970."""
    digits = (values > 1e7) & (values < 3e7)
    year, month, day = np.where(digits, [values // 10_000, values // 100 % 100, values % 100], 1)
    serial = (values - 25_569) * DAY
    return np.where(digits, _days(year, month, day) * DAY, np.where(values < 1e6, serial, values))


def _matched(text: pa.Array, pattern: str, utc: bool) -> Array:
    parts = pc.extract_regex(text, pattern)
    if parts.null_count == len(parts):
        return np.full(len(parts), np.nan)
    groups = dict(zip(parts.type.names, parts.flatten(), strict=True))

    def number(name: str, default: float = 0) -> Array:
        digits = groups.get(name, pa.nulls(len(parts), pa.string()))
        values = pc.if_else(pc.equal(digits, ""), None, digits).cast(pa.float64())
        return values.fill_null(default).to_numpy()

    year, month = number("year", 1970), number("month", 1) + 3 * (number("quarter", 1) - 1)
    if "name" in groups:
        month = (
            1
            + pc.index_in(groups["name"], pa.array(map(str.lower, MONTHS))).fill_null(0).to_numpy()
        )
    year = np.where(year < 100, year + np.where(year < 69, 2000, 1900), year)
    hour, half = number("hour"), np.array(groups["half"].fill_null("") if "half" in groups else "")
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "pm"))
    zone = number("zone") + np.copysign(number("zone_minute") / 60, number("zone"))
    clock = 3600 * (hour - utc * zone) + 60 * number("minute") + number("second")
    valid = parts.is_valid().to_numpy(zero_copy_only=False) & (
        (hour <= 24) | ("year" not in groups)
    )
    days = _days(year, month, number("day", 1))
    if "week" in groups:  # the first has 4 January, and 1970 began on a Thursday
        days += 3 - (days + 6) % 7 + 7 * (number("week") - 1)
    return np.where(valid, days * DAY + clock, np.nan)


def _days(year: Array, month: Array, day: Array) -> Array:
    """Return days since 1970, or NaN for a day that the calendar lacks."""
    months = ((year - 1970) * 12 + month - 1).astype(np.int64)
    first, following = (
        each.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
        for each in (months, months + 1)
    )
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    return np.where(valid, first + day - 1, np.nan)

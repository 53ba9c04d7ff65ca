"""The features of a date, which is given as seconds since 1970."""

import numpy as np

from ridgelab.numerics.rows import Array

DAY = 86_400
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
PARTS = {
    "month": MONTHS,
    "weekday": ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
    "hour": [f"{hour:02}" for hour in range(24)],
}
PERIODS = {"day of year": 366.0, "time of day": 24.0}
"""The parts that are smooth seasons, and the values at which they start again."""


def part(name: str, values: Array) -> Array:
    """Return a trend in years, a time of day in hours, or each date's place in `PARTS[name]`."""
    if name in ("trend", "hours"):
        return 1970 + values / (365.2425 * DAY) if name == "trend" else values / 3600
    if name == "time of day":
        return values % DAY / 3600
    if name == "day of year":
        return _day_of_year(values)
    if name == "month":
        days = np.floor(np.nan_to_num(values) / DAY).astype(np.int64).astype("datetime64[D]")
        return np.where(
            np.isnan(values), np.nan, days.astype("datetime64[M]").astype(np.int64) % 12
        )
    return np.floor(values / DAY + 3) % 7 if name == "weekday" else np.floor(values / 3600) % 24


def _day_of_year(values: Array) -> Array:
    """Number the days from 1 as in a leap year, so that a holiday is the same day in every year."""
    days = np.floor(np.nan_to_num(values) / DAY).astype(np.int64).astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    lengths = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30]
    before = np.cumsum([0, *lengths])[months.astype(np.int64) % 12]
    return np.where(np.isnan(values), np.nan, before + (days - months).astype(np.int64) + 1)

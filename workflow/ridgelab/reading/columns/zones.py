"""The time zone of a column of dates, so that a new row in another one is the same instant."""

import zoneinfo
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo

import numpy as np
import pandas as pd

from ridgelab.numerics.rows import Array
from ridgelab.reading.column import DAY

Offsets = tuple[tuple[float, float], ...]
"""Some instants in seconds since 1970, each with the seconds that its clock was ahead of UTC."""

START = datetime(1970, 1, 1, tzinfo=UTC)
MOST_OFFSETS = 2000

LOCAL = "local"
"""Stands for each row's own zone, whose clock is read as it is written."""


def sampled(clocks: Array, instants: Array) -> Offsets:
    """Keep the first and the last instant of each offset in each month or so."""
    found = pd.DataFrame({"instant": instants, "offset": (clocks - instants).round()}).dropna()
    groups = found.groupby(["offset", found.instant // (30 * DAY)]).instant
    ends = found.loc[pd.concat([groups.idxmin(), groups.idxmax()]).unique()]
    return tuple(zip(ends.instant.tolist(), ends.offset.tolist(), strict=True))


def joined(samples: Iterable[Offsets]) -> Offsets:
    """Put some samples together, and thin them if they are many."""
    every = sorted({pair for sample in samples for pair in sample})
    return tuple(every[:: len(every) // MOST_OFFSETS + 1])


def zone_of(offsets: Offsets) -> str:
    """Name the one offset that some instants have, or else a zone whose rules give them all.

    Rows that show none have no zone, and those from several places are `LOCAL`.
    """
    seconds = {offset for _, offset in offsets}
    if len(seconds) < 2:
        return "".join(_spelt(offset) for offset in seconds)
    for name in sorted(zoneinfo.available_timezones()):
        zone = zoneinfo.ZoneInfo(name)
        if all(_offset(instant, zone) == offset for instant, offset in offsets):
            return name
    return LOCAL


def _spelt(offset: float) -> str:
    return str(timezone(timedelta(seconds=offset))).removeprefix("UTC") or "UTC"


def _offset(instant: float, zone: tzinfo) -> float:
    ahead = (START + timedelta(seconds=instant)).astimezone(zone).utcoffset()
    return ahead.total_seconds() if ahead else 0.0


def clocks_in(zone: str, instants: Array) -> Array:
    """Return what the clocks of a zone show at some instants, in seconds since 1970."""
    whole = np.nan_to_num(instants).astype("datetime64[s]")
    stamps = pd.DatetimeIndex(whole, tz="UTC")
    ahead = stamps.tz_convert(zone).tz_localize(None) - stamps.tz_localize(None)
    return instants + ahead.total_seconds().to_numpy()

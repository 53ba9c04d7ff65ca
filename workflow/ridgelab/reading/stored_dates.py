"""Dates, times and durations as Stata, SPSS and SAS store them: numbers with a display format."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from ridgelab.reading.column import DAY

FROM_1960 = np.datetime64("1960-01-01")
FROM_1582 = np.datetime64("1582-10-14")

STATA = re.compile(r"%-?(?:t([cCdwmqh])|(d))(.*)")
MONTHS_IN = {"m": 1, "q": 3, "h": 6}
STATA_WEEKS = 52

SPSS_DATES = re.compile(r"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR)[\d.]*")
SPSS_CLOCKS = re.compile(r"TIME[\d.]*")
SPSS_DURATIONS = re.compile(r"[DM]TIME[\d.]*")

SAS_INSTANTS = re.compile(
    r"(DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]+|NLDATM[A-Z]*|([BE]|IS)8601(D[NTXZ]|LX))[\d.]*"
)
SAS_DAYS = re.compile(
    r"(DATE|DAY|DOWNAME|JULDAY|JULIAN|MONNAME|MONTH|MONYY|QTRR?|YEAR|YYMON|([BE]|IS)8601DA"
    r"|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|WEEK(DAT[EX]|DAY|[UVW])|WORDDAT[EX]"
    r"|NLDATE[A-Z]*|EURDF(DD|DE|MY|WDX|WKX))[\d.]*"
)
SAS_CLOCKS = re.compile(r"(TIME|TIMEAMPM|TOD|HHMM|HOUR|NLTIME|([BE]|IS)8601(T[MXZ]|LZ))[\d.]*")
SAS_DURATIONS = re.compile(r"MMSS[\d.]*")


def of_stata(values: pd.Series, shown_as: str) -> pd.Series:
    """Return a column with the type that its format stands for. Its unit follows %t."""
    if not (match := STATA.fullmatch(shown_as)):
        return values
    unit = (match[1] or match[2]).lower()
    if unit == "c":
        shows_a_day = not match[3] or re.search(r"(?i)yy|dd|nn|mon", match[3])
        return _instants(values / 1000, FROM_1960) if shows_a_day else _clocks(values / 1000)
    if unit == "d":
        return _instants(values * DAY, FROM_1960)
    if unit == "w":
        years, weeks = divmod(values, STATA_WEEKS)
        return _instants((_days_of_months(12 * years) + 7 * weeks) * DAY, FROM_1960)
    return _instants(_days_of_months(MONTHS_IN[unit] * values) * DAY, FROM_1960)


def of_spss(values: pd.Series, shown_as: str) -> pd.Series:
    """Return a column with the type that its format stands for. All of them count seconds."""
    if SPSS_DATES.fullmatch(shown_as):
        return _instants(values, FROM_1582)
    if SPSS_CLOCKS.fullmatch(shown_as):
        return _clocks(values)
    return _durations(values) if SPSS_DURATIONS.fullmatch(shown_as) else values


def of_sas(values: pd.Series, shown_as: str) -> pd.Series:
    """Return a column with the type that its format stands for. A date counts days."""
    name = shown_as.upper()
    if SAS_INSTANTS.fullmatch(name):
        return _instants(values, FROM_1960)
    if SAS_DAYS.fullmatch(name):
        return _instants(values * DAY, FROM_1960)
    if SAS_CLOCKS.fullmatch(name):
        return _clocks(values)
    return _durations(values) if SAS_DURATIONS.fullmatch(name) else values


def _days_of_months(months: pd.Series) -> pd.Series:
    firsts = FROM_1960.astype("datetime64[M]") + months.fillna(0).to_numpy(int)
    days = (firsts.astype("datetime64[D]") - FROM_1960).astype(float)
    return pd.Series(days, months.index).where(months.notna())


def _microseconds(seconds: pd.Series) -> pd.Series:
    return (seconds * 1e6).round().astype("Int64")


def _typed(microseconds: pd.Series, kind: pa.DataType) -> pd.Series:
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(microseconds).cast(kind)))


def _instants(seconds: pd.Series, origin: np.datetime64) -> pd.Series:
    since_1970 = seconds + float(origin.astype("datetime64[s]").astype(int))
    return _typed(_microseconds(since_1970), pa.timestamp("us"))


def _durations(seconds: pd.Series) -> pd.Series:
    return _typed(_microseconds(seconds), pa.duration("us"))


def _clocks(seconds: pd.Series) -> pd.Series:
    """One format serves for the time of day and for a duration, which may be longer than a day."""
    is_within_a_day = seconds.dropna().between(0, DAY, inclusive="left").all()
    return (
        _typed(_microseconds(seconds), pa.time64("us")) if is_within_a_day else _durations(seconds)
    )

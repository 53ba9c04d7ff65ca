"""Numbers that may be no measurements: IDs, codes for a missing value, and totals."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from ridgelab.data.parsing.tally import Tally
from ridgelab.files.totals import are_sums
from ridgelab.notes import Note, warning
from ridgelab.numerics.rows import Array

ID_NAME = re.compile(
    r"(?i:^|[\W_])(?i:p?id|key|no|nr|index|order|uuid|code|number)$|[a-z]I[Dd]$|(?i:^id[\W_])"
)
DATE_NAME = re.compile(
    r"(?i)(^|(?<!to)[\W_])(date|datum|fecha)([\W_]|$)|^(day|日期)$|(?-i:[a-z](?<!To)Date$)"
)
USUAL_CODE = re.compile(r"-?9+[789](\.9+)?|-[1789]|-?(777|888)\d?")


def missing_codes(tally: Tally, names: Mapping[int, str]) -> Iterator[Note]:
    """Name a value that repeats, further from the column's others than they are from each other."""
    places, found = np.array(list(names), int), dict[float, list[int]]()
    # A rare code may have missed the sample, but it is among the extremes of its blocks.
    extremes = np.transpose([*tally.lows, *tally.highs])[:, : None if tally.stride > 1 else 0]
    for ends in (tally.low, tally.high):
        for place in places[np.abs(ends - np.round(ends, 1))[places] < 1e-4]:
            values = np.append(tally.sample[place], extremes[place])
            for code in _codes(values, ends[place], 1 + (tally.stride > 1)):
                found.setdefault(code, []).append(place)
    for code in list(found)[:3]:
        also = places[((tally.low == code) | (tally.high == code))[places] & (code != 0)]
        where = [names[place] for place in dict.fromkeys([*found[code], *also])]
        yield warning(
            "perhaps_missing_code", value=f"{code:.10g}", columns=where, is_real_elsewhere=False
        )


def _codes(values: Array, end: float, once: int) -> list[float]:
    """Judge a column's least or greatest value, with its like: 998 often comes beside 999."""
    usual = USUAL_CODE.fullmatch(f"{end:g}") is not None
    marked = np.abs(values - end) <= 2 * (usual and abs(end) > 6)
    if (repeats := marked.sum()) <= once and not usual:
        return []
    others = np.unique(values[~marked & ~np.isnan(values)])
    if len(others) < (2 if usual else 5):
        return []
    apart, width = max(others[0] - end, end - others[-1]), others[-1] - others[0]
    if not usual or len(others) < 5:
        odd = apart > width * (1 if len(others) > 4 else 3) and repeats > once
    elif repeats > once:
        piled = repeats > 5 * len(values) / len(others)
        lone_sign = end < 0 <= others[0] and (piled or apart > 2 * width / len(others))
        odd = apart > width / 2 or lone_sign
    else:
        odd = apart > width and abs(end) > 99
    return [round(float(code), 1) for code in np.unique(values[marked])[:3]] if odd else []


def identifiers(
    tally: Tally, names: Mapping[int, str], index: set[int]
) -> Iterator[tuple[int, str]]:
    """Yield each column that looks like an ID or like dates, with the sign of it."""
    whole = (np.nan_to_num(tally.sample) % 1 == 0).all(axis=1) & (tally.rows > 2)
    low, high = tally.low, tally.high
    for place, name in names.items():
        if place in index:
            yield place, "index"
        elif (
            whole[place] and len(values := tally.sample[place][~np.isnan(tally.sample[place])]) > 2
        ):
            distinct = len(np.unique(values)) == len(values)
            if 19e6 < low[place] <= high[place] < 21e6 and DATE_NAME.search(name):
                yield place, "dates"
            elif _counts_up(values, tally.stride):
                yield place, "row_number"
            elif (
                distinct
                and len(values) >= 10
                and (ID_NAME.search(name) or high[place] - low[place] < tally.rows)
            ):
                yield place, "id"


def _counts_up(values: Array, stride: int) -> bool:
    rises = np.diff(values)
    return bool((rises > 0).all() and np.median(rises) <= 1.2 * stride)


def are_serial_dates(values: Array) -> bool:
    """Say whether a column named like a date holds a spreadsheet's days, from 1982 to 2050."""
    known = values[~np.isnan(values)]
    return bool(len(known) and known.min() > 30_000 and known.max() < 55_000)


def totals(tally: Tally, names: Mapping[int, str], target: int) -> tuple[bool, list[Note]]:
    """Say whether the last row is surely one of sums, and warn of any row that may be."""
    places = np.array(list(names), int)

    def summed(candidates: Array) -> list[int]:
        found = are_sums(candidates[places], tally.total[places], tally.sample[places])
        return places[found].tolist()

    last = summed(tally.last)
    largest = summed(tally.high)
    columns = [names[place] for place in last or largest]
    if len(last) > 1 and target in last:
        return True, [warning("left_out_totals", columns=columns)]
    if last or len(largest) > 1:
        return False, [warning("perhaps_totals", columns=columns, is_last=bool(last))]
    return False, []

"""What a column's cells leave open, put to the user with the flags that answer it."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping

import numpy as np

from ridgelab.config.schema import Dialect
from ridgelab.errors import Note, listed, quoted, warning
from ridgelab.numerics.rows import Array
from ridgelab.reading import footers, numbers
from ridgelab.reading.cells import Cells
from ridgelab.reading.columns import dates
from ridgelab.reading.columns.profile import Profile, Sighting
from ridgelab.reading.columns.survey import Tally
from ridgelab.reading.table import Ambiguities, Flag
from ridgelab.wording import setting

MOST_LISTED = 5
"""More different strays than this are no marks for a missing value."""

MEASURED = 10
"""A column with more different numbers than this is a measurement, however many gaps it has."""


def ask_for_order(name: str, profile: Profile, problems: Ambiguities) -> None:
    """Ask whether the day or the month comes first."""
    orders = [dates.DAY_FIRST, dates.MONTH_FIRST]
    if profile.shapes.suggest_month_first:
        orders.reverse()
    why = "its other dates differ in their order" if profile.orders else "no day in it is over 12"
    problems.add(
        f"{profile.either_order.first}, and {why}. Set {setting('data.date_format')} to "
        f"{' or '.join(orders)}.",
        ("date-format", orders[0]),
        cause=("order", orders[0]),
        column=name,
    )


def ask_for_mark(name: str, profile: Profile, problems: Ambiguities) -> None:
    """Ask what the mark in a number such as 1,234 means."""
    mark, cells = next(iter(profile.ambiguous.items()))
    other = numbers.OTHER_MARK[mark]
    problems.add(
        f"{cells.first}, which can be read in two ways. Set {setting('data.decimal')} to {other!r} "
        f"if that mark separates thousands, or to {mark!r} if it does not.",
        ("decimal", other),
        cause=("mark", mark),
        column=name,
    )


def refuse_other_mark(name: str, profile: Profile, dialect: Dialect, problems: Ambiguities) -> None:
    """Refuse numbers that contradict the config's decimal mark, or the one that it implies."""
    if dialect.thousands in numbers.OTHER_MARK:
        key = setting("data.thousands")
        text = f"{profile.not_numbers.first}, which {key} does not allow. Leave that out."
        problems.add(text, cause="other mark", column=name)
        return
    problems.add(
        f"{profile.not_numbers.first}, which {setting('data.decimal')} does not allow. Set that to "
        "auto.",
        ("decimal", "auto"),
        cause="other mark",
        column=name,
    )


def refuse_mixed_units(name: str, profile: Profile, problems: Ambiguities, may_drop: bool) -> None:
    """Refuse numbers that are not all in one unit."""
    units = list(profile.units)
    flags = _dropping(name, may_drop)
    if len(units) > 1:
        shown = listed([quoted(unit) for unit in units], 3)
        remedy = "Drop it, or convert them" if may_drop else "Convert them"
        problems.add(f"Column {name!r} mixes the units {shown}. {remedy}.", *flags)
    elif units and numbers.MAGNITUDE.fullmatch(units[0]) and profile.without_unit.count:
        remedy = "Write them alike, or drop it" if may_drop else "Write them alike"
        problems.add(
            f"{profile.without_unit.first}, and {quoted(units[0])} after other numbers. {remedy}.",
            *flags,
        )


def refuse_strays(
    name: str,
    profile: Profile,
    strays: Sighting,
    problems: Ambiguities,
    expected: str,
    may_drop: bool,
    levels: Container[str],
) -> None:
    """Refuse cells that are not what is `expected`. Other columns have those `levels`."""
    text = f"{strays.first}, which is not {expected}"
    if strays.count > 1:
        text += f", and {strays.count - 1:,} more such cells"
    elsewhere = f"list the column in {setting('data.categorical')} or {setting('data.drop')}"

    if _may_be_gaps(strays, profile):
        entries = [f"{name}={stray}" if stray in levels else stray for stray in strays.texts]
        flags: list[Flag] = [("missing", entry) for entry in entries]
        what = "it" if entries[0] in strays.texts else repr(entries[0])
        remedy = f"List {what} in {setting('data.missing')}, or correct it"
    else:
        flags = _dropping(name, may_drop)
        remedy = "Correct them"
    if may_drop:
        remedy += f", or {elsewhere}"
    problems.add(
        f"{text}. {remedy}.", *flags, cause=(expected, frozenset(strays.texts)), column=name
    )


def _may_be_gaps(strays: Sighting, profile: Profile) -> bool:
    """A text that recurs and has a digit, such as 4+, is an answer. So is what most cells hold."""
    if len(strays.texts) > MOST_LISTED:
        return False
    recurs = strays.count > len(strays.texts)
    if recurs and any(re.search(r"[1-9]", text) for text in strays.texts):
        return False
    is_measured = len(profile.distinct) > len(strays.texts) + MEASURED
    return is_measured or 2 * strays.count <= profile.present


def _dropping(name: str, may_drop: bool) -> list[Flag]:
    return [("drop", name)] if may_drop else []


ID_NAME = re.compile(
    r"(?i:^|[\W_])(?i:p?id|key|no|nr|index|order|uuid|code|number)$|[a-z]I[Dd]$|(?i:^id[\W_])"
)
DATE_NAME = re.compile(
    r"(?i)(^|(?<!to)[\W_])(date|datum|fecha)([\W_]|$)|^(day|日期)$|(?-i:[a-z](?<!To)Date$)"
)
INSTANT_NAME = re.compile(
    r"(?i:(^|[\W_])((date)?time(stamp)?|ts|when|created|modified|updated)|_at|_on)$|[a-z](Time|At)$"
)
TIME_NAME = re.compile(
    r"(?i)(^|[\W_])(t|time|trend|period|age|year|yr|quarter|month|week|day|hour|minute|second)s?"
    r"([\W_]|$)"
)
"""A column of this name may count up and still be a measurement."""

YEARS = (1700, 2200)
USUAL_CODE = re.compile(r"-?9+[789](\.9+)?|-[1789]|-?(777|888)\d?")
MOST_CODES = 3

Names = Mapping[int, str]
"""The names of some columns of a tally, by their places in it."""


def missing_codes(tally: Tally, names: Names, labels: Container[str]) -> Iterator[Note]:
    """Warn of a value that repeats, further from its column's others than they are from each other.

    `labels` are those of the table's categories, which may have the same value.
    """
    places = np.array(list(names), int)
    suspects = _suspected_codes(tally, places)
    if not suspects:
        return
    low = tally.low
    high = tally.high
    is_whole = tally.is_whole
    for code, own in list(suspects.items())[:MOST_CODES]:
        spanning = places[(low[places] <= code) & (code <= high[places])].tolist()
        # A value that is a code in one column is one wherever nothing else is negative.
        alike = [place for place in spanning if _is_lone_negative(code, tally.sampled(place))]
        coded = dict.fromkeys([*own, *alike])
        others = [place for place in spanning if place not in coded]
        may_have_it = (is_whole[place] or code in tally.sample[place] for place in others)
        value = f"{code:.10g}"
        yield warning(
            "perhaps_missing_code",
            value=value,
            columns=[names[place] for place in coded],
            is_real_elsewhere=value in labels or any(may_have_it),
        )


def _suspected_codes(tally: Tally, places: Array) -> dict[float, list[int]]:
    # A rare code may have missed the sample, but it is among the extremes of its blocks.
    is_sampled = tally.stride > 1
    extremes = np.transpose([*tally.block_lows, *tally.block_highs])
    found = defaultdict(list)
    for ends in (tally.low, tally.high):
        is_round = np.abs(ends - np.round(ends, 1)) < 1e-4
        for place in places[is_round[places]].tolist():
            values = tally.sample[place]
            if is_sampled:
                values = np.append(values, extremes[place])
            for code in _codes(values, ends[place], once=2 if is_sampled else 1):
                found[code].append(place)
    return found


def _codes(values: Array, end: float, once: int) -> list[float]:
    """Judge a column's least or greatest value, with its like: 998 often comes beside 999.

    A value that one row has is among the `values` at most `once` times.
    """
    if end in (0, 1):
        return []  # most houses have a pool of size 0
    is_usual = USUAL_CODE.fullmatch(f"{end:g}") is not None
    reach = 2 if is_usual and abs(end) > 6 else 0
    marked = np.abs(values - end) <= reach
    repeats = marked.sum() > once
    if not (repeats or is_usual):
        return []
    others = np.unique(values[~marked & ~np.isnan(values)])
    if len(others) < (2 if is_usual else 5):
        return []

    distance = max(others[0] - end, end - others[-1])
    width = others[-1] - others[0]
    if len(others) < 5:
        stands_apart = repeats and distance > 3 * width
    elif not is_usual:
        stands_apart = distance > width
    elif not repeats:
        stands_apart = distance > width and abs(end) > 99
    else:
        piles_up = marked.sum() > 5 * len(values) / len(others)
        leaves_a_gap = distance > 2 * width / len(others)
        is_lone_sign = end < 0 <= others[0] and (piles_up or leaves_a_gap)
        stands_apart = distance > width / 2 or is_lone_sign
    if not stands_apart:
        return []
    return [round(float(code), 1) for code in np.unique(values[marked])[:MOST_CODES]]


def _is_lone_negative(code: float, values: Array) -> bool:
    is_code = np.isclose(values, code)
    return bool(code < 0 and is_code.any() and (values[~is_code] >= 0).all())


def signs_of_ids(tally: Tally, names: Names, index: set[int]) -> Iterator[tuple[int, str]]:
    """Yield each column that looks like an ID or like dates, with the code of that sign."""
    is_whole = tally.is_whole
    low = tally.low
    high = tally.high
    for place, name in names.items():
        if place in index:
            yield place, "index"
        elif is_whole[place]:
            sign = _sign(name, tally.sampled(place), low[place], high[place], tally)
            if sign:
                yield place, sign


def _sign(name: str, values: Array, low: float, high: float, tally: Tally) -> str:
    if len(values) <= 2:
        return ""
    if 19e6 < low <= high < 21e6 and DATE_NAME.search(name):
        return "dates"
    is_named_so = ID_NAME.search(name) is not None
    is_time = TIME_NAME.search(name) or YEARS[0] <= low <= high <= YEARS[1]
    if is_time and not is_named_so:
        return ""

    rises = np.diff(values)
    if (rises > 0).all() and np.median(rises) <= 1.2 * tally.stride:
        return "row_number"
    all_differ = len(np.unique(values)) == len(values) >= 10
    return "id" if all_differ and (is_named_so or high - low < tally.rows) else ""


def are_serial_dates(values: Array) -> bool:
    """Say whether a column named like a date holds a spreadsheet's days, from 1982 to 2050."""
    known = values[~np.isnan(values)]
    return bool(len(known) and known.min() > 30_000 and known.max() < 55_000)


def are_milliseconds(name: str, values: Array) -> bool:
    """Say whether numbers are milliseconds since 1970, by their name or as whole minutes."""
    known = values[~np.isnan(values)]
    if not (len(known) and 1e11 < np.abs(known).max() < 1000 * dates.MOST_SECONDS):
        return False
    is_named_so = DATE_NAME.search(name) or INSTANT_NAME.search(name)
    return bool(is_named_so or not (known % 60_000).any())


def are_long_codes(cells: Cells) -> bool:
    """Say whether long whole numbers would merge as floats, or repeat without being round."""
    labels = cells.text.filter(cells.present).to_pylist()
    if not all(re.fullmatch(r"-?\d+", label) for label in labels):
        return False
    distinct = set(map(int, labels))
    would_merge = len(set(map(float, distinct))) < len(distinct)
    are_round = not any(number % 1000 for number in distinct)
    return would_merge or (2 * len(distinct) <= len(labels) and not are_round)


def sums(tally: Tally, names: Names, target: int) -> tuple[bool, list[Note]]:
    """Say whether the last row is surely one of sums, and warn of any row that may be."""
    places = np.array(list(names), int)

    def summed(candidates: Array) -> list[int]:
        found = footers.are_sums(candidates[places], tally.total[places], tally.sample[places])
        return places[found].tolist()

    last = summed(tally.last)
    largest = summed(tally.high)
    columns = [names[place] for place in last or largest]
    if len(last) > 1 and target in last:
        return True, [warning("left_out_totals", columns=columns)]
    if last or len(largest) > 1:
        return False, [warning("perhaps_totals", columns=columns, is_last=bool(last))]
    return False, []

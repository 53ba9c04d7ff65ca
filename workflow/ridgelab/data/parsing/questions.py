"""What a column's cells leave open, put to the user with the flags that answer it."""

import re
from collections.abc import Container

from ridgelab.data.parsing import dates
from ridgelab.data.parsing.profile import Profile, Sighting
from ridgelab.errors import listed, quoted
from ridgelab.files import numbers
from ridgelab.files.ambiguities import Flag, Problems
from ridgelab.vocabulary import setting

MOST_LISTED = 5
"""More different strays than this are no marks for a missing value."""

MEASURED = 10
"""A column with more different numbers than this is a measurement, however many gaps it has."""


def ask_for_order(name: str, profile: Profile, problems: Problems) -> None:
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


def ask_for_mark(name: str, profile: Profile, problems: Problems) -> None:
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


def refuse_other_mark(name: str, profile: Profile, problems: Problems) -> None:
    """Refuse numbers that contradict the config's decimal mark."""
    problems.add(
        f"{profile.not_numbers.first}, which {setting('data.decimal')} does not allow. Set that to "
        "auto.",
        ("decimal", "auto"),
        cause="other mark",
        column=name,
    )


def refuse_mixed_units(name: str, profile: Profile, problems: Problems, may_drop: bool) -> None:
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
    problems: Problems,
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

"""How the numbers and dates of new rows are written: as the training rows' were.

One odd cell never changes how the others are read. Only a file that is written in another way
throughout is read in that way, and one that is somewhere between is refused.
"""

from collections import Counter
from itertools import compress

import pyarrow as pa

from ridgelab.config.schema import Dialect
from ridgelab.errors import quoted
from ridgelab.numerics.rows import Array
from ridgelab.reading import numbers
from ridgelab.reading.column import DAY, Column
from ridgelab.reading.columns import dates, questions
from ridgelab.reading.columns.column_types import DATE, NUMBER, Reading
from ridgelab.reading.columns.profile import Profile, Sighting
from ridgelab.reading.table import Ambiguities
from ridgelab.wording import setting

SECONDS_IN = {"s": 1, "sec": 1, "min": 60, "minutes": 60, "h": 3600, "hours": 3600, "days": DAY}
BOOLEANS = {"false": 0.0, "true": 1.0}


def number_reading(
    column: Column, profile: Profile, marks: Counter[str], dialect: Dialect, problems: Ambiguities
) -> Reading:
    """Settle a column of numbers. `marks` are those that the file's other columns show.

    The reading has a `unit` if some cell's is not the model's.
    """
    strays = profile.not_dates.get(dates.ELAPSED)
    are_durations = strays is not None and 2 * strays.count < profile.present
    are_typed = profile.is_elapsed and all(text.startswith("PT") for text in profile.distinct)
    is_in_unit = profile.is_elapsed and column.unit in SECONDS_IN
    if are_typed or is_in_unit or (are_durations and column.spelling == dates.ELAPSED):
        return Reading(NUMBER, dates.ELAPSED)
    unread = profile.not_numbers.count - profile.with_words.count
    if takes_booleans(column):
        unread -= sum(count for text, count in profile.distinct.items() if text.lower() in BOOLEANS)
    _refuse_if_most(unread, profile.not_numbers, profile, NUMBER, problems)

    units = list(profile.units)
    is_foreign = foreign(pa.array([f"1 {unit}" for unit in units], pa.string()), column)
    others = list(compress(units, is_foreign))
    if _is_most(sum(profile.units[unit] for unit in others), profile):
        own = f"were in {quoted(column.unit)}" if column.unit else "had none"
        problems.add(
            f"Column {column.name!r} has the unit {quoted(others[0])}, and the training rows "
            f"{own}. Write it as they did."
        )
    return Reading(NUMBER, _mark(column, profile, marks, dialect, problems), unit="".join(others))


def date_reading(
    column: Column, profile: Profile, dialect: Dialect, problems: Ambiguities
) -> Reading:
    """Settle a column of dates."""
    if profile.is_plain and profile.present and not profile.not_dates:
        return counted_reading(column, problems)
    if not profile.not_dates:
        strays = profile.not_numbers
        _refuse_if_most(strays.count, strays, profile, DATE, problems)
        return Reading(DATE, column.spelling if strays.count else "")

    left_over = {spelling: strays.count for spelling, strays in profile.not_dates.items()}
    order = _order(column, profile, dialect, problems)
    if order:
        del left_over[dates.OTHER_ORDER[order]]
    known = [each for each in (dialect.date_format, column.spelling, order) if each in left_over]
    best = min(map(str, known), key=left_over.__getitem__, default=None)
    if best is None or 2 * left_over[best] >= profile.present:
        best = min([*map(str, known), *left_over], key=left_over.__getitem__)
        if best in dates.OTHER_ORDER and not order:
            _require_own_order(column.name, profile, problems)
    _refuse_if_most(left_over[best], profile.not_dates[best], profile, DATE, problems)
    if column.part != "trend" or not column.extent:
        return Reading(DATE, best)
    return Reading(DATE, best, century=dates.century_around(*column.extent))


def counted_reading(column: Column, problems: Ambiguities) -> Reading:
    """Settle a column of numbers that stand where the training rows had dates or times."""
    if column.spelling in (dates.TIME, dates.DURATION):
        problems.add(
            f"Column {column.name!r} has plain numbers, and the training rows had times such as "
            "08:30:00. Write it as they did."
        )
    return Reading(DATE, dates.MILLISECONDS if column.spelling == dates.MILLISECONDS else "")


def takes_booleans(column: Column) -> bool:
    """Say whether a column of numbers ran from 0 to 1, so that true and false can stand in."""
    return not column.part and tuple(column.extent or ()) == (0, 1)


def foreign(text: pa.Array, column: Column) -> Array:
    """Mark the numbers whose unit is not that of the training rows."""
    fractions = column.extent is not None and max(map(abs, column.extent)) <= 1
    return numbers.foreign(text, column.unit, fractions)


def _mark(
    column: Column, profile: Profile, marks: Counter[str], dialect: Dialect, problems: Ambiguities
) -> str:
    """Return the decimal mark. It only matters to a cell such as 1.234."""
    is_given = dialect.decimal != "auto"
    usual = dialect.decimal if is_given else "," if column.spelling == "," else "."
    other = numbers.OTHER_MARK[usual]
    shown = profile.marks or (Counter() if is_given else marks)
    ambiguous = sum(cells.count for cells in profile.ambiguous.values())
    if not ambiguous or shown[other] <= shown[usual]:
        return usual

    in_most_rows = 2 * shown[other] > profile.present
    if not shown[usual] and (in_most_rows or shown[other] > ambiguous):
        return other
    if shown[other] > 1 and not is_given:
        questions.ask_for_mark(column.name, profile, problems)
    return usual


def _order(column: Column, profile: Profile, dialect: Dialect, problems: Ambiguities) -> str | None:
    """Return the order of day and month, if the user or the training rows gave one."""
    if given := dates.order_in(dialect.date_format):
        return given
    usual = dates.order_in(column.spelling)
    if usual is None:
        return None
    other = dates.OTHER_ORDER[usual]
    contrary = profile.orders[other]
    if contrary <= max(1, profile.orders[usual]):
        return usual
    if not profile.orders[usual] and contrary > profile.either_order.count:
        return other
    problems.add(
        f"{profile.not_dates[usual].first}, and {contrary:,} of its dates can only be {other}, "
        f"where the training rows' were {usual}. Set {setting('data.date_format')} to the one "
        "that is right.",
        ("date-format", other),
    )
    return other


def _require_own_order(name: str, profile: Profile, problems: Ambiguities) -> None:
    """Ask what the cells leave open, where the training rows did not show it either."""
    if not profile.pattern and (question := profile.shapes.question()):
        problems.add(*question, cause=question[1], column=name)
    elif profile.either_order.count and len(profile.orders) != 1 and not profile.is_dotted:
        questions.ask_for_order(name, profile, problems)


def _is_most(cells: int, profile: Profile) -> bool:
    return cells > max(1, profile.present / 2)


def _refuse_if_most(
    unread: int, strays: Sighting, profile: Profile, kind: str, problems: Ambiguities
) -> None:
    if _is_most(unread, profile):
        problems.add(f"{strays.first}, and most of its cells are no {kind}s, as the model's were.")

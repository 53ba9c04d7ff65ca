"""What a column stands for, beyond its type: people's IDs, a year, or units such as sites."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from ridgelab.reading.column import MEAN_DIGEST, Column, Key

PEOPLE = (
    "customer|cust|client|patient|user|member|person|employee|student|subject|participant|account|"
    "policy|rep|agent|owner|manager|doctor|driver|seller|buyer|contact"
)
PLACES = "site|store|shop|branch|school|hospital|clinic|firm|company|household|device|machine|batch"
NUMBERED = r"( (name|no|nr|num|number|code))?"
LIKE_AN_ID = re.compile(
    r"(.* )?(id|uuid|mrn|ssn|iban|phone|phone number|e ?mail|e ?mail address)|"
    rf"({PEOPLE}){NUMBERED}|(first|last|full|sur) ?name"
)
FULL_NAME = re.compile(r"[A-ZÀ-Ý]\S*,?( [A-ZÀ-Ý]\S*){1,3}")
SERIAL = re.compile(r"\d{5}")
LIKE_A_UNIT = re.compile(rf"{LIKE_AN_ID.pattern}|({PLACES}){NUMBERED}")
LIKE_A_YEAR = re.compile(r"((fiscal|calendar|survey|sale|order|report) )?(year|yr|fy|jahr|a[nñ]o)")

YEARS = (1700, 2200)
SAMPLED = 200
FEWEST_IDS = 20
"""Up to so many labels, a column such as `type_id` holds kinds of thing, and names nobody."""

FEWEST_UNITS = 5
MANY_UNITS = 30
"""A category may hold units if it has so many levels and is named like it, or many by any name."""


def _words(name: str) -> str:
    """Write a column's name as words, whether it has them as `customer_id` or as `CustomerID`."""
    return " ".join(re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", name)).lower().strip()


def are_ids(name: str, labels: Sequence[str]) -> bool:
    """Say whether a column's labels could identify people."""
    sample = labels[:: -(-len(labels) // SAMPLED) or 1]

    def mostly(test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(label)) for label in sample) > len(sample)

    if mostly(lambda label: "@" in label):
        return True
    are_names = _words(name) == "name" and mostly(FULL_NAME.fullmatch)
    is_like_them = LIKE_AN_ID.fullmatch(_words(name)) or are_names or mostly(SERIAL.search)
    return len(labels) > FEWEST_IDS and bool(is_like_them)


def are_numbered_ids(name: str, least: float, greatest: float) -> bool:
    """Say whether a column of numbers is named like IDs, and spans enough whole numbers."""
    are_whole = not (least % 1 or greatest % 1)
    return are_whole and greatest - least > FEWEST_IDS and bool(LIKE_AN_ID.fullmatch(_words(name)))


def with_meaning(column: Column, is_digested: bool, key: Key | None, split: str) -> Column:
    """Mark a column that holds groups, digests or a numbered time. Rows are split by any `key`."""
    is_key = key is not None and key.name == column.name
    if column.is_category:
        return replace(column, is_group=is_key and split == "group", is_digested=is_digested)
    if is_digested:
        return replace(column, is_digested=True, mean=MEAN_DIGEST, extent=None)
    if column.part or column.extent is None:
        return column
    least, greatest = column.extent
    are_years = YEARS[0] <= least and greatest <= YEARS[1]
    if (is_key and split == "time") or (are_years and LIKE_A_YEAR.fullmatch(_words(column.name))):
        return replace(column, counts_time=True)
    return column


def may_hold_units(column: Column) -> bool:
    """Say whether a column looks like customers or sites, of which new rows may bring new ones."""
    if column.is_text or column.part:
        return False
    is_named_so = column.is_digested or LIKE_A_UNIT.fullmatch(_words(column.name))
    if column.levels is None:
        return bool(is_named_so)
    return len(column.levels) >= (FEWEST_UNITS if is_named_so else MANY_UNITS)

"""Numbers as people write them, such as 1.234,5 and (12) and 5%, and the marks of a gap."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgelab.numerics.rows import Array
from ridgelab.reading.cells import Cells, is_numeric, mask
from ridgelab.reading.table import loosely

OTHER_MARK = {".": ",", ",": "."}
MONEY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|Rs\.?|kr\.?|zł|元"
SYMBOL = rf"^({MONEY}|%|)$"
DRESSED = (
    rf"^(?P<before>[-+(\s]*)(?P<money>{MONEY}|)(?P<sign>[-+(\s]*)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?|(?i:inf|infinity))(?P<power>(?:[eE][-+]?\d+)?)"
    rf"\s*(?P<unit>{MONEY}|%|[\p{{L}}°][\p{{L}}/°²³]{{0,9}}(?:\.? \p{{L}}{{1,6}})?[23.]?|)"
    r"(?P<after>[-)\s]*)$"
)
"""Digits, with any signs, brackets and units around them."""

ACCOUNTANTS_ZERO = rf"^({MONEY})\s*[-—]+$|^[-—]+\s*({MONEY})$"

MAGNITUDE = re.compile(r"\W*(k|K|M|B|bn|mn|%)")
"""Units that multiply, and so must be on every number of a column or on none."""


@dataclass(frozen=True)
class Spelt:
    """Each cell's value if the decimal mark is a point, and if it is a comma; NaN if it has none.

    `units` are the signs or words that stand beside the digits.
    """

    point: Array
    comma: Array
    units: pa.Array

    def values(self, mark: str, strictly: bool = False) -> Array:
        """Return the values with a decimal mark.

        Unless `strictly`, a cell that can only be read with the other mark is read with that.
        """
        values = self.point if mark == "." else self.comma
        if strictly:
            return values
        return np.where(np.isnan(values), self.values(OTHER_MARK[mark], strictly=True), values)

    def needs(self, mark: str) -> Array:
        """Mark the cells that can only be read with one decimal mark."""
        own = self.values(mark, strictly=True)
        other = self.values(OTHER_MARK[mark], strictly=True)
        return ~np.isnan(own) & np.isnan(other)


def plain(cells: Cells) -> Array | None:
    """Return the values of cells that a program could have written, and otherwise None."""
    source = cells.raw if is_numeric(cells.raw.type) else cells.text
    try:
        source[:100].cast(pa.float64(), safe=False)  # Arrow words an error for every bad cell
        return source.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def spelt(text: pa.Array) -> Spelt:
    """Read cells as numbers, with either decimal mark."""
    encoded = pc.dictionary_encode(text)
    tidy = pc.utf8_normalize(encoded.dictionary, "NFKC")
    tidy = pc.replace_substring_regex(tidy, "[−–]", "-")
    tidy = pc.replace_substring(tidy, "’", "'")
    tidy = pc.replace_substring_regex(tidy, ACCOUNTANTS_ZERO, r"\10\2")
    if not mask(pc.match_substring_regex(tidy, r"(?i)\d|inf")).any():
        # This spares the 10 ms that DRESSED takes to compile.
        nothing = np.full(len(text), np.nan)
        return Spelt(nothing, nothing.copy(), pa.nulls(len(text), pa.string()))

    before, money, sign, digits, power, unit, after = pc.extract_regex(tidy, DRESSED).flatten()
    around = pc.binary_join_element_wise(before, sign, "|", after, "")
    around = pc.replace_substring(around, " ", "")
    is_positive = _among(around, "|", "+|")
    is_negative = _among(around, "-|", "|-", "(|)")
    signs = np.select([is_positive, is_negative], [1, -1], np.nan)
    percent = np.where(_among(unit, "%"), 100, 1)

    point = _with_mark(digits, power, ".") * signs / percent
    comma = _with_mark(digits, power, ",") * signs / percent
    # An exponent follows a point in any country, if a program wrote it.
    comma = np.where(np.isnan(comma) & ~_among(power, ""), point, comma)
    places = encoded.indices.fill_null(-1).to_numpy()
    return Spelt(
        point=np.append(point, np.nan)[places],
        comma=np.append(comma, np.nan)[places],
        units=pc.binary_join_element_wise(money, unit, "").take(encoded.indices),
    )


def foreign(text: pa.Array, unit: str, fractions: bool) -> Array:
    """Mark the numbers whose unit is not that of a model's column, which may hold `fractions`."""
    units = spelt(text).units
    is_own = _among(pc.utf8_lower(units), "", unit.lower())
    if not unit:
        is_own |= mask(pc.match_substring_regex(units, f"^({MONEY})$"))
    if not unit and fractions:
        is_own |= _among(units, "%")
    return mask(pc.is_valid(units)) & ~is_own


def _among(texts: pa.Array, *wanted: str) -> Array:
    return mask(pc.is_in(texts, pa.array(wanted)))


def _with_mark(digits: pa.Array, power: pa.Array, mark: str) -> Array:
    other = OTHER_MARK[mark]
    groupings = [rf"[1-9]\d{{0,2}}([{between}]\d{{3}})+" for between in (other, " ", "'")]
    if other == ",":
        groupings.append(r"[1-9]\d?(,\d\d)+,\d{3}")  # lakhs and crores
    well_formed = rf"^((\d*|{'|'.join(groupings)})([{mark}]\d*)?|(?i:inf.*))$"

    # A number with an exponent has no thousands.
    digits = pc.if_else(pc.equal(power, ""), digits, pc.replace_substring(digits, other, "?"))
    bare = pc.replace_substring_regex(digits, f"[{other} ']", "")
    bare = pc.replace_substring(bare, mark, ".")
    number = pc.binary_join_element_wise(bare, power, "")
    number = pc.if_else(pc.match_substring_regex(digits, well_formed), number, None)
    number = pc.replace_substring_regex(number, r"(?i)^inf.*", "inf")
    return number.cast(pa.float64()).to_numpy(zero_copy_only=False)


@dataclass(frozen=True)
class Missing:
    """What means a missing value in one column, besides the empty cell."""

    entries: frozenset[str] = frozenset()

    @cached_property
    def texts(self) -> pa.Array:
        """The entries and the empty cell, to match cells against."""
        return pa.array(["", *self.entries])

    @cached_property
    def codes(self) -> Array:
        """The values of the entries that are plain numbers."""
        found = spelt(pa.array(list(self.entries), pa.string()))
        values = found.values(".")
        return values[mask(pc.equal(found.units, "")) & ~np.isnan(values)]

    def without(self, texts: Iterable[str]) -> "Missing":
        """Return these marks of a gap, less some texts that are to be ordinary values."""
        return _shared(self.entries.difference(texts))


def missing_in(column: str, entries: list[str]) -> Missing:
    """Return the entries of data.missing that hold for a column."""
    own = set(entries)
    for entry in entries:
        name, _, value = entry.rpartition("=")
        if name and loosely(name) == loosely(column):
            own.add(value.strip())
    return _shared(frozenset(own))


@lru_cache(maxsize=256)
def _shared(entries: frozenset[str]) -> Missing:
    """Most columns have the same entries, which are then parsed once."""
    return Missing(entries)

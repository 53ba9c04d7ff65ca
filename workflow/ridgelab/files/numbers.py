"""Numbers as people write them: 1.234,5 and $1,234.50 and (12) and 5%."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgelab.files.cells import Cells, is_numeric, mask
from ridgelab.numerics.rows import Array

MONEY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|Rs\.?|kr\.?|zł|元"
DRESSED = (
    rf"^(?P<before>[-+(\s]*)(?P<money>{MONEY}|)(?P<sign>[-+(\s]*)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?|(?i:inf|infinity))(?P<power>(?:[eE][-+]?\d+)?)"
    rf"\s*(?P<unit>{MONEY}|%|[\p{{L}}°][\p{{L}}/°²³]{{0,9}}(?:\.? \p{{L}}{{1,6}})?[23.]?|)"
    r"(?P<after>[-)\s]*)$"
)
MAGNITUDE = re.compile(r"\W*(k|K|M|B|bn|mn|%)")
"""Units that multiply, and so must be on every number of a column or on none."""
SYMBOL = rf"^({MONEY}|%|)$"


@dataclass(frozen=True)
class Spelt:
    """Each cell's value if the decimal mark is a point, and if it is a comma; NaN if it has none.

    `units` are the signs or words that stand beside the digits, if any cell has them.
    """

    point: Array
    comma: Array
    units: pa.Array | None = None

    def values(self, mark: str, strictly: bool = False) -> Array:
        """Unless `strictly`, a cell that can only be read with the other mark is read with that."""
        first, second = (self.point, self.comma) if mark == "." else (self.comma, self.point)
        return first if strictly or first is second else np.where(np.isnan(first), second, first)


def plain(cells: Cells) -> Array | None:
    """Return the values of cells that a program could have written, and otherwise None."""
    with suppress(pa.ArrowInvalid):
        source = cells.raw if is_numeric(cells.raw.type) else cells.text
        return source.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return None


def spelt(text: pa.Array) -> Spelt:
    encoded = pc.dictionary_encode(text)
    tidy = pc.utf8_normalize(encoded.dictionary, "NFKC")
    tidy = pc.replace_substring(pc.replace_substring_regex(tidy, "[−–]", "-"), "’", "'")
    if not mask(
        pc.match_substring_regex(tidy, r"(?i)\d|inf")
    ).any():  # DRESSED takes 10 ms to compile
        nothing = np.full(len(text), np.nan)
        return Spelt(nothing, nothing.copy(), pa.nulls(len(text), pa.string()))
    parts = pc.extract_regex(tidy, DRESSED)
    before, money, sign, digits, power, unit, after = parts.flatten()
    signs = pc.replace_substring(pc.binary_join_element_wise(before, sign, "|", after, ""), " ", "")
    factors = np.select(
        [_among(signs, "|", "+|"), _among(signs, "-|", "|-", "(|)")], [1, -1], np.nan
    )
    percent = np.where(_among(unit, "%"), 100, 1)
    point, comma = (_with_mark(digits, power, *marks) * factors / percent for marks in (".,", ",."))
    # An exponent follows a point in any country, if a program wrote it.
    comma = np.where(np.isnan(comma) & ~_among(power, ""), point, comma)
    units = pc.binary_join_element_wise(money, unit, "").take(encoded.indices)
    places = encoded.indices.fill_null(-1).to_numpy()
    return Spelt(np.append(point, np.nan)[places], np.append(comma, np.nan)[places], units)


def foreign(text: pa.Array, unit: str, fractions: bool) -> Array:
    """Mark the numbers whose unit is not that of a model's column, which may hold `fractions`."""
    units = spelt(text).units
    money = mask(pc.match_substring_regex(units, f"^({MONEY})$")) & (not unit)
    own = _among(pc.utf8_lower(units), "", unit.lower(), "%" * (fractions and not unit))
    return mask(pc.is_valid(units)) & ~money & ~own


def codes(missing: Iterable[str]) -> Array:
    """Return the values of the codes for a missing value that are numbers."""
    found = spelt(pa.array(list(missing), pa.string()))
    return found.values(".")[_among(found.units, "") & ~np.isnan(found.values("."))]


def _among(texts: pa.Array, *wanted: str) -> Array:
    return mask(pc.is_in(texts, pa.array(wanted)))


def _with_mark(digits: pa.Array, power: pa.Array, mark: str, other: str) -> Array:
    groups = "|".join(rf"[1-9]\d{{0,2}}([{between}]\d{{3}})+" for between in (other, " ", "'"))
    lakhs = r"|[1-9]\d?(,\d\d)+,\d{3}" * (other == ",")
    whole = pc.if_else(pc.equal(power, ""), digits, pc.replace_substring(digits, other, "?"))
    valid = pc.match_substring_regex(whole, rf"^((\d*|{groups}{lakhs})([{mark}]\d*)?|(?i:inf.*))$")
    bare = pc.replace_substring(pc.replace_substring_regex(whole, f"[{other} ']", ""), mark, ".")
    number = pc.if_else(valid, pc.binary_join_element_wise(bare, power, ""), None)
    number = pc.replace_substring_regex(number, r"(?i)^inf.*", "inf")
    return number.cast(pa.float64()).to_numpy(zero_copy_only=False)

"""One block of one column, as text and as labels."""

import re
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from unicodedata import category, normalize

import pyarrow as pa
import pyarrow.compute as pc

from ridgelab.errors import InputError, quoted
from ridgelab.numerics.rows import Array

GAP_WORD = (
    r"(?i)^(\?+|\.+|[-–—]+|#?n/?a|n\.a\.|<na>|na[nt]|null|none|missing|unknown|\\n"
    r"|#[a-z/0]+[!?]|err:\d+|: [a-z]{1,3})$"
)
"""What means a missing value among numbers or dates, whatever data.missing lists."""

AMOUNT_SIGNS = "%‰°∞"
MARK = rf"^[^\pL\pN\p{{Sc}}{AMOUNT_SIGNS}]+$"
"""So does a mark with no letter or digit, such as *** or :. Accountants write 0 as "$ -"."""

NUMERIC = re.compile(r"[-+−($€£¥\s]*[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?[-)%$€£\s]*")

STORED_NUMBER = "e0"
"""Ends a fraction that a spreadsheet stored as a number, whose point is thus beyond doubt."""


def mask(flags: pa.Array) -> Array:
    """Turn Arrow's booleans into NumPy's, with false for null."""
    return flags.fill_null(False).to_numpy(zero_copy_only=False)


def is_number(cell: str) -> bool:
    """Say whether a cell looks like a number, in any country's spelling."""
    return bool(NUMERIC.fullmatch(cell))


def is_mark(cell: str) -> bool:
    """Say whether a cell has no letter, no digit and no sign of an amount."""
    return bool(cell) and not any(
        character.isalnum() or character in AMOUNT_SIGNS or category(character) == "Sc"
        for character in cell
    )


def is_gap_word(cell: str) -> bool:
    """Say whether a cell is one of the usual ways to write a missing value."""
    return bool(re.match(GAP_WORD, cell))


def is_gap(cell: str) -> bool:
    """Say whether a cell would mean a missing value among numbers."""
    return is_gap_word(cell) or is_mark(cell)


def is_numeric(kind: pa.DataType) -> bool:
    """Say whether a type holds numbers."""
    return pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind)


def folded(label: str) -> str:
    """Return what two spellings of one category have in common."""
    if label.isascii() and label.isalnum():
        return label.lower()
    plain = normalize("NFKC", label).casefold().rstrip(".。,;\0")
    return " ".join(plain.split()) or label


def digest(label: str) -> str:
    """Return what stands for an ID in a model, which can then know it again without holding it."""
    return f"#{sha256(folded(label).encode()).hexdigest()[:12]}"


def as_shown(text: str) -> str:
    """Return a cell's text as its spreadsheet shows it."""
    digits = text.removesuffix(STORED_NUMBER)
    return digits if digits.replace(".", "").lstrip("-").isdecimal() else text


SECONDS = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}

LARGEST_EXACT = 2.0**53
"""A float holds every whole number up to this."""


def _as_text(raw: pa.Array) -> pa.Array:
    """Write cells of any type. A duration is its seconds as ISO 8601 has them, such as PT90S."""
    if not pa.types.is_duration(raw.type):
        return raw.cast(pa.string())
    ticks = raw.cast(pa.int64()).cast(pa.float64(), safe=False)
    seconds = pc.multiply(ticks, SECONDS[raw.type.unit])
    return pc.binary_join_element_wise("PT", seconds.cast(pa.string()), "S", "")


def _as_codes(raw: pa.Array, written: pa.Array) -> pa.Array:
    """Give a code all its digits, where a float has an exponent, and a duration only those."""
    if pa.types.is_dictionary(raw.type):
        raw = raw.dictionary_decode()
    if pa.types.is_duration(raw.type):
        return pc.utf8_slice_codeunits(written, len("PT"), -len("S"))
    if raw.type != pa.float64():
        return written
    is_whole = pc.and_(pc.equal(raw, pc.floor(raw)), pc.less(pc.abs(raw), LARGEST_EXACT))
    digits = pc.if_else(is_whole, raw, None).cast(pa.int64()).cast(pa.string())
    return pc.coalesce(digits, written)


@dataclass(frozen=True)
class Cells:
    """Some cells of the column `name`."""

    name: str
    raw: pa.Array

    rows: Array | None
    """The number of each one's data row, if they have rows."""

    missing: pa.Array
    """The texts that mean no value."""

    @cached_property
    def written(self) -> pa.Array:
        """The cells as text, without spaces around it."""
        try:
            text = pc.utf8_trim_whitespace(_as_text(self.raw))
        except pa.ArrowException:
            raise InputError(
                f"Column {self.name!r} holds {self.raw.type}, not numbers or text."
            ) from None
        if pa.types.is_floating(self.raw.type):
            return pc.if_else(pc.is_nan(self.raw), None, text)
        return text

    @cached_property
    def text(self) -> pa.Array:
        """The cells with missing ones null."""
        return pc.if_else(pc.is_in(self.written, self.missing), None, self.written)

    @cached_property
    def present(self) -> Array:
        """Marks the cells that should hold a number or a date."""
        return mask(self.text.is_valid()) & ~self.like(f"{GAP_WORD}|{MARK}")

    def like(self, pattern: str) -> Array:
        """Mark the cells in which a regular expression is found."""
        return mask(pc.match_substring_regex(self.text, pattern))

    def shown(self, index: int) -> str:
        """Return one cell as the user sees it."""
        return as_shown(self.written[index].as_py() or "")

    def quote(self, marked: Array) -> str:
        """Say where the first of the marked cells is, and what it holds."""
        index = int(marked.argmax())
        where = "" if self.rows is None else f" in data row {self.rows[index]}"
        return f"Column {self.name!r} has {quoted(self.shown(index))}{where}"

    def labels(self) -> pa.DictionaryArray:
        """Return the text, with booleans and codes spelt alike whichever program wrote them."""
        encoded = pc.dictionary_encode(_as_codes(self.raw, self.written))
        text = pc.utf8_normalize(encoded.dictionary, "NFC")
        padded_number = rf"^(-?\d+)\.0$|^(-?\d+\.\d+){STORED_NUMBER}$"
        text = pc.replace_substring_regex(text, padded_number, r"\1\2")
        lower = pc.utf8_lower(text)
        text = pc.if_else(pc.is_in(lower, pa.array(["true", "false"])), lower, text)
        absent = pc.or_(pc.is_in(text, self.missing), pc.is_in(encoded.dictionary, self.missing))
        return pc.dictionary_encode(pc.if_else(absent, None, text).take(encoded.indices))

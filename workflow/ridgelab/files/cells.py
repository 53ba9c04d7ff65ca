"""One block of one column, as text and as labels."""

import re
from dataclasses import dataclass
from functools import cached_property
from unicodedata import normalize

import pyarrow as pa
import pyarrow.compute as pc

from ridgelab.errors import InputError, quoted
from ridgelab.numerics.rows import Array

GAP = (
    r"(?i)^(\?+|\.+|[-–—]+|#?n/?a|n\.a\.|<na>|na[nt]|null|none|missing|unknown|\\n"
    r"|#[a-z/0]+[!?]|err:\d+)$"
)
"""What means a missing value among numbers or dates, whatever data.missing lists."""
NUMERIC = re.compile(r"[-+−($€£¥\s]*[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?[-)%$€£\s]*")
STORED_NUMBER = "e0"
"""Ends a fraction that a spreadsheet stored as a number, whose point is thus beyond doubt."""


def mask(flags: pa.Array) -> Array:
    return flags.fill_null(False).to_numpy(zero_copy_only=False)


def is_number(cell: str) -> bool:
    return bool(NUMERIC.fullmatch(cell))


def is_numeric(kind: pa.DataType) -> bool:
    return pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind)


def folded(label: str) -> str:
    """Return what two spellings of one category have in common."""
    return " ".join(normalize("NFKC", label).casefold().rstrip(".。,;\0").split()) or label


@dataclass(frozen=True)
class Cells:
    """Cells of the column `name`, in the data rows `rows`. `missing` texts mean no value."""

    name: str
    raw: pa.Array
    rows: Array
    missing: pa.Array

    @cached_property
    def written(self) -> pa.Array:
        try:
            text = pc.utf8_trim_whitespace(self.raw.cast(pa.string()))
        except pa.ArrowException:
            raise InputError(
                f"Column {self.name!r} holds {self.raw.type}, not numbers or text."
            ) from None
        return (
            pc.if_else(pc.is_nan(self.raw), None, text)
            if pa.types.is_floating(self.raw.type)
            else text
        )

    @cached_property
    def text(self) -> pa.Array:
        """The cells with missing ones null."""
        return pc.if_else(pc.is_in(self.written, self.missing), None, self.written)

    @cached_property
    def present(self) -> Array:
        """The cells that should hold a number or a date."""
        return mask(self.text.is_valid()) & ~self.like(GAP)

    def like(self, pattern: str) -> Array:
        return mask(pc.match_substring_regex(self.text, pattern))

    def shown(self, index: int) -> str:
        text = self.written[index].as_py() or ""
        return (
            text.removesuffix(STORED_NUMBER)
            if text[:-2].replace(".", "").lstrip("-").isdecimal()
            else text
        )

    def quote(self, marked: Array) -> str:
        """Say where the first of the marked cells is, and what it holds."""
        index = int(marked.argmax())
        return (
            f"Column {self.name!r} has {quoted(self.shown(index))} in data row {self.rows[index]}"
        )

    def labels(self) -> pa.DictionaryArray:
        """Return the text, with booleans and codes spelt alike whichever program wrote them."""
        encoded = pc.dictionary_encode(self.written)
        text = pc.utf8_normalize(encoded.dictionary, "NFC")
        text = pc.replace_substring_regex(
            text, rf"^(-?\d+)\.0$|^(-?\d+\.\d+){STORED_NUMBER}$", r"\1\2"
        )
        lower = pc.utf8_lower(text)
        text = pc.if_else(pc.is_in(lower, pa.array(["true", "false"])), lower, text)
        absent = pc.or_(pc.is_in(text, self.missing), pc.is_in(encoded.dictionary, self.missing))
        return pc.dictionary_encode(pc.if_else(absent, None, text).take(encoded.indices))

"""The texts and numbers that data.missing lists, for every column or, as age=99, for one."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgelab.files import numbers
from ridgelab.files.cells import mask
from ridgelab.files.headers import loosely
from ridgelab.numerics.rows import Array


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
        found = numbers.spelt(pa.array(list(self.entries), pa.string()))
        values = found.values(".")
        return values[mask(pc.equal(found.units, "")) & ~np.isnan(values)]

    def without(self, texts: Iterable[str]) -> "Missing":
        """Return the same, with some texts as ordinary values."""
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

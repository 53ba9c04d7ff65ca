"""Turn blocks of cells into a matrix of values, once it is settled how each column is read."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from ridgelab.data.parsing.column_types import CATEGORY, NUMBER, Reading, as_missing
from ridgelab.files import numbers
from ridgelab.files.cells import Cells
from ridgelab.files.table import Block
from ridgelab.numerics.rows import Array

LEVELS = {"NA", "N/A", "n/a"}
"""In a text column these are categories, such as "has no pool", though data.missing lists them."""
MOST_LABELS = 200_000
"""A predictor with more different texts than this is taken for an ID."""


@dataclass(frozen=True)
class Converter:
    """The lists hold places of columns. `beside` has those of the weight, exposure and split.

    A category's code is its place in `labels`, which grow as new texts are met.
    """

    names: list[str]
    readings: list[Reading]
    predictors: list[int]
    targets: list[int]
    beside: tuple[int | None, int | None, int | None]
    missing: list[str]
    labels: dict[int, dict[str, int]] = field(default_factory=dict)

    @cached_property
    def needed(self) -> list[int]:
        """A row that lacks one of these cannot be used."""
        return [place for place in (*self.targets, *self.beside) if place is not None]

    @cached_property
    def slots(self) -> dict[int, int]:
        """Each place's row in the matrix."""
        every = enumerate([*self.predictors, *self.targets, *self.beside])
        return {place: slot for slot, place in every if place is not None}

    def values(self, block: Block) -> Array:
        """Return a row for each predictor and target, and three for `beside`, by default 1."""
        values = np.empty((len(self.predictors) + len(self.targets) + 3, len(block.rows)))
        values[-3:] = 1
        for place, slot in self.slots.items():
            values[slot] = self._column(place, block)
        return values

    def usable(self, values: Array) -> Array:
        return ~np.isnan(values[len(self.predictors) :]).any(axis=0) & (values[-3] > 0)

    def cells(self, place: int, block: Block) -> Cells:
        """Whether NA is a level of a predictor is left to the step that prepares the design."""
        levels = self.readings[place].kind == CATEGORY and place not in self.needed
        return Cells(self.names[place], block.cells[place], block.rows, self._missing[levels])

    @cached_property
    def _missing(self) -> tuple[pa.Array, pa.Array]:
        return as_missing(self.missing), as_missing(set(self.missing) - LEVELS)

    @cached_property
    def _codes(self) -> Array:
        return numbers.codes(self.missing)

    def _column(self, place: int, block: Block) -> Array:
        reading, is_key = self.readings[place], place == self.beside[2]
        if reading.kind != CATEGORY:
            raw = block.cells[place]
            if reading.kind == NUMBER and raw.type == pa.float64() and not len(self._codes):
                return raw.to_numpy(zero_copy_only=False)
            return reading.values(self.cells(place, block), self._codes, utc=is_key)
        if len(known := self.labels.setdefault(place, {})) > MOST_LABELS and not is_key:
            return np.full(len(block.rows), np.nan)
        encoded = self.cells(place, block).labels()
        codes = [known.setdefault(label, len(known)) for label in encoded.dictionary.to_pylist()]
        return np.array([*codes, np.nan])[encoded.indices.fill_null(-1).to_numpy()]

"""A category of very many levels, or numbers that are only codes."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ridgelab.design.terms.term import Term, Values
from ridgelab.numerics.rows import Array


@dataclass(frozen=True, kw_only=True)
class ManyLevels(Term):
    """A sparse dummy for every level. A new level, or a gap, gets the average of the levels."""

    kind = "many_levels"
    is_sparse = True
    penalty_step = 0.4

    standardized: bool = False
    levels: list[str]

    codes: list[float] | None = None
    """If the column holds numbers, those of the levels, rising."""

    @property
    def features(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.levels]

    @property
    def width(self) -> int:
        return len(self.levels)

    @property
    def labels(self) -> list[str]:
        return self.levels

    def encode(self, values: Values) -> Array:
        own = values[self.columns[0]]
        if self.codes is not None:
            codes = np.array(self.codes)
            places = codes.searchsorted(own).clip(max=len(codes) - 1)
            own = np.where(codes[places] == own, places, -1)
        is_known = own >= 0
        entries = np.ones(is_known.sum()), own[is_known].astype(np.int32)
        starts = np.append(0, is_known.cumsum()).astype(np.int32)
        return sparse.csc_array((*entries, starts), (self.width, len(own)))

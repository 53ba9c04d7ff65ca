"""The training rows on which terms are chosen: all of them, or as many as memory bounds allow."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ridgelab.design.dataset import Dataset
from ridgelab.numerics.folds import Folds, merged_folds, splits
from ridgelab.numerics.rows import Array

MOST_ROWS = 50_000
FOLDS = 5
"""More rows hardly change which terms are chosen, and each further fold costs a fit."""

ENOUGH_HELD_OUT = 3000
"""Once so many rows are held out, further folds would add little to a comparison."""


@dataclass(frozen=True)
class RowSample:
    """Some training rows, sorted by their folds, which are merged into at most FOLDS."""

    values: list[Array]
    """The values of each of the design's columns."""

    targets: Array
    """A row for each target, as it is fitted."""

    weights: Array
    offsets: Array
    units: Array
    parts: Array

    ordered: bool
    """Whether a fold is predicted from the earlier ones alone."""

    @classmethod
    def of(cls, data: Dataset) -> "RowSample":
        """Draw the rows in one pass. The same are drawn however the table is cut into blocks."""
        design = data.design
        drawn = data.drawn(MOST_ROWS)
        stored = data.stored_where(drawn)
        places = np.flatnonzero(drawn)
        if data.units.are_copies:
            stored, places = _without_copies(data, stored, places)
        parts = merged_folds(data.parts[places], FOLDS)
        order = np.argsort(parts, kind="stable")
        stored = stored.take(order, axis=1)
        places = places[order]
        return cls(
            values=design.values(stored, tested=np.zeros(len(places), bool)),
            targets=design.outcome.encoded(design.stored_targets(stored)),
            weights=stored[-1],
            offsets=data.units.offsets(places),
            units=data.units.of(places),
            parts=parts[order],
            ordered=data.units.ordered,
        )

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def slices(self) -> list[slice]:
        """Each fold's rows."""
        edges = np.append(0, np.bincount(self.parts).cumsum())
        return [slice(start, stop) for start, stop in pairwise(edges)]

    @property
    def folds(self) -> Folds:
        """All the folds."""
        return tuple(range(len(self.slices)))

    @cached_property
    def tested_folds(self) -> dict[int, Folds]:
        """The folds on which models are compared, each with the folds that predict it.

        In time order they are the later half, since the others have too few rows before them.
        """
        count = len(self.folds)
        rows = len(self)
        if len(self.targets) == 1:  # of a rare class or count, the usual rows say little
            rows = min(rows, 2 * int((self.targets != np.median(self.targets)).sum()) + 1)
        needed = count - count // 2 if self.ordered else -(-ENOUGH_HELD_OUT * count // rows)
        return dict(list(splits(self.folds, self.ordered))[-needed:])

    @cached_property
    def tested(self) -> Array:
        """The positions of those folds' rows."""
        return np.flatnonzero(np.isin(self.parts, list(self.tested_folds)))


def _without_copies(data: Dataset, stored: Array, places: Array) -> tuple[Array, Array]:
    """Join equal rows into one of their total weight, so that they count as evidence only once."""
    keys = [data.units.of(places), data.parts[places], data.units.offsets(places)]
    keys += list(data.design.stored_targets(stored))
    _, firsts, codes = np.unique(keys, axis=1, return_index=True, return_inverse=True)
    joined = stored.take(firsts, axis=1)
    joined[-1] = np.bincount(codes, stored[-1])
    return joined, places[firsts]

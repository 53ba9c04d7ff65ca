"""The rows of a table's shards, as one table. Parquet is read where it lies; the rest is copied."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from ridgelab.numerics.rows import Array


class Rereader(ABC):
    """Reads a shard's matrices from its own file again. The step that first read it makes one."""

    stored_with_class: ClassVar[bool] = True

    @abstractmethod
    def __iter__(self) -> Iterator[Array]: ...


@dataclass(frozen=True)
class Piece:
    """One shard of a table."""

    count: int
    """The number of its rows that are stored."""

    in_place: Rereader | None = None
    """How to read it again, if the cache holds no copy."""

    offset: int = 0
    """How much higher its rows' numbers are in the whole table."""

    slots: Array | None = None
    """Its own slot for each of the table's, or -1 where its column is empty."""

    codes: dict[int, Array] = field(default_factory=dict)
    """The table's code for each of its own codes of labels, by the table's slot."""

    def aligned(self, matrix: Array) -> Array:
        """Turn one of its own matrices into one with the table's slots and codes."""
        if self.slots is None:
            return matrix
        matrix = matrix[self.slots]
        matrix[self.slots < 0] = np.nan
        for slot, codes in self.codes.items():
            own_codes = np.nan_to_num(matrix[slot], nan=-1).astype(int)
            matrix[slot] = np.append(codes, np.nan)[own_codes]
        return matrix


@dataclass(frozen=True)
class Stored:
    """The matrices of some pieces. `copies` has those of the pieces that are not read in place."""

    copies: Iterable[Array]
    pieces: tuple[Piece, ...]

    def __iter__(self) -> Iterator[Array]:
        copies = iter(self.copies)
        for piece in self.pieces:
            if piece.count:
                matrices = piece.in_place or _next_rows(copies, piece.count)
                yield from map(piece.aligned, matrices)
        # With no pieces these are all the rows. Otherwise, this checks the end of the cache file.
        yield from copies


def _next_rows(copies: Iterator[Array], count: int) -> Iterator[Array]:
    """Take matrices until they hold so many rows."""
    for matrix in copies:
        yield matrix
        count -= matrix.shape[1]
        if not count:
            return

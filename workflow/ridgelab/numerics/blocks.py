"""How much of a table is held at once, and how large one may be."""

from collections.abc import Iterable, Iterator

import numpy as np

from ridgelab.errors import InputError
from ridgelab.numerics.rows import Array
from ridgelab.vocabulary import setting

MAX_FEATURES = 1_000_000
MAX_TARGETS = 1000

NARROW = 5000
"""A table may have more than this many rows, or features, but not both."""

UNUSED = -2
"""The part of a stored row that is neither fitted nor tested."""


def block_rows(width: int) -> int:
    """Return how many rows to hold at once: about 16 MB, but enough to keep a QR efficient."""
    least = 4096 if width <= NARROW + MAX_TARGETS else 32
    return min(max(2_000_000 // width, least), 100_000)


def in_blocks(matrices: Iterable[Array], width: int) -> Iterator[Array]:
    """Cut matrices, which have a column for each of a table's rows, into blocks."""
    step = block_rows(width)
    for matrix in matrices:
        yield from np.split(matrix, range(step, matrix.shape[1], step), axis=1)


def with_parts(matrices: Iterable[Array], parts: Array) -> Iterator[tuple[Array, Array]]:
    """Pair each of those blocks with the parts of its rows."""
    start = 0
    for matrix in matrices:
        yield matrix, parts[start : start + matrix.shape[1]]
        start += matrix.shape[1]


def require_size(rows: int, features: int) -> None:
    """Refuse a table that is too large to fit."""
    if features > MAX_FEATURES:
        raise InputError(
            f"The table has {features:,} features; the limit is {MAX_FEATURES:,}. "
            f"List some columns in {setting('data.drop')}."
        )
    if min(rows, features) > NARROW:
        raise InputError(
            f"The table has {features:,} features and over {NARROW:,} rows; the limit is "
            f"{NARROW:,} of one or the other. List some columns in {setting('data.drop')}."
        )

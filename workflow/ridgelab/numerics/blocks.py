"""How much of a table is held at once, and how large one may be."""

from collections.abc import Iterable, Iterator

import numpy as np

from ridgelab.errors import InputError
from ridgelab.numerics.rows import Array
from ridgelab.vocabulary import setting

MAX_FEATURES = 1_000_000
MAX_TARGETS = 1000

NARROW = 5000
"""With more than this many rows and features both, a table is fitted iteratively."""

MAX_VALUES = 250_000_000
"""An iterative fit holds its values in memory, except for the zeros of sparse features."""

MOST_MADE_DENSE = 20_000_000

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


def is_small(rows: int, features: int) -> bool:
    """Say whether a sparse matrix is best fitted as a dense one, with exact leave-one-out."""
    return min(rows, features) <= NARROW and rows * features <= MOST_MADE_DENSE


def require_features(features: int) -> None:
    """Refuse too many features."""
    if features > MAX_FEATURES:
        raise InputError(
            f"The table has {features:,} features; the limit is {MAX_FEATURES:,}. "
            f"List some columns in {setting('data.drop')}."
        )


def require_values(values: int) -> None:
    """Refuse more values than an iterative fit may hold."""
    if values > MAX_VALUES:
        raise InputError(
            f"The fit would hold at least {values:,} values in memory; the limit is "
            f"{MAX_VALUES:,}. Use fewer rows, or list some columns in {setting('data.drop')}."
        )


def require_size(rows: int, columns: int) -> None:
    """Refuse a dense table that is too large to fit."""
    require_features(columns)
    if min(rows, columns) > NARROW:
        require_values(rows * columns)


def require_spectrum(rows: int, features: int) -> None:
    """Refuse a matrix that is too large to decompose."""
    require_features(features)
    if min(rows, features) > NARROW:
        raise InputError(
            f"x has {features:,} features and {rows:,} rows; the limit for this function is "
            f"{NARROW:,} of one or the other. RidgeRegressor fits more."
        )

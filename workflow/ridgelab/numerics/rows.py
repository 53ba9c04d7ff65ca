"""Rows of a regression, as they stream through the numerics in blocks of a bounded size."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ridgelab.errors import InputError
from ridgelab.wording import setting

Array = NDArray[Any]

TEST = -1
"""The part of a test row. A training row's part is its cross-validation fold, from 0."""

LARGEST = 1e50
"""Values are squared twice on the way to a step size, and must still fit in float64."""


@dataclass(frozen=True)
class Rows:
    """A block of rows. `values` holds the features and then the targets, column by column.

    `places` says where each row stands among those that were stored.
    """

    values: Array
    weights: Array
    parts: Array
    places: Array | None = None

    def __len__(self) -> int:
        return len(self.values)

    def take(self, chosen: Array) -> Self:
        """Keep the rows where the mask `chosen` is true."""
        return self if chosen.all() else self._gather(np.flatnonzero(chosen))

    def within(self, rows: slice) -> Self:
        """Return a view of consecutive rows, without their places."""
        return type(self)(self.values[rows], self.weights[rows], self.parts[rows])

    def training(self) -> Self:
        """Leave out the test rows."""
        return self.take(self.parts != TEST)

    def by_part(self) -> Iterator[tuple[int, Self]]:
        """Yield each part's rows. Sorting passes over the block once, and not once for each."""
        is_sorted = (np.diff(self.parts) >= 0).all()
        rows = self if is_sorted else self._gather(self.parts.argsort(kind="stable"))
        starts = 1 + np.flatnonzero(np.diff(rows.parts))
        for start, end in pairwise([0, *starts, len(rows)] if len(rows) else []):
            yield int(rows.parts[start]), rows.within(slice(start, end))

    def _gather(self, rows: Array) -> Self:
        # This keeps each column contiguous, and the mode spares a check of every position.
        values = self.values.T.take(rows, axis=1, mode="clip").T
        places = None if self.places is None else self.places[rows]
        return type(self)(values, self.weights[rows], self.parts[rows], places)


def columns_where(matrix: Array, chosen: Array) -> Array:
    """Keep the columns where a mask is true. Indexing would leave each row scattered in memory."""
    return matrix if chosen.all() else matrix.compress(chosen, axis=1)


def stack(blocks: list[Rows]) -> Rows:
    """Join some blocks into one."""
    places = [block.places for block in blocks if block.places is not None]
    return Rows(
        np.concatenate([block.values for block in blocks]),
        np.concatenate([block.weights for block in blocks]),
        np.concatenate([block.parts for block in blocks]),
        np.concatenate(places) if places else None,
    )


@dataclass(frozen=True)
class Truth:
    """The weights and the noise level that generated a target."""

    weights: Array
    noise: float


Block = TypeVar("Block")
Result = TypeVar("Result")

FEWEST_THREADS = 2
MOST_THREADS = 8

_threads = ContextVar("threads", default=FEWEST_THREADS)


def overlapped(
    function: Callable[[Block], Result], blocks: Iterable[Block], threads: int | None = None
) -> Iterator[Result]:
    """Map a function over blocks, in threads and in order, so that sums round alike in every run.

    `Executor.map` would read every block into memory first.
    """
    threads = threads or _threads.get()
    blocks = iter(blocks)
    first = list(islice(blocks, 2))
    if len(first) < 2:  # a small table starts no thread
        yield from map(function, first)
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        pending.extend(pool.submit(function, first.pop(0)) for _ in range(2))
        for block in blocks:
            pending.append(pool.submit(function, block))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


@contextmanager
def with_threads(count: int) -> Iterator[None]:
    """Let `overlapped` use about so many threads, where it is not told how many."""
    token = _threads.set(min(max(count, FEWEST_THREADS), MOST_THREADS))
    try:
        yield
    finally:
        _threads.reset(token)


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

"""What reading a table found, before any row is set aside for testing."""

import math
from dataclasses import dataclass, field

import numpy as np

from ridgelab.errors import Note
from ridgelab.numerics.rows import Array, Truth
from ridgelab.numerics.sparse_rows import SparseRows
from ridgelab.reading.cells import is_gap
from ridgelab.reading.column import Key, Piece
from ridgelab.reading.columns.column_types import CATEGORY, Reading


@dataclass(frozen=True)
class Field:
    """A column of the file."""

    name: str
    reading: Reading
    role: str

    slot: int = -1
    """A predictor's row in the stored matrices."""

    labels: list[str] = field(default_factory=list)
    """A category's values are places in these."""

    declared: str = ""
    """What gave its kind, if its cells did not: "config" or "type"."""

    gaps: int = 0

    suspicion: str = ""
    """The code of a sign that a number is no measurement."""

    extent: tuple[float, float, float] = (0, 0, 0)
    """The column's least, mean and greatest value."""

    texts: dict[str, int] = field(default_factory=dict)
    """The count of each text, in a shard whose column the other shards may have read otherwise.

    If the reading is open, its values are places in these.
    """

    is_digested: bool = False
    """Whether its labels are IDs, and have been replaced by their digests."""

    @property
    def has_only_gaps(self) -> bool:
        """Whether it is a category of texts such as "none", which among numbers would be gaps."""
        return self.reading.kind == CATEGORY and all(map(is_gap, self.labels))

    @property
    def may_be_recoded(self) -> bool:
        """Whether it is a number or a date whose stored values the other shards may change."""
        return self.reading.kind != CATEGORY and bool(self.texts)


@dataclass(frozen=True)
class Holes:
    """Where some predictors have a gap or, if `labelled`, a level such as NA.

    `bits` has a packed row for each of `names`, over `count` stored rows from `start`.
    """

    start: int
    count: int
    names: list[str]
    bits: Array
    labelled: bool = False


@dataclass(frozen=True)
class Survey:
    """The columns and the rows of a file, of a shard, or of all the shards."""

    fields: list[Field]
    targets: list[str]

    rows: Array
    """The number that each stored row has in the file."""

    total: int
    """The file's rows of data."""

    unusable: int = 0
    """The rows that lack a target, a weight or a key."""

    totals: list[int] = field(default_factory=list)
    """The places of the stored rows that hold sums."""

    without_target: tuple[tuple[int, int], ...] = ()
    """The starts and stops of the stored rows that other shards showed to have no target."""

    key: Key | None = None
    notes: list[Note] = field(default_factory=list)
    truth: Truth | None = None
    operator: Array | None = None
    exposure: Array | None = None
    holes: list[Holes] = field(default_factory=list)
    pieces: tuple[Piece, ...] = ()

    matrix: SparseRows | None = None
    """The features, if the file is a sparse matrix."""

    separator: str = ""
    marks: str = ""
    """How a shard separates its cells, and the decimal marks that its numbers show."""

    @property
    def id(self) -> str | None:
        """The name of the column that is copied to predictions."""
        return next((each.name for each in self.fields if each.role == "ID"), None)


SAMPLE = 2_000_000
"""About how many values are kept, evenly over the rows."""

FEWEST_ROWS = 40


class Tally:
    """Each figure has one entry for each column."""

    def __init__(self, columns: int) -> None:
        self.rows = 0
        self.gaps = np.zeros(columns, int)
        self.total = np.zeros(columns)
        self.last = np.full(columns, np.nan)
        self._sampled = [np.empty((columns, 0))]
        self.stride = 1
        self.block_lows: list[Array] = []
        self.block_highs: list[Array] = []

    def add(self, values: Array) -> None:
        """Count a block, which has a row for each column."""
        columns, rows = values.shape
        totals = values.sum(axis=1)
        gappy = np.isnan(totals)
        if gappy.any():
            self.gaps[gappy] += np.isnan(values[gappy]).sum(axis=1)
            totals[gappy] = np.nansum(values[gappy], axis=1)
        self.total += totals
        self.block_lows.append(np.fmin.reduce(values, axis=1))
        self.block_highs.append(np.fmax.reduce(values, axis=1))

        most = max(SAMPLE // columns, FEWEST_ROWS)
        while math.ceil((self.rows + rows) / self.stride) > most:
            self._sampled = [self.sample[:, ::2]]
            self.stride *= 2
        first = -self.rows % self.stride
        self._sampled.append(values[:, first :: self.stride].copy())
        self.rows += rows
        self.last = values[:, -1].copy()

    @property
    def sample(self) -> Array:
        """The values of every `stride`-th row."""
        if len(self._sampled) > 1:
            self._sampled = [np.hstack(self._sampled)]
        return self._sampled[0]

    @property
    def low(self) -> Array:
        """The least values."""
        return np.fmin.reduce(self.block_lows)

    @property
    def high(self) -> Array:
        """The greatest values."""
        return np.fmax.reduce(self.block_highs)

    @property
    def mean(self) -> Array:
        """The means, which are 0 for a column of gaps."""
        return self.total / np.maximum(self.rows - self.gaps, 1)

    @property
    def is_whole(self) -> Array:
        """Whether the sample has only whole numbers."""
        return np.logical_not((np.floor(self.sample) < self.sample).any(axis=1))

    def sampled(self, column: int) -> Array:
        """Return one column's sample, without its gaps."""
        values = self.sample[column]
        return values[~np.isnan(values)]

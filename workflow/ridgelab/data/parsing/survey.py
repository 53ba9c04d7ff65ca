"""What reading a table found, before any row is set aside for testing."""

from dataclasses import dataclass, field

from ridgelab.data.parsing.column_types import CATEGORY, Reading
from ridgelab.data.pieces import Piece
from ridgelab.data.splits import Key
from ridgelab.files.cells import is_gap
from ridgelab.notes import Note
from ridgelab.numerics.rows import Array, Truth
from ridgelab.numerics.sparse.rows import SparseRows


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
    """Its least, mean and greatest value."""

    texts: dict[str, int] = field(default_factory=dict)
    """The count of each text, in a shard whose column the other shards may have read otherwise.

    If the reading is open, its values are places in these.
    """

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
    """Those that lack a target, a weight or a key."""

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

"""What reading a table found, before any row is set aside for testing."""

from dataclasses import dataclass, field

from ridgelab.data.parsing.column_types import Reading
from ridgelab.data.pieces import Piece
from ridgelab.data.splits import Key
from ridgelab.notes import Note
from ridgelab.numerics.rows import Array, Truth


@dataclass(frozen=True)
class Field:
    """A column of the file. A predictor's values are in the row `slot` of the stored matrices.

    A category's values are places in `labels`. `declared` says whether the config or the column's
    type gave its kind. `suspicion` is a sign that a number is no measurement, and `extent` has its
    least, mean and greatest value.
    """

    name: str
    reading: Reading
    role: str
    slot: int = -1
    labels: list[str] = field(default_factory=list)
    declared: str = ""
    gaps: int = 0
    suspicion: str = ""
    extent: tuple[float, float, float] = (0, 0, 0)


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
    """`rows` numbers the stored rows as in the file, which has `total`.

    `unusable` of those lack a target, a weight or a key. `totals` has the places of rows of sums.
    """

    fields: list[Field]
    targets: list[str]
    rows: Array
    total: int
    unusable: int
    totals: list[int]
    key: Key | None
    notes: list[Note]
    truth: Truth | None = None
    exposure: Array | None = None
    holes: list[Holes] = field(default_factory=list)
    pieces: tuple[Piece, ...] = ()
    without_target: tuple[tuple[int, int], ...] = ()

    @property
    def id(self) -> str | None:
        return next((each.name for each in self.fields if each.role == "ID"), None)

"""What reading leaves for a design: each column's meaning, and the shards that hold the rows.

A saved model keeps these, and applies them to new rows. Terms make features of the values.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from hashlib import sha256
from typing import Any, ClassVar

import numpy as np

from ridgelab.numerics.rows import Array

DAY = 86_400
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
PARTS = {
    "month": MONTHS,
    "weekday": ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
    "hour": [f"{hour:02}" for hour in range(24)],
}
DAYS_BEFORE = [0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335]
"""The days before each month of a leap year."""

PERIODS = {"day of year": 366.0, "time of day": 24.0}
"""The parts that are smooth seasons, and the values at which they start again."""


def date_part(name: str, values: Array) -> Array:
    """Return a trend in years, a time of day in hours, or each date's place in `PARTS[name]`."""
    if name in ("trend", "hours"):
        return 1970 + values / (365.2425 * DAY) if name == "trend" else values / 3600
    if name == "time of day":
        return values % DAY / 3600
    if name == "day of year":
        return _day_of_year(values)
    if name == "month":
        days = np.floor(np.nan_to_num(values) / DAY).astype(np.int64).astype("datetime64[D]")
        return np.where(
            np.isnan(values), np.nan, days.astype("datetime64[M]").astype(np.int64) % 12
        )
    return np.floor(values / DAY + 3) % 7 if name == "weekday" else np.floor(values / 3600) % 24


def _day_of_year(values: Array) -> Array:
    """Number the days from 1 as in a leap year, so that a holiday is the same day in every year."""
    days = np.floor(np.nan_to_num(values) / DAY).astype(np.int64).astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    before = np.array(DAYS_BEFORE)[months.astype(np.int64) % 12]
    return np.where(np.isnan(values), np.nan, before + (days - months).astype(np.int64) + 1)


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


FAR = 0.5
"""A value is far outside the training data if it is beyond their range by this share of it."""

AVERAGE = -1
"""The position of a level that has no effect of its own."""

MANY_LEVELS = 300
"""A category of more levels is always sparse, unless effects are linear."""


@dataclass(frozen=True, slots=True)
class Column:
    """A predictor, or one part of a date. Format 1 kept only its name and its levels."""

    name: str

    levels: list[str] | None = None
    """Those of a category. With linear effects, the first is the baseline."""

    part: str = ""
    """Which part of a date this is, such as its trend or its month."""

    mean: float | list[float] | None = None
    """What fills a gap: the training rows' mean or, for a category, each level's share."""

    indicator: bool = False
    """Whether gaps are common enough for a feature that marks them."""

    rare: tuple[str, ...] = ()
    """Levels that get the column's average effect in a row that was not fitted."""

    scaled: bool = True
    """Whether its features are standardised, if any are."""

    spelling: str = ""
    """How the training file wrote its numbers or its dates."""

    zone: str = ""
    """The time zone whose clock a date is read on, if the training rows showed one."""

    extent: tuple[float, float] | None = None
    """The least and the greatest value in the training rows."""

    unit: str = ""
    """What stood beside its numbers, such as "$"."""

    held: bool = False
    """Whether a value beyond `extent` counts as one at its end."""

    has_many_levels: bool = False
    """Whether its dummies are sparse, with no baseline."""

    is_text: bool = False
    """Whether its values are the texts themselves."""

    is_group: bool = False
    """Whether it names the groups that are scored as new ones. New rows need not have it."""

    is_digested: bool = False
    """Whether it holds IDs, of which its levels or its values are only the digests."""

    counts_time: bool = False
    """Whether it is a number, such as a year, that has a trend as a date does."""

    window: float = 1.0
    """A time's trend goes on as it ran over this last share of its range. With 0 it stays level."""

    @property
    def label(self) -> str:
        """The column's name, and which part of a date it is, if any."""
        return f"{self.name}:{self.part}" if self.part else self.name

    @property
    def is_category(self) -> bool:
        """Whether its cells are labels, and not numbers or dates."""
        return self.levels is not None and not self.part

    @property
    def has_very_many_levels(self) -> bool:
        """Whether it has too many to join a pair, or to be offered in a list."""
        return self.has_many_levels and len(self.levels or ()) > MANY_LEVELS

    @property
    def is_time(self) -> bool:
        """Whether new rows are expected beyond its range, where its trend goes on."""
        return self.counts_time or self.part == "trend"

    @property
    def is_plain(self) -> bool:
        """Whether it is a number, with no mark for gaps."""
        return self.levels is None and not (
            self.part or self.indicator or self.is_text or self.is_digested
        )

    @property
    def is_used(self) -> bool:
        """Whether it can tell rows apart, which a single level with no gaps cannot."""
        return self.levels is None or len(self.levels) > 1 or self.indicator

    def as_saved(self) -> dict[str, Any]:
        """Return the name and the levels, and whatever else is not the default."""
        saved = {"name": self.name, "levels": self.levels}
        for name, default in DEFAULTS.items():
            if getattr(self, name) != default:
                saved[name] = getattr(self, name)
        return saved

    def positions(self, labels: Sequence[str]) -> Array:
        """Return each label's position among the levels, or AVERAGE if it is none of them."""
        known = {level: place for place, level in enumerate(self.levels or ())}
        return np.array([known.get(label, AVERAGE) for label in labels], float)

    def for_new_rows(self, positions: Array) -> Array:
        """Give rare levels the average effect, since one row cannot tell an effect from noise."""
        is_rare = np.isin(positions, self.positions(self.rare))
        return np.where(is_rare, AVERAGE, positions)

    def values(self, stored: Array, positions: Array | None) -> Array:
        """Turn stored numbers, dates or codes into values. A gap is NaN.

        `positions` has the position of each of a category's codes, or the text of each code.
        """
        if self.is_text and positions is not None:
            return np.append(positions, "")[np.nan_to_num(stored, nan=-1).astype(int)]
        if self.part:
            stored = date_part(self.part, stored)
            positions = self.positions(PARTS[self.part]) if self.levels else None
        if positions is None:
            return _digests(stored) if self.is_digested else stored
        codes = np.nan_to_num(stored, nan=-1).astype(int)
        return np.append(positions, np.nan)[codes]


MEAN_DIGEST = 2.0**47


def _digests(numbers: Array) -> Array:
    """Replace each number by a whole one of 48 bits, from its hash. A gap stays a gap."""
    distinct, codes = np.unique(numbers + 0.0, return_inverse=True)
    hashes = (sha256(repr(number).encode()).digest()[:6] for number in distinct.tolist())
    digests = np.array([int.from_bytes(each) for each in hashes], float)
    return np.where(np.isnan(numbers), np.nan, digests[codes])


DEFAULTS = {each.name: each.default for each in fields(Column)}


@dataclass(frozen=True)
class Numbers:
    """Columns of numbers with no gap. An object for each of 100,000 would cost seconds.

    `figures` has a row for their means, and one each for their least and greatest values.
    """

    names: list[str]
    figures: Array | None = None

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Column]:
        return (Column(**saved) for saved in self.as_saved())

    def as_saved(self) -> list[dict[str, Any]]:
        """Return what `Column.as_saved` would for each."""
        if self.figures is None:
            return [{"name": name, "levels": None} for name in self.names]
        return [
            {"name": name, "levels": None, "mean": mean, "extent": (least, greatest)}
            for name, mean, least, greatest in zip(self.names, *self.figures.tolist(), strict=True)
        ]


@dataclass(frozen=True)
class Key:
    """The column that rows are split by. If it has `labels`, its `values` are their codes."""

    name: str
    labels: list[str] | None
    values: Array

    def ranks(self) -> Array:
        """Number each row's label in alphabetical order, which the order of rows cannot change."""
        return np.array(self.labels).argsort().argsort()[self.values.astype(int)]

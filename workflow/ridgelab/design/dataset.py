"""A data set in the cache, and the passes over its shards. Synthetic data is one too.

Many shards have a job each. A single table is one shard, which that step reads itself.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from ridgelab.design.design import Design
from ridgelab.design.linear_terms import linear_terms
from ridgelab.numerics import folds
from ridgelab.numerics.reduction import Reduction, reduce
from ridgelab.numerics.rows import (
    NARROW,
    TEST,
    UNUSED,
    Array,
    Rows,
    Truth,
    columns_where,
    in_blocks,
    stack,
    with_parts,
)
from ridgelab.numerics.spectrum import Spectrum
from ridgelab.reading.column import Column, Numbers, Piece, Stored
from ridgelab.regression.families.family import Family


@dataclass(frozen=True)
class Units:
    """What is known of each stored row, beside its values."""

    rows: Array = field(default_factory=lambda: np.empty(0, int))
    """Its number in the file. It is left empty where the numbers only count up."""

    codes: Array | None = None
    """Its group, its stretch of time or its original, if rows belong together."""

    are_copies: bool = False
    """Whether the codes join only the copies of a row, and were not named by the user."""

    ordered: bool = False
    """Whether the codes are stretches of time."""

    group: str | None = None
    """The name of the column of groups, if the codes are those."""

    exposure: Array | None = None

    @property
    def together(self) -> bool:
        """Whether some rows must be left out, and resampled, together."""
        return self.codes is not None

    @property
    def kind(self) -> str:
        """What keeps rows together: "time", "copies", "groups", or nothing."""
        if not self.together:
            return ""
        return "time" if self.ordered else "copies" if self.are_copies else "groups"

    def numbers(self, places: Array) -> Array:
        """Return the numbers by which a user finds some stored rows."""
        return self.rows[places].astype(int) if len(self.rows) else places + 1

    def of(self, places: Array) -> Array:
        """Return the unit that each of some stored rows is resampled with."""
        return places if self.codes is None else self.codes[places]

    def offsets(self, places: Array) -> Array:
        """Return what is added to the linear predictor of some stored rows."""
        if self.exposure is None:
            return np.zeros(len(places))
        return np.log(self.exposure[places])


class UnreadError(Exception):
    """A job has come to a point at which it would have to read all the shards."""


class _Unread:
    def __iter__(self) -> Iterator[Array]:
        raise UnreadError


@dataclass(frozen=True)
class Dataset:
    """The stored rows of a table, with what turns them into features."""

    rows: Iterable[Array]
    """Matrices with a row for each predictor, then for each target, then the weights."""

    parts: Array
    """Each stored row's fold, or TEST, or UNUSED."""

    design: Design
    units: Units = field(default_factory=Units)

    reduction: Reduction | None = None
    """A wide table is fitted in fewer columns, whose coefficients `expanded` turns back."""

    pieces: tuple[Piece, ...] = ()
    """The shards of a user's table."""

    start: int = 0
    """The place of the first row among all that were stored."""

    @classmethod
    def holding(cls, rows: Rows, truth: Truth | None = None) -> "Dataset":
        """Wrap rows that are already in memory."""
        columns = [Column(f"x{number}") for number in range(1, rows.values.shape[1])]
        design = Design(["y"], columns, linear_terms(columns), truth=truth)
        stored = np.vstack([rows.values.T, rows.weights])
        return cls([stored], rows.parts, design)

    def like(self, rows: Rows, targets: int | None = None) -> "Dataset":
        """Wrap some of this data's rows as they are fitted, with the first of their targets."""
        if targets is None:
            targets = len(self.design.targets) if self.family.is_joint else 1
        if self.reduction:
            columns: Numbers | list[Column] = Numbers([f"x{k}" for k in range(self.width)])
            free = {f"x{k}" for k in self.unpenalized}
            terms = [replace(term, standardized=False) for term in linear_terms(columns, free)]
        else:
            columns = self.design.columns
            terms = list(self.design.terms)
        outcome = replace(self.design.outcome, positive=(), members=(), log=False)
        design = Design(["y"] * targets, columns, terms, outcome, operator=self.design.operator)

        exposure = None if self.units.exposure is None else self.units.exposure[rows.places]
        units = Units(ordered=self.units.ordered, exposure=exposure)
        stored = np.vstack([rows.values.T[: self.width + targets], rows.weights])
        return Dataset([stored], rows.parts, design, units)

    def only(self, span: tuple[int, int]) -> "Dataset":
        """Return some consecutive shards. `rows` must already hold their copies alone."""
        first, last = span
        start = sum(piece.count for piece in self.pieces[:first])
        stop = sum(piece.count for piece in self.pieces[:last])
        pieces = self.pieces[first:last]
        return replace(self, parts=self.parts[start:stop], pieces=pieces, start=start)

    def unread(self) -> "Dataset":
        """Return the same table for a job that must not read it. Trying raises `UnreadError`."""
        pieces = tuple(Piece(piece.count) for piece in self.pieces)
        return replace(self, rows=_Unread(), pieces=pieces)

    @property
    def family(self) -> Family:
        """The family that the targets are fitted with."""
        return self.design.outcome.family

    @property
    def is_wide(self) -> bool:
        """Whether it has so many features that it is fitted through a reduction."""
        design = self.design
        return design.width > NARROW and not (design.is_tuned or design.is_sparse)

    @property
    def own_columns(self) -> list[Column]:
        """Its columns, unless they are so many that it is fitted as one bare matrix."""
        columns = self.design.columns
        is_bare = isinstance(columns, Numbers) or self.reduction or self.design.is_large
        return [] if is_bare else list(columns)

    @property
    def width(self) -> int:
        """The number of columns that stream with the rows, to be fitted."""
        if self.design.is_sparse:
            return 0
        return self.reduction.width if self.reduction else len(self.design.features)

    @property
    def unpenalized(self) -> Sequence[int]:
        """The places of the fitted columns that are not shrunk."""
        if self.design.is_sparse:
            return []
        places = np.flatnonzero(~self.design.penalized).tolist()
        return list(range(len(places))) if self.reduction else places

    def standardized(self, standardize: bool) -> Array:
        """Mark the fitted columns that are still to be standardised."""
        if self.reduction or self.design.is_sparse:
            return np.zeros(self.width, bool)
        return self.design.standardized & standardize

    def scale(self, spectrum: Spectrum) -> Array:
        """Return what each feature is divided by before it is fitted."""
        return self.reduction.scale if self.reduction else spectrum.scale

    def expanded(self, slopes: Array) -> Array:
        """Turn rows of fitted coefficients into those of the features."""
        return self.reduction.expanded(slopes, self.features()) if self.reduction else slopes

    def with_intercepts(self, values: Array) -> Array:
        """Turn rows of an intercept and fitted coefficients into those of the features."""
        if not self.reduction:
            return values
        slopes = self.expanded(values[:, 1:])
        centre = self.reduction.centre * (self.reduction.stretch > 0)
        return np.column_stack([values[:, 0] - slopes @ centre, slopes])

    def sums_of_squares(self, values: Array) -> Array:
        """Sum the squares of `with_intercepts` over its rows."""
        if self.reduction:
            return self.reduction.sums_of_squares(values, self.features())
        return np.einsum("ij,ij->j", values, values)

    def __iter__(self) -> Iterator[Rows]:
        """Stream the rows as they are fitted, in blocks."""
        return iter([self.reduction.rows]) if self.reduction else self.encoded()

    def features(self) -> list[Array]:
        """Return the blocks of the features alone, before any reduction."""
        return [block.values[:, : self.design.width] for block in self.encoded()]

    def features_and_targets(self) -> tuple[list[Array], Rows]:
        """Return all the blocks of `features`, and the same rows with the targets alone."""
        blocks = list(self.encoded())
        count = len(self.design.features)
        targets = stack([replace(block, values=block.values[:, count:]) for block in blocks])
        return [block.values[:, :count] for block in blocks], targets

    def encoded(self) -> Iterator[Rows]:
        """Stream the features and the targets, before any reduction."""
        for stored, parts, places in self.stored(
            1 if self.design.is_sparse else self.design.width + 1
        ):
            values = self.design.encoded(stored, tested=parts == TEST)
            yield Rows(values.T, stored[-1].copy(), parts, places)

    def stored(self, width: int) -> Iterator[tuple[Array, Array, Array]]:
        """Stream the stored matrices of the rows that are used, with their parts and places.

        A block has as many rows as suit that `width`.
        """
        start = self.start
        blocks = in_blocks(Stored(self.rows, self.pieces), width)
        for block, parts in with_parts(blocks, self.parts):
            places = start + np.arange(len(parts))
            start += len(parts)
            used = parts != UNUSED
            if used.all() and len(parts):
                yield block, parts, places
            elif used.any():
                yield columns_where(block, used), parts[used], places[used]

    def stored_where(self, is_wanted: Array) -> Array:
        """Return one stored matrix of the rows that a mask marks, of those that are used."""
        every = self.stored(self.design.stored_width)
        return np.hstack([columns_where(block, is_wanted[places]) for block, _, places in every])

    def values_where(self, is_wanted: Array) -> tuple[Array, list[Array]]:
        """Return the same matrix, and each column's values in it. Test rows count as new ones."""
        stored = self.stored_where(is_wanted)
        return stored, self.design.values(stored, tested=self.parts[is_wanted] == TEST)

    @cached_property
    def clocks(self) -> dict[str, Array]:
        """Each stored row's time by each column of times, under its name. A gap is NaN."""
        timed = {own.name: place for place, own in enumerate(self.own_columns) if own.is_time}
        clocks = {name: np.full(len(self.parts), np.nan) for name in timed}
        for stored, parts, places in self.stored(self.design.stored_width) if timed else ():
            values = self.design.values(stored, tested=parts == TEST)
            for name, place in timed.items():
                clocks[name][places] = values[place]
        return clocks

    def drawn(self, most: int, least_part: int = 0) -> Array:
        """Mark about so many of the training rows at random, or of all from some part on."""
        is_open = self.parts >= least_part
        return is_open & (np.random.RandomState(0).random(len(is_open)) < most / is_open.sum())


def reduction(data: Dataset, intercept: bool, standardize: bool) -> Reduction | None:
    """Rewrite a wide table in as many columns as it has rows. Any other needs no reduction."""
    if not data.is_wide:
        return None
    features, targets = data.features_and_targets()
    return reduce(features, targets, intercept, data.standardized(standardize), data.unpenalized)


Result = TypeVar("Result")
Span = tuple[int, int]
"""The first of some shards, and the one after the last."""

MOST_HELD = 20_000_000
FEWEST_STREAMED = 100_000
MOST_UNKNOWNS = 3000


def is_streamed(data: Dataset) -> bool:
    """Say whether a table is too tall for Newton's method to hold its rows, and narrow enough."""
    if data.design.is_sparse:
        return False
    rows = len(data.parts)
    predictors = len(data.design.targets)
    is_large = rows * (data.width + 10 * predictors) > MOST_HELD and rows >= FEWEST_STREAMED
    return is_large and data.width * predictors <= MOST_UNKNOWNS


def on_shard(data: Dataset, span: Span, make: Callable[[Dataset], Result]) -> Result | None:
    """Make a pass in the job of one shard, unless it has no rows or cannot be taken alone."""
    shard = data.only(span)
    is_dense = not (data.is_wide or data.design.is_sparse)
    is_separable = is_dense and (data.family.is_quadratic or is_streamed(data))
    with suppress(UnreadError):
        if is_separable and (shard.parts >= TEST).any():
            return make(shard)
    return None


def over_shards(
    data: Dataset, made: Sequence[Result | None], make: Callable[[Dataset], Result]
) -> list[Result]:
    """Return a pass's result for each shard: what their jobs have `made`, or that of the whole."""
    return [result for result in made if result is not None] or [make(data)]


def stride_for(data: Dataset, most: int | None) -> int:
    """Return k, such that one training row in k leaves at most so many."""
    training_rows = int((data.parts >= 0).sum())
    return -(-training_rows // most) if most else 1


def of_shard(data: Dataset, span: Span, most: int) -> Rows | None:
    """Keep one shard's share of the pool."""
    stride = stride_for(data, most)
    return on_shard(data, span, lambda shard: folds.thin(shard, stride, seed=span[0]))


def pool(data: Dataset, most: int | None, shards: Sequence[Rows | None] = ()) -> Rows:
    """Return about `most` training rows, with test rows at the same rate."""
    stride = stride_for(data, most)
    return stack(over_shards(data, shards, lambda whole: folds.thin(whole, stride)))

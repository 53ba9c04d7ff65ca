"""Make a table of columns that have types: those of Arrow, data frames and sparse matrices."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa

from ridgelab.errors import InputError
from ridgelab.numerics.rows import (
    LARGEST,
    NARROW,
    Array,
    block_rows,
    is_small,
    require_features,
    require_values,
)
from ridgelab.numerics.sparse_rows import SparseRows
from ridgelab.reading.table import Block, LazyCells, Table

Batch = tuple[int, Callable[[int], pa.Array]]
"""A number of rows, and a function from a column's place to its cells in them."""


def numbered(stem: str, count: int) -> list[str]:
    """Name columns y1, y2 and so on, or just y if there is one."""
    if count == 1:
        return [stem]
    return [f"{stem}{number + 1}" for number in range(count)]


def open_frame(first: pd.DataFrame, *others: pd.DataFrame) -> Table:
    """Give a user's data frames, side by side, as a Parquet file would give them."""
    if first.shape[1] <= NARROW and set(first.dtypes) == {np.dtype(float)}:
        names = list(map(str, first.columns.tolist()))
        table = _from_floats(first.to_numpy(), names, _record_batch(others))
    else:
        batch = _record_batch([first, *others])
        table = from_batches(batch.schema, lambda _: [(batch.num_rows, batch.column)])
    return replace(table, is_frame=True)


def _from_floats(matrix: Array, names: list[str], beside: pa.RecordBatch) -> Table:
    """Give a matrix and further columns. Taking each column out of it alone would be slow."""
    schema = pa.schema([*((name, pa.float64()) for name in names), *beside.schema])
    step = block_rows(len(schema) + 1)

    def column(start: int, place: int) -> pa.Array:
        if place < len(names):
            return pa.array(matrix[start : start + step, place], from_pandas=True)
        return beside.column(place - len(names)).slice(start, step)

    def batches(_: list[int]) -> Iterator[Batch]:
        for start in range(0, len(matrix), step):
            yield min(step, len(matrix) - start), partial(column, start)

    table = from_batches(schema, batches)

    def blocks(places: list[int]) -> Iterator[Block]:
        for block in table.blocks(places):
            yield replace(block, floats=matrix[block.rows[0] - 1 : block.rows[-1]].T)

    return replace(table, blocks=blocks)


def from_frame(frame: pd.DataFrame) -> Table:
    """Give the data frame that a library has read from a file."""
    return from_arrow(pa.Table.from_batches([_record_batch([frame])]))


def from_arrow(arrow: pa.Table) -> Table:
    """Give an Arrow table, a block at a time."""

    def batches(_: list[int]) -> Iterator[Batch]:
        for batch in arrow.to_batches(block_rows(arrow.num_columns + 1)):
            yield batch.num_rows, batch.column

    return from_batches(arrow.schema, batches)


def from_batches(
    schema: pa.Schema, batches: Callable[[list[int]], Iterable[Batch]], skipped: int = 0
) -> Table:
    """Give columns as pandas would, going by the metadata that it left in the schema.

    `batches` reads the columns at some places. `skipped` rows of the file come before its first.
    """
    names = schema.names
    metadata = schema.pandas_metadata or {}
    # A categorical of numbers comes back as plain numbers, and only the metadata tells.
    categoricals = {
        column.get("field_name", column.get("name"))
        for column in metadata.get("columns", [])
        if column.get("pandas_type") == "categorical"
    }
    index = metadata.get("index_columns", [])
    ranges = [level for level in index if isinstance(level, dict) and level.get("name")]

    def simplified(place: int, cells: pa.Array) -> pa.Array:
        if not pa.types.is_floating(cells.type):
            cells = _simplified(cells, schema.field(place).metadata or {})
        return cells.dictionary_encode() if names[place] in categoricals else cells

    def type_of(place: int, kind: pa.DataType) -> pa.DataType:
        if pa.types.is_floating(kind) and not categoricals:
            return kind  # which is quick for 100,000 columns
        return simplified(place, pa.nulls(0, kind)).type

    def block(first: int, count: int, column: Callable[[int], pa.Array]) -> Block:
        rows = first + np.arange(count)
        cells = LazyCells(lambda place: simplified(place, column(place)))
        for place, level in enumerate(ranges, len(names)):
            cells[place] = pa.array(level["start"] + level["step"] * rows)
        return Block(rows + 1, cells)

    def blocks(places: list[int]) -> Iterator[Block]:
        first = skipped
        for count, column in batches(places):
            if count:
                yield block(first, count, column)
            first += count

    types = [type_of(place, kind) for place, kind in enumerate(schema.types)]
    unnamed = [place for place, name in enumerate(names) if name.startswith("__index_level_")]
    return Table(
        header=[name.strip() for name in names] + [str(level["name"]) for level in ranges],
        blocks=blocks,
        types=types + [pa.int64()] * len(ranges),
        index=[place for place, name in enumerate(names) if name in index],
        row_names=[*unnamed, *range(len(names), len(names) + len(ranges))],
        skipped=skipped,
    )


def _record_batch(frames: Iterable[pd.DataFrame]) -> pa.RecordBatch:
    named = [item for frame in frames for item in frame.items()]
    return pa.record_batch(
        [_as_arrow(column) for _, column in named], [str(name) for name, _ in named]
    )


def _as_arrow(column: pd.Series) -> pa.Array:
    """Turn a column into an Arrow array. Mixed values become text, unless most are lists."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    try:
        cells = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        values = column.dropna()
        if 2 * sum(isinstance(value, list | dict) for value in values) > len(values):
            return pa.nulls(len(column), pa.list_(pa.null()))
        texts = column.astype(object).map(str, na_action="ignore")
        cells = pa.array(texts, pa.string(), from_pandas=True)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _simplified(cells: pa.Array, metadata: dict[bytes, bytes]) -> pa.Array:
    """Turn periods into their first days, and bins and UUIDs into text."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return pa.DictionaryArray.from_arrays(cells.indices, _simplified(cells.dictionary, {}))

    if kind == pa.string_view():  # as polars writes text
        return cells.cast(pa.large_string())

    extension = metadata.get(b"ARROW:extension:name", b"").decode()
    described = metadata.get(b"ARROW:extension:metadata", b"")
    if isinstance(kind, pa.BaseExtensionType):
        extension = kind.extension_name
        described = getattr(kind, "__arrow_ext_serialize__", bytes)()
        cells = cells.storage

    if extension == "pandas.period":
        ordinals = cells.fill_null(pd.NaT.value).to_numpy()
        periods = pd.PeriodIndex.from_ordinals(ordinals, freq=json.loads(described)["freq"])
        return pa.array(periods.to_timestamp())
    if extension == "pandas.interval":
        closed = json.loads(described)["closed"]
        bins = [ends and str(pd.Interval(**ends, closed=closed)) for ends in cells.to_pylist()]
        return pa.array(bins, pa.string())
    if cells.type == pa.binary(16):
        return pa.array([raw and str(UUID(bytes=raw)) for raw in cells.to_pylist()], pa.string())
    return cells


ROW = "(row of the matrix)"
"""The one predictor of a table whose features stay in its `matrix`."""

FEW_COLUMNS = 1000
"""A model with fewer is given its columns one by one."""


def checked_sparse(name: str, rows: SparseRows) -> SparseRows:
    """Refuse a matrix that is too large, or that has a value which cannot be fitted."""
    require_features(rows.width)
    require_values(len(rows.values))
    refused = np.flatnonzero(~(np.abs(rows.values) <= LARGEST))
    if len(refused):
        entry = refused[0]
        row = rows.starts.searchsorted(entry, "right")
        raise InputError(
            f"{name} holds {rows.values[entry]:g} in row {row:,} of column "
            f"x{rows.columns[entry] + rows.first}. A sparse matrix cannot have gaps, and its "
            f"values must be at most {LARGEST:g} in size."
        )
    return rows


def from_matrix(
    name: str,
    rows: SparseRows,
    y: Array,
    sought: Sequence[str] | None,
    beside: Mapping[str, Array] | None = None,
) -> Table:
    """Give a small matrix as ordinary columns, and keep a large one sparse.

    `sought` has the first columns of any model that is to predict it. Those that it lacks are 0.
    The columns `beside` it come after the targets.
    """
    count = rows.matrix.shape[0]
    targets = dict(zip(numbered("y", y.shape[1]), y.T, strict=True)) if y.size else {}
    targets |= beside or {}
    if len(sought) >= FEW_COLUMNS if sought is not None else not is_small(count, rows.width):
        table = from_arrow(pa.table({ROW: np.arange(count, dtype=float), **targets}))
        return replace(table, matrix=checked_sparse(name, rows))

    names = rows.names if sought is None else [each for each in sought if number_of(each) >= 0]
    chosen = aligned(rows, names)
    fields = [(each, pa.float64()) for each in names]
    fields += [(target, pa.array(values[:0]).type) for target, values in targets.items()]

    def cells(columns: list[Array], place: int) -> pa.Array:
        return pa.array(columns[place])

    def batches(_: list[int]) -> Iterator[Batch]:
        step = max(block_rows(len(fields) + 1), 5000)
        for start in range(0, count, step):
            some = slice(start, start + step)
            block = chosen.matrix[some].toarray()
            yield len(block), partial(cells, [*block.T, *(own[some] for own in targets.values())])

    return from_batches(pa.schema(fields), batches)


def number_of(name: str) -> int:
    """Return the number in a name such as x7, or -1."""
    return int(name[1:]) if re.fullmatch(r"x\d{1,9}", name) else -1


def aligned(rows: SparseRows, names: Sequence[str]) -> SparseRows:
    """Return the columns of those names. Any beyond the matrix are 0."""
    places = np.array([number_of(name) for name in names], int)
    if (places < 0).any():
        lacking = names[int(places.argmin())]
        raise InputError(
            f"The model needs the column {lacking!r}, and a matrix has x1, x2 and so on."
        )
    places -= rows.first
    places[(places < 0) | (places > rows.width)] = rows.width
    return SparseRows.of(replace(rows, width=rows.width + 1).matrix[:, places])

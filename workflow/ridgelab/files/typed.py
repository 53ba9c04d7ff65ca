"""Parquet, .npz and data frames, whose columns have types."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ridgelab.errors import InputError
from ridgelab.files.table import Block, Opened, as_format
from ridgelab.numerics.blocks import NARROW, block_rows, require_size
from ridgelab.numerics.rows import LARGEST, Array, Truth

Batches = Callable[[list[int]], Iterable[tuple[int, Callable[[int], pa.Array]]]]
"""Yields batches of some columns: the number of rows, and a function from a place to its cells."""
SECONDS = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
AT_ONCE = 500
"""Columns of a wide file that are read together. A reader for each of them takes memory."""


class _Lazy(dict[int, pa.Array]):
    def __init__(self, cells: Callable[[int], pa.Array]) -> None:
        self.cells = cells

    def __missing__(self, place: int) -> pa.Array:
        return self.cells(place)


@contextmanager
def open_parquet(path: Path, groups: tuple[int, int] | None = None) -> Iterator[Opened]:
    def by_rows(places: list[int]) -> Iterator[tuple[int, Callable[[int], pa.Array]]]:
        # Arrow selects columns by name, and takes a dot for a path into a nested one.
        by_name = len(set(names)) == len(names) and not any("." in name for name in names)
        places = sorted({p for p in places if p < len(names)} or {0})
        wanted = [names[place] for place in places] if by_name else None
        at = {place: k if by_name else place for k, place in enumerate(places)}
        with as_format(path.name, "Parquet"):
            for batch in parquet.iter_batches(block_rows(len(names) + 1), taken, wanted, False):
                yield batch.num_rows, lambda place, batch=batch: batch.column(at[place])  # type: ignore[misc]

    @lru_cache(maxsize=2)
    def some_columns(group: int) -> pa.Table:
        with as_format(path.name, "Parquet"):
            return parquet.read(names[group * AT_ONCE : (group + 1) * AT_ONCE], use_threads=False)

    def column(place: int) -> pa.Array:
        return some_columns(place // AT_ONCE).column(names[place]).combine_chunks()

    with pa.OSFile(str(path)) as file:
        with as_format(path.name, "Parquet"):
            parquet = pq.ParquetFile(
                file, buffer_size=1 << 16, pre_buffer=False, page_checksum_verification=True
            )
        names, rows = (schema := parquet.schema_arrow).names, parquet.metadata.num_rows
        wide = len(set(names)) == len(names) > NARROW and rows <= NARROW and not groups
        taken = range(*groups or [parquet.num_row_groups])
        skipped = sum(parquet.metadata.row_group(k).num_rows for k in range(taken.start))
        yield _opened(schema, (lambda _: [(rows, column)]) if wide else by_rows, skipped)


@contextmanager
def open_npz(path: Path) -> Iterator[Opened]:
    """The columns of X are x1, x2 and so on. Those of y are y, or y1, y2 and so on."""
    with as_format(path.name, "NumPy's .npz"), np.load(path) as arrays:
        if not {"X", "y"} <= set(held := arrays.files):
            raise InputError(f"{path.name} must hold the arrays X and y; it has {', '.join(held)}.")
        x, y = arrays["X"], arrays["y"]
        known = arrays.get("w_true")
    if x.ndim != 2 or y.ndim not in (1, 2) or len(x) != len(y):
        raise InputError(
            f"In {path.name}, X must be a matrix and y must have a value for each of its rows. "
            f"Their shapes are {x.shape} and {y.shape}."
        )
    y, p = y.reshape(len(y), -1), x.shape[1]
    require_size(len(x), p)
    with as_format(path.name, "NumPy's .npz"):
        kinds = [pa.array(array[:0].ravel()).type for array in (x, y)]
    fields = [(f"x{number + 1}", kinds[0]) for number in range(p)]
    fields += [(name, kinds[1]) for name in numbered("y", y.shape[1])]

    def cells(rows: slice, place: int) -> pa.Array:
        return pa.array(x[rows, place] if place < p else y[rows, place - p])

    def batches(_: list[int]) -> Iterator[tuple[int, Callable[[int], pa.Array]]]:
        step = NARROW if p > NARROW else block_rows(p + 1)
        for rows in (slice(start, start + step) for start in range(0, len(x), step)):
            yield len(x[rows]), partial(cells, rows)

    truth = None if known is None else _truth(path.name, x, y, known)
    yield replace(_opened(pa.schema(fields), batches), truth=truth)


def _truth(name: str, x: Array, y: Array, known: Array) -> Truth:
    real = all(array.dtype.kind in "biuf" for array in (x, y, known))
    if not (real and np.squeeze(known).ndim < 2 and known.size == x.shape[1] and y.shape[1] == 1):
        raise InputError(
            f"In {name}, w_true must have a real number for each of X's {x.shape[1]:,} columns, "
            f"and y must be one column. The shape of w_true is {known.shape}."
        )
    if not (np.abs(weights := known.ravel().astype(float)) <= LARGEST).all():
        raise InputError(f"In {name}, w_true must be finite, and at most {LARGEST:g} in size.")
    with np.errstate(all="ignore"):  # X and y are checked as they are read
        errors = np.ma.masked_invalid(y[:, 0] - x @ weights)
        return Truth(weights, float(np.sqrt(np.square(errors).mean())))


def numbered(stem: str, count: int) -> list[str]:
    return [f"{stem}{number + 1}" for number in range(count)] if count > 1 else [stem]


def open_frame(*frames: pd.DataFrame) -> Opened:
    """Give data frames' columns as a Parquet file would, side by side. Mixed values become text."""

    def cells(column: pd.Series) -> pa.Array:
        dense = column.sparse.to_dense() if isinstance(column.dtype, pd.SparseDtype) else column
        try:
            made = pa.array(dense, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            made = pa.array(
                dense.astype(object).map(str, na_action="ignore"), pa.string(), from_pandas=True
            )
        return made.combine_chunks() if isinstance(made, pa.ChunkedArray) else made

    names, columns = zip(*(item for frame in frames for item in frame.items()), strict=True)
    batch = pa.record_batch(list(map(cells, columns)), list(map(str, names)))
    return _opened(batch.schema, lambda _: [(batch.num_rows, batch.column)])


def _opened(schema: pa.Schema, batches: Batches, skipped: int = 0) -> Opened:
    """Give the columns as pandas would, going by the notes that it left in the schema."""
    pandas, names = schema.pandas_metadata or {}, schema.names
    # A categorical of numbers comes back as plain numbers, and only those notes tell.
    notes = [note for note in pandas.get("columns", []) if note.get("pandas_type") == "categorical"]
    coded = {note.get("field_name", note.get("name")) for note in notes}
    labels = pandas.get("index_columns", [])
    ranges = [label for label in labels if isinstance(label, dict) and label.get("name")]
    unnamed = [place for place, name in enumerate(names) if name.startswith("__index_level_")]

    def plain(place: int, cells: pa.Array) -> pa.Array:
        cells = _plain(schema.field(place), cells)
        return cells.dictionary_encode() if names[place] in coded else cells

    def block(rows: Array, column: Callable[[int], pa.Array]) -> Block:
        cells = _Lazy(lambda place: plain(place, column(place)))
        for place, label in enumerate(ranges, len(names)):
            cells[place] = pa.array(label["start"] + label["step"] * rows)
        return Block(rows + 1, cells)

    def blocks(places: list[int]) -> Iterator[Block]:
        first = skipped
        for count, column in batches(places):
            if count:
                yield block(first + np.arange(count), column)
            first += count

    types = [
        field.type
        if pa.types.is_floating(field.type) and not coded
        else plain(place, pa.nulls(0, field.type)).type
        for place, field in enumerate(schema)
    ]
    return Opened(
        [name.strip() for name in names] + [str(label["name"]) for label in ranges],
        blocks,
        types + [pa.int64()] * len(ranges),
        index=[place for place, name in enumerate(names) if name in labels],
        row_names=[*unnamed, *range(len(names), len(names) + len(ranges))],
        skipped=skipped,
    )


def _plain(field: pa.Field, cells: Any) -> pa.Array:
    """Turn periods into their first days, and durations into seconds."""
    kind, notes = cells.type, field.metadata or {}
    if isinstance(kind, pa.BaseExtensionType):
        name, cells = kind.extension_name.encode(), cells.storage
        described = getattr(kind, "__arrow_ext_serialize__", bytes)()
    else:
        name, described = notes.get(b"ARROW:extension:name"), notes.get(b"ARROW:extension:metadata")
    if name == b"pandas.period":
        ordinals = cells.fill_null(pd.NaT.value).to_numpy()
        periods = pd.PeriodIndex.from_ordinals(ordinals, freq=json.loads(described)["freq"])
        return pa.array(periods.to_timestamp())
    if pa.types.is_duration(kind):
        return pc.multiply(
            cells.cast(pa.int64()).cast(pa.float64(), safe=False), SECONDS[kind.unit]
        )
    return cells

"""Parquet, read by Arrow a block at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ridgelab.numerics.rows import NARROW, block_rows
from ridgelab.reading.source import SourceFile
from ridgelab.reading.table import Request, Table, as_format
from ridgelab.reading.typed import Batch, from_batches

SUFFIXES = (
    ".parquet",
    ".parq",
    ".pq",
    ".pqt",
    ".parquet.gzip",
    ".parquet.gz",
    ".parquet.snappy",
    ".parquet.zst",
    ".parquet.zstd",
)
"""The longer ones name the compression within the file."""

AT_ONCE = 500
"""Columns of a wide file that are read together. A reader for each of them takes memory."""


@contextmanager
def open_table(source: SourceFile, _: Request) -> Iterator[Table]:
    """Open a file, or the row groups of it that make a shard."""
    with open_groups(source.path, source.groups) as table:
        yield table


@contextmanager
def open_groups(path: Path, groups: tuple[int, int] | None) -> Iterator[Table]:
    """Open the row groups from one up to another, or all of them."""
    with pa.OSFile(str(path)) as file:
        with as_format(path.name, "Parquet"):
            parquet = pq.ParquetFile(
                file, buffer_size=1 << 12, pre_buffer=False, page_checksum_verification=True
            )
        schema = parquet.schema_arrow
        names = schema.names
        footer = parquet.metadata
        if len(set(names)) == len(names) > NARROW >= footer.num_rows and not groups:
            whole = (footer.num_rows, _by_columns(parquet, names, path.name))
            yield from_batches(schema, lambda _: [whole])
            return

        taken = range(*groups) if groups else range(footer.num_row_groups)
        yield from_batches(
            schema,
            lambda places: _by_rows(parquet, names, path.name, taken, places),
            skipped=sum(footer.row_group(group).num_rows for group in range(taken.start)),
        )


def _by_rows(
    parquet: pq.ParquetFile, names: list[str], file: str, groups: range, places: list[int]
) -> Iterator[Batch]:
    places = sorted({place for place in places if place < len(names)} or {0})
    wanted: list[str] | None = [names[place] for place in places]
    in_batch = {place: position for position, place in enumerate(places)}
    # Arrow selects columns by name, and takes a dot for a path into a nested one.
    if len(set(names)) < len(names) or any("." in name for name in names):
        wanted = None
        in_batch = {place: place for place in places}

    def by_place(batch: pa.RecordBatch) -> Batch:
        return batch.num_rows, lambda place: batch.column(in_batch[place])

    with as_format(file, "Parquet"):
        batches = parquet.iter_batches(
            batch_size=block_rows(len(names) + 1),
            row_groups=groups,
            columns=wanted,
            use_threads=False,
        )
        yield from map(by_place, batches)


def _by_columns(parquet: pq.ParquetFile, names: list[str], file: str) -> Callable[[int], pa.Array]:
    """Return a function that reads one whole column of a wide file."""

    @lru_cache(maxsize=2)
    def neighbours(first: int) -> pa.Table:
        with as_format(file, "Parquet"):
            return parquet.read(names[first : first + AT_ONCE], use_threads=False)

    def column(place: int) -> pa.Array:
        return neighbours(place - place % AT_ONCE).column(names[place]).combine_chunks()

    return column

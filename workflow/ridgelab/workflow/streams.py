"""A table of numbers that may be larger than memory, as Parquet with a row group for each block."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ridgelab.workflow.atomic import replacing
from ridgelab.workflow.entries import discarding_if_damaged, identity

NamedBlock = tuple[list[str], np.ndarray]
"""The names of a table's columns, and a matrix that has a row for each of them."""

MOST_COLUMNS = 1000
"""A wider table is stored as `row`, `column` and `value`. Parquet describes every column anew for
each block, which would take longer to read than the values."""

MOST_HELD = 500_000_000
"""The latest such table stays in memory, up to so many bytes, since dozens of jobs read it all."""

STAMP = b"ridgelab.cache"
HEIGHT = b"ridgelab.columns"


def write_stream(path: Path, blocks: Iterable[NamedBlock]) -> None:
    """Write blocks one at a time, and uncompressed, since measured values hardly compress."""
    remaining = iter(blocks)
    names, first = next(remaining, (["value"], np.empty((1, 0))))
    is_long = len(names) > MOST_COLUMNS
    as_table = _long if is_long else _wide
    with (
        replacing(path) as scratch,
        pa.OSFile(str(scratch), "wb") as sink,
        pq.ParquetWriter(
            sink,
            as_table(names, first[:, :0], 0).schema,
            compression="none",
            write_page_checksum=True,
            use_dictionary=["row", "column"] if is_long else False,
            dictionary_pagesize_limit=1 << 30,
            write_statistics=False,
            store_schema=False,
        ) as parquet,
    ):
        rows = 0
        for _, matrix in chain([(names, first)], remaining):
            if matrix.size:
                parquet.write_table(as_table(names, matrix, rows), row_group_size=matrix.size)
                rows += matrix.shape[1]
        stamp = _stamp(path, len(names), rows)
        parquet.add_key_value_metadata({STAMP: stamp, HEIGHT: str(len(names))})


def _wide(names: list[str], matrix: np.ndarray, _start: int) -> pa.Table:
    schema = pa.schema([pa.field(name, pa.float64(), nullable=False) for name in names])
    return pa.Table.from_arrays(list(matrix), schema=schema)


def _long(names: list[str], matrix: np.ndarray, start: int) -> pa.Table:
    columns, rows = np.indices(matrix.shape, dtype=np.int32).reshape(2, -1)
    arrays = {
        "row": pa.DictionaryArray.from_arrays(rows, start + np.arange(matrix.shape[1])),
        "column": pa.DictionaryArray.from_arrays(columns, names),
        "value": pa.array(matrix.ravel(), pa.float64()),
    }
    schema = pa.schema(pa.field(name, each.type, nullable=False) for name, each in arrays.items())
    return pa.table(arrays, schema=schema)


def _stamp(path: Path, columns: int, rows: int) -> bytes:
    """Describe a file for its own footer, which Parquet does not checksum as it does the pages."""
    return f"{identity(path)}, with {rows} rows of {columns} columns".encode()


def _matrices(path: Path) -> Iterator[np.ndarray]:
    with pa.OSFile(str(path)) as source, discarding_if_damaged(path):
        parquet = pq.ParquetFile(source, page_checksum_verification=True)
        footer = parquet.metadata.metadata
        height = _height(parquet.metadata)
        wanted = ["value"] if height > MOST_COLUMNS else None
        rows = 0
        for group in range(parquet.num_row_groups):
            table = parquet.read_row_group(group, wanted, use_threads=False)
            chunks = [chunk.to_numpy() for column in table for chunk in column.chunks]
            matrix = (chunks[0] if len(chunks) == 1 else np.concatenate(chunks)).reshape(height, -1)
            rows += matrix.shape[1]
            yield matrix
        if footer[STAMP] != _stamp(path, height, rows):
            raise ValueError("it is not the file that was written here")


def _remembered(path: Path) -> Iterable[np.ndarray]:
    status = path.stat()
    with discarding_if_damaged(path):
        is_held = status.st_size <= MOST_HELD and _height(pq.read_metadata(path)) > MOST_COLUMNS
    return _latest(path.absolute(), status.st_mtime_ns) if is_held else _matrices(path)


def _height(footer: pq.FileMetaData) -> int:
    return int(footer.metadata[HEIGHT])


@lru_cache(maxsize=1)
def _latest(path: Path, _written: int) -> list[np.ndarray]:
    matrices = list(_matrices(path))
    for matrix in matrices:
        matrix.flags.writeable = False
    return matrices


@dataclass(frozen=True)
class Stream:
    """The matrices that `write_stream` wrote, read one at a time and as often as needed."""

    paths: list[Path]

    def __iter__(self) -> Iterator[np.ndarray]:
        return chain.from_iterable(map(_remembered, self.paths))

"""A data set in the cache. Synthetic data and a user's table are the same from here on."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ridgelab.numerics.rows import Array, Rows, Truth
from ridgelab.storage import cache

INTERCEPT = "(intercept)"
PART = np.dtype("<i2")
STORED = pa.field("values", pa.float64(), nullable=False)


@dataclass(frozen=True)
class Column:
    """A predictor. A categorical one has `levels`, of which the first is the baseline."""

    name: str
    levels: list[str] | None = None

    @property
    def features(self) -> list[str]:
        if self.levels is None:
            return [self.name]
        return [f"{self.name}={level}" for level in self.levels[1:]]

    def encode(self, values: Array) -> Array:
        """Return one row for each feature. Categorical `values` are positions in `levels`."""
        if self.levels is None:
            return values[None]
        return values == np.arange(1, len(self.levels))[:, None]


@dataclass(frozen=True)
class Design:
    """What the columns mean, and what a user should know about how they were read."""

    target: str
    columns: Sequence[Column]
    truth: Truth | None = None
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()

    @property
    def features(self) -> list[str]:
        return [feature for column in self.columns for feature in column.features]


def write_design(path: Path, design: Design) -> None:
    cache.write_record(path, vars(design) | {"columns": [asdict(c) for c in design.columns]})


def read_design(path: Path) -> Design:
    record = cache.read_record(path)
    columns = [Column(**column) for column in record.pop("columns")]
    truth = record.pop("truth")
    return Design(columns=columns, truth=truth and Truth(**truth), **record)


def write_layout(path: Path, parts: Array, positions: dict[int, Array]) -> None:
    """Save each row's part, and each categorical column's map from stored codes to levels.

    The parts go as bytes, since Parquet needs 30 bytes a row to read a list.
    """
    cache.write_record(path, {"parts": parts.astype(PART).tobytes(), "positions": positions})


@dataclass(frozen=True)
class Dataset:
    """Three files. `rows` holds the predictors, the target and the weight, in that order."""

    rows: Path
    layout: Path
    design: Path

    def __iter__(self) -> Iterator[Rows]:
        """Stream the encoded rows, in blocks."""
        design, layout = read_design(self.design), cache.read_record(self.layout)
        parts, positions = np.frombuffer(layout["parts"], PART), layout.get("positions", {})
        columns, start = [*design.columns, Column(design.target)], 0

        def encoded(index: int, stored: Array) -> Array:
            data = positions[str(index)][stored.astype(int)] if columns[index].levels else stored
            return columns[index].encode(data)

        for block in read_columns(self.rows, block_rows(len(design.features) + 1)):
            values, weights = block[:-1], block[-1].copy()
            if positions:
                values = np.vstack([encoded(*column) for column in enumerate(values)])
            yield Rows(values.T, weights, parts[start : start + len(weights)])
            start += len(weights)


def block_rows(width: int) -> int:
    """Return how many rows to hold at once: about 16 MB, but enough to keep a QR efficient."""
    return min(max(2_000_000 // width, 4096), 100_000)


@contextmanager
def rows_writer(path: Path) -> Iterator[Callable[[list[Array]], None]]:
    """Yield a function that appends a block of columns.

    Each row group holds a block's columns end to end. With a Parquet column for each, the footer
    would take 5 MB of memory for every 100 million values. Measured values hardly compress.
    """
    with ExitStack() as stack:
        opened: list[pq.ParquetWriter] = []

        def append(columns: list[Array]) -> None:
            if not opened:
                schema = pa.schema([STORED], metadata={"shapes": str(len(columns))})
                opened.append(stack.enter_context(cache.writer(path, schema, "none")))
            step = block_rows(len(columns) - 1)
            for start in range(0, len(columns[0]), step):
                values = np.concatenate([column[start : start + step] for column in columns])
                opened[0].write_table(pa.table([values], schema=pa.schema([STORED])), len(values))

        yield append


def read_columns(path: Path, rows: int) -> Iterator[Array]:
    """Yield the stored columns as the rows of an array, at most `rows` values of each at a time."""
    with cache.reader(path) as parquet:
        count = int(parquet.schema_arrow.metadata[b"shapes"])
        for group in range(parquet.num_row_groups):
            values = parquet.read_row_group(group, use_threads=False).column(0)
            columns = values.to_numpy().reshape(count, -1)
            yield from np.split(columns, range(rows, columns.shape[1], rows), axis=1)

"""Cache files: checksummed Parquet that names its own place, so damage is never read as data."""

import dataclasses
import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ridgelab.errors import InputError
from ridgelab.storage.atomic import SIGNATURE, replacing


def _identity(path: Path, schema: pa.Schema) -> bytes:
    """Parquet checksums its pages but not its footer, so this covers names, types and shapes."""
    layout = f"{schema.names} {schema.types} {(schema.metadata or {}).get(b'shapes')}"
    return f"{SIGNATURE} as {'/'.join(path.parts[-3:])} {zlib.crc32(layout.encode())}".encode()


@contextmanager
def writer(path: Path, schema: pa.Schema, compression: str = "zstd") -> Iterator[pq.ParquetWriter]:
    named = schema.with_metadata(
        {**(schema.metadata or {}), b"ridgelab.cache": _identity(path, schema)}
    )
    with (
        replacing(path) as scratch,
        pa.OSFile(str(scratch), "wb") as sink,
        pq.ParquetWriter(
            sink,
            named,
            compression=compression,
            use_dictionary=False,
            use_compliant_nested_type=False,  # keeps a list's type as it is written
            write_statistics=False,
            write_page_checksum=True,
        ) as parquet,
    ):
        yield parquet


@contextmanager
def reader(path: Path) -> Iterator[pq.ParquetFile]:
    """Open a cache file. A damaged one is removed, so that the next run makes it again."""
    with pa.OSFile(str(path)) as source:
        try:
            parquet = pq.ParquetFile(source, page_checksum_verification=True)
            schema = parquet.schema_arrow
            if schema.metadata[b"ridgelab.cache"] != _identity(path, schema):
                raise ValueError("it is not the file that was written here")
            yield parquet
        except MemoryError:
            raise
        except (OSError, ValueError, LookupError, TypeError, pa.ArrowException) as error:
            path.unlink(missing_ok=True)
            raise InputError(
                f"The cache file {path} was damaged, and has been removed. "
                "Run again to recompute it."
            ) from error


def write_record(path: Path, record: Any) -> None:
    """Write nested dataclasses and dicts as one row, with dotted names and arrays as lists."""
    columns, shapes = {}, {}
    for name, value in _flatten(record):
        shapes[name] = value.shape if isinstance(value, np.ndarray) else None
        if isinstance(value, np.ndarray):
            columns[name] = pa.ListArray.from_arrays([0, value.size], value.ravel())
        else:
            columns[name] = pa.array([value])
    table = pa.table(columns, metadata={"shapes": json.dumps(shapes)})
    with writer(path, table.schema) as parquet:
        parquet.write_table(table)


def read_record(path: Path) -> dict[str, Any]:
    """Read what `write_record` wrote, as nested dicts."""
    record: dict[str, Any] = {}
    with reader(path) as parquet:
        table = parquet.read(use_threads=False)
        for name, shape in json.loads(table.schema.metadata[b"shapes"]).items():
            *parents, leaf = name.split(".")
            branch = record
            for parent in parents:
                branch = branch.setdefault(parent, {})
            cell = table[name][0]
            branch[leaf] = cell.as_py() if shape is None else np.array(cell.values).reshape(shape)
    return record


def _flatten(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if not isinstance(value, Mapping):
        yield name, value
        return
    for key, item in value.items():
        yield from _flatten(item, f"{name}.{key}" if name else str(key))

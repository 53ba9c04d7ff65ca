"""The tables that users keep: Parquet with a format version and provenance."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ridgelab.engine.atomic import SIGNATURE, replacing
from ridgelab.errors import InputError

FORMAT_VERSION = 3
"""The newest that can be read. A table is of format 1 unless its `attrs` say otherwise."""
Tables = dict[str, pd.DataFrame]


def write_table(path: Path, frame: pd.DataFrame, provenance: Mapping[str, Any]) -> None:
    """Write a table, with NaN as null. The frame's `attrs` join the metadata."""
    about = {"format_version": 1, "table": path.stem, **provenance, **frame.attrs}
    bare = frame.copy(deep=False)
    bare.attrs = {}
    table = pa.Table.from_pandas(bare, preserve_index=False)
    table = table.replace_schema_metadata({"ridgelab": json.dumps(about), "creator": SIGNATURE})
    with replacing(path) as scratch, pa.OSFile(str(scratch), "wb") as sink:
        pq.write_table(table, sink, compression="zstd", write_page_checksum=True)


def _read(path: Path) -> tuple[pa.Table, dict[str, Any]]:
    try:
        with pa.OSFile(str(path)) as source:
            table = pq.ParquetFile(source, page_checksum_verification=True).read()
        about = json.loads(table.schema.metadata[b"ridgelab"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is missing, damaged or not a ridgelab table. Delete it and run again."
        ) from error
    if about["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer ridgelab. Upgrade to read it.")
    return table, about


def read_table(path: Path) -> pd.DataFrame:
    """Read a table, after checking it for damage."""
    return _read(path)[0].to_pandas()


def read_metadata(path: Path) -> dict[str, Any]:
    """Return what a table says of itself, after checking it for damage."""
    return _read(path)[1]

"""The tables that users keep: Parquet with a format version and provenance."""

import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ridgelab.errors import InputError
from ridgelab.workflow.atomic import SIGNATURE, replacing

FORMAT_VERSION = 4
"""The newest that can be read. A table is of format 1 unless its `attrs` say otherwise."""
ABOUT = b"ridgelab"
CHECKSUM = b"ridgelab.checksum"
SEAL = b"ridgelab.seal"
UNSEALED = b"?" * len(b"%010d of %016d bytes" % (0, 0))
Tables = dict[str, pd.DataFrame]


def write_table(path: Path, table: pd.DataFrame | pa.Table, provenance: Mapping[str, Any]) -> None:
    """Write a table, with a frame's NaN as null. What it says of itself joins the metadata.

    That is a frame's `attrs`, or what `described` has added to one of Arrow's tables.
    """
    if isinstance(table, pd.DataFrame):
        own = table.attrs
        bare = pd.DataFrame(table)  # which has no `attrs`, where `copy` would copy them all
        table = pa.Table.from_pandas(bare, preserve_index=False)
    else:
        own = json.loads((table.schema.metadata or {}).get(ABOUT, "{}"))
    about = json.dumps({"format_version": 1, "table": path.stem, **provenance, **own}).encode()
    footer = {ABOUT: about, b"creator": SIGNATURE, CHECKSUM: _checksum(about, table)}
    stamped = table.replace_schema_metadata(footer)
    with replacing(path) as scratch:
        # Numbers seldom repeat, and a dictionary of them costs more time than all the rest.
        coded = [each.name for each in table.schema if not pa.types.is_floating(each.type)]
        options = {"compression": "zstd", "write_page_checksum": True, "use_dictionary": coded}
        with (
            scratch.open("wb") as sink,
            pq.ParquetWriter(sink, stamped.schema, **options) as writer,
        ):
            writer.write_table(stamped)
            writer.add_key_value_metadata({SEAL: UNSEALED})
        with scratch.open("r+b") as file, mmap(file.fileno(), 0) as content:
            start = content.rfind(UNSEALED)
            content[start : start + len(UNSEALED)] = _seal(content, start)


def _seal(content: mmap, start: int) -> bytes:
    """Sum up every byte before the seal's own place. Parquet checks no header of a page."""
    with memoryview(content) as view:
        return b"%010d of %016d bytes" % (zlib.crc32(view[:start]), len(content))


def _is_broken(path: Path, seal: bytes) -> bool:
    """Say whether a file differs from its seal. One of another length was saved anew elsewhere."""
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
        found = _seal(content, content.rfind(seal))
    return found != seal and found.split()[1:] == seal.split()[1:]


def described(table: pa.Table, **about: Any) -> pa.Table:
    """Give one of Arrow's tables some values for its metadata."""
    return table.replace_schema_metadata({ABOUT: json.dumps(about)})


def _checksum(about: bytes, table: pa.Table) -> bytes:
    """Sum up what a footer says, which Parquet does not check as it does the pages."""
    return b"%d of %d rows" % (zlib.crc32(about), len(table))


def read_described(path: Path) -> tuple[pa.Table, dict[str, Any]]:
    """Read a table and what it says of itself, after checking both for damage."""
    damaged = f"{path} is missing, damaged or not a ridgelab table. Delete it and run again."
    try:
        with pa.OSFile(str(path)) as source:
            file = pq.ParquetFile(source, page_checksum_verification=True)
            table = file.read(use_threads=False)
        seal = (file.metadata.metadata or {}).get(SEAL)
        footer = table.schema.metadata
        about = json.loads(footer[ABOUT])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(damaged) from error
    if about["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer ridgelab. Upgrade to read it.")
    if CHECKSUM in footer and footer[CHECKSUM] != _checksum(footer[ABOUT], table):
        raise InputError(damaged)
    if seal and _is_broken(path, seal):
        raise InputError(damaged)
    return table, about


def read_table(path: Path) -> pd.DataFrame:
    """Read a table, after checking it for damage."""
    return read_described(path)[0].to_pandas()


def read_metadata(path: Path) -> dict[str, Any]:
    """Return what a table says of itself, after checking it for damage."""
    return read_described(path)[1]


def stacked(targets: Sequence[str], frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Put each target's frame into one table."""
    frames = list(frames)
    if len(frames) == 1:
        return frames[0]
    named = pd.concat(frames, keys=targets, names=["target", None])
    return named.reset_index("target").reset_index(drop=True)


def rows_of(table: pd.DataFrame, target: str | None) -> pd.DataFrame:
    """Keep one target's rows of a table. None stands for the first target."""
    if table.empty or "target" not in table:
        return table
    return table[table.target == (target or table.target.iloc[0])]


def of_target(tables: Mapping[str, pd.DataFrame], target: str | None) -> Tables:
    """Keep one target's rows of every table."""
    return {name: rows_of(table, target) for name, table in tables.items()}


def of_first(tables: Mapping[str, pd.DataFrame]) -> Tables:
    """Keep the rows of the first target, which the figures and descent are about."""
    return of_target(tables, None)

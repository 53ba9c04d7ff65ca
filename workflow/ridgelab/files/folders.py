"""The files that `data.path` names, and the shards that jobs read them in."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

from ridgelab.errors import InputError, listed
from ridgelab.files import formats
from ridgelab.files.listing import Listing, fixed_part, is_glob
from ridgelab.files.source import Partition, SourceFile, identify
from ridgelab.notes import Note, note, warning
from ridgelab.vocabulary import setting

MAX_SHARDS = 10_000
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
VALUE_BYTES = 8

MOST_PACKED = 50
"""A Parquet file this many times smaller than a shard is not opened to see how much it holds."""


@dataclass(frozen=True)
class Found:
    """A table's shards in order, and notes on the files beside them that are not read."""

    shards: list[SourceFile]
    notes: list[Note] = field(default_factory=list)


def is_several(path: str | list[str]) -> bool:
    """Say whether a path is a list, a folder or a glob."""
    if isinstance(path, list):
        return True
    place = Path(path).expanduser()
    return place.is_dir() or is_glob(place)


def find(path: str | list[str], megabytes: float = math.inf, output: Path | None = None) -> Found:
    """Find a table's shards. A single file that is not split has no label.

    Files at or below `output` come and go during a run, so the notes do not name them.
    """
    if not is_several(path):
        return Found(_split(identify(Path(str(path)).expanduser()), megabytes))

    named = [Path(each).expanduser() for each in ([path] if isinstance(path, str) else path)]
    listing = Listing()
    for each in named:
        listing.add(each)
    root = Path(os.path.commonpath([fixed_part(each).absolute() for each in named]))
    files = {file.resolve(): file for file in listing.tables}

    is_inside = output is not None and output.resolve().is_relative_to(root.resolve())
    changing = output.resolve() if output and is_inside else None

    def names(skipped: list[Path]) -> list[str]:
        return [
            file.absolute().relative_to(root).as_posix()
            for file in dict.fromkeys(skipped)
            if file.resolve() not in files
            and not (changing and file.resolve().is_relative_to(changing))
        ]

    documents = names(listing.documents)
    others = names(listing.others)
    _require_some(str(path)[:200], count=len(files), skipped=others + documents)
    notes = []
    if documents:
        notes.append(note("skipped_documents", names=documents))
    if others:
        notes.append(warning("skipped_files", names=others))

    def shards(file: Path) -> list[SourceFile]:
        within = file.absolute().relative_to(root)
        whole = identify(file, one_of_many=True)
        whole = replace(whole, label=within.as_posix(), partition=partition(within))
        return _split(whole, megabytes)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return Found([shard for some in pool.map(shards, files.values()) for shard in some], notes)


def partition(file: Path) -> Partition:
    """Return the columns that a file's folders give it, as in year=2024/."""
    pairs = (folder.split("=", 1) for folder in file.parts[:-1] if "=" in folder[1:])
    return tuple(
        (unquote(name), None if text == HIVE_NULL else unquote(text)) for name, text in pairs
    )


def _require_some(path: str, count: int, skipped: list[str]) -> None:
    named = f"{setting('data.path')}: {path}"
    if count > MAX_SHARDS:
        raise InputError(f"{named} has {count:,} files; the limit is {MAX_SHARDS:,}.")
    if not count:
        only = f", only {listed(skipped, 5)}" if skipped else ""
        raise InputError(f"{named} has no table{only}.")


def _split(file: SourceFile, megabytes: float) -> list[SourceFile]:
    """Cut a large Parquet file between its row groups. `size` becomes that of the values."""
    limit = megabytes * 1e6
    if file.format != formats.PARQUET or file.size * MOST_PACKED < limit:
        return [file]
    import pyarrow.parquet as pq  # which a run with nothing to do is spared

    try:
        footer = pq.read_metadata(file.path)
    except (OSError, ValueError):  # the job that reads it will say why
        return [file]
    count = footer.num_row_groups
    row_bytes = VALUE_BYTES * footer.num_columns
    sizes = [row_bytes * footer.row_group(group).num_rows for group in range(count)]
    if sum(sizes) <= limit or footer.num_rows <= footer.num_columns:
        return [replace(file, size=sum(sizes))]

    shards = []
    first = 0
    for stop in range(1, count + 1):
        if stop == count or sum(sizes[first : stop + 1]) > limit:
            which = f"groups {first + 1} to {stop}" if stop > first + 1 else f"group {stop}"
            label = f"{file.label or file.path.name}, row {which}"
            size = sum(sizes[first:stop])
            shards.append(replace(file, groups=(first, stop), label=label, size=size))
            first = stop
    return shards

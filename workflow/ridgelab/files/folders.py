"""The files that `data.path` names, and the shards that jobs read them in."""

import glob
import math
import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from ridgelab.errors import InputError
from ridgelab.files.source import PARQUET, TABLE_SUFFIXES, SourceFile, identify

MAX_SHARDS = 10_000
NULL = "__HIVE_DEFAULT_PARTITION__"
MOST_PACKED = 50
"""A Parquet file this many times smaller than a shard is not opened to see how much it holds."""


def is_several(path: str | list[str]) -> bool:
    if isinstance(path, list):
        return True
    place = Path(path).expanduser()
    return place.is_dir() or (glob.has_magic(path) and not place.exists())


def found(path: str | list[str], megabytes: float = math.inf) -> list[SourceFile]:
    """Return the shards in order. A single file that is not split has no label."""
    if not is_several(path):
        return _split(identify(Path(str(path)).expanduser()), megabytes)
    named = [Path(each).expanduser() for each in ([path] if isinstance(path, str) else path)]
    files = {file.resolve(): file for each in named for file in _files(each)}
    if not 0 < len(files) <= MAX_SHARDS:
        count = f"{len(files):,} files; the limit is {MAX_SHARDS:,}" if files else "no table"
        raise InputError(f"data.path: {str(path)[:200]} has {count}.")
    root = Path(os.path.commonpath([_fixed(each).absolute() for each in named]))

    def shards(file: Path) -> list[SourceFile]:
        within = file.absolute().relative_to(root)
        whole = replace(identify(file, True), label=within.as_posix(), partition=partition(within))
        return _split(whole, megabytes)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return [shard for some in pool.map(shards, files.values()) for shard in some]


def partition(file: Path) -> tuple[tuple[str, str | None], ...]:
    """Return the columns that a file's folders give it, as in year=2024/."""
    pairs = (part.split("=", 1) for part in file.parts[:-1] if "=" in part[1:])
    return tuple((unquote(name), None if text == NULL else unquote(text)) for name, text in pairs)


def _fixed(path: Path) -> Path:
    """Return the folder below which names are part of the table."""
    if path.exists():
        return path if path.is_dir() else path.parent
    return Path(*takewhile(lambda part: not glob.has_magic(part), path.parts[:-1]))


def _files(path: Path) -> list[Path]:
    """In a folder, Spark's own files begin with _ or a dot, and results are no table."""
    if not (path.is_dir() or (glob.has_magic(str(path)) and not path.exists())):
        return [path]
    root, files = _fixed(path), list[Path]()
    for match in [path] if path.is_dir() else root.glob(str(path.relative_to(root))):
        files += [match] if match.is_file() else filter(_is_table, match.rglob("*"))
    caches = [folder for folder in root.rglob("cache") if _is_ours(folder)]
    results = [*caches, *(cache.with_name("tables") for cache in caches)]
    shown = (
        file
        for file in files
        if not any(map(_is_hidden, file.relative_to(root).parts))
        and not any(map(file.is_relative_to, results))
    )
    return sorted(shown, key=lambda f: re.sub(r"\d+", lambda n: n[0].zfill(20), f.as_posix()))


def _is_ours(cache: Path) -> bool:
    return any(cache.glob(f"*/{'[0-9a-f]' * 16}"))


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name)


def _is_table(file: Path) -> bool:
    prose = re.match(r"(?i)readme|licen[cs]e", file.name)
    return file.is_file() and file.suffix.lower() in ("", *TABLE_SUFFIXES) and not prose


def _split(file: SourceFile, megabytes: float) -> list[SourceFile]:
    """Cut a large Parquet file between its row groups. `size` becomes that of the values."""
    if file.suffix not in PARQUET or file.size * MOST_PACKED < megabytes * 1e6:
        return [file]
    import pyarrow.parquet as pq  # which a run with nothing to do is spared

    try:
        footer = pq.read_metadata(file.path)
    except (OSError, ValueError):  # the job that reads it will say why
        return [file]
    count = footer.num_row_groups
    sizes = [8 * footer.num_columns * footer.row_group(k).num_rows for k in range(count)]
    if sum(sizes) <= megabytes * 1e6 or footer.num_rows <= footer.num_columns:
        return [replace(file, size=sum(sizes))]
    shards, first = [], 0
    for last in range(1, count + 1):
        if last == count or sum(sizes[first : last + 1]) > megabytes * 1e6:
            which = f"s {first + 1} to {last}" if last > first + 1 else f" {last}"
            label = f"{file.label or file.path.name}, row group{which}"
            size = sum(sizes[first:last])
            shards.append(replace(file, groups=(first, last), label=label, size=size))
            first = last
    return shards

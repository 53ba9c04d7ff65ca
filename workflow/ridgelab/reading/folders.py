"""The files that `data.path` names, and the shards that jobs read them in."""

import glob
import math
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from ridgelab.errors import InputError, Note, listed, note, warning
from ridgelab.reading import formats
from ridgelab.reading.source import Partition, SourceFile, identify
from ridgelab.wording import setting
from ridgelab.workflow.fingerprint import Code
from ridgelab.workflow.jobs import load

LOGS = {
    "_delta_log": "a Delta Lake",
    ".hoodie": "an Apache Hudi",
    "metadata/*.metadata.json": "an Apache Iceberg",
}
"""By what it keeps in its folder, a kind of table whose log says which of its files are live."""

PROSE = re.compile(
    r"(?i)(readme|licen[cs]e|copying|notice|changelog|makefile|snakefile)([-_ ].*)?(\.txt)?"
)
DOCUMENTS = re.compile(r"(?i)\.(md|rst|pdf|docx?|html?|png|jpe?g|svg|py|r|ipynb|sh|ya?ml|toml)")
BY_PRODUCTS = re.compile(
    r"_SUCCESS|_(common_)?metadata|_(committed|started)_\d+|(~\$|\._).*|.*\.(crc|log|out|err)"
    r"|provenance\.json"
)
"""Markers, locks and logs, which programs leave beside a table, even while it is being read."""


@dataclass
class Listing:
    """The files that some paths stand for."""

    tables: list[Path] = field(default_factory=list)

    documents: list[Path] = field(default_factory=list)
    """Prose, pictures and code."""

    others: list[Path] = field(default_factory=list)
    """Files that may hold rows, but are hidden or not named like a table."""

    def add(self, path: Path) -> None:
        """Add a file, or those of a folder or a glob, in the order of their names."""
        if not (path.is_dir() or is_glob(path)):
            self.tables.append(path)
            return
        root = fixed_part(path)
        asked_for, met = _matches(path, root)
        for file in sorted(asked_for | met, key=_natural_order):
            is_hidden = any(map(_is_hidden, file.relative_to(root).parts))
            is_document = not formats.suffix_of(file.name) and DOCUMENTS.fullmatch(file.suffix)
            if file in asked_for and not is_hidden:
                self.tables.append(file)
            elif BY_PRODUCTS.fullmatch(file.name) or _is_dotfile(file):
                continue
            elif is_document or _is_prose(file):
                self.documents.append(file)
            elif is_hidden or (file.suffix and not formats.suffix_of(file.name)):
                self.others.append(file)
            else:
                self.tables.append(file)


def is_glob(path: Path) -> bool:
    """Say whether a path is a pattern, and not a file with an odd name."""
    return glob.has_magic(str(path)) and not path.exists()


def fixed_part(path: Path) -> Path:
    """Return the folder below which names are part of the table."""
    if path.exists():
        return path if path.is_dir() else path.parent
    return Path(*takewhile(lambda part: not glob.has_magic(part), path.parts[:-1]))


def _matches(path: Path, root: Path) -> tuple[set[Path], set[Path]]:
    """Return the files that a glob asks for by their ends, and those that are merely met."""
    if path.is_dir():
        return set(), set(_below(path))

    # Unlike Path.glob, glob.glob treats ** alike in every version of Python.
    pattern = str(path.relative_to(root))
    names = glob.glob(pattern, root_dir=root, recursive=True, include_hidden=True)  # noqa: PTH207
    matches = {root / name for name in names}
    if path.name == "**" and path.parent == root:
        matches = {root}

    files = {match for match in matches if match.is_file()}
    met: set[Path] = set()
    for folder in matches - files:
        if folder.parent not in matches and _is_open(folder, root):
            met.update(_below(folder))
    open_folders = {folder for folder in {file.parent for file in files} if _is_open(folder, root)}
    files = {file for file in files if file.parent in open_folders}
    if path.name.endswith("*"):
        return set(), met | files
    return files, met


def _is_open(folder: Path, root: Path) -> bool:
    """Say whether a walk from the root would enter a folder."""
    above = takewhile(lambda each: each != root, [folder, *folder.parents])
    way = list(above)
    if any(map(_is_closed, way)):
        return False
    for each in [*way, root]:
        _refuse_a_log(each)
    return True


def _below(top: Path) -> Iterator[Path]:
    """Yield the files in a folder and in those below it, linked ones too."""
    visited = set()
    for name, folders, files in os.walk(top, followlinks=True):
        folder = Path(name)
        if folder.resolve() in visited:
            folders.clear()
            continue
        visited.add(folder.resolve())
        _refuse_a_log(folder)
        folders[:] = sorted(each for each in folders if not _is_closed(folder / each))
        yield from (folder / file for file in files)


def _is_closed(folder: Path) -> bool:
    """Say whether a folder belongs to a program, or holds ridgelab's own results."""
    if folder.name.startswith(".") or folder.name == "__pycache__":
        return True
    entries = folder.parent.glob(f"cache/*/{'[0-9a-f]' * 16}")
    return folder.name in ("cache", "tables", "cells", "fits", "earlier") and any(entries)


def _refuse_a_log(folder: Path) -> None:
    for pattern, kind in LOGS.items():
        if any(folder.glob(pattern)):
            raise InputError(
                f"{folder} is {kind} table. Its folder keeps deleted rows too, and only its log "
                "tells them apart. Export the table to Parquet, and give that."
            )


def _is_hidden(name: str) -> bool:
    """Spark and Hive hide a file by starting its name with _ or a dot."""
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name)


def _is_dotfile(file: Path) -> bool:
    return file.name.startswith(".") and not formats.suffix_of(file.name)


def _is_prose(file: Path) -> bool:
    return file.suffix.lower() in ("", ".txt") and bool(PROSE.fullmatch(file.name))


def _natural_order(file: Path) -> str:
    """Put part-9 before part-10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.as_posix())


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
        every = [shard for some in pool.map(shards, files.values()) for shard in some]
    is_sparse = all(shard.format == formats.LIBSVM for shard in every)
    return Found(_with_zeros(every) if is_sparse else every, notes)


def _with_zeros(shards: list[SourceFile]) -> list[SourceFile]:
    """Give each of some sparse files the columns that only the others use, which are 0 in it."""
    columns_in = load(Code("reading.formats.libsvm:columns_in"))
    owned = list(map(columns_in, shards))
    every = set().union(*owned)
    filled = []
    for shard, own in zip(shards, owned, strict=True):
        lacking = sorted(every - own, key=lambda name: (len(name), name))
        filled.append(
            replace(shard, partition=(*shard.partition, *((name, "0") for name in lacking)))
        )
    return filled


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

"""Which files of a folder or a glob are parts of the table, and which are skipped."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from ridgelab.errors import InputError
from ridgelab.files import formats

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
    return folder.name in ("cache", "tables") and any(entries)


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

"""The identity of a user's file: a digest of its content."""

import hashlib
import zipfile
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from ridgelab.engine.atomic import write_file
from ridgelab.errors import InputError

MAX_BYTES = 64 * 10**9
PARQUET, WORKBOOKS = (".parquet", ".pq"), (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TABLE_SUFFIXES: tuple[str, ...] = (
    ".csv",
    ".tsv",
    ".txt",
    ".data",
    ".gz",
    ".bz2",
    ".xz",
    ".zip",
    ".npz",
)
TABLE_SUFFIXES += (*PARQUET, *WORKBOOKS)
REMEMBERED_FROM = 16 * 10**6
REMEMBERED = Path(".snakemake", "ridgelab")
_identified: dict[str, "SourceFile"] = {}


@dataclass(frozen=True)
class SourceFile:
    """A file, or a shard, which has a `label` for messages. A shard may be some row `groups` of a
    Parquet file, and may take the values of some columns from its folders' names."""

    path: Path
    stamp: str
    sha256: str
    suffix: str
    size: int
    label: str = ""
    groups: tuple[int, int] | None = None
    partition: tuple[tuple[str, str | None], ...] = ()

    @property
    def identity(self) -> tuple[Any, ...]:
        """What a key holds of the file. Its suffix says how it is read."""
        return self.sha256, self.suffix, bool(self.label), self.groups, self.partition

    def require_unchanged(self) -> None:
        """Results filed under the old digest must not come from new content."""
        if _stamp(self.path) != self.stamp and identify(self.path).sha256 != self.sha256:
            raise InputError(f"{self.path} changed while ridgelab was running. Run again.")


def identify(path: Path, one_of_many: bool = False) -> SourceFile:
    """Digest a file. Every cluster job plans anew, so a large file's digest is remembered."""
    if not path.is_file():
        where = f" in {Path.cwd()}, the working folder, which --directory changes"
        raise InputError(
            f"data.path: there is no file {str(path)!r}{'' if path.is_absolute() else where}."
        )
    if (size := path.stat().st_size) > MAX_BYTES:
        raise InputError(f"{path} has {size / 1e9:.0f} GB; the limit is {MAX_BYTES / 1e9:.0f} GB.")
    stamp, suffix = _stamp(path), path.suffix.lower()
    if not suffix:  # as Hive names its files
        with path.open("rb") as file:
            suffix = ".parquet" * (file.read(4) == b"PAR1")
    digest = _digested(path, stamp, one_of_many or size >= REMEMBERED_FROM)
    _identified[digest] = SourceFile(path.absolute(), stamp, digest, suffix, size)
    return replace(_identified[digest], path=path)


def located(sha256: str) -> SourceFile:
    """Find a file by its content. The cache holds no path, so that a table can be moved."""
    if sha256 not in _identified:
        raise InputError("This needs the table's own rows, which only a run of the study can read.")
    return _identified[sha256]


def holds_truth(npz: Path) -> bool:
    """A missing or damaged file is left for the step that reads it to refuse."""
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(npz) as archive:
        return "w_true.npy" in archive.namelist()
    return False


@cache
def _digested(path: Path, stamp: str, remembered: bool) -> str:
    memo = REMEMBERED / stamp
    if remembered and memo.exists():
        return memo.read_text()
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if remembered:
        with suppress(OSError):
            REMEMBERED.mkdir(parents=True, exist_ok=True)
            write_file(memo, digest)
    return digest


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"

"""The identity of a user's file: a digest of its content."""

import hashlib
import zipfile
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from ridgelab.errors import InputError
from ridgelab.reading import formats
from ridgelab.workflow.atomic import write_file

MAX_BYTES = 64 * 10**9
TABLE_SUFFIXES = tuple(formats.BY_SUFFIX)

REMEMBERED = Path(".snakemake", "ridgelab")
REMEMBERED_FROM = 16 * 10**6
"""Every cluster job plans anew, so the digest of a file of this size is kept in that folder."""

Partition = tuple[tuple[str, str | None], ...]
"""The columns that a file's folders give it, as year=2024/ does, with their values."""

_identified: dict[str, "SourceFile"] = {}


@dataclass(frozen=True)
class SourceFile:
    """A file, or one shard of a table."""

    path: Path

    stamp: str
    """Changes whenever the file does."""

    sha256: str

    suffix: str
    """The end of its name, which says how it is read."""

    size: int

    label: str = ""
    """Names a shard in messages. A table of one file has none."""

    groups: tuple[int, int] | None = None
    """The first of a Parquet file's row groups, and the one after the last."""

    partition: Partition = ()

    @property
    def identity(self) -> tuple[Any, ...]:
        """What a key holds of the file."""
        return self.sha256, self.suffix, bool(self.label), self.groups, self.partition

    @property
    def format(self) -> str:
        """The name of the module that reads it."""
        return formats.BY_SUFFIX.get(self.suffix, formats.TEXT)

    def is_blank(self) -> bool:
        """Say whether it holds at most a byte-order mark and a line's end."""
        return self.size < 10 and not self.path.read_bytes().strip(b"\xef\xbb\xbf \r\n")

    def require_unchanged(self) -> None:
        """Refuse a file that was edited, lest its results be filed under the old digest."""
        if _stamp(self.path) != self.stamp and identify(self.path).sha256 != self.sha256:
            raise InputError(f"{self.path} changed while ridgelab was running. Run again.")


def identify(path: Path, one_of_many: bool = False) -> SourceFile:
    """Digest a file, and find its format."""
    if not path.is_file():
        where = f" in {Path.cwd()}, the working folder, which --directory changes"
        raise InputError(
            f"data.path: there is no file {str(path)!r}{'' if path.is_absolute() else where}."
        )
    size = path.stat().st_size
    if size > MAX_BYTES:
        raise InputError(f"{path} has {size / 1e9:.0f} GB; the limit is {MAX_BYTES / 1e9:.0f} GB.")
    stamp = _stamp(path)
    digest = _digested(path, stamp, remembered=one_of_many or size >= REMEMBERED_FROM)
    source = SourceFile(path, stamp, digest, _suffix(path), size)
    _identified[digest] = replace(source, path=path.absolute())
    return source


def located(sha256: str) -> SourceFile:
    """Find a file by its content. The cache holds no path, so that a table can be moved."""
    if sha256 not in _identified:
        raise InputError("This needs the table's own rows, which only a run of the study can read.")
    return _identified[sha256]


def holds(npz: Path, array: str) -> bool:
    """Say whether an .npz file has an array of a name. Its reader refuses a damaged one."""
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(npz) as archive:
        return f"{array}.npy" in archive.namelist()
    return False


def _suffix(path: Path) -> str:
    if path.suffix:
        return formats.suffix_of(path.name) or path.suffix.lower()
    with path.open("rb") as file:  # Hive gives its Parquet files no suffix
        return ".parquet" if file.read(4) == b"PAR1" else ""


@cache
def _digested(path: Path, stamp: str, remembered: bool) -> str:
    memo = REMEMBERED / stamp
    # Another run in this folder may be writing it just now.
    if remembered and memo.exists() and (known := memo.read_text()):
        return known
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

"""Open a file with the reader that its name calls for."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from ridgelab.config.schema import Dialect
from ridgelab.errors import InputError
from ridgelab.files.delimited import open_delimited
from ridgelab.files.excel import open_workbook
from ridgelab.files.source import PARQUET, WORKBOOKS, SourceFile
from ridgelab.files.table import Opened, Request, with_constants
from ridgelab.files.typed import open_npz, open_parquet

OTHERS = (
    ".numbers",
    ".json",
    ".jsonl",
    ".pkl",
    ".npy",
    ".feather",
    ".rds",
    ".dta",
    ".sav",
    ".7z",
    ".rar",
)


@contextmanager
def open_source(source: SourceFile, dialect: Dialect, request: Request) -> Iterator[Opened]:
    with (
        open_parquet(source.path, source.groups)
        if source.suffix in PARQUET
        else open_table(source.path, dialect, request)
    ) as table:
        yield with_constants(table, source.partition)
    source.require_unchanged()


def open_table(path: Path, dialect: Dialect, request: Request) -> AbstractContextManager[Opened]:
    if (suffix := path.suffix.lower()) in OTHERS:
        raise InputError(
            f"{path.name}: ridgelab reads delimited text, Parquet, .npz and spreadsheets, not "
            f"{suffix}."
        )
    if suffix == ".npz":
        return open_npz(path)
    if suffix in PARQUET:
        return open_parquet(path)
    return (open_workbook if suffix in WORKBOOKS else open_delimited)(path, dialect, request)

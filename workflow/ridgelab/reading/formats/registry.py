"""Open a file with the module that its name calls for."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from ridgelab.errors import InputError
from ridgelab.reading import formats
from ridgelab.reading.formats import libsvm
from ridgelab.reading.source import SourceFile
from ridgelab.reading.table import Request, Table, with_constants

UNREAD = {
    ".numbers": "a document of Apple's Numbers",
    ".pkl": "a pickle",
    ".pickle": "a pickle",
    ".npy": "a single NumPy array",
    ".rds": "an object of R",
    ".rda": "a workspace of R",
    ".rdata": "a workspace of R",
    ".mat": "a workspace of MATLAB",
    ".h5": "an HDF5 file",
    ".hdf5": "an HDF5 file",
    ".sqlite": "a database",
    ".duckdb": "a database",
    ".avro": "an Avro file",
    ".7z": "an archive",
    ".rar": "an archive",
}
"""Files that are surely no text, by their suffixes."""


@contextmanager
def open_source(source: SourceFile, request: Request) -> Iterator[Table]:
    """Open a file or a shard, with the columns that its folders give it."""
    if source.suffix in UNREAD and source.format == formats.TEXT:
        raise InputError(
            f"{source.path.name} is {UNREAD[source.suffix]}, which ridgelab does not read. Save "
            "the table as CSV or Parquet."
        )
    module = import_module(f"{formats.__name__}.{source.format}")
    is_open = source.format == formats.TEXT and request.dialect.header_row == "auto"
    if is_open and libsvm.recognises(source):
        module = libsvm
    with module.open_table(source, request) as table:
        yield with_constants(table, source.partition)
    source.require_unchanged()

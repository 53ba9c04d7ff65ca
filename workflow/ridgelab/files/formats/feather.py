"""Feather, which is Arrow's own file."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow.feather

from ridgelab.files.source import SourceFile
from ridgelab.files.table import Request, Table, as_format
from ridgelab.files.typed import from_arrow

SUFFIXES = (".feather", ".ftr", ".arrow", ".ipc")


@contextmanager
def open_table(source: SourceFile, _: Request) -> Iterator[Table]:
    """Read the whole file."""
    with as_format(source.path.name, "Feather"):
        arrow = pyarrow.feather.read_table(str(source.path), use_threads=False)
    yield from_arrow(arrow)

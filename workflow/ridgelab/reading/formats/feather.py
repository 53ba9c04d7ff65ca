"""Arrow's own files: Feather, and the stream that has no footer."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.feather

from ridgelab.reading.source import SourceFile
from ridgelab.reading.table import Request, Table, as_format
from ridgelab.reading.typed import from_arrow

SUFFIXES = (".feather", ".ftr", ".arrow", ".arrows", ".ipc")

STREAM_START = b"\xff" * 4


@contextmanager
def open_table(source: SourceFile, _: Request) -> Iterator[Table]:
    """Read the whole file."""
    with as_format(source.path.name, "Feather"), pa.OSFile(str(source.path)) as file:
        if file.read_at(len(STREAM_START), 0) == STREAM_START:
            file.seek(0)
            arrow = pa.ipc.open_stream(file).read_all()
        else:
            arrow = pyarrow.feather.read_table(file, use_threads=False)
    yield from_arrow(arrow)

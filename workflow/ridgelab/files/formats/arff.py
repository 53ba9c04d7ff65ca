"""ARFF, the format of Weka and OpenML, read by SciPy."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
from scipy.io.arff import loadarff

from ridgelab.files.formats.text import open_text
from ridgelab.files.source import SourceFile
from ridgelab.files.table import Request, Table, as_format
from ridgelab.files.typed import from_frame

SUFFIXES = (".arff", ".arff.gz")


@contextmanager
def open_table(source: SourceFile, request: Request) -> Iterator[Table]:
    """Read the whole file. A nominal attribute is a category, even if its values are digits."""
    with as_format(source.path.name, "ARFF"), open_text(source.path, request) as text:
        records, attributes = loadarff(text)
    frame = pd.DataFrame(records)
    for name, kind in zip(attributes.names(), attributes.types(), strict=True):
        if kind == "nominal":
            labels = frame[name].str.decode("utf-8")
            frame[name] = labels.mask(labels == "?").astype("category")
    yield from_frame(frame)

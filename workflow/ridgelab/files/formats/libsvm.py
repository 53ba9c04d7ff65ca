"""The sparse text format of LIBSVM and SVMlight, read by scikit-learn."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ridgelab.files.formats.text import open_bytes
from ridgelab.files.matrices import from_matrix
from ridgelab.files.source import SourceFile
from ridgelab.files.table import Request, Table, as_format
from ridgelab.numerics.blocks import require_features
from ridgelab.numerics.sparse.rows import SparseRows

SUFFIXES = (".svm", ".libsvm", ".svmlight", ".svm.gz", ".libsvm.gz", ".svm.bz2", ".libsvm.bz2")

ROW = re.compile(rb"[-+]?[\d.e-]+([ \t]+(qid|\d+):[-+.\deE]+)*\s*(#.*)?\s*")
LONGEST_LINE = 2**22


def recognises(source: SourceFile) -> bool:
    """Say whether a file with no telling name begins with rows of index:value."""
    with suppress(Exception), open_bytes(source.path) as file:  # the reader of text names the cause
        head = [file.readline(LONGEST_LINE) for _ in range(10)]
        rows = [line for line in head if line.strip() and not line.startswith(b"#")]
        return all(map(ROW.fullmatch, rows)) and max(row.count(b":") for row in rows) > 1
    return False


@contextmanager
def open_table(source: SourceFile, request: Request) -> Iterator[Table]:
    """Give the label as y, and index 7 as x7, whether the indices start from 0 or from 1."""
    from sklearn.datasets import load_svmlight_file  # slow, and seldom needed

    name = source.path.name
    with as_format(name, "LIBSVM's format"), open_bytes(source.path) as file:
        x, y = load_svmlight_file(file, zero_based=True)
    require_features(x.shape[1] - 1)
    first = 0 if (x.indices == 0).any() else 1
    rows = SparseRows.of(x[:, first:], first)
    yield from_matrix(name, rows, y[:, None], request.names if request.has_model else None)

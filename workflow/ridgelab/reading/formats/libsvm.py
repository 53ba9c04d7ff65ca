"""The sparse text format of LIBSVM and SVMlight, read by scikit-learn."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from ridgelab.errors import InputError, warning
from ridgelab.numerics.rows import NARROW, require_features
from ridgelab.numerics.sparse_rows import SparseRows
from ridgelab.reading.formats.text import open_bytes
from ridgelab.reading.source import SourceFile
from ridgelab.reading.table import Request, Table, as_format
from ridgelab.reading.typed import from_matrix

SUFFIXES = (
    ".svm",
    ".libsvm",
    ".svmlight",
    ".svm.gz",
    ".libsvm.gz",
    ".svm.bz2",
    ".libsvm.bz2",
    ".svm.xz",
    ".libsvm.xz",
    ".svm.zst",
    ".libsvm.zst",
)

ROW = re.compile(rb"[-+]?[\d.e-]+([ \t]+(qid|\d+):[-+.\deE]+)*\s*(#.*)?\s*")
LONGEST_LINE = 2**22
QUERIES = "qid"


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
        x, y, queries = load_svmlight_file(file, zero_based=True, query_id=True)
    require_features(x.shape[1] - 1)
    has_zero = bool((x.indices == 0).any())
    rows = SparseRows.of(x, first=0) if has_zero else SparseRows.of(x[:, 1:])
    notes = []
    if request.has_model and has_zero and "x0" not in request.names:
        rows = _as_array(name, rows, request.array_width)
    elif request.has_model and rows.width < request.array_width:
        notes.append(warning("first_index_assumed"))
    beside = {QUERIES: queries} if len(queries) == len(y) else {}
    sought = request.names if request.has_model else None
    table = from_matrix(name, rows, y[:, None], sought, beside)
    yield replace(table, notes=notes, queries=table.header.index(QUERIES) if beside else None)


def _as_array(name: str, rows: SparseRows, width: int) -> SparseRows:
    """Take index 0 for the first column of the array that a model was fitted to."""
    if rows.width > width:
        raise InputError(
            f"{name} has the index 0, which the model lacks. Its indices must be those of the "
            "training rows."
        )
    return replace(rows, first=1)


INDEX = re.compile(rb"\s(\d+):")


def columns_in(source: SourceFile) -> set[str]:
    """Name the columns that a file gives, without parsing its values."""
    indices: set[int] = set()
    with suppress(Exception), open_bytes(source.path) as file:  # the job that reads it says why
        for line in file:
            own = INDEX.findall(line.partition(b"#")[0])
            indices.update(map(int, own[:1] + own[-1:]))
    if max(indices, default=0) > NARROW:  # which is too large a matrix to be one file of several
        return set()
    return {f"x{index}" for index in range(min([1, *indices]), max(indices, default=0) + 1)}

"""NumPy's archive of a matrix X, dense or sparse, a target y and perhaps the true weights."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
from scipy import sparse

from ridgelab.errors import InputError
from ridgelab.numerics.rows import (
    LARGEST,
    NARROW,
    Array,
    Truth,
    block_rows,
    require_features,
    require_size,
)
from ridgelab.numerics.sparse_rows import SparseRows
from ridgelab.reading.source import SourceFile
from ridgelab.reading.table import Request, Table, as_format
from ridgelab.reading.typed import Batch, from_batches, from_matrix, numbered

SUFFIXES = (".npz",)


@contextmanager
def open_table(source: SourceFile, request: Request) -> Iterator[Table]:
    """Give the columns of X as x1, x2 and so on, and those of y as y, or y1, y2 and so on."""
    name = source.path.name
    with as_format(name, "NumPy's .npz"), np.load(source.path) as arrays:
        is_sparse = {"data", "format", "shape"} <= set(arrays.files)
        if is_sparse and "L" in arrays.files:
            raise InputError(f"{name} holds an operator L, which needs a dense X.")
    yield _sparse(source, request) if is_sparse else _dense(source)


def _sparse(source: SourceFile, request: Request) -> Table:
    """Read what `scipy.sparse.save_npz` wrote, with y added to it."""
    name = source.path.name
    with as_format(name, "SciPy's sparse .npz"), np.load(source.path) as arrays:
        require_features(int(arrays["shape"][-1]))
        matrix = sparse.load_npz(source.path)
        if hasattr(matrix, "check_format"):  # an index out of range would be read from memory
            matrix.check_format(full_check=True)
        rows = SparseRows.of(matrix)
        y = arrays.get("y")
    count = rows.matrix.shape[0]
    if y is None and request.has_model:
        y = np.empty((count, 0))
    if y is None or y.ndim not in (1, 2) or len(y) != count:
        raise InputError(
            f"{name} must hold y, with a value for each of its {count:,} rows. Add it with "
            f"numpy.savez({name!r}, **{{**numpy.load({name!r}), 'y': y}})."
        )
    y = y[:, None] if y.ndim == 1 else y
    return from_matrix(name, rows, y, request.names if request.has_model else None)


def _dense(source: SourceFile) -> Table:
    name = source.path.name
    with as_format(name, "NumPy's .npz"), np.load(source.path) as arrays:
        if not {"X", "y"} <= set(arrays.files):
            held = ", ".join(arrays.files)
            raise InputError(f"{name} must hold the arrays X and y; it has {held}.")
        x = arrays["X"]
        y = arrays["y"]
        weights = arrays.get("w_true")
        operator = arrays.get("L")
        x_type = pa.array(np.empty(0, x.dtype)).type
        y_type = pa.array(np.empty(0, y.dtype)).type
    if x.ndim != 2 or y.ndim not in (1, 2) or len(x) != len(y):
        raise InputError(
            f"In {name}, X must be a matrix and y must have a value for each of its rows. "
            f"Their shapes are {x.shape} and {y.shape}."
        )
    y = y.reshape(len(y), -1)
    rows, width = x.shape
    require_size(rows, width)
    fields = [(f"x{number + 1}", x_type) for number in range(width)]
    fields += [(target, y_type) for target in numbered("y", y.shape[1])]

    def cells(some: slice, place: int) -> pa.Array:
        return pa.array(x[some, place] if place < width else y[some, place - width])

    def batches(_: list[int]) -> Iterator[Batch]:
        step = NARROW if width > NARROW else block_rows(width + 1)
        for start in range(0, rows, step):
            yield min(step, rows - start), partial(cells, slice(start, start + step))

    truth = None if weights is None else _truth(name, x, y, weights)
    return replace(
        from_batches(pa.schema(fields), batches), truth=truth, operator=_operator(name, operator)
    )


def _operator(name: str, given: Array | None) -> Array | None:
    if given is None:
        return None
    is_matrix = given.ndim == 2 and given.dtype.kind in "biuf"
    if not (is_matrix and given.any() and (np.abs(given) <= LARGEST).all()):
        raise InputError(f"In {name}, L must be a matrix of finite real numbers, not all zero.")
    return given.astype(float)


def _truth(name: str, x: Array, y: Array, weights: Array) -> Truth:
    is_real = all(array.dtype.kind in "biuf" for array in (x, y, weights))
    is_vector = np.squeeze(weights).ndim < 2 and weights.size == x.shape[1]
    if not (is_real and is_vector and y.shape[1] == 1):
        raise InputError(
            f"In {name}, w_true must have a real number for each of X's {x.shape[1]:,} columns, "
            f"and y must be one column. The shape of w_true is {weights.shape}."
        )
    weights = weights.ravel().astype(float)
    if not (np.abs(weights) <= LARGEST).all():
        raise InputError(f"In {name}, w_true must be finite, and at most {LARGEST:g} in size.")
    with np.errstate(all="ignore"):  # X and y are checked as they are read
        errors = np.ma.masked_invalid(y[:, 0] - x @ weights)
        return Truth(weights, float(np.sqrt(np.square(errors).mean())))

"""A sparse matrix and its targets, as a table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from ridgelab.errors import InputError
from ridgelab.files.table import Table
from ridgelab.files.typed import Batch, from_arrow, from_batches, numbered
from ridgelab.numerics.blocks import block_rows, is_small, require_features, require_values
from ridgelab.numerics.rows import LARGEST, Array
from ridgelab.numerics.sparse.rows import SparseRows

ROW = "(row of the matrix)"
"""The one predictor of a table whose features stay in its `matrix`."""

FEW_COLUMNS = 1000
"""A model with fewer is given its columns one by one."""


def checked(name: str, rows: SparseRows) -> SparseRows:
    """Refuse a matrix that is too large, or that has a value which cannot be fitted."""
    require_features(rows.width)
    require_values(len(rows.values))
    refused = np.flatnonzero(~(np.abs(rows.values) <= LARGEST))
    if len(refused):
        entry = refused[0]
        row = rows.starts.searchsorted(entry, "right")
        raise InputError(
            f"{name} holds {rows.values[entry]:g} in row {row:,} of column "
            f"x{rows.columns[entry] + rows.first}. A sparse matrix cannot have gaps, and its "
            f"values must be at most {LARGEST:g} in size."
        )
    return rows


def from_matrix(name: str, rows: SparseRows, y: Array, sought: Sequence[str] | None) -> Table:
    """Give a small matrix as ordinary columns, and keep a large one sparse.

    `sought` has the first columns of any model that is to predict it. Those that it lacks are 0.
    """
    count = rows.matrix.shape[0]
    targets = dict(zip(numbered("y", y.shape[1]), y.T, strict=True)) if y.size else {}
    if len(sought) >= FEW_COLUMNS if sought is not None else not is_small(count, rows.width):
        table = from_arrow(pa.table({ROW: np.arange(count, dtype=float), **targets}))
        return replace(table, matrix=checked(name, rows))

    names = rows.names if sought is None else [each for each in sought if number_of(each) >= 0]
    chosen = aligned(rows, names)
    fields = [(each, pa.float64()) for each in names]
    fields += [(target, pa.array(values[:0]).type) for target, values in targets.items()]

    def cells(columns: list[Array], place: int) -> pa.Array:
        return pa.array(columns[place])

    def batches(_: list[int]) -> Iterator[Batch]:
        step = max(block_rows(len(fields) + 1), 5000)
        for start in range(0, count, step):
            some = slice(start, start + step)
            block = chosen.matrix[some].toarray()
            yield len(block), partial(cells, [*block.T, *(own[some] for own in targets.values())])

    return from_batches(pa.schema(fields), batches)


def number_of(name: str) -> int:
    """Return the number in a name such as x7, or -1."""
    return int(name[1:]) if re.fullmatch(r"x\d{1,9}", name) else -1


def aligned(rows: SparseRows, names: Sequence[str]) -> SparseRows:
    """Return the columns of those names. Any beyond the matrix are 0."""
    places = np.array([number_of(name) for name in names], int)
    if (places < 0).any():
        lacking = names[int(places.argmin())]
        raise InputError(
            f"The model needs the column {lacking!r}, and a matrix has x1, x2 and so on."
        )
    places -= rows.first
    places[(places < 0) | (places > rows.width)] = rows.width
    return SparseRows.of(replace(rows, width=rows.width + 1).matrix[:, places])

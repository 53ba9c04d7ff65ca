"""A sparse matrix as plain arrays, which the cache can hold."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ridgelab.numerics.rows import Array


@dataclass(frozen=True)
class SparseRows:
    """Compressed sparse rows: each row's entries lie between two of the `starts`."""

    values: Array
    columns: Array
    starts: Array
    width: int

    first: int = 1
    """The number in the first column's name."""

    @classmethod
    def of(cls, matrix: Any, first: int = 1) -> "SparseRows":
        """Take any of SciPy's sparse matrices, or a dense one."""
        rows = sparse.csr_array(matrix, dtype=float)
        if not rows.has_canonical_format:
            rows = rows.copy()
            rows.sum_duplicates()
        columns = rows.indices.astype(np.int32, copy=False)
        return cls(rows.data, columns, rows.indptr.astype(np.int32), rows.shape[1], first)

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """The rows as one of SciPy's sparse arrays."""
        shape = len(self.starts) - 1, self.width
        return sparse.csr_array((self.values, self.columns, self.starts), shape)

    @property
    def names(self) -> list[str]:
        """The names of the columns, where a user gave the matrix."""
        return [f"x{number}" for number in range(self.first, self.first + self.width)]

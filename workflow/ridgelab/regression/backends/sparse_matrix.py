"""A matrix whose first columns are dense and whose others are sparse, and its products."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ridgelab.numerics.rows import Array
from ridgelab.numerics.sparse_rows import SparseRows

STRETCH = 4096
"""So many rows are multiplied at once, so that their products stay in the processor's cache."""

CHEAP_FACTOR = 100
"""Factoring XᵀX costs a few products with X, if width³ is at most so many times X's size."""


@dataclass(frozen=True)
class SparseMatrix:
    """An n × p matrix X. Its products take and give a row for each of some vectors."""

    dense: Array
    """The first columns. The very first is the constant, if there is an intercept."""

    rest: SparseRows

    def __len__(self) -> int:
        return len(self.dense)

    @property
    def split(self) -> int:
        """The number of dense columns."""
        return self.dense.shape[1]

    @property
    def width(self) -> int:
        """The number of all the columns."""
        return self.split + self.rest.width

    @property
    def size(self) -> int:
        """The number of values that it holds."""
        return self.dense.size + len(self.rest.values)

    @property
    def is_narrow(self) -> bool:
        """Whether it has so few columns that the XᵀX of them all is cheap to factorise."""
        return bool(self.split > 1 and self.width**3 <= CHEAP_FACTOR * self.size)

    def times(self, vectors: Array) -> Array:
        """Return VXᵀ."""
        of_dense = vectors[:, : self.split].astype(self.dense.dtype) @ self.dense.T
        return of_dense + (self.rest.matrix @ vectors[:, self.split :].T).T

    def transposed_times(self, by_row: Array) -> Array:
        """Return UX."""
        of_dense = by_row.astype(self.dense.dtype) @ self.dense
        return np.hstack([of_dense, (self.rest.matrix.T @ by_row.T).T])

    def across(self, weights: Array) -> Array:
        """Return SᵀWD, the block of XᵀWX between the sparse columns S and the dense ones D."""
        total = np.zeros((self.rest.width, self.split))
        step = max(STRETCH, self.rest.width)
        for start in range(0, len(self), step):
            rows = slice(start, start + step)
            weighted = np.multiply(self.dense[rows], weights[rows, None], order="C")
            total += self.rest.matrix[rows].T @ weighted
        return total

    def sparse_gram(self, weights: Array) -> Array:
        """Return SᵀWS as a dense matrix."""
        return ((self.rest.matrix * weights[:, None]).T @ self.rest.matrix).toarray()

    def sparse_gram_times(self, vectors: Array, weights: Array) -> Array:
        """Return V·SᵀWS, in one pass over the sparse columns."""
        kernels = _kernels()
        columns = np.ascontiguousarray(vectors.T)
        total = np.zeros(columns.shape)
        for rows in self._stretches():
            products = np.zeros((len(weights[rows]), len(vectors)))
            kernels.gather(*self._entries(rows), columns, products)
            products *= weights[rows, None]
            kernels.spread(*self._entries(rows), products, total)
        return total.T

    def sparse_moments(self, weights: Array) -> tuple[Array, Array]:
        """Return each sparse column's weighted sum, and that of its squares."""
        return weights @ self.rest.matrix, weights @ self._squares

    @cached_property
    def _squares(self) -> sparse.csr_array:
        return self.rest.matrix.power(2)

    def _stretches(self) -> Iterator[slice]:
        return (slice(start, start + STRETCH) for start in range(0, len(self), STRETCH))

    def _entries(self, rows: slice) -> tuple[Array, Array, Array]:
        """Unsigned indices spare the kernels a test for negative ones."""
        rest = self.rest
        return rest.values, rest.columns.view(np.uint32), rest.starts[rows.start :].view(np.uint32)


def _kernels() -> Any:
    from ridgelab.regression.backends import sparse_kernels

    return sparse_kernels

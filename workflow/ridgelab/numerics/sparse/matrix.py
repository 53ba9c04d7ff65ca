"""A matrix whose first columns are dense and whose others are sparse, and its products."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ridgelab.numerics.jit import kernel
from ridgelab.numerics.rows import Array
from ridgelab.numerics.sparse.rows import SparseRows

STRETCH = 4096
"""So many rows are multiplied at once, so that their products stay in the processor's cache."""


@dataclass(frozen=True)
class Matrix:
    """Products take and give a column for each of some vectors."""

    dense: Array
    """A row for each row. Its first column is the constant, if there is an intercept."""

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

    def times(self, vectors: Array) -> Array:
        """Return XV."""
        vectors = np.ascontiguousarray(vectors)
        return np.vstack([self._gathered(rows, vectors) for rows in self._stretches()])

    def transposed_times(self, vectors: Array) -> Array:
        """Return XᵀU."""
        total = np.zeros((self.width, vectors.shape[1]))
        for rows in self._stretches():
            self._scatter(rows, np.ascontiguousarray(vectors[rows]), total)
        return total

    def there_and_back(self, vectors: Array, weigh: Callable[[slice, Array], Array]) -> Array:
        """Return XᵀWXV in one pass, where `weigh` applies W to the products of some rows."""
        vectors = np.ascontiguousarray(vectors)
        total = np.zeros(vectors.shape)
        for rows in self._stretches():
            products = weigh(rows, self._gathered(rows, vectors))
            self._scatter(rows, np.ascontiguousarray(products), total)
        return total

    def dense_gram(self, weights: Array) -> Array:
        """Return XᵀWX of the dense columns."""
        total = np.zeros((self.split, self.split))
        for rows in self._stretches():
            weighted = self.dense[rows] * np.sqrt(weights[rows, None])
            total += weighted.T @ weighted
        return total

    def sparse_moments(self, weights: Array) -> tuple[Array, Array]:
        """Return each sparse column's weighted sum, and that of its squares."""
        return weights @ self.rest.matrix, weights @ self._squares

    @cached_property
    def _squares(self) -> sparse.csr_array:
        return self.rest.matrix.power(2)

    def _stretches(self) -> Iterator[slice]:
        return (slice(start, start + STRETCH) for start in range(0, len(self), STRETCH))

    def _gathered(self, rows: slice, vectors: Array) -> Array:
        products = np.dot(self.dense[rows], vectors[: self.split])
        rest = self.rest
        _gather(
            rest.values, rest.columns, rest.starts[rows.start :], vectors[self.split :], products
        )
        return products

    def _scatter(self, rows: slice, products: Array, total: Array) -> None:
        total[: self.split] += np.dot(self.dense[rows].T, products)
        rest = self.rest
        _spread(rest.values, rest.columns, rest.starts[rows.start :], products, total[self.split :])


@kernel
def _gather(values: Any, columns: Any, starts: Any, vectors: Any, products: Any) -> None:
    for row in range(products.shape[0]):
        for entry in range(starts[row], starts[row + 1]):
            value = values[entry]
            column = columns[entry]
            for vector in range(products.shape[1]):
                products[row, vector] += value * vectors[column, vector]


@kernel
def _spread(values: Any, columns: Any, starts: Any, products: Any, total: Any) -> None:
    for row in range(products.shape[0]):
        for entry in range(starts[row], starts[row + 1]):
            value = values[entry]
            column = columns[entry]
            for vector in range(products.shape[1]):
                total[column, vector] += value * products[row, vector]

"""Gather all of a data set's rows in one matrix that holds no zero of a sparse term."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ridgelab.data.dataset import Dataset
from ridgelab.data.terms.term import Term, encode
from ridgelab.numerics.blocks import require_values
from ridgelab.numerics.rows import TEST, Array
from ridgelab.numerics.sparse.fit import Problem
from ridgelab.numerics.sparse.matrix import Matrix
from ridgelab.numerics.sparse.rows import SparseRows

MOST_DENSE = 3000
"""If there are more other features than this, they are all held as sparse ones."""

MOST_FOLDS = 5
SMALL = 300_000
"""A matrix of more values than this has its folds merged into MOST_FOLDS."""


@dataclass(frozen=True)
class SparseProblem:
    """The rows that are used, in an order of its own. Test rows have no weight in `problem`."""

    problem: Problem
    parts: Array
    places: Array

    test_weights: Array

    means: Array
    """Each feature's, over the training rows. With an intercept, the dense ones have lost it."""

    variances: Array

    @classmethod
    def of(cls, data: Dataset, intercept: bool) -> "SparseProblem":
        """Encode the rows, a block at a time."""
        design = data.design
        dense_terms, sparse_terms = _parted(data)
        width = sum(term.width for term in dense_terms)
        parts = data.parts[data.parts >= TEST]
        require_values(len(parts) * width)
        dense = np.ones((len(parts), intercept + width))
        y = np.empty((len(design.targets), len(parts)))
        weights = np.empty(len(parts))

        blocks = []
        start = 0
        made_dense = sum(term.width for term in design.terms if not term.is_sparse)
        for stored, own_parts, _ in data.stored(1 if design.matrix else made_dense + 1):
            rows = slice(start, start + len(own_parts))
            start = rows.stop
            values = design.values(stored, tested=own_parts == TEST)
            if dense_terms:
                dense[rows, intercept:] = encode(dense_terms, values).T
            blocks.append(sparse.csr_array(encode(sparse_terms, values).T))
            require_values(dense.size + sum(block.nnz for block in blocks))
            y[:, rows] = design.outcome.encoded(design.stored_targets(stored))
            weights[rows] = stored[-1]

        rest = sparse.vstack(blocks, format="csr")
        order = _for_locality(rest)
        places = np.flatnonzero(data.parts >= TEST)[order]
        parts = parts[order]
        weights = weights[order]
        y = y[:, order]
        dense = dense[order]
        training = weights * (parts != TEST)
        shares = training / training.sum()
        x = Matrix(dense, SparseRows.of(rest[order]))
        dense_means = shares @ dense[:, intercept:]
        dense[:, intercept:] -= dense_means
        dense_variances = np.einsum("i,ij,ij->j", shares, dense, dense)[intercept:]
        if not intercept:
            dense += dense_means
        sparse_means, squares = x.sparse_moments(shares)
        sparse_variances = squares - np.square(sparse_means)
        return cls(
            problem=Problem(data.family, x, y, training, data.units.offsets(places), intercept),
            parts=parts,
            places=places,
            test_weights=weights - training,
            means=np.append(dense_means, sparse_means),
            variances=np.append(
                dense_variances, sparse_variances * (sparse_variances > 1e-14 * squares)
            ),
        )

    def coefficients(self, theta: Array) -> Array:
        """Turn each column of θ into a row of an intercept and slopes."""
        if not self.problem.intercept:
            return np.pad(theta.T, [(0, 0), (1, 0)])
        split = self.problem.x.split
        found = theta.T.copy()
        found[:, 0] -= self.means[: split - 1] @ theta[1:split]
        return found

    def rows_at(self, places: Array) -> Array:
        """Return where the rows with some places among the stored ones stand here."""
        return self._rows[places]

    @cached_property
    def _rows(self) -> Array:
        rows = np.zeros(self.places.max() + 1, np.int32)
        rows[self.places] = np.arange(len(self.places))
        return rows

    def padded(self, of_features: Array) -> Array:
        """Put a 0 before a value for each feature, if θ starts with an intercept."""
        return np.pad(of_features, (int(self.problem.intercept), 0))

    def folds(self, ordered: bool) -> list[tuple[Array, Array]]:
        """Mark the rows of each fold that can be predicted, and those that predict it."""
        is_training = self.parts != TEST
        present = np.bincount(self.parts[is_training]) > 0
        folds = (present.cumsum() - 1)[self.parts]
        count = int(present.sum())
        if self.problem.x.size > SMALL and count > MOST_FOLDS:
            folds = folds * MOST_FOLDS // count
            count = MOST_FOLDS
        marks = (
            (
                is_training & (folds == fold),
                is_training & (folds < fold if ordered else folds != fold),
            )
            for fold in range(count)
        )
        return [(held_out, others) for held_out, others in marks if others.any()]


def _for_locality(rest: sparse.csr_array) -> Array:
    """Order the rows by their level of the widest category, whose weights are then read in turn."""
    if not rest.nnz:
        return np.arange(rest.shape[0])
    firsts, lasts = (
        rest.indices.take(at, mode="clip") for at in (rest.indptr[:-1], rest.indptr[1:] - 1)
    )
    return np.argsort(firsts if np.ptp(firsts) >= np.ptp(lasts) else lasts, kind="stable")


def _parted(data: Dataset) -> tuple[list[Term], list[Term]]:
    """Return the terms that are held dense, which come first, and the others."""
    terms = list(data.design.terms)
    dense = [term for term in terms if not term.is_sparse]
    if data.design.matrix or sum(term.width for term in dense) > MOST_DENSE:
        return [], terms
    return dense, terms[len(dense) :]

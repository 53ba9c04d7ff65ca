"""Newton's method on features of which some are sparse, and which have no spectrum."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from ridgelab.design.dataset import Dataset
from ridgelab.design.terms.term import Term, encode
from ridgelab.errors import InputError, Note, note
from ridgelab.numerics.covariance import Influence
from ridgelab.numerics.folds import folds_in, merged_folds
from ridgelab.numerics.rows import TEST, Array, Rows, Truth, require_values
from ridgelab.numerics.sparse_rows import SparseRows
from ridgelab.numerics.spectrum import Spectrum
from ridgelab.regression.backends.iterative import Iterative, IterativeInverse
from ridgelab.regression.backends.sparse_matrix import SparseMatrix
from ridgelab.regression.newton import Solution, dispersions
from ridgelab.regression.solvers.newton_solver import NewtonSolver
from ridgelab.regression.solvers.penalized import PenalizedLoss
from ridgelab.regression.solvers.solver import Criterion, Estimate, Fits, Paths
from ridgelab.wording import setting

MOST_DENSE = 3000
"""If there are more other features than this, they are all held as sparse ones."""

FOLDS_IF_TUNED = 5
"""Where the folds choose nothing, and only predict each other, so many are enough."""


@dataclass(frozen=True)
class SparseSolver(NewtonSolver):
    """θ holds any intercept, and then the slopes. With an intercept, dense features are centred."""

    backend: Iterative

    places: Array
    """Where each of the back end's rows stands among the stored ones."""

    means: Array
    variances: Array
    """Those of each feature, over the training rows."""

    scales: Array
    """What each feature would be divided by, for all to have the penalty λ."""

    simulates: bool = True
    """Whether its estimates bring simulated errors, which take most of a fit's time."""

    @classmethod
    def of(cls, data: Dataset, spectrum: Spectrum, standardize: bool) -> "SparseSolver":
        """Gather the rows. `spectrum` is that of the targets alone."""
        design = data.design
        intercept = int(spectrum.intercept)
        x, y, weights, places = _gathered(data, intercept)
        parts = data.parts[places]
        if design.is_tuned:
            parts = merged_folds(parts, FOLDS_IF_TUNED)
        backend = Iterative(
            loss=data.family,
            folds=folds_in(parts),
            intercept=0 if intercept else None,
            x=x,
            y=y,
            row_weights=weights,
            offsets=data.units.offsets(places),
            parts=parts,
        )

        means, variances = _moments(x, backend.weights / backend.weight, intercept)
        if intercept:
            x.dense[:, 1:] -= means[: x.split - 1]
        squares = variances + (0 if intercept else np.square(means))
        scales = np.where(design.standardized & standardize & (squares > 0), np.sqrt(squares), 1)
        if design.is_tuned:
            scales = design.scales
        unit_penalty = np.pad(np.square(scales) * design.penalized, (intercept, 0))
        return cls(
            spectrum, design.is_tuned, backend, unit_penalty, places, means, variances, scales
        )

    def for_predictions(self) -> "SparseSolver":
        return replace(self, simulates=False)

    def coefficients(self, theta: Array) -> Array:
        if not self.spectrum.intercept:
            return np.pad(theta, [(0, 0), (1, 0)])
        split = self.backend.x.split
        found = theta.copy()
        found[:, 0] -= theta[:, 1:split] @ self.means[: split - 1]
        return found

    def block(self, data: Dataset, rows: Rows) -> Iterative:
        every = self.backend
        chosen = self._rows_by_place[rows.places]
        return replace(
            every,
            x=SparseMatrix(every.x.dense[chosen], SparseRows.of(every.x.rest.matrix[chosen])),
            y=every.y[:, chosen],
            row_weights=every.row_weights[chosen],
            offsets=every.offsets[chosen],
            parts=every.parts[chosen],
        )

    @cached_property
    def _rows_by_place(self) -> Array:
        rows = np.zeros(self.places.max() + 1, np.int32)
        rows[self.places] = np.arange(len(self.places))
        return rows

    def _estimates(
        self, data: Dataset, problem: PenalizedLoss, lam: float, found: Solution
    ) -> list[Estimate]:
        """Add the simulated errors and degrees of freedom, which stand in for the inverse."""
        estimates = super()._estimates(data, problem, lam, found)
        if not self.simulates:
            return estimates
        inverse = self.inverse(estimates[0])
        assert isinstance(inverse, IterativeInverse)
        df = 1 - inverse.lost_df
        copies = self.backend.mean_weight if data.design.outcome.trials else 1.0
        rows = self.spectrum.train.rows * copies
        observed, least = dispersions(self.backend, found.point, copies)
        variances = np.maximum(observed * rows / max(rows - df.sum(), 1), least)
        shifts = self._shifts(data, found.theta, variances)
        root = self.coefficients(inverse.draws(self.is_tuned, shifts))
        return [
            replace(
                estimate,
                draws=(root * np.sqrt(variance)).astype(np.float32),
                df_by_feature=df[int(self.spectrum.intercept) :],
            )
            for estimate, variance in zip(estimates, variances, strict=True)
        ]

    def _shifts(self, data: Dataset, theta: Array, variances: Array) -> Array:
        """Return the square of any remainder's part of each row's η, over the dispersion.

        It is noise to the columns' own effects. Several targets share the draws, and get its mean.
        """
        if not data.design.has_remainder:
            return np.zeros(len(self.backend.x))
        is_own = np.pad(data.design.in_remainder, (int(self.spectrum.intercept), 0))
        parts = self.backend.x.times(theta * is_own)
        parts -= parts.mean(axis=1, keepdims=True)
        return (np.square(parts) / variances[:, None].clip(1e-300)).mean(axis=0)

    def fits(self, data: Dataset, paths: Paths, criterion: Criterion) -> Fits:
        if self.is_tuned and paths[0].selected(criterion) <= 0:
            raise InputError(
                "Words and many levels have no single fit without a penalty. Set "
                f"{setting('ridge.select')} above 0."
            )
        return super().fits(data, paths, criterion)

    def _notes(self, estimate: Estimate) -> list[Note]:
        if estimate.draws is None:
            return []
        draws = len(estimate.draws)
        return [
            note("iterative", features=len(self.scales), values=self.backend.x.size, draws=draws)
        ]

    def at(self, lam: float, truth: Truth | None) -> list[Estimate]:
        """Give no fit. Each would cost as much as the chosen one, and hold as many coefficients."""
        return [Estimate(lam, np.empty(0), {})] * len(self.backend.y)

    def influence(self, target: int, estimate: Estimate) -> Influence:
        raise NotImplementedError("Its estimates bring draws, which stand in for this.")

    def df_by_feature(self, target: int, estimate: Estimate) -> Array:
        return np.asarray(estimate.df_by_feature)

    def feature_scales(self, data: Dataset) -> Array:
        return self.scales

    def feature_moments(self) -> tuple[Array, Array]:
        return self.means, self.variances

    def variances_of(self, data: Dataset, to_parts: sparse.csr_array) -> Array:
        if to_parts.shape[0] == to_parts.shape[1]:  # every column is one feature
            return self.variances @ to_parts.power(2)
        x = self.backend.x
        intercept = int(self.spectrum.intercept)
        shares = self.backend.weights / self.backend.weight
        split = x.split - intercept
        by_column = to_parts.tocsc()
        variances = []
        for column in range(by_column.shape[1]):
            slopes = by_column[:, [column]].toarray()[:, 0]
            used = np.flatnonzero(slopes[:split])
            part = x.dense[:, used + intercept] @ slopes[used]
            if slopes[split:].any():
                part += x.rest.matrix @ slopes[split:]
            variances.append(shares @ np.square(part - shares @ part))
        return np.array(variances)


def _gathered(data: Dataset, intercept: int) -> tuple[SparseMatrix, Array, Array, Array]:
    """Encode the rows that are used. Return their features, targets, weights and places."""
    design = data.design
    dense_terms, sparse_terms = _parted(data)
    width = sum(term.width for term in dense_terms)
    places = np.flatnonzero(data.parts >= TEST)
    require_values(len(places) * width)
    dense = np.ones((len(places), intercept + width))
    y = np.empty((len(design.targets), len(places)))
    weights = np.empty(len(places))

    blocks = []
    start = 0
    made_dense = sum(term.width for term in design.terms if not term.is_sparse)
    for stored, parts, _ in data.stored(1 if design.matrix else made_dense + 1):
        rows = slice(start, start + len(parts))
        start = rows.stop
        values = design.values(stored, tested=parts == TEST)
        if dense_terms:
            dense[rows, intercept:] = encode(dense_terms, values).T
        blocks.append(sparse.csr_array(encode(sparse_terms, values).T))
        require_values(dense.size + sum(block.nnz for block in blocks))
        y[:, rows] = design.outcome.encoded(design.stored_targets(stored))
        weights[rows] = stored[-1]

    rest = sparse.vstack(blocks, format="csr")
    order = _for_locality(rest)
    x = SparseMatrix(dense[order], SparseRows.of(rest[order]))
    return x, y[:, order], weights[order], places[order]


def _moments(x: SparseMatrix, shares: Array, intercept: int) -> tuple[Array, Array]:
    """Return each feature's mean and variance, where the rows have some `shares` of the weight."""
    features = x.dense[:, intercept:]
    dense_means = shares @ features
    centred = features - dense_means
    dense_variances = np.einsum("i,ij,ij->j", shares, centred, centred)
    sparse_means, squares = x.sparse_moments(shares)
    sparse_variances = squares - np.square(sparse_means)
    sparse_variances *= sparse_variances > 1e-14 * squares
    return np.append(dense_means, sparse_means), np.append(dense_variances, sparse_variances)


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

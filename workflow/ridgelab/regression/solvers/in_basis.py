"""Newton's method on dense features, which are held in memory or streamed.

The rows are written in a basis that is orthonormal before the loss weighs them, with any constant
last. So however ill-conditioned the features are, Cholesky meets only the loss's own curvature.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ridgelab.design.dataset import Dataset
from ridgelab.numerics import gram
from ridgelab.numerics.covariance import Influence, unspanned
from ridgelab.numerics.factor import by_part
from ridgelab.numerics.folds import Folds, folds_in
from ridgelab.numerics.leave_one_out import Sums
from ridgelab.numerics.path import search_grid
from ridgelab.numerics.rows import Array, Rows
from ridgelab.numerics.spectrum import Spectrum, decompose
from ridgelab.regression.backends.backend import Backend
from ridgelab.regression.backends.dense import Dense, DenseMatrix
from ridgelab.regression.backends.streamed import Glance, Pass, Streamed
from ridgelab.regression.families.family import Family
from ridgelab.regression.newton import ROUGH, minimize
from ridgelab.regression.solvers.newton_solver import NewtonSolver
from ridgelab.regression.solvers.solver import Estimate, FoldFactors, Paths, Wanted

PILOT_ROWS = 20_000
ROWS_PER_UNKNOWN = 20
"""A streamed fit starts from that of about so many rows, if they are so many for each unknown."""


@dataclass(frozen=True)
class BasisSolver(NewtonSolver):
    """θ holds the coefficients of the spectrum's U, of its free basis, and of the constant."""

    @classmethod
    def in_memory(cls, data: Dataset, spectrum: Spectrum) -> "BasisSolver":
        """Gather all the rows."""
        backend = Dense.joined(list(blocks_of(data, spectrum)))
        backend = backend.only(folds_in(data.parts))
        return cls(spectrum, data.design.is_tuned, backend, _unit_penalty(spectrum))

    @classmethod
    def streamed(
        cls,
        data: Dataset,
        spectrum: Spectrum,
        glance: Glance | None = None,
        ahead: Sequence[Pass] = (),
    ) -> "BasisSolver":
        """Fit at the terms' own penalty, or at one row's curvature, and keep a pass from there.

        The shards' jobs may have taken the `glance`, and made some passes `ahead`.
        """
        family = data.family
        train = spectrum.train
        unit = _unit_penalty(spectrum)
        start = np.zeros((len(data.design.targets), len(unit)))
        mean = train.mean[spectrum.p :, None] if spectrum.intercept else family.mean(start[:, :1])
        if spectrum.intercept:
            exposure = 1 if data.units.exposure is None else data.units.exposure.mean()
            start[:, -1:] = (family.link(mean) - np.log(exposure)) * np.sqrt(train.weight)
        curvature = float(family.curvature(family.link(mean), mean).mean())
        lam = 1.0 if data.design.is_tuned else curvature * train.weight / train.rows

        glance = glance or glance_at(data, spectrum)
        start = _from_a_pilot(glance, folds_in(data.parts), lam * unit, start)
        unread = replace(unread_backend(data, spectrum, glance), ahead=ahead)
        solver = cls(spectrum, data.design.is_tuned, unread, unit)
        backend: Backend = solver._problem(data, by_fold=False).backend
        found = minimize(backend, lam * unit, start, tolerance=ROUGH)
        solver._require_minimum(data, lam, found)
        backend = solver._problem(data).backend
        backend.at(found.theta, ROUGH)
        return replace(solver, backend=backend.reading(None))

    def block(self, data: Dataset, rows: Rows) -> Dense:
        return _block(data, self.spectrum, rows)

    def coefficients(self, theta: Array) -> Array:
        return theta @ self._to_coefficients

    @cached_property
    def _to_coefficients(self) -> Array:
        spectrum = self.spectrum
        to_basis = spectrum.to_u
        rank = len(to_basis)
        matrix = np.zeros((rank + spectrum.intercept, spectrum.p + 1))
        matrix[:rank, 0] = -to_basis @ spectrum.train.mean[: spectrum.p]
        matrix[:rank, 1:] = to_basis
        matrix[rank:, 0] = spectrum.train.weight**-0.5
        return matrix

    def paths(
        self, data: Dataset, folds: FoldFactors, wanted: Wanted, shards: Sequence[Sums | None] = ()
    ) -> Paths:
        if not self.is_tuned:
            search_grid(self.spectrum)  # which refuses data with nothing to penalise
        return super().paths(data, folds, wanted, shards)

    def influence(self, target: int, estimate: Estimate) -> Influence:
        """Say how an estimate would move with its rows' errors.

        With H the Hessian and P the penalty, the covariance is H⁻¹ less the bias H⁻¹PH⁻¹.
        """
        inverse = self.inverse(estimate)
        back = self._to_coefficients
        column = inverse.column(target)
        scaled = (column * np.sqrt(inverse.penalty)[:, None]).reshape(-1, len(back))
        bias = scaled.T @ scaled
        response = column @ back
        if not self.spectrum.intercept:
            response = np.pad(response, [(0, 0), (0, 1), (0, 0)])
        bias_root = None
        if self.is_tuned:
            unknown = unspanned(self.spectrum, estimate.lam)
            bias_root = np.vstack([gram.root_of(bias) @ back, unknown])
        return Influence(
            response=response if len(response) > 1 else response[0],
            classical_root=gram.root_of(column[target] - bias) @ back,
            bias_root=bias_root,
        )

    def df_by_feature(self, target: int, estimate: Estimate) -> Array:
        spectrum = self.spectrum
        column = self.inverse(estimate).column(target)
        share = (len(column) - 1) / len(column) if len(column) > 1 else 1
        to_fitted = self._to_coefficients[:, 1:] * spectrum.scale
        lost = estimate.lam * np.einsum("ij,ij->j", to_fitted, column[target] @ to_fitted)
        df = share * np.square(spectrum.v).sum(axis=1) - lost
        df[list(spectrum.unpenalized)] = share
        return df

    def spectrum_at(self, data: Dataset, estimate: Estimate) -> Spectrum:
        """Decompose the weighted regression that Newton's method solves at the fit."""
        plain = self.spectrum
        if estimate.joint is not None:
            return plain
        training = (rows for rows in map(Rows.training, data) if len(rows))
        blocks = (_working_rows(data, data.family, rows, estimate) for rows in training)
        if self.is_tuned:
            (factor,) = gram.factors_by_part(blocks, plain.intercept).values()
            return gram.decompose(factor, plain.intercept, plain.scale, plain.unpenalized, 1)
        (factor,) = by_part(blocks, plain.intercept, quick=True).values()
        return decompose(
            factor, plain.intercept, plain.standardize, plain.unpenalized, scale=plain.scale
        )


def glance_at(data: Dataset, spectrum: Spectrum) -> Glance:
    """Make a streamed fit's first pass, over a table or one of its shards."""
    unknowns = data.width * len(data.design.targets)
    has_pilot = data.family.is_robust or ROWS_PER_UNKNOWN * unknowns <= PILOT_ROWS
    stride = -(-spectrum.train.rows // PILOT_ROWS)

    def of_block(rows: Rows) -> Glance:
        block = _block(data, spectrum, rows)
        return Glance(block, 0.0, block.take(has_pilot & (np.asarray(rows.places) % stride == 0)))

    return Glance.joined(map(of_block, data), spectrum.train.rows)


def unread_backend(data: Dataset, spectrum: Spectrum, glance: Glance) -> Streamed:
    """Return the streamed back end of a table, before it has made any pass."""
    return Streamed(
        loss=data.family,
        folds=folds_in(data.parts),
        intercept=_intercept(spectrum),
        passes=[],
        far=glance.far,
        reach=glance.reach,
    )


def blocks_of(data: Dataset, spectrum: Spectrum) -> Iterator[Dense]:
    """Stream a table's rows in the basis."""
    return (_block(data, spectrum, rows) for rows in data)


def _from_a_pilot(glance: Glance, folds: Folds, penalty: Array, level: Array) -> Array:
    """Return the θ of a sample, which saves several passes, unless the `level` predicts better.

    A robust loss takes it in any case, since its curvature says nothing far from the fit.
    """
    sample = glance.sample.only(folds)
    far = glance.far.only(folds)
    if not (sample.weight and np.isfinite(sample.start()).all()):
        return level
    found = minimize(sample, penalty, tolerance=ROUGH)
    if sample.loss.is_robust:
        return found.theta
    left_out, _ = sample.leave_one_out(found.point, sample.exact_inverse(found.point, penalty))
    is_better = not found.diverged and left_out < sample.mean_deviance(sample.at(level))
    suits_far_rows = far.mean_deviance(far.at(found.theta)) < far.mean_deviance(far.at(level))
    return found.theta if is_better and suits_far_rows else level


def _working_rows(data: Dataset, family: Family, rows: Rows, estimate: Estimate) -> Rows:
    """Give some rows the weights and the response of a step of reweighted least squares."""
    features = rows.values[:, :-1]
    y = rows.values[:, -1]
    linear = estimate.coefficients[0] + features @ estimate.coefficients[1:]
    eta = linear + data.units.offsets(np.asarray(rows.places))
    curvature = np.maximum(family.curvature(eta, y), 1e-30)
    response = linear - family.gradient(eta, y) / curvature
    values = np.column_stack([features, response])
    return Rows(values, rows.weights * curvature, np.zeros_like(rows.parts))


def _block(data: Dataset, spectrum: Spectrum, rows: Rows) -> Dense:
    """Write some rows in the basis."""
    rank = spectrum.rank + spectrum.free_rank
    x = np.empty((len(rows), rank + spectrum.intercept))
    np.matmul(spectrum.centred(rows.values)[:, : spectrum.p], spectrum.to_u.T, out=x[:, :rank])
    x[:, rank:] = spectrum.train.weight**-0.5
    return Dense(
        loss=data.family,
        folds=folds_in(rows.parts),
        intercept=_intercept(spectrum),
        x=DenseMatrix(x),
        y=np.ascontiguousarray(rows.values[:, spectrum.p :].T),
        row_weights=rows.weights,
        offsets=data.units.offsets(np.asarray(rows.places)),
        parts=rows.parts,
    )


def _intercept(spectrum: Spectrum) -> int | None:
    return spectrum.rank + spectrum.free_rank if spectrum.intercept else None


def _unit_penalty(spectrum: Spectrum) -> Array:
    """Return the diagonal whose product with θ² is ‖w‖²."""
    return np.pad(spectrum.sigma**-2.0, (0, spectrum.free_rank + spectrum.intercept))

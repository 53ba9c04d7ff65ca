"""Predict each row from a fit that has not seen it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ridgelab.numerics.linear import ridge
from ridgelab.numerics.linear.factor import Factor
from ridgelab.numerics.linear.kfold import without_each
from ridgelab.numerics.linear.leave_one_out import LeaveOneOut
from ridgelab.numerics.linear.spectrum import Spectrum
from ridgelab.numerics.out_of_sample import Predictions
from ridgelab.numerics.rows import TEST, Array, Rows


class OutOfSample:
    """Predictions have the shape (targets, 2, rows): ridge at the target's λ, then least squares.

    A test row is predicted from the training rows. A training row is left out alone or, if rows
    belong `together`, with its fold. The first of some `ordered` folds has no prediction.
    """

    def __init__(
        self,
        spectrum: Spectrum,
        folds: Sequence[Factor],
        lambdas: Array,
        together: bool,
        ordered: bool,
    ) -> None:
        self.spectrum, self.folds, self.together, self.ordered = spectrum, folds, together, ordered
        self.lambdas = np.column_stack([lambdas, np.zeros(len(lambdas))])
        self.formula, self.slopes = LeaveOneOut(spectrum), self._slopes(spectrum)

    def predicted(self, rows: Rows) -> Predictions:
        """Return the predictions, each training row's leverage in each target's ridge fit, and
        the predictions from all the training rows."""
        formula, spectrum, training = self.formula, self.spectrum, rows.parts != TEST
        u, plain, complement = formula.terms(rows.values, rows.weights)
        shrunk, squares = formula.shrunk(self.lambdas.ravel()), np.square(u)
        complement, lost = complement * formula.spare, formula.is_lost(complement)
        residuals = (
            shrunk * spectrum.projections.repeat(2, axis=0) @ u
            + plain.repeat(2, axis=0) * formula.spare
        )
        rest = shrunk @ squares + complement
        with np.errstate(divide="ignore", invalid="ignore"):  # such rows are lost, and replaced
            errors = (residuals / rest / np.sqrt(rows.weights)).reshape(-1, 2, len(rows))
        alone = rows.values[:, spectrum.p :].T[:, None] - errors
        fitted = self._predicted(rows.values, self.slopes, spectrum.train.mean)
        predicted = np.where(training, alone, fitted)
        # Ridge still predicts a row that least squares fits exactly, if it has any penalty left.
        by_fold = (self.together | (lost & (rest < 1e-5))).reshape(predicted.shape) & training
        predicted[by_fold] = np.nan
        for fold, (slopes, mean) in self._by_fold.items() if by_fold.any() else ():
            some = (rows.parts == fold) & by_fold.any(axis=(0, 1))
            refitted = self._predicted(rows.values[some], slopes, mean)
            predicted[..., some] = np.where(by_fold[..., some], refitted, predicted[..., some])
        leverage = 1 - rest[::2] * (1 if formula.spare else self.lambdas[:, :1])
        return Predictions(
            predicted,
            fitted,
            np.where(training, leverage.clip(0, 1), np.nan),
            np.zeros_like(fitted),
        )

    @cached_property
    def _by_fold(self) -> dict[int, tuple[Array, Array]]:
        fits = without_each(self.spectrum, self.folds, self.ordered)
        return {fold: (self._slopes(fit), fit.train.mean) for fold, fit in fits}

    def _slopes(self, spectrum: Spectrum) -> Array:
        return np.vstack(list(map(ridge.coefficients, spectrum.each, self.lambdas)))

    def _predicted(self, values: Array, slopes: Array, mean: Array) -> Array:
        p = self.spectrum.p
        deviations = slopes @ (values[:, :p] - mean[:p]).T
        return deviations.reshape(len(self.lambdas), 2, len(values)) + mean[p:, None, None]

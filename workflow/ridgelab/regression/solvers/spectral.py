"""Squared error, in closed form from the singular value decomposition."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ridgelab.design.dataset import Dataset, over_shards
from ridgelab.errors import note
from ridgelab.numerics import criteria, ridge
from ridgelab.numerics.covariance import Influence, influence, with_own_variance
from ridgelab.numerics.factor import Factor
from ridgelab.numerics.leave_one_out import Sums, loo_mse, summed
from ridgelab.numerics.out_of_sample import OutOfSample, Predictions, Reach, Screen, kfold_mse
from ridgelab.numerics.path import Curves, l_curve_curvature, search_grid
from ridgelab.numerics.rows import TEST, Array, Rows, Truth
from ridgelab.numerics.spectrum import Spectrum
from ridgelab.regression.newton import Blocks, mackay_moves
from ridgelab.regression.solvers.solver import (
    Criterion,
    Estimate,
    Fit,
    Fits,
    FoldFactors,
    Path,
    Paths,
    Solver,
    Wanted,
)

CACHED = 100_000
"""Values that are predicted at once, so that they stay in the processor's cache."""


@dataclass(frozen=True)
class Spectral(Solver):
    """All targets share the spectrum. Only leave-one-out reads the rows again."""

    test: Factor | None

    def paths(
        self, data: Dataset, folds: FoldFactors, wanted: Wanted, shards: Sequence[Sums | None] = ()
    ) -> Paths:
        if self.is_tuned:
            return tuple(self._settled_path(spectrum, wanted) for spectrum in self.spectrum.each)
        truth = data.design.truth
        searched = search_grid(self.spectrum)
        lambdas = np.union1d(searched, wanted.grid)
        scored_folds = folds if wanted.kfold or data.units.together else ()
        kfold, kfold_se = kfold_mse(self.spectrum, scored_folds, lambdas, data.units.ordered)
        loo = self.leave_one_out(data, lambdas, shards)

        paths = []
        for target, spectrum in enumerate(self.spectrum.each):
            scores = ridge.scores(spectrum, self.test, truth, lambdas) | {
                "loo_mse": loo[target],
                "kfold_mse": kfold[target],
                "kfold_se": kfold_se[target],
                "curvature": l_curve_curvature(spectrum, lambdas),
            }
            curves = Curves(lambdas, scores)
            optima = criteria.choose(spectrum, curves.at(searched))
            if wanted.noise is not None:
                noise = _noise_level(wanted.noise, truth)
                optima["discrepancy"] = criteria.discrepancy(spectrum, curves.at(searched), noise)
            on_grid = criteria.choose_among(curves.at(np.array(wanted.grid)))
            path = Path(curves, optima, on_grid)
            if data.units.together and optima["kfold"]:
                because = note("kfold_stands_in", because=data.units.kind)
                path = replace(path, stand_ins={"loo": "kfold"}, notes=(because,))
            paths.append(path)
        return tuple(paths)

    def _settled_path(self, spectrum: Spectrum, wanted: Wanted) -> Path:
        lambdas = search_grid(spectrum) if wanted.kfold else np.ones(1)
        curves = Curves(lambdas, ridge.scores(spectrum, self.test, None, lambdas))
        is_shared = len(spectrum.residuals) > 1
        return Path.settled_at(_own_multiple(spectrum) if is_shared else 1.0, curves)

    def fits(self, data: Dataset, paths: Paths, criterion: Criterion) -> Fits:
        """Solve for each target at a criterion's λ, and at 0.

        Curves and levels would be undetermined without a penalty, and get no such fit.
        """
        return tuple(
            Fit(
                ridge=self._estimate(spectrum, path.selected(criterion), truth=None),
                unpenalised=None if self.is_tuned else self._estimate(spectrum, 0.0, truth=None),
                criterion=path.name(criterion),
                by_fold=data.units.together and not self.is_tuned,
                notes=path.notes if criterion == "loo" else (),
            )
            for spectrum, path in zip(self.spectrum.each, paths, strict=True)
        )

    def at(self, lam: float, truth: Truth | None) -> list[Estimate]:
        return [self._estimate(spectrum, lam, truth) for spectrum in self.spectrum.each]

    def _estimate(self, spectrum: Spectrum, lam: float, truth: Truth | None) -> Estimate:
        lambdas = np.array([lam])
        scores = ridge.scores(spectrum, self.test, truth, lambdas)
        return Estimate(
            lam=lam,
            coefficients=ridge.with_intercepts(spectrum, lambdas)[0],
            scores={name: float(values[0]) for name, values in scores.items()},
            is_minimum=ridge.has_minimum(spectrum, lam),
        )

    def out_of_sample(
        self, data: Dataset, folds: FoldFactors, fits: Fits
    ) -> Callable[[Rows], Predictions]:
        if self.is_tuned:
            return self._left_out_roughly(fits)
        models = OutOfSample(
            self.spectrum,
            folds,
            lambdas=np.array([fit.ridge.lam for fit in fits]),
            together=data.units.together,
            ordered=data.units.ordered,
        )
        step = max(CACHED // data.width, 512)

        def predict(block: Rows) -> Predictions:
            pieces = (block.within(slice(at, at + step)) for at in range(0, len(block), step))
            return Predictions.joined(map(models.predicted, pieces))

        return predict

    def _left_out_roughly(self, fits: Fits) -> Callable[[Rows], Predictions]:
        """Leave out each row with leverages in float32, which penalised terms can afford."""
        p = self.spectrum.p
        mean = self.spectrum.train.mean
        slopes = np.array([fit.ridge.coefficients[1:] for fit in fits])
        reach = Reach(self.spectrum, np.array([fit.ridge.lam for fit in fits]))

        def predict(block: Rows) -> Predictions:
            centred = (block.values[:, :p] - mean[:p]).T
            fitted = mean[p:, None] + slopes @ centred
            actual = block.values[:, p:].T
            leverage = (block.weights * reach.of(centred)).clip(0, 1 - 1e-6)
            left_out = actual - (actual - fitted) / (1 - leverage)

            is_training = block.parts != TEST
            found = Predictions.empty(len(fits), len(block))
            found.fitted[:, 0] = fitted
            found.predicted[:, 0] = np.where(is_training, left_out, fitted)
            found.leverage[:] = np.where(is_training, leverage, np.nan)
            return found

        return predict

    def screen(self, fits: Fits) -> Screen | None:
        if fits[0].by_fold or self.spectrum.spare_rows <= 0:
            return None
        lambdas = np.array([fit.ridge.lam for fit in fits])
        slopes = np.array([fit.ridge.coefficients[1:] for fit in fits])
        return Screen(self.spectrum, lambdas, slopes)

    def influence(self, target: int, estimate: Estimate) -> Influence:
        find = with_own_variance if self.is_tuned else influence
        return find(self.spectrum.each[target], estimate.lam)

    def df_by_feature(self, target: int, estimate: Estimate) -> Array:
        (filters,) = ridge.filter_factors(self.spectrum, np.array([estimate.lam]))
        spectrum = self.spectrum
        if spectrum.operator is not None:
            shares = (spectrum.to_u * spectrum.scale * spectrum.from_u).T
            return shares @ np.append(filters, np.ones(spectrum.free_rank))
        df = np.square(self.spectrum.v) @ filters
        df[list(self.spectrum.unpenalized)] = 1
        return df

    def scores_along(self, target: int, path: Path, lambdas: Array) -> dict[str, Array]:
        scores = ridge.scores(self.spectrum.each[target], self.test, None, lambdas)
        return {"df": scores["df"], "test_mse": scores["test_mse"]}

    def trace(self, target: int, path: Path) -> tuple[Array, Array]:
        lambdas = search_grid(self.spectrum)
        return lambdas, ridge.coefficients(self.spectrum.each[target], lambdas)

    def leave_one_out(
        self, data: Dataset, lambdas: Array, shards: Sequence[Sums | None] = ()
    ) -> Array:
        if self.is_tuned:  # it would flatter the penalties and pairs that the same rows chose
            return super().leave_one_out(data, lambdas)
        sums = over_shards(data, shards, lambda whole: summed(self.spectrum, whole, lambdas))
        return loo_mse(self.spectrum, data, lambdas, sums)


def _noise_level(noise: float | str, truth: Truth | None) -> float | None:
    """Return the noise that is given or known. None leaves it to be estimated."""
    if not isinstance(noise, str):
        return noise
    return truth.noise if truth else None


def _own_multiple(spectrum: Spectrum) -> float:
    """Return the multiple of the shared penalties that a target's restricted likelihood chooses."""
    one_block = Blocks(np.zeros(spectrum.rank, int), kinds=np.zeros(1, int))
    train = spectrum.train
    lam = np.ones(1)
    for _ in range(100):
        (df,) = ridge.filter_factors(spectrum, lam)
        spare = max(train.rows - df.sum() - spectrum.free_rank - spectrum.intercept, 1)
        variance = ridge.train_mse(spectrum, lam) * train.weight / spare + 1e-300
        (squares,) = np.square(ridge.components(spectrum, lam)) / variance
        moves = mackay_moves(one_block, one_block.spread(lam), df, squares)
        lam = (lam * np.exp(moves)).clip(1e-4, 1e6)
    return float(lam[0])

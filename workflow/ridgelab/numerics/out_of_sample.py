"""Predict each row from a fit that has not seen it, alone or by folds, under squared error."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ridgelab.numerics import ridge
from ridgelab.numerics.factor import Factor, merge
from ridgelab.numerics.folds import pooled, splits
from ridgelab.numerics.gram import gram_of
from ridgelab.numerics.leave_one_out import LeaveOneOut, LowLeverage
from ridgelab.numerics.ridge import held_out_mses
from ridgelab.numerics.rows import TEST, Array, Rows
from ridgelab.numerics.spectrum import Spectrum


@dataclass(frozen=True)
class Predictions:
    """Linear predictors, of the shape (targets, 2, rows): ridge, then the fit with no penalty."""

    predicted: Array
    """Each row's from a fit that has not seen it, or NaN if there is none."""

    fitted: Array
    """Each row's from the fit to all the training rows."""

    leverage: Array
    """Each training row's in each target's ridge fit, of the shape (targets, rows)."""

    drift: Array
    """How far the intercept of the fit behind each of `predicted` lies from that of `fitted`.

    Leaving out a row moves the intercept away from it. Where rows are ranked against each other,
    that would put each below its own class, so it is taken out.
    """

    @classmethod
    def empty(cls, targets: int, rows: int) -> "Predictions":
        """Return NaN everywhere, for a solver to fill in."""
        return cls(
            predicted=np.full((targets, 2, rows), np.nan),
            fitted=np.full((targets, 2, rows), np.nan),
            leverage=np.full((targets, rows), np.nan),
            drift=np.zeros((targets, 2, rows)),
        )

    @classmethod
    def joined(cls, blocks: Iterable["Predictions"]) -> "Predictions":
        """Put the rows of some blocks together."""
        by_field = zip(*(vars(block).values() for block in blocks), strict=True)
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in by_field))

    def take(self, rows: Array) -> "Predictions":
        """Keep some rows, by a mask or by their positions."""
        return Predictions(*(array[..., rows] for array in vars(self).values()))


def mean_of_others(
    actual: Array, weights: Array, parts: Array, by_fold: bool, ordered: bool
) -> Array:
    """Predict each row by the mean of the same rows that a fit would have had."""
    training = parts != TEST
    amounts = np.array([weights * actual, weights]) * training
    left_out = amounts
    if by_fold:
        of_folds = np.array([np.bincount(parts[training], row[training]) for row in amounts])
        if ordered:  # a fold is predicted without the later ones too
            of_folds = of_folds[:, ::-1].cumsum(axis=1)[:, ::-1]
        left_out = of_folds[:, parts] * training
    total, weight = amounts.sum(axis=1, keepdims=True) - left_out
    return total / np.where(ordered & (parts == 0), np.nan, weight)


LARGE = 150
"""Features from which a fold is worth decomposing by its XᵀX."""

ROUNDING = 1e-14
"""An eigenvalue below this share of the largest is that of columns which repeat others."""

SAFE = 1e8
"""The condition number of XᵀX up to which its eigenvectors leave a fold's error eight digits."""


def without_each(
    spectrum: Spectrum, folds: Sequence[Factor], ordered: bool
) -> Iterator[tuple[int, Spectrum]]:
    """Yield the fit that predicts each fold. Centring and scaling are refitted too.

    If the folds are `ordered` in time, each is predicted from the earlier ones alone.
    """
    gram = None if ordered or len(folds) < 2 else _gram(spectrum)
    for place, other_places in splits(range(len(folds)), ordered):
        others = [folds[other] for other in other_places]
        quick = None if gram is None else _from_gram(spectrum, gram, folds[place], others)
        yield place, quick or spectrum.refitted(merge(others))


def _gram(spectrum: Spectrum) -> Array | None:
    """Return the training rows' scatter, if they are many columns and none is nearly dependent."""
    is_simple = spectrum.rank and not spectrum.unpenalized and spectrum.operator is None
    if is_simple and spectrum.p >= LARGE and (spectrum.sigma[0] / spectrum.sigma[-1]) ** 2 < SAFE:
        return spectrum.train.r.T @ spectrum.train.r
    return None


def _from_gram(
    spectrum: Spectrum, gram: Array, fold: Factor, others: list[Factor]
) -> Spectrum | None:
    """Take a fold's scatter from the whole. Its eigenvectors cost a fifth of a QR and an SVD.

    Of the factor, the result has only the mean and the counts, which is all that predicting needs.
    """
    whole = spectrum.train
    p = spectrum.p
    weight = sum(each.weight for each in others)
    rows = whole.rows - fold.rows
    if rows <= p + 1:
        return None
    apart = fold.mean_from(whole)
    taken = np.vstack([fold.r, apart * np.sqrt(fold.weight * whole.weight / weight)])
    rest = gram - taken.T @ taken
    if (rest.diagonal() < 0.1 * gram.diagonal())[:p].any():  # the subtraction has cost digits
        rest, _ = gram_of(others)

    squares = rest.diagonal()[:p]
    varies = squares > 0
    if (varies & (squares < ROUNDING * weight * np.square(whole.mean[:p]))).any():
        return None  # only the QR can tell whether such a column is constant
    scale = np.where(spectrum.standardize & varies, np.sqrt(squares / weight), 1.0)
    eigenvalues, vectors = np.linalg.eigh(rest[:p, :p] / np.outer(scale, scale))
    is_clear = SAFE * eigenvalues > eigenvalues[-1]
    if (~is_clear & (eigenvalues > ROUNDING * eigenvalues[-1])).any():
        return None
    sigma = np.sqrt(eigenvalues[is_clear][::-1])
    v = vectors[:, is_clear][:, ::-1] * varies[:, None]
    projections = rest[p:, :p] / scale @ v / sigma
    offset = whole.offset - apart * fold.weight / weight
    return replace(
        spectrum,
        sigma=sigma,
        v=v,
        scale=scale,
        train=Factor(r=rest[:0], origin=whole.origin, offset=offset, rows=rows, weight=weight),
        projections=projections,
        residuals=rest.diagonal()[p:] - np.square(projections).sum(axis=1),
        corrections=None,
    )


def kfold_mse(
    spectrum: Spectrum, folds: Sequence[Factor], lambdas: Array, ordered: bool
) -> tuple[Array, Array]:
    """Return the pooled error and its standard error, with a row for each target."""
    errors = []
    weights = []
    for place, fitted in without_each(spectrum, folds, ordered):
        errors.append(held_out_mses(fitted, folds[place], lambdas))
        weights.append(folds[place].weight)
    shape = len(errors), len(spectrum.residuals), len(lambdas)
    return pooled(np.reshape(errors, shape), np.array(weights))


PANELS = 4
"""A triangular matrix is multiplied in so many strips, which skip most of its zeros."""


class Reach:
    """xᵀ(XᵀWX + λI)⁻¹x, which times a row's weight is its leverage. float32 halves the time."""

    def __init__(self, spectrum: Spectrum, lambdas: Array) -> None:
        self.spectrum = spectrum
        filters = ridge.filter_factors(spectrum, lambdas)
        filters = np.pad(filters, [(0, 0), (0, spectrum.free_rank)], constant_values=1)
        root = spectrum.to_u * spectrum.scale
        self.is_triangular = len(lambdas) == 1
        if self.is_triangular:
            root = np.asarray(np.linalg.qr(root * np.sqrt(filters.T), mode="r"))
            filters = np.ones((1, len(root)))
        self.root = root.astype(np.float32)
        self.filters = filters.astype(np.float32)

    def of(self, centred: Array) -> Array:
        """Return a row for each target, from centred features with a row for each."""
        spectrum = self.spectrum
        scaled = np.empty(centred.shape, np.float32)
        np.multiply(centred, 1 / spectrum.scale[:, None], out=scaled, casting="same_kind")
        total = np.zeros((len(self.filters), centred.shape[1]))
        edges = np.linspace(0, len(self.root), 1 + (PANELS if self.is_triangular else 1), dtype=int)
        for start, stop in pairwise(edges):
            images = self.root[start:stop, start:] @ scaled[start:]
            total += self.filters[:, start:stop] @ np.square(images, out=images)
        return total + spectrum.intercept / spectrum.train.weight


DIRECTIONS = 8
"""Along so many random directions, a leverage is under a tenth of itself once in 1,300 times."""

DOUBTFUL = 0.02
"""A row whose leverage seems higher may be far worse when it is left out."""


class Screen:
    """Predicts each row as if it were left out, with a leverage that is right only on average."""

    def __init__(self, spectrum: Spectrum, lambdas: Array, slopes: Array) -> None:
        self.spectrum = spectrum
        (filters,) = ridge.filter_factors(spectrum, lambdas.min(keepdims=True))
        roots = np.sqrt(np.append(filters, np.ones(spectrum.free_rank)) / DIRECTIONS)
        mix = np.random.RandomState(0).normal(size=(DIRECTIONS, len(roots))) * roots
        self.matrix = np.vstack([mix @ spectrum.to_u, slopes])

    def __call__(self, rows: Rows) -> tuple[Array, Array]:
        """Return a row of predictions for each target, and a mask of the doubtful rows."""
        train = self.spectrum.train
        p = self.spectrum.p
        images = self.matrix @ rows.values[:, :p].T - (self.matrix @ train.mean[:p])[:, None]
        reach = np.square(images[:DIRECTIONS]).sum(axis=0) + self.spectrum.intercept / train.weight
        leverages = rows.weights * reach
        actual = rows.values[:, p:].T
        residuals = actual - train.mean[p:, None] - images[DIRECTIONS:]
        return actual - residuals / (1 - leverages.clip(max=DOUBTFUL)), leverages > DOUBTFUL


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
        self.spectrum = spectrum
        self.folds = folds
        self.together = together
        self.ordered = ordered
        self.lambdas = np.column_stack([lambdas, np.zeros(len(lambdas))])
        self.formula = LeaveOneOut(spectrum)
        self.slopes = self._slopes(spectrum)
        self.shrunk = self.formula.shrunk(self.lambdas.ravel())
        self.low = LowLeverage(spectrum) if LowLeverage.suits(spectrum) else None

    def predicted(self, rows: Rows) -> Predictions:
        """Predict some rows out of sample and in it, and give each training row's leverage."""
        formula = self.formula
        training = rows.parts != TEST
        if self.low:
            fitted, alone, rest, is_lost = self._of_a_tall_table(self.low, rows)
        else:
            fitted = self._predicted(rows.values, self.slopes, self.spectrum.train.mean)
            alone, rest, is_lost = self._left_out_alone(rows)
        predicted = np.where(training, alone, fitted)

        by_fold = (self.together | is_lost) & training
        if by_fold.any():
            predicted[by_fold] = np.nan
            self._fill_by_fold(predicted, by_fold, rows)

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

    def _left_out_alone(self, rows: Rows) -> tuple[Array, Array, Array]:
        """Return the predictions by the formula, each fit's 1 − h, and where rounding ruins it."""
        formula = self.formula
        spectrum = self.spectrum
        u, plain, complement = formula.terms(rows.values, rows.weights)
        residuals = self.shrunk * spectrum.projections.repeat(2, axis=0) @ u
        rest = self.shrunk @ np.square(u)
        if formula.spare:
            residuals += plain.repeat(2, axis=0)
            rest += complement
        with np.errstate(divide="ignore", invalid="ignore"):  # such rows are lost, and replaced
            errors = (residuals / rest / np.sqrt(rows.weights)).reshape(-1, 2, len(rows))
        actual = rows.values[:, spectrum.p :].T[:, None]

        # Ridge still predicts a row that least squares fits exactly, if it has any penalty left.
        is_lost = formula.is_lost(complement) & (rest < 1e-5)
        return actual - errors, rest, is_lost.reshape(errors.shape)

    def _of_a_tall_table(self, low: LowLeverage, rows: Rows) -> tuple[Array, Array, Array, Array]:
        """Return the fitted values and then the same, with few digits of each low leverage."""
        p = self.spectrum.p
        rough = low.of(rows.values, rows.weights)
        high = rough.is_high
        shape = len(self.lambdas), 2, len(rows)
        deviations = self.slopes @ rough.centred[:p] / np.sqrt(rows.weights)
        fitted = deviations.reshape(shape) + self.spectrum.train.mean[p:, None, None]

        rough.u[:, high] = 0
        leverages = rough.leverages - self.shrunk.astype(low.precision) @ np.square(rough.u)
        rest = 1 - np.where(high, 0, leverages).astype(float)
        actual = rows.values[:, p:].T[:, None]
        alone = actual - (actual - fitted) / rest.reshape(shape)
        is_lost = np.zeros(shape, bool)
        if high.any():
            exact = self._left_out_alone(rows.take(high))
            alone[..., high], rest[:, high], is_lost[..., high] = exact
        return fitted, alone, rest, is_lost

    def _fill_by_fold(self, predicted: Array, wanted: Array, rows: Rows) -> None:
        """Replace the wanted predictions by those of the fit without each row's fold."""
        is_wanted = wanted.any(axis=(0, 1))
        for fold, (slopes, mean) in self._by_fold.items():
            some = (rows.parts == fold) & is_wanted
            refitted = self._predicted(rows.values[some], slopes, mean)
            predicted[..., some] = np.where(wanted[..., some], refitted, predicted[..., some])

    def _slopes(self, spectrum: Spectrum) -> Array:
        return np.vstack(list(map(ridge.coefficients, spectrum.each, self.lambdas)))

    def _predicted(self, values: Array, slopes: Array, mean: Array) -> Array:
        p = self.spectrum.p
        deviations = slopes @ (values[:, :p] - mean[:p]).T
        return deviations.reshape(len(self.lambdas), 2, len(values)) + mean[p:, None, None]

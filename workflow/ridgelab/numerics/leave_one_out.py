"""Leave-one-out error for many λ in one pass over the rows.

A row's squared error when it is left out is a power series in its leverage, whose terms are
products of the shrinkages λ / (σ² + λ). So it lies in the span of their low powers, and a
numerically small one: about five dimensions for each decade that σ² covers.

Leaving out a row of low leverage adds under 2% to its error, so five digits of that addition are
plenty. The errors in sample keep all of theirs.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy import linalg

from ridgelab.numerics.factor import factorise, merge
from ridgelab.numerics.rank import svd
from ridgelab.numerics.ridge import coefficients, held_out_mses, resolvent, train_mse
from ridgelab.numerics.rows import TEST, Array, Rows, overlapped, stack
from ridgelab.numerics.spectrum import Spectrum

POWERS = (1, 2, 3, 4)


@dataclass(frozen=True)
class Nodes:
    """The `places` of some among many λ. `to_all` turns values at those into values at all."""

    places: Array
    to_all: Array

    @classmethod
    def of(cls, shrinkages: Array, tolerance: float) -> "Nodes":
        """Choose nodes that reproduce the powers of `shrinkages`, which has a row for each λ."""
        constant = np.ones((len(shrinkages), 1))
        functions = np.hstack([constant, *(shrinkages**power for power in POWERS)])
        left, strengths, _ = svd(functions)
        basis = left[:, strengths > tolerance]
        _, order = linalg.qr(basis.T, mode="r", pivoting=True)
        places = np.sort(order[: basis.shape[1]])
        return cls(places, np.linalg.solve(basis[places].T, basis.T))


TALL = 100_000
"""Rows from which that pays."""

LOW_LEVERAGE = 0.01
"""A row with more is left out exactly. There are at most a hundred such for each feature."""

FLOAT32_CONDITION = 2000
"""Up to this norm of the map from columns of unit length into U, float32 keeps those digits."""


@dataclass(frozen=True)
class Rough:
    """Some rows' terms, with a column for each."""

    centred: Array
    """The features and then the targets, times the roots of the weights, with all their digits."""

    u: Array
    """The rows' entries in U."""

    leverages: Array
    """Under least squares."""

    @property
    def is_high(self) -> Array:
        """Marks the rows for which these are too rough."""
        return ~(self.leverages <= LOW_LEVERAGE)


class LowLeverage:
    """Finds the terms of any rows of one spectrum."""

    def __init__(self, spectrum: Spectrum) -> None:
        self.spectrum = spectrum
        lengths = np.linalg.norm(spectrum.train.r[:, : spectrum.p], axis=0)
        self.inverse_lengths = 1 / np.where(lengths > 0, lengths, 1)[:, None]
        to_u = spectrum.to_u * lengths
        self.precision = np.float32 if np.linalg.norm(to_u) < FLOAT32_CONDITION else np.float64
        self.to_u = to_u.astype(self.precision)

    @staticmethod
    def suits(spectrum: Spectrum) -> bool:
        """Say whether a table is tall, and its means round away no digit that matters."""
        train = spectrum.train
        lengths = np.linalg.norm(train.r, axis=0)
        is_offset = (np.abs(train.mean) * np.sqrt(train.weight) > 1e5 * lengths) & (lengths > 0)
        return train.rows >= TALL and spectrum.spare_rows > 0 and not is_offset.any()

    def of(self, values: Array, weights: Array) -> Rough:
        """Return the rough leverages of some rows of [X y]."""
        spectrum = self.spectrum
        centred = (values - spectrum.train.mean).T
        if (weights != 1).any():
            centred *= np.sqrt(weights)
        features = centred[: spectrum.p]
        scaled = np.empty_like(features, self.precision)
        with np.errstate(over="ignore", invalid="ignore"):  # such a test row counts as high
            np.multiply(features, self.inverse_lengths, out=scaled, casting="same_kind")
            u = self.to_u @ scaled
            leverages = np.einsum("ij,ij->j", u, u)
        leverages += spectrum.intercept * weights / spectrum.train.weight
        return Rough(centred, u[: spectrum.rank], leverages)


TOLERANCE = 1e-8
"""Of the interpolation, as a share of what leaving out adds to the error, which is under 2%."""

WIDEST_RANGE = 1e5
"""If the errors along the path differ by more, rounding the largest would blur the least."""

CHUNK = 100_000
"""Values scored at once: few enough that the products stay in the processor's cache."""


class LeaveOneOut:
    """A row's error when it is left out is r / (1 − h).

    With u the row's entries in U, c = Uᵀy and d = λ / (σ² + λ), both factors are their
    least-squares values plus a correction, so neither cancels as λ → 0:

        r = r₀ + Σ u·d·c        1 − h = (1 − h₀) + Σ u²·d

    If least squares interpolates, no row is `spare`, and r₀ = 1 − h₀ = 0 in every row. Then λ
    cancels from the ratio, and at λ = 0 the result is that of refitting with minimum norm.
    """

    def __init__(self, spectrum: Spectrum) -> None:
        self.spectrum = spectrum
        self.to_u = spectrum.to_u
        self.spare = spectrum.spare_rows > 0
        self.projections = np.hstack([spectrum.projections, spectrum.free_projections])

    def shrunk(self, lambdas: Array) -> Array:
        """Return d for each λ, or d / λ where λ cancels."""
        inverses = resolvent(self.spectrum, lambdas)
        return inverses * lambdas[:, None] if self.spare else inverses

    def terms(self, values: Array, weights: Array) -> tuple[Array, Array, Array]:
        """Return u, each target's r₀, and 1 − h₀, with a column for each row."""
        spectrum = self.spectrum
        centred = spectrum.centred(values).T
        if (weights != 1).any():
            centred *= np.sqrt(weights)
        u = self.to_u @ centred[: spectrum.p]
        residuals = centred[spectrum.p :] - self.projections @ u
        of_mean = weights / spectrum.train.weight if spectrum.intercept else 0.0
        complement = 1 - (of_mean + np.einsum("ij,ij->j", u, u))
        return u[: spectrum.rank], residuals, complement

    def is_lost(self, complement: Array) -> Array:
        """Mark the rows whose 1 − h₀ is lost to rounding."""
        return (complement < min(1e-7 + 100 * self.spectrum.precision, 1e-3)) & self.spare

    def as_lone(self, rows: Rows, lambdas: Array) -> tuple[Array, Array]:
        """Mark the rows that may each have a direction to themselves, like the only row of a level.

        Return too their summed squared errors if so. Then r₀ = 1 − h₀ = 0, and λ cancels, unless
        rounding in the weakest component could take four digits from the ratio.
        """
        spectrum = self.spectrum
        u, _, complement = self.terms(rows.values, rows.weights)
        doubt = spectrum.precision
        inverses = spectrum.sigma**-2.0
        lone = np.abs(complement) < 100 * doubt
        lone &= inverses @ np.square(u) > 1e4 * doubt * inverses.max(initial=0)

        u = u[:, lone]
        shrunk = resolvent(spectrum, lambdas)
        errors = [shrunk * each @ u / (shrunk @ np.square(u)) for each in spectrum.projections]
        return lone, np.square(errors).sum(axis=2)


@dataclass(frozen=True)
class Sums:
    """The squared errors of some training `rows`, without the `dominant` ones, by target and λ."""

    lambdas: Array
    errors: Array
    dominant: list[int]
    rows: int


def loo_mse(
    spectrum: Spectrum, blocks: Iterable[Rows], lambdas: Array, shards: Iterable[Sums]
) -> Array:
    """Return the weighted mean squared error of the training rows, with a row for each target.

    The sums are those of consecutive `shards`. A row whose 1 − h₀ is lost is scored apart,
    which reads `blocks` again.
    """
    total = np.zeros((len(spectrum.residuals), len(lambdas)))
    dominant = []
    seen = 0
    for shard in shards:
        places = {lam: place for place, lam in enumerate(shard.lambdas.tolist())}
        total += shard.errors[:, [places[lam] for lam in lambdas.tolist()]]
        dominant += [seen + row for row in shard.dominant]
        seen += shard.rows
    if dominant:
        total += _refitted_errors(spectrum, blocks, dominant, lambdas)
    return total / spectrum.train.weight


def summed(spectrum: Spectrum, blocks: Iterable[Rows], lambdas: Array) -> Sums:
    """Sum the squared errors of one shard's training rows, each left out in turn."""
    scorer = _scorer(spectrum, lambdas)
    total = np.zeros(scorer.shape)
    dominant = []
    seen = 0
    for errors, lost in overlapped(scorer.score, blocks):
        total += errors
        dominant += (seen + np.flatnonzero(lost)).tolist()
        seen += len(lost)
    if isinstance(scorer, _TallScorer):
        in_sample = np.array([train_mse(each, lambdas) for each in spectrum.each])
        total += in_sample * spectrum.train.weight * seen / spectrum.train.rows
    return Sums(lambdas, total, dominant, seen)


class _PathScorer:
    """One product each gives the rows' r and 1 − h for all λ."""

    def __init__(self, spectrum: Spectrum, lambdas: Array) -> None:
        self.formula = LeaveOneOut(spectrum)
        self.shape = (len(spectrum.residuals), len(lambdas))
        self.shrunk = self.formula.shrunk(lambdas)

    def score(self, block: Rows) -> tuple[Array, Array]:
        """Return a block's sums of squared errors, and which of its rows they leave out."""
        rows = block.training()
        errors = np.zeros(self.shape)
        lost = np.zeros(len(rows), bool)
        step = max(CHUNK // max(rows.values.shape[1], 100), 256)
        for start in range(0, len(rows), step):
            chunk = slice(start, start + step)
            sums, lost[chunk] = self._sums(rows.values[chunk], rows.weights[chunk])
            errors += sums
        return errors, lost

    def _sums(self, values: Array, weights: Array, added_only: bool = False) -> tuple[Array, Array]:
        spare = self.formula.spare
        u, plain, complement = self.formula.terms(values, weights)
        lost = self.formula.is_lost(complement)
        divisor = self.shrunk @ np.square(u)
        if spare:
            divisor += np.where(lost, np.inf, complement)
        sums = np.zeros(self.shape)
        for target, projection in enumerate(self.formula.spectrum.projections):
            residual = self.shrunk * projection @ u
            if spare:
                residual += plain[target]
            if added_only:
                sums[target] -= np.vecdot(residual, residual)
            residual /= divisor
            sums[target] += np.vecdot(residual, residual)
        return sums, lost


class _TallScorer(_PathScorer):
    """Sums only what leaving out adds to the errors in sample, for most rows at a few λ.

    The spectrum knows the errors in sample exactly, and a shard is given its share of them.
    """

    def __init__(self, spectrum: Spectrum, lambdas: Array, nodes: Nodes) -> None:
        super().__init__(spectrum, lambdas)
        self.nodes = nodes
        self.low = LowLeverage(spectrum)
        self.at_nodes = self.shrunk[nodes.places].astype(self.low.precision)
        self.slopes = np.vstack([coefficients(each, np.zeros(1)) for each in spectrum.each])

        # In these units a residual is about 1, and its square is within the range of float32.
        self.units = np.sqrt(spectrum.residuals / spectrum.train.rows)
        self.projections = (spectrum.projections / self.units[:, None]).astype(self.low.precision)

    def _sums(self, values: Array, weights: Array, added_only: bool = True) -> tuple[Array, Array]:
        p = self.formula.spectrum.p
        rough = self.low.of(values, weights)
        high = rough.is_high
        leverages = rough.leverages - self.at_nodes @ np.square(rough.u)
        leverages[:, high] = 0
        growth = leverages * (2 - leverages) / np.square(1 - leverages)

        plain = (rough.centred[p:] - self.slopes @ rough.centred[:p]) / self.units[:, None]
        added = np.empty((len(plain), len(self.at_nodes)))
        for target, projection in enumerate(self.projections):
            residual = self.at_nodes * projection @ rough.u
            residual += plain[target].astype(residual.dtype)
            added[target] = (growth * np.square(residual)).sum(axis=1, dtype=float)
        sums = np.square(self.units)[:, None] * added @ self.nodes.to_all

        lost = np.zeros(len(weights), bool)
        if high.any():
            exact, lost[high] = super()._sums(values[high], weights[high], added_only)
            sums += exact
        return sums, lost


def _scorer(spectrum: Spectrum, lambdas: Array) -> _PathScorer:
    """Interpolate a tall table's scores, if that keeps their digits and pays."""
    exact = _PathScorer(spectrum, lambdas)
    if not (LowLeverage.suits(spectrum) and (lambdas >= 0).all()):
        return exact
    least = spectrum.residuals
    greatest = least + np.square(spectrum.projections).sum(axis=1)
    if not (greatest < WIDEST_RANGE * least).all():
        return exact
    nodes = Nodes.of(exact.shrunk, TOLERANCE * (least / greatest).min())
    return _TallScorer(spectrum, lambdas, nodes) if 2 * len(nodes.places) < len(lambdas) else exact


def _refitted_errors(
    spectrum: Spectrum, blocks: Iterable[Rows], dominant: list[int], lambdas: Array
) -> Array:
    """Sum the squared errors of the training rows at those positions, each left out in turn.

    Lone rows each take one from the rank, so one refit confirms all. Others need their own.
    """
    found: list[Rows] = []
    scale = np.append(spectrum.scale, np.ones(len(spectrum.residuals)))
    unscaled = replace(spectrum, standardize=False)

    def dealt() -> Iterator[Rows]:
        """Make each dominant row a fold of its own, and all the others the test part."""
        seen = 0
        for rows in map(Rows.training, blocks):
            places = seen + np.arange(len(rows))
            parts = np.where(np.isin(places, dominant), places, TEST)
            found.append(rows.take(parts != TEST))
            yield Rows(rows.values / scale, rows.weights, parts)
            seen += len(rows)

    factors = factorise(dealt(), spectrum.intercept)

    def without(left_out: Array) -> Spectrum:
        others = [factors.test, *compress(factors.folds, ~left_out)]
        return unscaled.refitted(merge([factor for factor in others if factor]))

    lone, total = LeaveOneOut(spectrum).as_lone(stack(found), lambdas)
    are_several = 1 < lone.sum() < spectrum.train.rows
    if not (are_several and without(lone).spare_rows == spectrum.spare_rows):
        lone[:] = False
        total[:] = 0
    for place in np.flatnonzero(~lone):
        row = factors.folds[place]
        fit = without(np.arange(len(lone)) == place)
        total += row.weight * held_out_mses(fit, row, lambdas)
    return total

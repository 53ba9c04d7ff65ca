"""Ridge regression in closed form. Each function takes many λ and returns one row for each.

A λ at which some σ² + λ vanishes has no fit, and its row is NaN.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress

import numpy as np

from ridgelab.numerics.factor import Factor
from ridgelab.numerics.rows import Array, Rows, Truth, stack
from ridgelab.numerics.spectrum import EPS, Spectrum

AGAINST_THE_TRUTH = (
    "error_norm",
    "signal_error_norm",
    "null_error_norm",
    "squared_bias",
    "variance",
)
"""The scores that need the true weights."""


def resolvent(spectrum: Spectrum, lambdas: Array) -> Array:
    """Return 1 / (σ² + λ)."""
    shifted = spectrum.sigma**2 + lambdas[:, None]
    if (lambdas >= 0).all() and shifted.all():
        return np.reciprocal(shifted, out=shifted)
    return 1 / np.where(np.abs(shifted) > 8 * EPS * spectrum.sigma**2, shifted, np.nan)


def filter_factors(spectrum: Spectrum, lambdas: Array) -> Array:
    """Return σ² / (σ² + λ), the share of each least-squares component that survives."""
    return spectrum.sigma**2 * resolvent(spectrum, lambdas)


def has_minimum(spectrum: Spectrum, lam: float) -> bool:
    """Say whether the closed form minimises J, and is not a saddle point of it."""
    if lam >= 0:
        return True
    return spectrum.full_rank and bool((resolvent(spectrum, np.array([lam])) > 0).all())


def components(spectrum: Spectrum, lambdas: Array) -> Array:
    """Return the weights in the basis V: σ·Uᵀy / (σ² + λ)."""
    return spectrum.sigma * corrected(spectrum, lambdas) * resolvent(spectrum, lambdas)


def corrected(spectrum: Spectrum, lambdas: Array) -> Array:
    """Return Uᵀy, with as much of refinement's correction as holds at each λ.

    The correction also undoes the rounding of the least-squares weights, which may be 1e12 times
    those at λ, and would then be an error itself. So it fades by the smallest filter factor. No
    weight shrinks by more, so what remains is within the rounding of the weights at λ.
    """
    if spectrum.corrections is None:
        return spectrum.projection
    least = spectrum.sigma[-1] ** 2
    share = least / (least + np.abs(lambdas))
    return spectrum.projection + share[:, None] * spectrum.corrections[spectrum.target]


def coefficients(spectrum: Spectrum, lambdas: Array) -> Array:
    """Return the weights in the features' original units."""
    return spectrum.in_original_units(components(spectrum, lambdas))


def intercepts(spectrum: Spectrum, slopes: Array) -> Array:
    """Return the intercept that goes with each row of slopes."""
    mean = spectrum.train.mean
    return mean[spectrum.p + spectrum.target] - slopes @ mean[: spectrum.p]


def with_intercepts(spectrum: Spectrum, lambdas: Array) -> Array:
    """Return the intercept, which is 0 if none is fitted, and then the slopes."""
    slopes = coefficients(spectrum, lambdas)
    return np.column_stack([intercepts(spectrum, slopes), slopes])


def unsettled(spectrum: Spectrum, slopes: Array, lam: float) -> float:
    """Return ‖∇J‖ at some coefficients, over the size of the terms that it is the sum of.

    This checks a solution against the rows' factor, and makes no use of its decomposition.
    """
    z = spectrum.train.r[:, : spectrum.p] / spectrum.scale
    y = spectrum.train.r[:, spectrum.p + spectrum.target]
    w = slopes * spectrum.scale
    operator = spectrum.operator
    of_penalty = lam * (w if operator is None else operator.T @ (operator @ w))
    of_penalty[list(spectrum.unpenalized)] = 0
    terms = np.linalg.norm(np.abs(z).T @ (np.abs(z) @ np.abs(w) + np.abs(y)) + np.abs(of_penalty))
    return float(np.linalg.norm(z.T @ (z @ w - y) + of_penalty) / (terms or 1))


def train_mse(spectrum: Spectrum, lambdas: Array) -> Array:
    """Return the weighted mean squared error of the training rows."""
    shrunk = lambdas[:, None] * resolvent(spectrum, lambdas) * spectrum.projection
    return (spectrum.residual + np.square(shrunk).sum(axis=1)) / spectrum.train.weight


def held_out_mse(spectrum: Spectrum, held_out: Factor, lambdas: Array) -> Array:
    """Return the weighted mean squared error of other rows."""
    slopes = coefficients(spectrum, lambdas)
    return held_out.mean_squared_error(slopes, spectrum.train, spectrum.target)


def held_out_mses(spectrum: Spectrum, held_out: Factor, lambdas: Array) -> Array:
    """Return each target's `held_out_mse`. For several, it pays to write the rows in U."""
    if len(spectrum.residuals) == 1:
        return held_out_mse(spectrum, held_out, lambdas)[None]
    p = spectrum.p
    root = held_out.about(spectrum.train)
    u, free = np.split(spectrum.to_u @ root[:, :p].T, [spectrum.rank])
    targets = root[:, p:].T - spectrum.free_projections @ free
    filters = filter_factors(spectrum, lambdas)
    errors = []
    for projection, target in zip(spectrum.projections, targets, strict=True):
        residuals = filters * projection @ u - target
        errors.append(np.vecdot(residuals, residuals))
    return np.array(errors) / held_out.weight


def gcv(spectrum: Spectrum, lambdas: Array) -> Array:
    """Return n·RSS / (n − df − intercept)², without the cancellation in n − df.

    If least squares interpolates, λ² cancels from the ratio, which gives its limit at λ = 0.
    """
    lost = resolvent(spectrum, lambdas) * (lambdas[:, None] if spectrum.spare_rows else 1.0)
    rss = spectrum.residual + np.square(lost * spectrum.projection).sum(axis=1)
    spare = (spectrum.spare_rows + lost.sum(axis=1)) / spectrum.train.rows
    return rss / spectrum.train.weight / spare**2


def scores(
    spectrum: Spectrum, test: Factor | None, truth: Truth | None, lambdas: Array
) -> dict[str, Array]:
    """Return every measure of a fit that needs no rows. Those that do not apply are NaN."""
    nothing = np.full(len(lambdas), np.nan)
    measures = {
        "train_mse": train_mse(spectrum, lambdas),
        "test_mse": held_out_mse(spectrum, test, lambdas) if test else nothing,
        "gcv": gcv(spectrum, lambdas),
        "df": filter_factors(spectrum, lambdas).sum(axis=1) + spectrum.free_rank,
        "weight_norm": np.linalg.norm(components(spectrum, lambdas), axis=1),
    }
    if truth is None:
        return measures | dict.fromkeys(AGAINST_THE_TRUTH, nothing)

    errors = coefficients(spectrum, lambdas) - truth.weights
    is_signal = truth.weights != 0

    def error_norm(among: Array) -> Array:
        return np.linalg.norm(errors[:, among], axis=1) if among.any() else nothing

    squared_bias, variance = _bias_and_variance(spectrum, truth, lambdas)
    return measures | {
        "error_norm": error_norm(np.ones_like(is_signal)),
        "signal_error_norm": error_norm(is_signal),
        "null_error_norm": error_norm(~is_signal),
        "squared_bias": squared_bias,
        "variance": variance,
    }


def _bias_and_variance(spectrum: Spectrum, truth: Truth, lambdas: Array) -> tuple[Array, Array]:
    """Split E‖w − w_true‖² over the target's noise, with X held fixed."""
    filters = filter_factors(spectrum, lambdas)
    directions = spectrum.v.T / spectrum.scale
    expected = filters * (spectrum.v.T @ (truth.weights * spectrum.scale)) @ directions
    variance = np.square(truth.noise * filters / spectrum.sigma) @ np.square(directions).sum(axis=1)
    if spectrum.operator is not None:  # whose v are not orthonormal, and which leaves some w free
        signal, unshrunk = np.split(
            spectrum.from_u @ (truth.weights * spectrum.scale), [spectrum.rank]
        )
        free = spectrum.free.T / spectrum.scale
        expected = filters * signal / spectrum.sigma @ directions + unshrunk @ free
        variance += truth.noise**2 * np.square(free).sum()
    return np.square(expected - truth.weights).sum(axis=1), variance


MAX_VALUES = 1_000_000
"""Larger tables are not refined, since extended precision is slow."""

NEGLIGIBLE = 1e-10
"""A relative error in the weights that is not worth a second pass."""


def refined(spectrum: Spectrum, blocks: Iterable[Rows]) -> Spectrum:
    """Correct least squares, if reading the rows again is cheap and the weights would gain.

    Rounding tilts U, which lets part of the residual r into Uᵀy: an error in the weights that
    grows as cond²·‖r‖. The true residual is orthogonal to Z, so Zᵀr in extended precision
    measures it. The corrections are kept beside Uᵀy, since they do not hold at other λ.
    """
    if not spectrum.rank or spectrum.train.rows * spectrum.p > MAX_VALUES:
        return spectrum
    errors = spectrum.precision * np.sqrt(spectrum.residuals) / spectrum.sigma[-1]
    sizes = np.linalg.norm(spectrum.projections / spectrum.sigma, axis=1)
    gaining = errors > NEGLIGIBLE * sizes
    if not gaining.any():
        return spectrum

    p = spectrum.p
    rows = stack([block.training() for block in blocks])
    given = rows.values.astype(np.longdouble)
    weights = rows.weights.astype(np.longdouble)
    centred = given - spectrum.train.origin
    if spectrum.intercept:
        centred -= np.average(centred, axis=0, weights=weights)
    # Centring rounds, so Zᵀr comes from the rows as they were given, beside a column of ones.
    columns = np.column_stack([given[:, :p], np.ones(len(given))])

    corrections = np.zeros_like(spectrum.projections)
    for one in compress(spectrum.each, gaining):
        slopes = one.in_original_units(one.projection / one.sigma)
        residuals = centred[:, p + one.target] - centred[:, :p] @ slopes
        sums = _products(weights * residuals, columns)
        gradient = (sums[:p] - sums[p] * one.train.mean[:p]) / one.scale
        corrections[one.target] = gradient @ one.v / one.sigma
    return replace(spectrum, corrections=corrections)


def _products(vector: Array, matrix: Array) -> Array:
    """Return vector @ matrix, whose terms nearly cancel, with half as many digits again.

    The leading parts lie on grids so coarse that their products and sums are exact.
    """
    bits = (np.finfo(np.longdouble).nmant - len(vector).bit_length()) // 2

    def leading(values: Array) -> Array:
        exponents = np.frexp(np.abs(values).max(axis=0))[1] - bits
        return np.ldexp(np.rint(np.ldexp(values, -exponents)), exponents)

    coarse = leading(vector)
    columns = leading(matrix)
    return coarse @ columns + (coarse @ (matrix - columns) + (vector - coarse) @ matrix)

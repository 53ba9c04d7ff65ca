"""One step of iterative refinement, for small problems that are both ill-conditioned and noisy."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress

import numpy as np

from ridgelab.numerics.linear.spectrum import Spectrum
from ridgelab.numerics.rows import Array, Rows, stack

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

"""One step of iterative refinement, for small problems that are both ill-conditioned and noisy."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress

import numpy as np

from ridgelab.numerics.linear.spectrum import Spectrum
from ridgelab.numerics.rows import Array, Rows, stack

MAX_VALUES = 1_000_000
NEGLIGIBLE = 1e-10


def refined(spectrum: Spectrum, blocks: Iterable[Rows]) -> Spectrum:
    """Correct Uᵀy, reading the rows again only if that is cheap and the weights would gain.

    Rounding tilts U, which lets part of the residual r into Uᵀy: an error in the weights that
    grows as cond²·‖r‖. The true residual is orthogonal to Z, so Zᵀr in extended precision
    measures it.
    """
    if not spectrum.rank or spectrum.train.rows * spectrum.p > MAX_VALUES:
        return spectrum
    errors = spectrum.precision * np.sqrt(spectrum.residuals) / spectrum.sigma[-1]
    sizes = np.linalg.norm(spectrum.projections / spectrum.sigma, axis=1)
    if not (gaining := errors > NEGLIGIBLE * sizes).any():
        return spectrum
    rows = stack([block.training() for block in blocks])
    given, weights = rows.values.astype(np.longdouble), rows.weights.astype(np.longdouble)
    centred = given - spectrum.train.origin
    centred -= spectrum.intercept * np.average(centred, axis=0, weights=weights)
    p, projections = spectrum.p, spectrum.projections.copy()
    # Centring rounds, so Zᵀr comes from the rows as they were given, beside a column of ones.
    columns = np.column_stack([given[:, :p], np.ones(len(given))])
    for one in compress(spectrum.each, gaining):
        slopes = one.in_original_units(one.projection / one.sigma)
        sums = _products(weights * (centred[:, p + one.target] - centred[:, :p] @ slopes), columns)
        gradient = (sums[:p] - sums[p] * one.train.mean[:p]) / one.scale
        projections[one.target] += (gradient @ one.v / one.sigma).astype(float)
    return replace(spectrum, projections=projections)


def _products(vector: Array, matrix: Array) -> Array:
    """Return vector @ matrix, whose terms nearly cancel, with half as many digits again.

    The leading parts lie on grids so coarse that their products and sums are exact.
    """
    bits = (np.finfo(np.longdouble).nmant - len(vector).bit_length()) // 2

    def leading(values: Array) -> Array:
        exponents = np.frexp(np.abs(values).max(axis=0))[1] - bits
        return np.ldexp(np.rint(np.ldexp(values, -exponents)), exponents)

    coarse, columns = leading(vector), leading(matrix)
    return coarse @ columns + (coarse @ (matrix - columns) + (vector - coarse) @ matrix)

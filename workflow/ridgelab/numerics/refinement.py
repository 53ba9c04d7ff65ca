"""One step of iterative refinement, for small problems that are both ill-conditioned and noisy."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ridgelab.numerics.rows import Rows, stack
from ridgelab.numerics.spectrum import Spectrum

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
    components = spectrum.projection / spectrum.sigma
    error = spectrum.precision * np.sqrt(spectrum.residual) / spectrum.sigma[-1]
    if error <= NEGLIGIBLE * np.linalg.norm(components):
        return spectrum
    rows = stack([block.training() for block in blocks])
    values, weights = rows.values.astype(np.longdouble), rows.weights.astype(np.longdouble)
    if spectrum.intercept:
        values -= spectrum.train.origin
        values -= np.average(values, axis=0, weights=weights)
    x, y = values[:, :-1], values[:, -1]
    gradient = (weights * (y - x @ spectrum.in_original_units(components))) @ x / spectrum.scale
    correction = (gradient @ spectrum.v / spectrum.sigma).astype(float)
    return replace(spectrum, projection=spectrum.projection + correction)

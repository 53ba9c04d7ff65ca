"""Exact leave-one-out error for many λ in one pass over the rows."""

from collections.abc import Iterable

import numpy as np

from ridgelab.numerics.ridge import resolvent
from ridgelab.numerics.rows import Array, Rows
from ridgelab.numerics.spectrum import Spectrum

CHUNK = 512
"""Rows scored at once: few enough that the intermediate products stay in the processor's cache."""


def loo_mse(spectrum: Spectrum, blocks: Iterable[Rows], lambdas: Array) -> Array:
    """Return the weighted mean of (rᵢ / (1 − hᵢ))² over the training rows.

    With u the row's entries in U, c = Uᵀy and d = λ / (σ² + λ), both factors are their
    least-squares values plus a correction, so neither cancels as λ → 0:

        r = r₀ + Σ u·d·c        1 − h = (1 − h₀) + Σ u²·d

    A row that least squares fits exactly has r₀ = 1 − h₀ = 0. Then λ cancels from the ratio, and
    at λ = 0 the result is that of refitting with minimum norm.
    """
    inverse = resolvent(spectrum, lambdas).T
    explained = inverse * spectrum.projection[:, None]
    to_u = spectrum.v / spectrum.sigma
    exact_fit = min(spectrum.precision, 1e-6) if spectrum.spare_rows else np.inf
    total = np.zeros(len(lambdas))
    for rows in map(Rows.training, blocks):
        for start in range(0, len(rows), CHUNK):
            weights = rows.weights[start : start + CHUNK]
            fitted = spectrum.as_fitted(rows.values[start : start + CHUNK])
            fitted *= np.sqrt(weights)[:, None]
            u = fitted[:, :-1] @ to_u
            squares = u * u
            slack = 1 - spectrum.intercept * weights / spectrum.train.weight - squares.sum(axis=1)
            residual, complement = u @ explained, squares @ inverse
            free = (slack > exact_fit)[:, None]
            penalty = lambdas if free.all() else np.where(free, lambdas, 1.0)
            residual *= penalty
            residual += free * (fitted[:, -1] - u @ spectrum.projection)[:, None]
            complement *= penalty
            complement += free * slack[:, None]
            residual /= complement
            total += np.einsum("ij,ij->j", residual, residual)
    return total / spectrum.train.weight

"""Exact leave-one-out error for many λ in one pass over the rows."""

from collections.abc import Iterable, Iterator

import numpy as np

from ridgelab.numerics.factor import factorise, merge
from ridgelab.numerics.overlap import overlapped
from ridgelab.numerics.ridge import held_out_mse, resolvent
from ridgelab.numerics.rows import TEST, Array, Rows
from ridgelab.numerics.spectrum import Spectrum, decompose

CHUNK = 256
"""Rows scored at once: few enough that the intermediate products stay in the processor's cache."""


def loo_mse(spectrum: Spectrum, blocks: Iterable[Rows], lambdas: Array) -> Array:
    """Return the weighted mean of (rᵢ / (1 − hᵢ))² over the training rows.

    With u the row's entries in U, c = Uᵀy and d = λ / (σ² + λ), both factors are their
    least-squares values plus a correction, so neither cancels as λ → 0:

        r = r₀ + Σ u·d·c        1 − h = (1 − h₀) + Σ u²·d

    If least squares interpolates, r₀ = 1 − h₀ = 0 in every row. Then λ cancels from the ratio, and
    at λ = 0 the result is that of refitting with minimum norm. Otherwise a row whose 1 − h₀ is
    lost to rounding is really refitted, which reads `blocks` a second time.
    """
    rank, spare = spectrum.rank, spectrum.spare_rows > 0
    shrunk = resolvent(spectrum, lambdas) * (lambdas[:, None] if spare else 1.0)
    # A row becomes (u, r₀), then (u², 1 − h₀). One product each gives r and 1 − h for all λ.
    to_u = (spectrum.v / spectrum.sigma).T / spectrum.scale
    to_coordinates = np.block([[to_u, np.zeros((rank, 1))], [np.zeros(spectrum.p), np.ones(1)]])
    last = np.full(len(lambdas), float(spare))
    to_residual = np.column_stack([shrunk * spectrum.projection, last])
    to_complement = np.column_stack([shrunk, last])
    too_little = min(1e-7 + 100 * spectrum.precision, 1e-3) if spare else -np.inf

    def score(block: Rows) -> tuple[Array, Array]:
        """Return a block's sum of squared errors, and which of its rows that leaves out."""
        rows = block.training()
        errors, lost = np.zeros(len(lambdas)), np.zeros(len(rows), bool)
        for chunk in (slice(start, start + CHUNK) for start in range(0, len(rows), CHUNK)):
            coordinates = to_coordinates @ spectrum.centred(rows.values[chunk]).T
            coordinates *= np.sqrt(rows.weights[chunk])
            coordinates[-1] -= spectrum.projection @ coordinates[:-1]
            residual = to_residual @ coordinates
            squares = np.square(coordinates, out=coordinates)
            of_mean = spectrum.intercept * rows.weights[chunk] / spectrum.train.weight
            complement = 1 - (of_mean + squares[:-1].sum(axis=0))
            lost[chunk] = complement < too_little
            squares[-1] = np.where(lost[chunk], 1, complement)
            residual /= to_complement @ squares
            residual[:, lost[chunk]] = 0
            errors += np.vecdot(residual, residual)
        return errors, lost

    total, dominant, seen = np.zeros(len(lambdas)), [], 0
    for errors, lost in overlapped(score, blocks):
        total += errors
        dominant += (seen + np.flatnonzero(lost)).tolist()
        seen += len(lost)
    if dominant:
        total += _refitted_errors(spectrum, blocks, dominant, lambdas)
    return total / spectrum.train.weight


def _refitted_errors(
    spectrum: Spectrum, blocks: Iterable[Rows], dominant: list[int], lambdas: Array
) -> Array:
    """Sum the squared errors of the training rows at those positions, each left out in turn."""

    def dealt() -> Iterator[Rows]:
        seen = 0
        for rows in map(Rows.training, blocks):
            places = seen + np.arange(len(rows))
            parts = np.where(np.isin(places, dominant), places, TEST)
            yield Rows(rows.values / np.append(spectrum.scale, 1.0), rows.weights, parts)
            seen += len(rows)

    factors = factorise(dealt(), spectrum.intercept)
    total, ordinary = np.zeros(len(lambdas)), [factors.test] if factors.test else []
    for k, row in enumerate(factors.folds):
        others = merge(ordinary + factors.folds[:k] + factors.folds[k + 1 :])
        refitted = decompose(others, spectrum.intercept, standardize=False)
        total += row.weight * held_out_mse(refitted, row, lambdas)
    return total

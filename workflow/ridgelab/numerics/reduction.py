"""Rewrite a wide table in as many columns as it has rows, without changing any ridge fit.

Ridge weights lie in the span of the standardised training rows Z. With Q an orthonormal basis of
that span, ridge on Z·Q has the same predictions, norms and singular values as ridge on Z. Q is as
large as the table and is never formed: it is Zᵀ·`dual`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ridgelab.numerics.rank import svd
from ridgelab.numerics.rows import TEST, Array, Rows
from ridgelab.numerics.spectrum import EPS

CHUNK = 500_000
"""Values that are standardised at once."""

GRAM_CONDITION = 1e7
"""Z·Zᵀ squares the condition number. Beyond this, a slower QR of Zᵀ takes its place."""


@dataclass(frozen=True)
class Reduction:
    """A wide table in fewer columns, with what turns its coefficients back.

    `rows` have the `unpenalized` features as they were, then Z·Q, then the targets.

    `stretch` is 1 / `scale`, and 0 for a feature that is constant or unpenalised.
    """

    rows: Rows
    dual: Array
    centre: Array
    scale: Array
    stretch: Array
    unpenalized: Sequence[int]
    deviation: Array

    @property
    def width(self) -> int:
        """The number of reduced features."""
        return len(self.unpenalized) + int(self.dual.shape[1])

    def expanded(self, slopes: Array, features: list[Array]) -> Array:
        """Turn rows of reduced coefficients into those of the features, given blocks of rows."""
        return np.hstack(list(self._expanding(slopes, features)))

    def sums_of_squares(self, values: Array, features: list[Array]) -> Array:
        """Sum the squares of rows of an intercept and coefficients, as they would be expanded."""
        intercepts = values[:, 0].copy()
        shifts = self.centre * (self.stretch > 0)
        totals = []
        start = 0
        for slopes in self._expanding(values[:, 1:], features):
            intercepts -= slopes @ shifts[start : start + slopes.shape[1]]
            totals.append(np.einsum("ij,ij->j", slopes, slopes))
            start += slopes.shape[1]
        return np.concatenate([[intercepts @ intercepts], *totals])

    def _expanding(self, slopes: Array, features: list[Array]) -> Iterator[Array]:
        """Yield the features' coefficients for some columns at a time, since they may be many."""
        free = np.array(self.unpenalized, int)
        of_rows = slopes[:, len(free) :] @ self.dual.T
        for chunk in _chunks(len(self.scale), len(self.dual)):
            centred = _columns(features, chunk)
            centred -= self.centre[chunk]
            found = of_rows @ centred
            found *= self.stretch[chunk] ** 2
            (own,) = np.nonzero((chunk.start <= free) & (free < chunk.stop))
            found[:, free[own] - chunk.start] = slopes[:, own]
            yield found


def _columns(features: list[Array], which: slice | list[int]) -> Array:
    return np.concatenate([block[:, which] for block in features])


def reduce(
    features: list[Array],
    targets: Rows,
    intercept: bool,
    standardize: Array,
    unpenalized: Sequence[int],
) -> Reduction:
    """Reduce blocks of rows of features. `targets` has the rest of the same rows."""
    p = len(standardize)
    parts = targets.parts
    training = parts != TEST
    shares = np.where(training, targets.weights, 0) / targets.weights[training].sum()
    first = training.argmax()
    centre = np.zeros(p)
    scale = np.ones(p)
    stretch = np.zeros(p)
    deviation = np.zeros(p)

    def standardised() -> Iterator[Array]:
        """Yield Z, some columns at a time, and fill in their centres and scales on the way."""
        for chunk in _chunks(p, len(parts)):
            z = _columns(features, chunk)
            if intercept:  # from one of the rows, so that a constant centres to exactly zero
                origin = z[first].copy()
                z -= origin
                offset = shares @ z
                z -= offset
                centre[chunk] = origin + offset
            spread = np.sqrt(shares @ np.square(z))
            deviation[chunk] = spread
            varies = spread > EPS * np.abs(centre[chunk])
            scale[chunk] = np.where(varies & standardize[chunk], spread, 1.0)
            stretch[chunk] = varies / scale[chunk]
            stretch[list(unpenalized)] = 0
            z *= stretch[chunk]
            yield z

    gram = np.zeros((len(parts), len(parts)))
    for z in standardised():
        gram += z @ z.T
    squares, u = np.linalg.eigh(gram[np.ix_(training, training)])
    if intercept:  # centring takes one direction
        squares = squares[1:]
        u = u[:, 1:]
    if squares[0] * GRAM_CONDITION > squares[-1]:
        dual = u / np.sqrt(squares)
        reduced = gram[:, training] @ dual
    else:
        dual, reduced = _by_qr(standardised(), training)
    # A rotation changes no fit, and gives columns of even length, whose SVD is the fastest.
    if dual.size:
        from scipy.fft import dct  # a fifth of a second that most runs are spared

        dual = dct(dual, norm="ortho")
        reduced = dct(reduced, norm="ortho")
    of_all = np.zeros((len(parts), dual.shape[1]))
    of_all[training] = dual
    values = np.hstack([_columns(features, list(unpenalized)), reduced, targets.values])
    return Reduction(
        rows=replace(targets, values=values),
        dual=of_all,
        centre=centre,
        scale=scale,
        stretch=stretch,
        unpenalized=unpenalized,
        deviation=deviation,
    )


def _by_qr(chunks: Iterable[Array], training: Array) -> tuple[Array, Array]:
    """Return the dual basis and the reduced rows, without squaring the condition number."""
    r: Any = np.empty((0, len(training)))
    for z in chunks:
        r = np.linalg.qr(np.vstack([r, z.T]), mode="r")
    u, sigma, vt = svd(r.T[training])
    kept = sigma > 1e4 * EPS * sigma[0]
    return u[:, kept] / sigma[kept], r.T @ vt[kept].T


def _chunks(width: int, rows: int) -> list[slice]:
    step = max(CHUNK // rows, 2 * rows)
    return [slice(start, min(start + step, width)) for start in range(0, width, step)]

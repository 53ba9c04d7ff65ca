"""How much a fit's coefficients would vary from one sample to the next, for any loss."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ridgelab.numerics.linear.spectrum import Spectrum
from ridgelab.numerics.rows import Array, Rows


@dataclass(frozen=True)
class Influence:
    """How a fit answers its rows. The basis is U, then the free directions, then the constant.

    A row's pull is its weight times its loss's gradient times the row in that basis.
    """

    response: Array
    """A row for each direction: how the intercept and the slopes move with a pull along it."""

    classical_root: Array
    """R, where RᵀR is the covariance if the errors are independent and as the family says."""

    classical_freedom: float = np.inf

    spare_rows: float | None = None
    """What the residuals' sum of squares is divided by, where that is known exactly."""

    freedom: float = np.inf


@dataclass(frozen=True)
class Covariance:
    """RᵀR, of the intercept and the slopes, with the degrees of freedom of Student's t."""

    root: Array
    freedom: float


@dataclass(frozen=True)
class Pulls:
    """Some rows' pulls: summed for each of `units`, or else as their scatter matrix."""

    sums: Array
    units: Array | None = None


def root_of(scatter: Array) -> Array:
    """Return an R with RᵀR equal to a matrix that may be singular."""
    squares, directions = np.linalg.eigh(scatter)
    return (directions * np.sqrt(squares.clip(0))).T


def pulls(
    spectrum: Spectrum,
    blocks: Iterable[Rows],
    gradient_of: Callable[[Rows], Array],
    units: Array | None,
) -> Pulls:
    """Sum the pulls of the training rows. `units` has a code for each stored row, if clustered."""
    to_basis = spectrum.to_u.T
    size = to_basis.shape[1] + 1
    total = np.zeros((size if units is None else units.max() + 1, size))
    seen = np.zeros(len(total), bool)
    for block in map(Rows.training, blocks):
        centred = spectrum.centred(block.values)[:, : spectrum.p]
        constant = np.full(len(block), spectrum.train.weight**-0.5)
        in_basis = np.column_stack([centred @ to_basis, constant])
        each = in_basis * (block.weights * gradient_of(block))[:, None]
        if units is None:
            total += each.T @ each
        else:
            found, sums = _by_unit(each, units[block.places])
            total[found] += sums
            seen[found] = True
    return Pulls(total) if units is None else Pulls(total[seen], np.flatnonzero(seen))


def sandwich(influence: Influence, shards: Sequence[Pulls], rows: int) -> Covariance:
    """Return the covariance for errors of any variance (HC1), or correlated in units too (CR1)."""
    if shards[0].units is None:
        scatter = np.sum([shard.sums for shard in shards], axis=0)
        correction = rows / influence.spare_rows if influence.spare_rows else 1.0
        freedom = influence.freedom
    else:
        codes = np.concatenate([np.asarray(shard.units) for shard in shards])
        _, sums = _by_unit(np.vstack([shard.sums for shard in shards]), codes)
        scatter = sums.T @ sums
        count = len(sums)
        correction = count / (count - 1 or np.nan)
        freedom = np.inf
        if influence.spare_rows:
            correction *= (rows - 1) / influence.spare_rows
            freedom = count - 1
    return Covariance(np.sqrt(correction) * root_of(scatter) @ influence.response, freedom)


def _by_unit(values: Array, units: Array) -> tuple[Array, Array]:
    """Return the distinct units, and the sum of each one's rows."""
    found, codes = np.unique(units, return_inverse=True)
    entries = (np.ones(len(units)), (codes, np.arange(len(units))))
    members = sparse.csr_array(entries, shape=(len(found), len(units)))
    return found, members @ values

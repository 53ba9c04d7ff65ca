"""How much a fit's coefficients would vary from one sample to the next, for any loss."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ridgelab.numerics import ridge
from ridgelab.numerics.gram import root_of
from ridgelab.numerics.rows import Array, Rows
from ridgelab.numerics.spectrum import Spectrum, decompose


@dataclass(frozen=True)
class Influence:
    """How a fit answers its rows. The basis is U, then the free directions, then the constant.

    A row's gradient is its weight times its loss's gradient times the row in that basis.
    """

    response: Array
    """A row for each direction: how the intercept and the slopes move with a gradient along it.

    Where classes are fitted together, there is such a matrix for each class's gradients.
    """

    classical_root: Array
    """R, where RᵀR is the covariance if the errors are independent and as the family says."""

    classical_freedom: float = np.inf

    spare_rows: float | None = None
    """What the residuals' sum of squares is divided by, where that is known exactly."""

    freedom: float = np.inf

    bias_root: Array | None = None
    """The root of what shrinking is expected to add, if the penalty is the coefficients' prior."""


@dataclass(frozen=True)
class Covariance:
    """RᵀR, of the intercept and the slopes, with the degrees of freedom of Student's t."""

    root: Array
    freedom: float

    effective_units: Array | None = None
    """For a sandwich, how many equal rows or groups each coefficient's variance rests on.

    If they give it the shares s of its information, that is (Σs)² / Σs². The variance is then
    estimated about as well as that of a mean of so many values.
    """


@dataclass(frozen=True)
class GradientSums:
    """Some rows' gradients: summed for each of `units`, or else as their scatter matrix."""

    sums: Array

    shares: Array
    """The information on each coefficient: of each unit, or else its sum and its sum of squares."""

    units: Array | None = None


def gradient_sums(
    spectrum: Spectrum,
    response: Array,
    blocks: Iterable[Rows],
    terms_of: Callable[[Rows], tuple[Array, Array]],
    units: Array | None,
) -> GradientSums:
    """Sum the gradients of the training rows. `units` has a code for each stored row, if clustered.

    `terms_of` gives each row's weighted gradient, and the variance that is expected of that.
    """
    to_basis = spectrum.to_u.T
    is_joint = response.ndim == 3
    width = response.shape[-1]
    size = width if is_joint else len(response)
    sums = np.zeros((size if units is None else units.max() + 1, size))
    shares = np.zeros((2 if units is None else len(sums), width))
    seen = np.zeros(len(sums), bool)
    # Any scale of a coefficient gives the same shares, and this one keeps their squares finite.
    response = response / _sizes(response)

    for block in map(Rows.training, blocks):
        centred = spectrum.centred(block.values)[:, : spectrum.p]
        constant = np.full(len(block), spectrum.train.weight**-0.5)
        in_basis = np.column_stack([centred @ to_basis, constant])
        gradients, variances = terms_of(block)
        if is_joint:  # the gradients of all the classes are summed as moves of the coefficients
            each = np.zeros((len(block), width))
            information = np.zeros((len(block), width))
            for own, gradient, variance in zip(response, gradients, variances, strict=True):
                moves = in_basis @ own
                each += moves * gradient[:, None]
                information += np.square(moves) * variance[:, None]
        else:
            each = in_basis * gradients[:, None]
            information = np.square(in_basis @ response) * variances[:, None]
        if units is None:
            sums += each.T @ each
            shares[0] += information.sum(axis=0)
            shares[1] += np.square(information).sum(axis=0)
        else:
            found, by_unit = _by_unit(np.hstack([each, information]), units[block.places])
            sums[found] += by_unit[:, :size]
            shares[found] += by_unit[:, size:]
            seen[found] = True
    if units is None:
        return GradientSums(sums, shares)
    return GradientSums(sums[seen], shares[seen], np.flatnonzero(seen))


def sandwich(influence: Influence, shards: Sequence[GradientSums], rows: float) -> Covariance:
    """Return the covariance for errors of any variance (HC1), or correlated in units too (CR1)."""
    if shards[0].units is None:
        scatter = np.sum([shard.sums for shard in shards], axis=0)
        information, squares = np.sum([shard.shares for shard in shards], axis=0)
        correction = rows / influence.spare_rows if influence.spare_rows else 1.0
        freedom = influence.freedom
    else:
        codes = np.concatenate([np.asarray(shard.units) for shard in shards])
        _, sums = _by_unit(np.vstack([shard.sums for shard in shards]), codes)
        _, shares = _by_unit(np.vstack([shard.shares for shard in shards]), codes)
        scatter = sums.T @ sums
        information = shares.sum(axis=0)
        squares = np.square(shares).sum(axis=0)
        count = len(sums)
        correction = count / (count - 1 or np.nan)
        freedom = np.inf
        if influence.spare_rows:
            correction *= (rows - 1) / influence.spare_rows
            freedom = count - 1
    response = influence.response
    root = np.sqrt(correction) * root_of(scatter)
    return Covariance(
        root=root * _sizes(response) if response.ndim == 3 else root @ response,
        freedom=freedom,
        effective_units=information**2 / np.where(squares > 0, squares, np.nan),
    )


def _sizes(response: Array) -> Array:
    """Return the largest response of each coefficient."""
    return np.maximum(np.abs(response).reshape(-1, response.shape[-1]).max(axis=0), 1e-300)


def _by_unit(values: Array, units: Array) -> tuple[Array, Array]:
    """Return the distinct units, and the sum of each one's rows."""
    found, codes = np.unique(units, return_inverse=True)
    entries = (np.ones(len(units)), (codes, np.arange(len(units))))
    members = sparse.csr_array(entries, shape=(len(found), len(units)))
    return found, members @ values


def influence(spectrum: Spectrum, lam: float) -> Influence:
    """Return the influence of the fit at λ.

    The errors' variance comes from least squares, whose residuals have no bias, unless it
    interpolates.
    """
    response = _response(spectrum, lam)
    source = 0.0 if spectrum.spare_rows else lam
    squares = ridge.train_mse(spectrum, np.array([source]))[0] * spectrum.train.weight
    variance = squares / (_spare_rows(spectrum, source) or np.nan)
    return Influence(
        response=response,
        classical_root=response * np.sqrt(variance),
        classical_freedom=_freedom(spectrum, source),
        spare_rows=_spare_rows(spectrum, lam) or np.nan,
        freedom=_freedom(spectrum, lam),
    )


def with_own_variance(spectrum: Spectrum, lam: float) -> Influence:
    """Return the influence of a fit whose penalty is a prior, with the variance of its own errors.

    A direction's posterior variance is σ²·f, of which sampling makes σ²·f² and bias the rest.
    """
    filters = ridge.filter_factors(spectrum, np.array([lam]))[0]
    spare = max(spectrum.spare_rows + float((1 - filters).sum()), 1)
    variance = ridge.train_mse(spectrum, np.array([lam]))[0] * spectrum.train.weight / spare
    response = _response(spectrum, lam)
    bias = np.sqrt(variance * lam) / spectrum.sigma
    unknown = np.sqrt(variance) * unspanned(spectrum, lam)
    return Influence(
        response=response,
        classical_root=response * np.sqrt(variance),
        classical_freedom=spare,
        spare_rows=_spare_rows(spectrum, lam) or np.nan,
        freedom=spare,
        bias_root=np.vstack([response[: spectrum.rank] * bias[:, None], unknown]),
    )


def unspanned(spectrum: Spectrum, lam: float) -> Array:
    """Return the root of the prior's covariance where the rows say nothing, at a dispersion of 1.

    A column that is constant within groups, for one, cannot be told from the groups' own effects.
    """
    is_penalized = ~np.isin(np.arange(spectrum.p), spectrum.unpenalized)
    if spectrum.rank == is_penalized.sum() or lam <= 0:
        return np.empty((0, spectrum.p + 1))
    v = spectrum.v * is_penalized[:, None]
    slopes = (np.diag(1.0 * is_penalized) - v @ v.T) / spectrum.scale / np.sqrt(lam)
    return np.column_stack([-slopes @ spectrum.train.mean[: spectrum.p], slopes])


def _response(spectrum: Spectrum, lam: float) -> Array:
    """Return how the intercept and the slopes move with y along each direction of the basis."""
    filters = ridge.filter_factors(spectrum, np.array([lam]))
    slopes = spectrum.to_u * np.append(filters, np.ones(spectrum.free_rank))[:, None]
    intercepts = -slopes @ spectrum.train.mean[: spectrum.p]
    constant = np.zeros(spectrum.p + 1)
    constant[0] = spectrum.intercept / np.sqrt(spectrum.train.weight)
    return np.vstack([np.column_stack([intercepts, slopes]), constant])


def _spare_rows(spectrum: Spectrum, lam: float) -> float:
    """Return tr (I − H)², which is n − p − 1 for least squares."""
    if not lam:
        return spectrum.spare_rows
    lost = 1 - ridge.filter_factors(spectrum, np.array([lam]))
    return spectrum.spare_rows + float(np.square(lost).sum())


def _freedom(spectrum: Spectrum, lam: float) -> float:
    """Return Satterthwaite's freedom of the residuals. It stays above 1 as ridge interpolates."""
    lost = np.square(lam / (spectrum.sigma**2 + lam))
    trace = spectrum.spare_rows + lost.sum()
    trace_of_square = spectrum.spare_rows + lost @ lost
    return float(trace**2 / trace_of_square) if trace_of_square else np.nan


def estimable(spectrum: Spectrum) -> Array:
    """Mark the intercept and the slopes that least squares determines."""
    if spectrum.full_rank:
        return np.ones(spectrum.p + 1, bool)
    scaled = decompose(
        spectrum.train,
        intercept=spectrum.intercept,
        standardize=True,
        targets=len(spectrum.residuals),
    )
    mean = spectrum.train.mean[: spectrum.p] / scaled.scale
    beyond_the_span = np.linalg.norm(mean - scaled.v @ (mean @ scaled.v))
    intercept = beyond_the_span <= 1e-6 * np.linalg.norm(mean)
    slopes = np.square(scaled.v).sum(axis=1) > 1 - 1e-9
    return np.append(intercept, slopes)

"""How a fit under squared error moves with its rows' errors."""

import numpy as np

from ridgelab.numerics.covariance import Influence
from ridgelab.numerics.linear import ridge
from ridgelab.numerics.linear.spectrum import Spectrum, decompose
from ridgelab.numerics.rows import Array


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
    return Influence(
        response=response,
        classical_root=response * np.sqrt(variance),
        classical_freedom=spare,
        spare_rows=_spare_rows(spectrum, lam) or np.nan,
        freedom=spare,
        bias_root=response[: spectrum.rank] * bias[:, None],
    )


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

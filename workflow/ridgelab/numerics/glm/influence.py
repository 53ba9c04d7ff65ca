"""How a fit by Newton's method moves with its rows' errors."""

from dataclasses import replace

import numpy as np

from ridgelab.numerics.covariance import Influence, root_of
from ridgelab.numerics.glm.newton import Solution


def influence(fit: Solution) -> Influence:
    """Return the influence of a fit, at a dispersion of 1 and by the theory of large samples."""
    half = fit.inverse_root
    whitened_response = half @ fit.rows.to_coefficients
    response = half.T @ whitened_response
    if not fit.rows.has_intercept:
        response = np.vstack([response, np.zeros(response.shape[1])])
    return Influence(
        response=response,
        classical_root=root_of(half @ fit.information @ half.T) @ whitened_response,
    )


def with_prior(found: Influence, fit: Solution) -> Influence:
    """Add the expected bias of shrinking, H⁻¹·λP·H⁻¹, which gives the posterior covariance."""
    penalty = fit.lam * fit.rows.penalty
    return replace(found, bias_root=found.response[: len(penalty)] * np.sqrt(penalty)[:, None])

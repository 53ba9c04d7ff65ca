"""Whether predictions are as bold, and as large, as the targets bear out."""

import numpy as np

from ridgelab.numerics.glm.design import GlmDesign
from ridgelab.numerics.glm.newton import LOOSE, solve
from ridgelab.numerics.loss import Loss
from ridgelab.numerics.rows import Array

VAGUE = 2
"""A slope with a larger standard error, as of a model that hardly varies, is not given."""


def calibration_slope(loss: Loss, eta: Array, y: Array, weights: Array, offsets: Array) -> float:
    """Return the slope of y on η, which is under 1 if predictions are too bold."""
    predictor = eta - offsets
    unused = np.zeros(len(eta), int)
    line = GlmDesign(
        loss=loss,
        x=np.column_stack([predictor, np.ones(len(eta))]),
        y=y,
        weights=weights,
        offsets=offsets,
        parts=unused,
        places=unused,
        penalty=np.zeros(2),
        to_coefficients=np.eye(2)[::-1],
    )
    slope = np.nan
    if np.ptp(predictor) > 1e-9 and np.isfinite(line.null()).all():
        fit = solve(line, 0.0, tolerance=LOOSE)
        standard_error = np.linalg.norm(fit.inverse_root[:, 0]) * np.sqrt(weights.mean())
        if not fit.diverged and standard_error < VAGUE:
            slope = float(fit.theta[0])
    return slope


def calibration_ratio(loss: Loss, eta: Array, y: Array, weights: Array) -> float:
    """Return the sum of the targets over that of the predictions."""
    expected = weights @ loss.mean(eta)
    return float(weights @ y / expected) if expected else np.nan

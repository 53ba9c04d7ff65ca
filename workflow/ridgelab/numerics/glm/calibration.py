"""Whether predictions are as bold, and as large, as the targets bear out."""

import numpy as np

from ridgelab.numerics.glm.design import GlmDesign
from ridgelab.numerics.glm.newton import LOOSE, solve
from ridgelab.numerics.loss import Loss
from ridgelab.numerics.rows import Array


def calibration(
    loss: Loss, eta: Array, y: Array, weights: Array, offsets: Array
) -> dict[str, float]:
    """Return the slope of y on η, under 1 if η is too bold, and observed over expected."""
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
        slope = np.nan if fit.diverged else float(fit.theta[0])

    expected = weights @ loss.mean(eta)
    ratio = float(weights @ y / expected) if expected else np.nan
    return {"calibration_slope": slope, "calibration_ratio": ratio}

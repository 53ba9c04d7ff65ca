"""Standard errors and confidence intervals of the coefficients."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from ridgelab.data.dataset import Dataset
from ridgelab.data.design import INTERCEPT
from ridgelab.numerics.linear.influence import estimable
from ridgelab.ridge.solvers.solver import Estimate, Fits, Solver
from ridgelab.ridge.standard_errors import ShardPulls, covariance, method_for
from ridgelab.ridge.targets import stacked


def table(
    data: Dataset,
    solver: Solver,
    fits: Fits,
    errors: str,
    level: float,
    shards: Sequence[ShardPulls | None] = (),
) -> pd.DataFrame:
    """Give each coefficient of ridge, and of the fit with no penalty, with its interval.

    Without a penalty, a coefficient that the rows do not determine has no standard error.
    """
    method = method_for(data, errors)
    features = [INTERCEPT, *data.design.features]
    determined = np.zeros(len(features), bool) if data.reduction else estimable(solver.spectrum)

    def of_estimate(target: int, model: str, estimate: Estimate) -> pd.DataFrame:
        known = determined | (estimate.lam > 0)
        standard_errors = reach = np.full(len(features), np.nan)
        if known.any():
            pulls = [shard[target][model] for shard in shards if shard]
            found = covariance(data, solver, target, estimate, method, pulls)
            standard_errors = np.where(known, np.sqrt(data.sums_of_squares(found.root)), np.nan)
            reach = standard_errors * special.stdtrit(found.freedom, (1 + level) / 2)
        (values,) = data.with_intercepts(estimate.coefficients[None])
        frame = pd.DataFrame(
            {
                "model": model,
                "feature": features,
                "estimate": values,
                "standard_error": standard_errors,
                "lower": values - reach,
                "upper": values + reach,
                "method": method,
            }
        )
        return frame if solver.spectrum.intercept else frame[1:]

    by_target = (
        pd.concat([of_estimate(target, *each) for each in fit.estimates.items()], ignore_index=True)
        for target, fit in enumerate(fits)
    )
    return stacked(data.design.targets, by_target)

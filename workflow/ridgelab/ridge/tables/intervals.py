"""Standard errors and confidence intervals of the coefficients."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from ridgelab.data.dataset import Dataset
from ridgelab.data.design import INTERCEPT
from ridgelab.notes import Note, warning
from ridgelab.numerics.covariance import Covariance
from ridgelab.numerics.linear.influence import estimable
from ridgelab.numerics.rows import Array
from ridgelab.ridge.assessment import Assessments
from ridgelab.ridge.error_method import Method, method_for
from ridgelab.ridge.solvers.solver import Estimate, Fits, Solver
from ridgelab.ridge.standard_errors import ShardPulls, covariance
from ridgelab.ridge.targets import stacked

TOO_FEW = 2.2
"""A sandwich that rests on fewer effective rows or groups gives no standard error."""

FEW = 15
"""With fewer, it is likely to cover under 91% at a level of 95%."""

MOST_NAMED = 4


@dataclass(frozen=True)
class Intervals:
    """The table, and the notes on how far its intervals hold."""

    intervals: pd.DataFrame
    notes: tuple[Note, ...]


def table(
    data: Dataset,
    solver: Solver,
    fits: Fits,
    assessments: Assessments,
    errors: str,
    weighting: str,
    level: float,
    shards: Sequence[ShardPulls | None] = (),
) -> Intervals:
    """Give each coefficient of ridge, and of the fit with no penalty, with its interval.

    Without a penalty, a coefficient that the rows do not determine has no standard error.
    """
    features = [INTERCEPT, *data.design.features]
    determined = np.zeros(len(features), bool)
    if not (data.reduction or data.design.tuning or data.design.is_sparse):
        determined = estimable(solver.spectrum)

    def of_estimate(target: int, method: Method, model: str, estimate: Estimate) -> pd.DataFrame:
        standard_errors = quantiles = units = np.full(len(features), np.nan)
        known = determined | (estimate.lam > 0)
        if known.any():
            pulls = [shard[target][model] for shard in shards if shard]
            found = covariance(data, solver, target, estimate, method, pulls)
            units = _effective_units(data, found)
            standard_errors = np.sqrt(data.sums_of_squares(found.root))
            standard_errors[~known | (units < TOO_FEW)] = np.nan
            freedom = np.full(len(features), found.freedom)
            if method.widened:
                usable = np.nan_to_num(units, nan=np.inf).clip(TOO_FEW)
                standard_errors /= np.sqrt(1 - 1 / usable)
                freedom = np.minimum(freedom, usable - 1)
            quantiles = special.stdtrit(freedom, (1 + level) / 2)

        (values,) = data.with_intercepts(estimate.coefficients[None])
        frame = pd.DataFrame(
            {
                "model": model,
                "feature": features,
                "estimate": values,
                "standard_error": standard_errors,
                "lower": values - standard_errors * quantiles,
                "upper": values + standard_errors * quantiles,
                "method": method.name,
                "effective_units": units,
            }
        )
        return frame if solver.spectrum.intercept else frame[1:]

    by_target = []
    notes: dict[str, Note] = {}
    for target, (fit, assessment) in enumerate(zip(fits, assessments, strict=True)):
        method = method_for(data, fit, assessment, errors, weighting)
        frames = [of_estimate(target, method, *each) for each in fit.estimates.items()]
        by_target.append(pd.concat(frames, ignore_index=True))
        for found in (*method.notes, *_on_few_units(frames[0], method)):
            notes.setdefault(found.code, found)
    return Intervals(stacked(data.design.targets, by_target), tuple(notes.values()))


def _effective_units(data: Dataset, found: Covariance) -> Array:
    """Return those of each coefficient. They are known only for a sandwich, and no wide table."""
    if found.effective_units is None or data.reduction:
        return np.full(len(data.design.features) + 1, np.nan)
    return found.effective_units


def _on_few_units(ridge: pd.DataFrame, method: Method) -> Iterator[Note]:
    """Name the coefficients that too few rows or groups inform."""
    unit = "group" if method.name == "cluster" else "row"
    ranked = ridge.sort_values("effective_units", kind="stable")
    ranked = ranked[ranked.feature != INTERCEPT]
    lost = ranked[ranked.effective_units < TOO_FEW]
    if len(lost):
        names = lost.feature[:MOST_NAMED].tolist()
        yield warning("no_standard_error", features=names, count=len(lost), unit=unit)
    thin = ranked[ranked.effective_units.between(TOO_FEW, FEW)]
    if len(thin) and not method.widened:
        yield warning(
            "narrow_intervals",
            features=thin.feature[:MOST_NAMED].tolist(),
            count=len(thin),
            unit=unit,
            fewest=float(thin.effective_units.min()),
        )

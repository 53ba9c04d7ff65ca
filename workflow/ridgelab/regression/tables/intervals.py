"""Standard errors and confidence intervals of the coefficients."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from ridgelab.design.dataset import Dataset
from ridgelab.design.design import INTERCEPT
from ridgelab.errors import Note, warning
from ridgelab.numerics.covariance import Covariance, GradientSums, estimable
from ridgelab.numerics.rows import Array
from ridgelab.regression.assessment import Assessments
from ridgelab.regression.fit import Model
from ridgelab.regression.shrinkage import Reference, Relaxed, around
from ridgelab.regression.solvers.solver import Estimate
from ridgelab.regression.standard_errors import ErrorMethod, ShardGradients, covariance, method_for
from ridgelab.workflow.tables import stacked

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
    model: Model,
    assessments: Assessments,
    relaxed: Relaxed | None,
    errors: str,
    weighting: str,
    level: float,
    shards: Sequence[ShardGradients | None] = (),
) -> Intervals:
    """Give each coefficient of ridge, and of the fit with no penalty, with its interval.

    Without a penalty, a coefficient that the rows do not determine has no standard error.
    """
    data = model.data
    features = [INTERCEPT, *data.design.features]
    determined = np.zeros(len(features), bool)
    if not (data.reduction or data.design.is_tuned or data.design.is_sparse):
        determined = estimable(model.spectrum)

    def of_target(target: int, method: ErrorMethod, adapted: ErrorMethod) -> Iterator[pd.DataFrame]:
        reference = Reference.of(model, relaxed, target)
        estimates = model.fits[target].estimates
        spreads = {}
        for name, estimate in estimates.items():
            sums = [shard[target][name] for shard in shards if shard]
            is_needed = estimate is reference.estimate or estimate.lam > 0 or determined.any()
            if is_needed:
                spreads[name] = _Spread.widest(
                    model, target, estimate, method.with_rival, level, sums
                )
        shared = [name for name, each in estimates.items() if each is reference.estimate]
        if shared and reference.methods(adapted) == method.with_rival:
            centred = spreads[shared[0]]
        else:
            methods = reference.methods(adapted)
            centred = _Spread.widest(reference.model, target, reference.estimate, methods, level)

        for name, estimate in estimates.items():
            (values,) = data.with_intercepts(estimate.coefficients[None])
            own = spreads.get(name) or _Spread(values, *np.full((3, len(features)), np.nan))
            standard_errors = np.where(determined | (estimate.lam > 0), own.errors, np.nan)
            ends = around(values, values, standard_errors * own.quantiles)
            if name == "ridge" and estimate.lam > 0:
                reach = centred.quantiles * np.sqrt(np.square(centred.errors) + reference.bias)
                ends = around(values, centred.values, reach)
            columns = {"model": name, "feature": features, "estimate": values}
            columns |= {"standard_error": standard_errors, **ends}
            columns |= {"method": method.with_rival[-1].name, "effective_units": own.units}
            frame = pd.DataFrame(columns)
            yield frame if model.spectrum.intercept else frame[1:]

    by_target = []
    notes: dict[str, Note] = {}
    for target, (fit, assessment) in enumerate(zip(model.fits, assessments, strict=True)):
        method = method_for(data, fit, assessment, errors, weighting)
        adapted = method_for(data, fit, assessment, errors, weighting, adapts=True)
        frames = list(of_target(target, method, adapted))
        by_target.append(pd.concat(frames, ignore_index=True))
        for found in (*method.notes, *_on_few_units(frames[0], method, data)):
            notes.setdefault(found.code, found)
    return Intervals(stacked(data.design.targets, by_target), tuple(notes.values()))


@dataclass(frozen=True)
class _Spread:
    """An estimate's intercept and slopes, with what their intervals are made of."""

    values: Array
    errors: Array
    quantiles: Array
    units: Array

    @classmethod
    def widest(
        cls,
        model: Model,
        target: int,
        estimate: Estimate,
        methods: Sequence[ErrorMethod],
        level: float,
        sums: Sequence[GradientSums] = (),
    ) -> "_Spread":
        """Take each coefficient's widest interval by some methods. `sums` are for the first."""
        found = cls.of(model, target, estimate, methods[0], level, sums)
        for method in methods[1:]:
            other = cls.of(model, target, estimate, method, level, ())
            is_wider = other.errors * other.quantiles > np.nan_to_num(
                found.errors * found.quantiles
            )
            errors = np.where(is_wider, other.errors, found.errors)
            quantiles = np.where(is_wider, other.quantiles, found.quantiles)
            found = replace(found, errors=errors, quantiles=quantiles)
        return found

    @classmethod
    def of(
        cls,
        model: Model,
        target: int,
        estimate: Estimate,
        method: ErrorMethod,
        level: float,
        sums: Sequence[GradientSums],
    ) -> "_Spread":
        data = model.data
        found = covariance(data, model.solver, target, estimate, method, sums)
        units = _effective_units(data, found)
        errors = np.sqrt(data.sums_of_squares(found.root))
        errors[units < TOO_FEW] = np.nan
        freedom = np.full(len(errors), found.freedom)
        if method.widened:
            usable = np.nan_to_num(units, nan=np.inf).clip(TOO_FEW)
            errors /= np.sqrt(1 - 1 / usable)
            freedom = np.minimum(freedom, usable - 1)
        (values,) = data.with_intercepts(estimate.coefficients[None])
        return cls(values, errors, special.stdtrit(freedom, (1 + level) / 2), units)


def _effective_units(data: Dataset, found: Covariance) -> Array:
    """Return how many rows or groups each coefficient's variance rests on.

    That is known only for a sandwich, and not for a wide table.
    """
    if found.effective_units is None or data.reduction:
        return np.full(len(data.design.features) + 1, np.nan)
    return found.effective_units


def _on_few_units(ridge: pd.DataFrame, method: ErrorMethod, data: Dataset) -> Iterator[Note]:
    """Name the coefficients that too few rows or groups inform."""
    unit = "group" if method.name == "cluster" and not data.units.are_copies else "row"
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

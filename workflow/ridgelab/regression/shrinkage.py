"""Allow for shrinkage in an interval, by centring it on a fit that is hardly shrunk.

A penalty that was chosen to predict well may shrink a real effect to nothing, and its standard
error with it. An interval around that estimate would then miss the truth every time.
"""

from dataclasses import dataclass, replace

import numpy as np

from ridgelab.design.design import Design
from ridgelab.design.terms.term import Term, slices_of
from ridgelab.numerics.ridge import filter_factors
from ridgelab.numerics.rows import TEST, Array
from ridgelab.regression.assessment import Assessments
from ridgelab.regression.fit import Fitting, Model, Recipe
from ridgelab.regression.solvers.solver import Estimate, Fits, Solver
from ridgelab.regression.standard_errors import ErrorMethod

MOST_RELAXED = 20
"""A term of more features has evidence enough for its own penalty, which then serves as a prior."""

OF_GROUPS = 0.01
"""Beside the groups' own effects, a whole group may say as little as this share of one row."""


@dataclass(frozen=True)
class Relaxed:
    """A model's terms, fitted again under penalties that are worth one row at most."""

    design: Design
    solver: Solver
    fits: Fits


def relax(model: Model, assessments: Assessments) -> Relaxed | None:
    """Fit a model again with its slopes and levels nearly free, unless it has such a fit already.

    Curves, pairs, words and many levels keep their penalties, and a Bayesian interval.
    """
    design = model.design
    if model.fits[0].unpenalised is not None or design.is_large or model.data.reduction:
        return None
    if design.is_tuned and not any(_is_relaxed(term, design) for term in design.terms):
        return None
    found = assessments[0]
    rows = found.sampled & (found.parts != TEST)
    eta = np.array([each.fitted[0, rows] for each in assessments])
    _, curvatures = found.family.working_residuals(eta, found.family.mean(eta))
    one_row = float(np.mean(found.weights[rows] * curvatures))
    if design.has_group_effects:
        one_row *= OF_GROUPS
    _, variances = model.solver.feature_moments()
    scales = model.solver.feature_scales(model.data)
    lam = min(each.ridge.lam for each in model.fits)

    terms = []
    for term, own in zip(design.terms, slices_of(design.terms), strict=True):
        penalty = lam * np.square(scales[own]).mean()
        if term.penalized and _is_relaxed(term, design):
            penalty = min(penalty, one_row * variances[own].sum() or penalty)
        terms.append(replace(term, scale=float(np.sqrt(penalty)) if term.penalized else 1.0))
    if not all(term.scale for term in terms):  # λ is 0, and nothing was shrunk
        return None
    data = replace(model.data, design=replace(design, terms=terms))
    recipe = Recipe(model.spectrum.intercept, standardize=False, criterion=1.0)
    train = None if design.is_sparse else model.spectrum.train
    relaxed = Fitting(data, recipe, is_subset=True, train=train).model
    return Relaxed(relaxed.design, relaxed.solver, relaxed.fits)


def _is_relaxed(term: Term, design: Design) -> bool:
    if not design.is_tuned:
        return True
    is_group = design.has_group_effects and list(design.columns)[term.columns[0]].is_group
    return not (term.is_smooth or term.is_sparse or is_group) and term.width <= MOST_RELAXED


@dataclass(frozen=True)
class Reference:
    """The estimate of one target on which intervals are centred, and the model that it is from."""

    model: Model
    estimate: Estimate

    bias: Array
    """The variance of what it may still miss, in the intercept and in each feature's slope."""

    @classmethod
    def of(cls, model: Model, relaxed: Relaxed | None, target: int) -> "Reference":
        """Take the relaxed fit, or else the one with no penalty, or else ridge itself."""
        own = model.fits[target]
        no_bias = np.zeros(model.design.width + 1)
        if relaxed:
            data = replace(model.data, design=relaxed.design)
            refitted = Model(data, relaxed.solver, relaxed.fits)
            return cls(refitted, relaxed.fits[target].ridge, no_bias)
        if not own.ridge.lam or model.design.is_tuned or model.design.operator is not None:
            return cls(model, own.ridge, no_bias)
        has_spare_rows = model.spectrum.spare_rows >= FEWEST_SPARE_ROWS
        estimate = own.unpenalised if own.unpenalised and has_spare_rows else own.ridge
        return cls(model, estimate, _undetermined(model, own.ridge, estimate.lam))

    def methods(self, method: ErrorMethod) -> list[ErrorMethod]:
        """Return the ways to find its errors, of which the widest interval is taken.

        A group's own effect leaves its errors summing to about 0, and the sandwich with them.
        """
        if method.name == "cluster" and self.model.design.has_group_effects:
            return [*method.with_rival, replace(method, name="classical")]
        return method.with_rival


FEWEST_SPARE_ROWS = 3
"""With fewer, the fit with no penalty cannot tell how noisy the rows are."""


def _undetermined(model: Model, ridge: Estimate, lam: float) -> Array:
    """Return the variance of the part of each coefficient that the fit at a λ leaves out.

    The true coefficients are taken to have one variance τ², so that ridge's add up to τ²·Σf in
    their squares, where f are its filter factors. A direction then keeps (1 − f)²τ² of bias, and
    one that the rows do not span keeps all of τ². A coefficient that stands out from the others
    has its own square for τ², as a column of whole sites does beside their many dummies.
    """
    data = model.data
    scales = model.solver.feature_scales(data)
    is_penalized = data.design.penalized
    (slopes,) = data.expanded(ridge.coefficients[None, 1:]) * scales * is_penalized
    df = ridge.scores["df"] - (~is_penalized).sum()
    if data.design.is_large:  # which has no spectrum, so each feature counts as the average one
        shares = np.full(len(slopes), 1 - df / len(slopes))
    else:
        spectrum = model.solver.spectrum_at(data, ridge) if lam else model.spectrum
        (filters,) = filter_factors(spectrum, np.array([lam]))
        kept = (spectrum.v * np.sqrt(1 - np.square(1 - filters))).T / spectrum.scale
        shares = 1 - data.sums_of_squares(np.pad(kept, [(0, 0), (1, 0)]))[1:] * np.square(scales)
    means = data.reduction.centre if data.reduction else model.solver.feature_moments()[0]
    sizes = np.maximum(slopes @ slopes / max(df, 1e-300), np.square(slopes))
    variances = sizes * is_penalized / np.square(scales)
    variances *= shares * (shares > 1e-7)
    return np.append(variances @ np.square(means), variances)


def around(estimates: Array, centres: Array, reach: Array) -> dict[str, Array]:
    """Return the ends of intervals around some centres, stretched to hold the model's estimates."""
    return {
        "lower": np.minimum(centres - reach, estimates),
        "upper": np.maximum(centres + reach, estimates),
    }

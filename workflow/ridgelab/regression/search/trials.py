"""Fit models to a sample of rows, and again without each of its tested folds, to compare them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter

import numpy as np

from ridgelab.design.design import Design
from ridgelab.design.terms.term import encode
from ridgelab.numerics.prediction_errors import Smearing
from ridgelab.numerics.rows import Array
from ridgelab.regression.families.family import Family
from ridgelab.regression.search.row_sample import RowSample
from ridgelab.regression.search.term_fit import FeatureCache, Task, TermFit

LEAST_GAIN = 0.01
"""A gain is clear if it is at least this share of the deviance, and STANDARD_ERRORS of its own."""

STANDARD_ERRORS = 1.5
"""Chance alone then passes a useless model about one time in fifteen."""

LEAST_SURE_GAIN = 0.001
SURE = 3.0
"""Of a weak signal, such as that of claims, a smaller gain is much. It counts if it is so sure."""

STANDARD_ERRORS_IF_WIDE = 2.5
"""A model with more features than rows is the less likely to be better, and needs more proof."""

WILD_ROWS = 5
ROWS_PER_WILD_ROW = 400
"""In a comparison, the worst row of every so many is capped, up to WILD_ROWS of them."""


@dataclass(frozen=True)
class ModelComparison:
    """Scores linear predictors in the targets' own units, whether or not a logarithm was fitted."""

    sample: RowSample
    family: Family

    logged: bool
    """Whether the sample's targets are logarithms already."""

    def losses(self, eta: Array, log: bool) -> Array:
        """Return each tested row's share of the deviance, with a row for each target."""
        rows = self.sample.tested
        y = self.sample.targets[:, rows]
        weights = self.sample.weights[rows]
        if self.family.is_quadratic:
            eta = self.predictions(eta, log)
        losses = self.family.tamed(self.family.deviance(eta, y)) * weights / weights.sum()
        return losses.sum(axis=0, keepdims=True) if self.family.is_joint else losses

    def predictions(self, eta: Array, log: bool) -> Array:
        """Turn the linear predictors of squared error into predictions of the sample's targets."""
        if self.logged or not log:
            return eta
        rows = self.sample.tested
        weights = self.sample.weights[rows]
        pairs = zip(np.log(self.sample.targets[:, rows]), eta, strict=True)
        return np.array(
            [Smearing.of(actual, own, weights, is_strict=True).mean(own) for actual, own in pairs]
        )

    def gain(self, simpler: Array, richer: Array) -> tuple[float, float]:
        """Return the share of one model's losses that another saves, and its standard error."""
        # A few wild rows would decide by luck, so no row counts for more than the next worst.
        wild = min(WILD_ROWS, simpler.shape[1] // ROWS_PER_WILD_ROW)
        cap = np.sort(np.maximum(simpler, richer), axis=1)[:, [-1 - wild]]
        simpler = np.minimum(simpler, cap)
        richer = np.minimum(richer, cap)
        shares = ((simpler - richer) / simpler.sum(axis=1, keepdims=True).clip(1e-300)).mean(axis=0)
        _, units = np.unique(self.sample.units[self.sample.tested], return_inverse=True)
        by_unit = np.bincount(units, shares)
        return float(by_unit.sum()), float(by_unit.std() * np.sqrt(len(by_unit)))

    def is_clearly_better(self, simpler: Array, richer: Array, has_many_features: bool) -> bool:
        """Say whether a richer model's gain is worth having, and more than noise."""
        gain, error = self.gain(simpler, richer)
        needed = STANDARD_ERRORS_IF_WIDE if has_many_features else STANDARD_ERRORS
        return gain > max(LEAST_GAIN, needed * error) or gain > max(LEAST_SURE_GAIN, SURE * error)


LEAST_PROGRESS = 0.003
"""A change to a model is not pursued if it saves less of the deviance out of sample."""

MOST_RESCALINGS = 4
"""The folds may multiply a penalty by its factor so many times."""

DOUBLE_PRECISION_LINE = 300
"""A line of up to so many features is tried in float64, since its columns may be collinear."""


EtaOf = Callable[[TermFit], Array]
"""Gives a fit's linear predictors of all the sample's rows, seen or not."""

AS_FITTED: EtaOf = attrgetter("eta")


@dataclass(frozen=True)
class TriedModel:
    """One kind of model: its fit to the whole sample, and then one without each tested fold.

    Each fit chooses its own terms and penalties, so that its prediction of its fold is fair.
    """

    fits: list[TermFit]
    comparison: ModelComparison

    log: bool
    """Whether it is of the target's logarithm."""

    eta_of: EtaOf

    @property
    def whole(self) -> TermFit:
        """The fit to the whole sample."""
        return self.fits[0]

    @cached_property
    def held_out(self) -> Array:
        """The linear predictors of the tested folds' rows, with a row for each target."""
        sample = self.comparison.sample
        pairs = zip(self.fits[1:], sample.tested_folds, strict=True)
        return np.hstack([self.eta_of(fit)[:, sample.slices[fold]] for fit, fold in pairs])

    @cached_property
    def losses(self) -> Array:
        """Each of those rows' share of the deviance."""
        return self.comparison.losses(self.held_out, self.log)

    @property
    def means(self) -> Array:
        """Its predictions of those rows' targets."""
        comparison = self.comparison
        return comparison.family.mean(comparison.predictions(self.held_out, self.log))

    def gain_over(self, other: "TriedModel") -> float:
        """Return the share of another model's deviance that this one saves."""
        return self.comparison.gain(other.losses, self.losses)[0]

    def rescaled(self, factors: Array) -> "TriedModel":
        """Multiply each block's penalty by its factor, for as long as that predicts better."""
        best = self
        for _ in range(MOST_RESCALINGS):
            tried = replace(best, fits=[fit.rescaled(factors) for fit in best.fits])
            if tried.gain_over(best) < LEAST_PROGRESS:
                break
            best = tried
        return best


def simplest_of_the_best(models: list[TriedModel]) -> TriedModel:
    """Return the first model, which is the simplest, unless a later one is clearly better."""
    best = models[0]
    for model in models[1:]:
        comparison = model.comparison
        is_wide = len(model.whole.features) - len(best.whole.features) > len(comparison.sample)
        if comparison.is_clearly_better(best.losses, model.losses, is_wide):
            best = model
    return best


@dataclass(frozen=True)
class ModelTrials:
    """Tries models on the sample of a `comparison`."""

    comparison: ModelComparison
    intercept: bool

    counts: bool
    """Whether a weight counts identical rows."""

    eta_of: EtaOf = AS_FITTED

    def of_blocks(self, cache: FeatureCache, blocks: list[int], log: bool) -> TriedModel:
        """Fit some blocks of a cache."""
        comparison = self.comparison
        sample = comparison.sample
        task = Task(
            loss=comparison.family,
            y=np.log(sample.targets) if log and not comparison.logged else sample.targets,
            copies=float(sample.weights.mean()) if self.counts else 1.0,
        )
        seen = [sample.folds, *sample.tested_folds.values()]
        fits = [TermFit.null(cache, task, folds).with_blocks(blocks).solved() for folds in seen]
        return TriedModel(fits, comparison, log, self.eta_of)

    def of_line(
        self, design: Design, values: list[Array], standardize: bool, log: bool
    ) -> TriedModel:
        """Fit a linear design, with one penalty for its dense features and one for any sparse."""
        sample = self.comparison.sample
        thin = [term for term in design.terms if term.is_sparse or design.matrix]
        design = replace(design, terms=[term for term in design.terms if term not in thin])
        features = encode(design.terms, values) if design.terms else np.empty((0, len(sample)))
        shares = sample.weights / sample.weights.sum()
        centred = features - self.intercept * (features @ shares)[:, None]
        deviations = np.sqrt(np.square(centred) @ shares)
        is_scaled = design.standardized & standardize & (deviations > 0)
        features /= np.where(is_scaled, deviations, 1)[:, None]

        dtype = np.float64 if len(features) <= DOUBLE_PRECISION_LINE else np.float32
        cache = FeatureCache(sample, self.intercept, dtype)
        blocks = [features[design.penalized], *features[~design.penalized, None]]
        signs = [design.signs[design.penalized], *design.signs[~design.penalized, None]]
        cache.add(blocks, [0] * len(blocks), [True] + [False] * (len(blocks) - 1), signs)
        if thin:
            cache.add([encode(thin, values)], kinds=[1], penalized=[True], signs=[])
        return self.of_blocks(cache, list(range(len(blocks))), log)

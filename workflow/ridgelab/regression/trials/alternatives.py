"""Try other models on a few thousand rows, so that advice rests on a measured gain."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ridgelab.design import dataset
from ridgelab.design.dataset import Dataset
from ridgelab.design.design import Outcome
from ridgelab.design.terms.slope import Slope
from ridgelab.design.terms.term import slices_of
from ridgelab.errors import InputError, Note, note, warning
from ridgelab.numerics.rows import Array, Rows
from ridgelab.regression import families
from ridgelab.regression.assessment import Assessment, Assessments, assess, assess_quickly
from ridgelab.regression.families.family import Family
from ridgelab.regression.families.registry import every_family
from ridgelab.regression.fit import Fitting, Model, Recipe
from ridgelab.regression.kept_rows import TRIAL_ROWS, keep_rows
from ridgelab.regression.solvers.solver import Fit, Path
from ridgelab.regression.trials.curves import gain_of_curves

SKEWED = 0.75
"""The skewness from which a positive target's logarithm is tried."""

CLEARLY = 0.98
"""Another model is clearly better if its RMSE is below this share of the present one's."""

AS_WELL = 1.005
"""Another family does as well if its RMSE is at most so many times the present one's."""

LEAST_GAIN_OF_CURVES = 0.08
"""As a share of the deviance."""

MOST_CODES = 40
MOST_RATINGS = 7
MOST_TARGETS = 10


@dataclass(frozen=True)
class Alternatives:
    """A data set with the settings of its fit, and any rows that its assessment has kept."""

    data: Dataset
    intercept: bool
    standardize: bool
    kept: Rows | None

    @cached_property
    def pool(self) -> Rows:
        """The training rows that trials use."""
        return dataset.pool(self.data, TRIAL_ROWS, [self.kept]).training()

    def of_logarithms(self, found: Assessments) -> Iterator[Note]:
        """Try skewed, positive targets both ways, as two targets of one decomposition."""
        skewed = [place for place, each in enumerate(found) if _is_skewed(each.actual)]
        skewed = skewed[:MOST_TARGETS]
        if not skewed:
            return
        plain = self.pool.values[:, self.data.width :][:, skewed]
        if plain.min() <= 0:
            return
        trial = self._with_targets(np.hstack([plain, np.log(plain)]))
        if not trial.spectrum.rank:
            return

        tried = assess_quickly(trial)
        as_they_are = tried[: len(skewed)]
        logarithms = tried[len(skewed) :]
        for place, as_it_is, logarithm in zip(skewed, as_they_are, logarithms, strict=True):
            now = _rmse(as_it_is)
            then = _rmse(replace(logarithm, log=True))
            if then < CLEARLY * now:
                target = self.data.design.targets[place]
                yield warning("try_log", target=target, rows=len(self.pool), now=now, then=then)

    def of_curves(self, fit: Fit) -> Iterator[Note]:
        """Add curves in the numbers to the first target's fit, and say if they clearly help."""
        design = self.data.design
        pairs = zip(design.terms, slices_of(design.terms), strict=True)
        numbers = [own.start for term, own in pairs if isinstance(term, Slope) and term.penalized]
        if self.kept is None or self.data.reduction or not numbers:
            return
        pool = self.pool
        assert pool.places is not None
        features = pool.values[:, : self.data.width]
        eta = fit.ridge.coefficients[0] + features @ fit.ridge.coefficients[1:]
        gain, helped = gain_of_curves(
            self.data.family,
            features[:, numbers].T,
            eta=eta + self.data.units.offsets(pool.places),
            y=pool.values[:, self.data.width],
            weights=pool.weights,
            units=self.data.units.of(pool.places),
        )
        if gain > LEAST_GAIN_OF_CURVES:
            is_rmse = self.data.family.is_quadratic
            yield note(
                "try_curves",
                target=design.targets[0],
                columns=[design.features[numbers[place]] for place in helped],
                gain=1 - (1 - gain) ** 0.5 if is_rmse else gain,
                measure="RMSE" if is_rmse else "deviance",
                log=design.outcome.log,
            )

    def of_families(self, found: Assessment) -> Iterator[Note]:
        """Name the families that suit a target which was fitted as a number, and do no worse."""
        for family in every_family():
            if not (family.fixes_dispersion and family.suits(found.actual)):
                continue
            if family.has_classes or self._does_as_well(family):
                yield note("try_family", target=self.data.design.targets[0], family=family.name)

    def of_codes(self, found: Assessment) -> Iterator[Note]:
        """Name the family of several classes, if the target holds codes whose order means little.

        Then the classes are far easier to predict than the code, or else nothing is, and the
        codes are many and none is rare, as ratings and counts are not.
        """
        codes, counts = np.unique(found.actual, return_counts=True)
        are_codes = (
            3 <= len(codes) <= MOST_CODES and codes[0] in (0, 1) and (np.diff(codes) == 1).all()
        )
        if self.kept is None or not are_codes or counts.sum() < 10 * len(codes):
            return
        y = self.pool.values[:, self.data.width :]
        trial = self._with_targets(np.hstack([y, y == codes]))
        if not trial.spectrum.rank:
            return
        of_code, *of_classes = (
            1 - (_rmse(each) / (each.actual.std() or np.inf)) ** 2 if each.actual.any() else 0
            for each in assess_quickly(trial)
        )
        is_flat = len(codes) > MOST_RATINGS and counts.min() > counts.mean() / 4
        # Pillai's trace: what the features explain over every scoring of the classes.
        of_all_orders = (1 - counts / counts.sum()) @ np.array(of_classes)
        of_code = max(of_code, 0)
        is_unordered = max(of_classes) > of_code + 0.1 or of_all_orders > 2 * of_code + 0.2
        if (is_unordered and of_code < 0.8) or (is_flat and of_code < 0.1):
            target = self.data.design.targets[0]
            yield note("try_family", target=target, family=families.SEVERAL_CLASSES)

    def _does_as_well(self, family: Family) -> bool:
        """Compare a family with squared error, at the one λ that shrinks as much."""
        targets = self.pool.values[:, self.data.width :]
        plain = self._with_targets(targets)
        if not plain.spectrum.rank or not np.ptp(targets):
            return False
        mean = np.average(targets, axis=0, weights=self.pool.weights)
        lam = plain.model.fits[0].ridge.lam * float(family.curvature(family.link(mean), mean)[0])
        other = self._with_targets(targets, family)
        try:
            fits = other.solver.fits(other.data, (Path(plain.paths[0].curves, optima={}),), lam)
        except InputError:  # an unpenalised column separates the rows
            return False
        fit = replace(fits[0], unpenalised=None, by_fold=other.data.units.together)
        model = Model(other.data, other.solver, (fit,))
        (tried,) = assess(model, keep_rows(model, other.decomposition.folds, None, other.data))
        return _rmse(tried) <= AS_WELL * _rmse(assess_quickly(plain)[0])

    def _with_targets(self, targets: Array, family: Family | None = None) -> Fitting:
        """Set up the pool with other targets. Its assessment respects any groups."""
        pool = self.pool
        values = np.hstack([pool.values[:, : self.data.width], targets])
        trial = self.data.like(replace(pool, values=values), targets=targets.shape[1])
        if family:
            trial = replace(trial, design=replace(trial.design, outcome=Outcome(family)))
        codes = self.data.units.codes
        if codes is not None:
            trial = replace(trial, units=replace(trial.units, codes=codes[pool.places]))
        return Fitting(trial, Recipe(self.intercept, self.standardize), is_subset=True)


def _is_skewed(values: Array) -> bool:
    centred = values - values.mean()
    return bool(values.min() > 0 and np.mean(centred**3) > SKEWED * np.mean(centred**2) ** 1.5)


def _rmse(found: Assessment) -> float:
    """Return ridge's RMSE out of sample, in the target's own units."""
    errors = (found.observed - found.in_own_units(found.predicted)[0])[found.validated]
    weights = found.weights[found.validated]
    return float(np.sqrt(errors**2 @ weights / (weights.sum() or np.nan)))

"""Choose how standard errors are found, from the config and from what the fit's errors show."""

from dataclasses import dataclass

import numpy as np

from ridgelab.data.dataset import Dataset
from ridgelab.notes import Note, note, warning
from ridgelab.numerics.rows import TEST
from ridgelab.ridge.assessment import Assessment
from ridgelab.ridge.solvers.solver import Fit
from ridgelab.ridge.uneven_spread import uneven_spread

UNDERSTATED = 1.3
"""Classical variances that are too small by this factor cover 91% where they should cover 95%."""

CLEARLY = 2.5
"""A sign that they are too small counts from so many of its own standard errors."""


@dataclass(frozen=True)
class Method:
    """A way to find standard errors."""

    name: str
    """classical, robust, cluster or simulated."""

    counts: bool = False
    """Whether a weight counts identical, independent rows."""

    dispersion: float = 1.0
    """What a classical covariance is multiplied by."""

    widened: bool = False
    """Whether each interval allows for the number of rows that its coefficient rests on."""

    notes: tuple[Note, ...] = ()


def configured(data: Dataset, errors: str, weighting: str) -> Method:
    """Return the method that the config and the split call for."""
    if errors == "auto":
        errors = "cluster" if data.units.together and not data.units.ordered else "classical"
    return Method(errors, counts=weighting == "counts")


def method_for(data: Dataset, fit: Fit, found: Assessment, errors: str, weighting: str) -> Method:
    """Settle `ridge.errors`. With auto, robust errors replace classical ones that would fail."""
    if fit.ridge.draws is not None:
        is_unmet = errors in ("robust", "cluster") or data.units.together
        return Method(
            "simulated", notes=(warning("rows_taken_as_independent"),) if is_unmet else ()
        )
    if data.design.outcome.trials:
        weighting = "trials"
    method = configured(data, errors, weighting)
    if method.name != "classical":
        return method
    doubt = _doubt_of_classical(fit, found, weighting, data.design.outcome.trials)
    if errors == "auto" and (doubt or not _knows_its_variance(found)):
        notes = (doubt,) if doubt else ()
        return Method("robust", counts=method.counts, widened=True, notes=notes)

    dispersion, is_excessive = _dispersion(fit, found, method.counts, data.design.outcome.trials)
    if not _knows_its_variance(found):
        dispersion *= 1 if method.counts else found.weights.mean()
        return Method("classical", counts=method.counts, dispersion=dispersion)
    if is_excessive:
        notes = (warning("overdispersed", dispersion=dispersion),)
        return Method("classical", counts=method.counts, notes=notes)
    return method


def _knows_its_variance(found: Assessment) -> bool:
    """Say whether the solver's classical covariance needs no dispersion."""
    return found.family.is_quadratic or found.family.fixes_dispersion


def _doubt_of_classical(fit: Fit, found: Assessment, weighting: str, trials: bool) -> Note | None:
    """Give any reason why classical errors would not hold."""
    if (found.weights != 1).any() and weighting in ("auto", "sampling"):
        if weighting == "sampling" or not found.family.is_quadratic:
            return note("sampling_weights")
        if _weights_are_no_precisions(found):
            return note("weights_are_no_precisions")
    if found.is_chosen and uneven_spread(found) is not None:
        return note("spread_allowed_for")
    dispersion, is_excessive = _dispersion(fit, found, weighting == "counts", trials)
    return note("dispersion_allowed_for", dispersion=dispersion) if is_excessive else None


def _dispersion(fit: Fit, found: Assessment, counts: bool, trials: bool) -> tuple[float, bool]:
    """Return Pearson's estimate, and whether it is clearly above the 1 that the family fixes."""
    family = found.family
    rows = found.sampled & (found.parts != TEST)
    weights = found.weights[rows]
    size = weights.sum() if counts and not trials else len(weights)
    spare = size - fit.ridge.scores["df"] - 1
    if family.is_quadratic or (family.has_classes and not trials) or spare < 1:
        return 1.0, False
    squares = np.square(family.residuals(found.fitted[0, rows], found.actual[rows]))
    if trials:  # a proportion of m trials should vary a m-th as much as one trial
        dispersion = float(weights @ squares / spare)
    else:
        dispersion = float(np.average(squares, weights=weights) * size / spare)
    bar = max(UNDERSTATED, 1 + CLEARLY * np.sqrt(2 / spare))
    return dispersion, bool(family.fixes_dispersion and dispersion > bar)


def _weights_are_no_precisions(found: Assessment) -> bool:
    """Say whether weight × squared error grows with the weight. For precisions it is level."""
    rows = found.validated
    weights = found.weights[rows]
    losses = found.losses()[rows]
    if len(weights) < 10 or not np.ptp(weights) or not np.ptp(losses):
        return False
    understated = np.average(losses, weights=weights) / losses.mean()
    correlation = np.corrcoef(np.log(weights), losses**0.25)[0, 1]
    return bool(understated > UNDERSTATED and correlation * np.sqrt(len(weights)) > CLEARLY)

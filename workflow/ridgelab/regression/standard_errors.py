"""The covariance of an estimate, and the choice of a method for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ridgelab.design.dataset import Dataset, Span, on_shard, over_shards
from ridgelab.errors import Note, note, warning
from ridgelab.numerics.covariance import (
    Covariance,
    GradientSums,
    Influence,
    gradient_sums,
    sandwich,
)
from ridgelab.numerics.folds import time_blocks
from ridgelab.numerics.rows import TEST, Array, Rows
from ridgelab.numerics.serial import Likeness
from ridgelab.regression.assessment import Assessment
from ridgelab.regression.solvers.solver import Criterion, Estimate, Fit, Paths, Solver

FEWEST_ROWS = 150

LEAST_RATIO = 1.6
"""One fifth's errors must be this many times as large as another's for it to matter."""

STANDARD_ERRORS = 4.5

LEAST_SHORTFALL = 0.04
"""A spread is uneven if so many rows show it by so many standard errors, at this cost in coverage.
"""


def uneven_spread(found: Assessment) -> float | None:
    """Return the least share of a fifth of the rows that a 95% interval of one width covers.

    It is None unless the spread clearly varies, and takes that share well below the level.
    """
    rows = found.validated
    if found.family.has_classes or found.family.fixes_dispersion or rows.sum() < FEWEST_ROWS:
        return None
    eta = found.predicted[0, rows]
    residuals = found.family.residuals(eta, found.actual[rows])
    # An intercept that is refitted without a row moves against it, which must not sort the rows.
    fifths = np.array_split(residuals[np.argsort(found.fitted[0, rows], kind="stable")], 5)
    sizes = [np.abs(each - np.median(each)) for each in fifths]
    means = np.array([each.mean() for each in sizes])
    variances = np.array([each.var() / len(each) for each in sizes])
    low, high = means.argmin(), means.argmax()
    if not means[high] > LEAST_RATIO * means[low]:
        return None

    errors = found.errors()
    noise = np.sqrt((variances[low] + variances[high]) * len(eta) / errors.count)
    is_clear = means[high] - means[low] > STANDARD_ERRORS * noise
    lower, upper = errors.bounds(0.95)
    covered = min(float(np.mean((lower <= each) & (each <= upper))) for each in fifths)
    if is_clear and covered < 0.95 - LEAST_SHORTFALL:
        return covered
    return None


UNDERSTATED = 1.3
"""Classical variances that are too small by this factor cover 91% where they should cover 95%."""

CLEARLY = 2.5
"""A sign that they are too small counts from so many of its own standard errors."""


@dataclass(frozen=True)
class ErrorMethod:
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

    clusters: Array | None = field(default=None, compare=False)
    """A code for each stored row, if the clusters are not the data's own units."""

    rival: "ErrorMethod | None" = None
    """Another method, which is taken wherever its interval is wider."""

    @property
    def with_rival(self) -> list["ErrorMethod"]:
        """This method, and then any rival."""
        return [self, self.rival] if self.rival else [self]


def configured(data: Dataset, errors: str, weighting: str) -> ErrorMethod:
    """Return the method that the config and the split call for."""
    if errors == "auto":
        errors = "cluster" if data.units.together and not data.units.ordered else "classical"
    return ErrorMethod(errors, counts=weighting == "counts")


def method_for(
    data: Dataset, fit: Fit, found: Assessment, errors: str, weighting: str, adapts: bool = False
) -> ErrorMethod:
    """Settle `ridge.errors`. With auto, robust errors replace classical ones that would fail.

    A plain line keeps the textbook's errors under an uneven spread, unless the method `adapts`.
    """
    by_stretches = _by_stretches(data, found) if errors == "auto" else None
    if fit.ridge.draws is not None:
        is_unmet = by_stretches or errors in ("robust", "cluster")
        if is_unmet or (data.units.together and not data.design.has_group_effects):
            return ErrorMethod("simulated", notes=(warning("rows_taken_as_independent"),))
        return ErrorMethod("simulated")
    method = _apart_from_time(data, fit, found, errors, weighting, adapts)
    if by_stretches:
        return replace(method, rival=by_stretches, notes=(*method.notes, *by_stretches.notes))
    return method


def _by_stretches(data: Dataset, found: Assessment) -> ErrorMethod | None:
    """Return errors that are clustered by stretches of time, if the residuals are alike in time.

    Alone they would not do, since a trend or a season leaves a stretch's residuals summing to 0.
    """
    if not data.clocks:
        return None
    rows = found.sampled & (found.parts != TEST)
    residuals = found.family.residuals(found.fitted[0, rows], found.actual[rows])
    clocks = {name: clock[found.places[rows]] for name, clock in data.clocks.items()}
    likeness = Likeness.of(residuals, clocks)
    if likeness is None or likeness.design_effect < UNDERSTATED:
        return None
    notes = (note("time_allowed_for", column=likeness.column),)
    stretches = time_blocks(data.clocks[likeness.column])
    return ErrorMethod("cluster", widened=True, notes=notes, clusters=stretches)


def _apart_from_time(
    data: Dataset, fit: Fit, found: Assessment, errors: str, weighting: str, adapts: bool
) -> ErrorMethod:
    """Return the method that the family, the weights, the groups and the spread call for."""
    if data.design.outcome.trials:
        weighting = "trials"
    method = configured(data, errors, weighting)
    if method.name != "classical":
        return method
    doubt = _doubt_of_classical(fit, found, weighting, data.design.outcome.trials)
    if not doubt and data.design.has_remainder:
        doubt = note("remainder_allowed_for")
    if not doubt and (adapts or found.is_chosen) and uneven_spread(found) is not None:
        doubt = note("spread_allowed_for")
    if errors == "auto" and (doubt or not _knows_its_variance(found)):
        notes = (doubt,) if doubt else ()
        return ErrorMethod("robust", counts=method.counts, widened=True, notes=notes)

    dispersion, is_excessive = _dispersion(fit, found, method.counts, data.design.outcome.trials)
    if not _knows_its_variance(found):
        dispersion *= 1 if method.counts else found.weights.mean()
        return ErrorMethod("classical", counts=method.counts, dispersion=dispersion)
    if is_excessive:
        notes = (warning("overdispersed", dispersion=dispersion),)
        return ErrorMethod("classical", counts=method.counts, notes=notes)
    return method


def _knows_its_variance(found: Assessment) -> bool:
    """Say whether the solver's classical covariance needs no dispersion."""
    return found.family.is_quadratic or found.family.fixes_dispersion


def _doubt_of_classical(fit: Fit, found: Assessment, weighting: str, trials: bool) -> Note | None:
    """Give any reason why classical errors would not hold."""
    if found.family.is_robust:
        return note("wild_rows_allowed_for")
    if (found.weights != 1).any() and weighting in ("auto", "sampling"):
        if weighting == "sampling" or not found.family.is_quadratic:
            return note("sampling_weights")
        if _weights_are_no_precisions(found):
            return note("weights_are_no_precisions")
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


ShardGradients = tuple[dict[str, GradientSums], ...]
"""For each target, one shard's sums of gradients for each of its estimates."""


def gradients_of_shard(
    data: Dataset,
    solver: Solver,
    paths: Paths,
    criterion: Criterion,
    errors: str,
    weighting: str,
    span: Span,
) -> ShardGradients | None:
    """Sum what one shard's errors add to robust standard errors."""
    method = configured(data, errors, weighting)

    def of_every_estimate(shard: Dataset) -> ShardGradients:
        return tuple(
            {
                name: _gradient_sums(shard, solver, target, estimate, method)
                for name, estimate in fit.estimates.items()
            }
            for target, fit in enumerate(solver.fits(data.unread(), paths, criterion))
        )

    return on_shard(data, span, of_every_estimate)


def covariance(
    data: Dataset,
    solver: Solver,
    target: int,
    estimate: Estimate,
    method: ErrorMethod,
    shards: Sequence[GradientSums] = (),
) -> Covariance:
    """Return the covariance of an estimate's intercept and slopes."""
    if estimate.draws is not None:
        return Covariance(estimate.draws, freedom=len(estimate.draws))
    influence = solver.influence(target, estimate)
    found = _of_sampling(data, solver, target, estimate, method, influence, shards)
    if influence.bias_root is None:
        return found
    return replace(found, root=np.vstack([found.root, influence.bias_root]), effective_units=None)


def _of_sampling(
    data: Dataset,
    solver: Solver,
    target: int,
    estimate: Estimate,
    method: ErrorMethod,
    influence: Influence,
    shards: Sequence[GradientSums],
) -> Covariance:
    train = solver.spectrum.train
    # With counts, the rows that a weight stands for are spare rows too.
    copies = train.weight - train.rows if method.counts else 0
    if method.name == "classical":
        return _classical(influence, method, copies)
    if influence.spare_rows and copies:
        spare_rows = influence.spare_rows + copies
        influence = replace(influence, spare_rows=spare_rows, freedom=influence.freedom + copies)
    make = partial(_gradient_sums, solver=solver, target=target, estimate=estimate, method=method)
    return sandwich(influence, over_shards(data, shards, make), train.rows + copies)


def _classical(influence: Influence, method: ErrorMethod, copies: float) -> Covariance:
    freedom = influence.classical_freedom
    variance = method.dispersion
    if copies and np.isfinite(freedom):
        variance *= freedom / (freedom + copies)
    return Covariance(influence.classical_root * np.sqrt(variance), freedom + copies)


MOST_COPIED = 5000
"""More rows with their copies are pooled into so many clusters, which bounds the sums' memory."""


def _gradient_sums(
    data: Dataset, solver: Solver, target: int, estimate: Estimate, method: ErrorMethod
) -> GradientSums:
    """Sum the rows' gradients, in which any remainder counts as a part of the error.

    The columns' own terms take up whatever they share with it in these rows, as they do with noise.
    """
    spectrum = solver.spectrum
    coefficients = estimate.coefficients if estimate.joint is None else estimate.joint
    targets = target if estimate.joint is None else slice(None)
    slopes = coefficients[..., 1:]
    at_the_mean = coefficients[..., :1] + slopes @ spectrum.train.mean[: spectrum.p, None]
    units = data.units.codes if method.name == "cluster" else None
    if units is not None and data.units.are_copies:
        units = units % MOST_COPIED
    if method.clusters is not None:
        units = method.clusters

    def terms_of(block: Rows) -> tuple[Array, Array]:
        assert block.places is not None
        centred = spectrum.centred(block.values)[:, : spectrum.p]
        eta = at_the_mean + slopes @ centred.T + data.units.offsets(block.places)
        gradients = data.family.gradient(eta, block.values[:, spectrum.p :].T[targets])
        curvatures = data.family.curvature(eta, data.family.mean(eta))
        if data.design.has_remainder:
            gradients = gradients - curvatures * (slopes * data.design.in_remainder @ centred.T)
        # The errors of k independent copies add up to √k of one, and those of one row to k.
        weights = np.sqrt(block.weights) if method.counts and units is None else block.weights
        return weights * gradients, np.square(weights) * curvatures

    response = solver.influence(target, estimate).response
    return gradient_sums(spectrum, response, data, terms_of, units)

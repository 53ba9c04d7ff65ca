"""The covariance of an estimate, by a given method."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ridgelab.data.dataset import Dataset
from ridgelab.data.shards.passes import Span, on_shard, over_shards
from ridgelab.numerics.covariance import Covariance, Influence, Pulls, pulls, sandwich
from ridgelab.numerics.rows import Array, Rows
from ridgelab.ridge.error_method import Method, configured
from ridgelab.ridge.path import Criterion, Paths
from ridgelab.ridge.selection import chosen_fits
from ridgelab.ridge.solvers.solver import Estimate, Solver

ShardPulls = tuple[dict[str, Pulls], ...]
"""For each target, one shard's pulls on each of its estimates."""


def pulls_of_shard(
    data: Dataset,
    solver: Solver,
    paths: Paths,
    criterion: Criterion,
    errors: str,
    weighting: str,
    span: Span,
) -> ShardPulls | None:
    """Sum what one shard's errors add to robust standard errors."""
    method = configured(data, errors, weighting)

    def of_every_estimate(shard: Dataset) -> ShardPulls:
        return tuple(
            {
                name: _pulls(shard, solver, target, estimate, method)
                for name, estimate in fit.estimates.items()
            }
            for target, fit in enumerate(chosen_fits(data, solver, paths, criterion))
        )

    return on_shard(data, span, of_every_estimate)


def covariance(
    data: Dataset,
    solver: Solver,
    target: int,
    estimate: Estimate,
    method: Method,
    shards: Sequence[Pulls] = (),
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
    method: Method,
    influence: Influence,
    shards: Sequence[Pulls],
) -> Covariance:
    train = solver.spectrum.train
    # With counts, the rows that a weight stands for are spare rows too.
    copies = train.weight - train.rows if method.counts else 0
    if method.name == "classical":
        return _classical(influence, method, copies)
    if influence.spare_rows and copies:
        spare_rows = influence.spare_rows + copies
        influence = replace(influence, spare_rows=spare_rows, freedom=influence.freedom + copies)
    make = partial(_pulls, solver=solver, target=target, estimate=estimate, method=method)
    return sandwich(influence, over_shards(data, shards, make), train.rows + copies)


def _classical(influence: Influence, method: Method, copies: float) -> Covariance:
    freedom = influence.classical_freedom
    variance = method.dispersion
    if copies and np.isfinite(freedom):
        variance *= freedom / (freedom + copies)
    return Covariance(influence.classical_root * np.sqrt(variance), freedom + copies)


def _pulls(data: Dataset, solver: Solver, target: int, estimate: Estimate, method: Method) -> Pulls:
    spectrum = solver.spectrum
    coefficients = estimate.coefficients if estimate.joint is None else estimate.joint
    targets = target if estimate.joint is None else slice(None)
    slopes = coefficients[..., 1:]
    at_the_mean = coefficients[..., :1] + slopes @ spectrum.train.mean[: spectrum.p, None]
    units = data.units.codes if method.name == "cluster" else None

    def terms_of(block: Rows) -> tuple[Array, Array]:
        assert block.places is not None
        centred = spectrum.centred(block.values)[:, : spectrum.p]
        eta = at_the_mean + slopes @ centred.T + data.units.offsets(block.places)
        gradients = data.family.gradient(eta, block.values[:, spectrum.p :].T[targets])
        curvatures = data.family.curvature(eta, data.family.mean(eta))
        # The errors of k independent copies add up to √k of one, and those of one row to k.
        weights = np.sqrt(block.weights) if method.counts and units is None else block.weights
        return weights * gradients, np.square(weights) * curvatures

    response = solver.influence(target, estimate).response
    return pulls(spectrum, response, data, terms_of, units)

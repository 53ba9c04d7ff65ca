"""The covariance of an estimate, by the method that the config or the data call for."""

from collections.abc import Sequence
from functools import partial

from ridgelab.data.dataset import Dataset
from ridgelab.data.shards.passes import Span, on_shard, over_shards
from ridgelab.numerics.covariance import Covariance, Pulls, pulls, sandwich
from ridgelab.numerics.rows import Array, Rows
from ridgelab.ridge.path import Criterion, Paths
from ridgelab.ridge.selection import chosen_fits
from ridgelab.ridge.solvers.solver import Estimate, Solver

ShardPulls = tuple[dict[str, Pulls], ...]
"""For each target, one shard's pulls on each of its estimates."""


def method_for(data: Dataset, errors: str) -> str:
    """Settle `ridge.errors`."""
    if errors != "auto":
        return errors
    return "cluster" if data.units.together and not data.units.ordered else "classical"


def pulls_of_shard(
    data: Dataset, solver: Solver, paths: Paths, criterion: Criterion, errors: str, span: Span
) -> ShardPulls | None:
    """Sum what one shard's errors add to robust standard errors."""
    method = method_for(data, errors)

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
    method: str,
    shards: Sequence[Pulls] = (),
) -> Covariance:
    """Return the covariance of an estimate's intercept and slopes."""
    influence = solver.influence(target, estimate)
    if method == "classical":
        return Covariance(influence.classical_root, influence.classical_freedom)
    make = partial(_pulls, solver=solver, target=target, estimate=estimate, method=method)
    return sandwich(influence, over_shards(data, shards, make), solver.spectrum.train.rows)


def _pulls(data: Dataset, solver: Solver, target: int, estimate: Estimate, method: str) -> Pulls:
    spectrum = solver.spectrum
    slopes = estimate.coefficients[1:]
    at_the_mean = estimate.coefficients[0] + slopes @ spectrum.train.mean[: spectrum.p]

    def gradient_of(block: Rows) -> Array:
        assert block.places is not None
        centred = spectrum.centred(block.values)[:, : spectrum.p]
        eta = at_the_mean + centred @ slopes + data.units.offsets(block.places)
        return data.family.gradient(eta, block.values[:, spectrum.p + target])

    return pulls(spectrum, data, gradient_of, data.units.codes if method == "cluster" else None)

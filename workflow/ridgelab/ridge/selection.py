"""The steps that score λ, and solve at the one that is chosen."""

from collections.abc import Sequence

import numpy as np

from ridgelab.data.dataset import Dataset
from ridgelab.data.shards.passes import Span, on_shard
from ridgelab.numerics.linear.leave_one_out import Sums, summed
from ridgelab.numerics.linear.path import search_grid
from ridgelab.numerics.linear.spectrum import Spectrum
from ridgelab.ridge.path import Criterion, Paths
from ridgelab.ridge.solvers.solver import Fits, Folds, Solver, Wanted


def leave_out_shard(
    data: Dataset, spectrum: Spectrum, span: Span, lambdas: list[float], dense: bool
) -> Sums | None:
    """Score one shard's rows by leave-one-out, at some λ and, if `dense`, along the whole path."""

    def score(shard: Dataset) -> Sums:
        searched = search_grid(spectrum) if dense else np.empty(0)
        return summed(spectrum, shard, np.union1d(searched, lambdas))

    return None if data.design.tuning else on_shard(data, span, score)


def paths(
    data: Dataset,
    solver: Solver,
    folds: Folds,
    grid: list[float],
    noise: float | str | None,
    shards: Sequence[Sums | None],
) -> Paths:
    """Score a dense range of λ for each target, and apply every criterion."""
    return solver.paths(data, folds, Wanted(grid=grid, noise=noise), shards)


def chosen_fits(data: Dataset, solver: Solver, paths: Paths, criterion: Criterion) -> Fits:
    """Solve for each target at its chosen λ."""
    return solver.fits(data, paths, criterion)

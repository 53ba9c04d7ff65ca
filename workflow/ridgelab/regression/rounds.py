"""Share out a streamed fit's passes, so that each shard's part of each is a job.

A fit learns the θ of its next pass only from the last. So in each round, one job repeats the fit
from the passes so far, without the rows, until it needs another. The shards' jobs then make that
one. Repeating costs only small matrices. The later steps find all these passes made, and make any
that the rounds did not reach themselves, so the result does not depend on the number of rounds.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import add

from ridgelab.design.dataset import Dataset, Span, UnreadError, is_streamed, on_shard
from ridgelab.errors import InputError
from ridgelab.numerics.folds import folds_in
from ridgelab.regression.backends.streamed import Glance, Pass, PassNeededError
from ridgelab.regression.decomposition import Ahead, ByPart, factors_of, spectrum_of
from ridgelab.regression.solvers.in_basis import BasisSolver, blocks_of, glance_at, unread_backend
from ridgelab.regression.solvers.solver import Criterion, Wanted

MOST_SUMS = 250_000_000
"""A round's job holds every shard's sums. Beyond so many values, one job makes the passes."""


def next_round(
    data: Dataset,
    shards: Sequence[ByPart | None],
    before: Ahead | None,
    made: Sequence[Glance | Pass | None],
    intercept: bool,
    standardize: bool,
    criterion: Criterion,
) -> Ahead | None:
    """Join what the shards `made` in the round `before`, and say which pass is needed now."""
    if before is None:
        if not _is_shared_out(data):
            return None
        return Ahead(spectrum_of(data, intercept, standardize, factors_of(data, intercept, shards)))
    ahead = replace(before, theta=None)
    if glances := [each for each in made if isinstance(each, Glance)]:
        ahead = replace(ahead, glance=Glance.joined(glances, ahead.spectrum.train.rows))
    elif passes := [each for each in made if isinstance(each, Pass)]:
        ahead = replace(ahead, passes=[*ahead.passes, reduce(add, passes)])
    else:
        return before
    return _with_its_need(ahead, data.unread(), criterion)


def _is_shared_out(data: Dataset) -> bool:
    unknowns = data.width * len(data.design.targets)
    sums = len(data.pieces) * (len(folds_in(data.parts)) + 2) * unknowns**2
    is_newton = not (data.family.is_quadratic or data.is_wide)
    return is_newton and is_streamed(data) and sums <= MOST_SUMS


def _with_its_need(ahead: Ahead, data: Dataset, criterion: Criterion) -> Ahead:
    """Take the later steps as far as the passes allow. Those steps report any fault themselves."""
    try:
        solver = BasisSolver.streamed(data, ahead.spectrum, ahead.glance, ahead.passes)
        fits = solver.fits(data, solver.paths(data, (), Wanted()), criterion)
        solver.out_of_sample(data, (), fits)
    except PassNeededError as needed:
        return replace(ahead, theta=needed.theta, by_fold=needed.by_fold)
    except (UnreadError, InputError):
        pass
    return ahead


def of_shard(data: Dataset, ahead: Ahead | None, span: Span) -> Glance | Pass | None:
    """Make one shard's part of the pass that a round asks for, if it asks for any."""
    if ahead is None:
        return None
    spectrum = ahead.spectrum
    theta = ahead.theta
    if ahead.glance is None:
        return on_shard(data, span, lambda shard: glance_at(shard, spectrum))
    if theta is None:
        return None
    backend = replace(unread_backend(data, spectrum, ahead.glance), by_fold=ahead.by_fold)
    return on_shard(data, span, lambda shard: backend.summed(blocks_of(shard, spectrum), theta))

"""The one pass over the rows that every fit and every run reuses, and the choice of a solver."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ridgelab.design.dataset import Dataset, is_streamed, over_shards
from ridgelab.errors import InputError, listed
from ridgelab.numerics import gram
from ridgelab.numerics.collinearity import diagnose_columns
from ridgelab.numerics.factor import Factor, Factors, by_part, merge, merged_by_part
from ridgelab.numerics.ridge import MAX_VALUES, refined
from ridgelab.numerics.rows import Array
from ridgelab.numerics.spectrum import Spectrum, decompose, under_operator
from ridgelab.regression.backends.streamed import Glance, Pass
from ridgelab.regression.solvers.in_basis import BasisSolver
from ridgelab.regression.solvers.on_sparse import SparseSolver
from ridgelab.regression.solvers.solver import FoldFactors, Solver
from ridgelab.regression.solvers.spectral import Spectral
from ridgelab.wording import setting

ByPart = dict[int, Factor]


@dataclass(frozen=True)
class Decomposition:
    """The training rows' spectrum, the factor of each fold, and the solver that suits the data."""

    spectrum: Spectrum
    folds: FoldFactors
    solver: Solver


@dataclass(frozen=True)
class Ahead:
    """What the shards' jobs have summed for a streamed fit, and the pass that it needs next."""

    spectrum: Spectrum
    glance: Glance | None = None
    passes: Sequence[Pass] = ()

    theta: Array | None = None
    by_fold: bool = False


def decompose_rows(
    data: Dataset,
    intercept: bool,
    standardize: bool,
    shards: Sequence[ByPart | None] = (),
    ahead: Ahead | None = None,
) -> Decomposition:
    """Reduce the rows to small factors, and take their SVD."""
    if data.design.is_sparse:
        of_targets = merge(Factors.of(by_part(data, intercept)).folds)
        spectrum = decompose(of_targets, intercept, False, targets=len(data.design.targets))
        return Decomposition(spectrum, (), SparseSolver.of(data, spectrum, standardize))
    factors = factors_of(data, intercept, shards)
    return of_factors(data, intercept, standardize, factors, ahead)


def factors_of(data: Dataset, intercept: bool, shards: Sequence[ByPart | None]) -> Factors:
    """Pass over the rows, or join the shards' factors. Terms with own penalties need no folds."""
    if not data.design.is_tuned:
        quick = len(data.parts) * data.width > MAX_VALUES
        by_shard = over_shards(data, shards, lambda whole: by_part(whole, intercept, quick))
        return Factors.of(merged_by_part(by_shard))
    by_shard = over_shards(data, shards, lambda whole: gram.factors_by_part(whole, intercept))
    parts = {part for shard in by_shard for part in shard}
    return Factors.of(
        {part: gram.merged([shard[part] for shard in by_shard if part in shard]) for part in parts}
    )


def spectrum_of(data: Dataset, intercept: bool, standardize: bool, factors: Factors) -> Spectrum:
    """Take the SVD of the training rows' factors, scaled as the penalty asks."""
    targets = len(data.design.targets)
    if data.design.is_tuned:
        train = gram.merged(factors.folds)
        return gram.decompose(train, intercept, data.design.scales, data.unpenalized, targets)
    spectrum = decompose(
        merge(factors.folds),
        intercept=intercept,
        standardize=data.standardized(standardize),
        unpenalized=data.unpenalized,
        targets=targets,
    )
    if data.design.operator is not None:
        spectrum = under_operator(spectrum, data.design.operator)
    return refined(spectrum, data)


def of_factors(
    data: Dataset, intercept: bool, standardize: bool, factors: Factors, ahead: Ahead | None = None
) -> Decomposition:
    """Choose how dense features are solved. That changes the cost, and not the criterion."""
    spectrum = ahead.spectrum if ahead else spectrum_of(data, intercept, standardize, factors)
    solver: Solver
    if data.family.is_quadratic:
        solver = Spectral(spectrum, data.design.is_tuned, factors.test)
    elif ahead:
        solver = BasisSolver.streamed(data, spectrum, ahead.glance, ahead.passes)
    elif is_streamed(data):
        solver = BasisSolver.streamed(data, spectrum)
    else:
        solver = BasisSolver.in_memory(data, spectrum)
    return Decomposition(spectrum, () if data.design.is_tuned else tuple(factors.folds), solver)


def decomposition(
    data: Dataset,
    intercept: bool,
    standardize: bool,
    shards: Sequence[ByPart | None] = (),
    ahead: Ahead | None = None,
) -> Decomposition:
    """Decompose a user's own rows, which must determine every unpenalised coefficient."""
    found = decompose_rows(data, intercept, standardize, shards, ahead)
    if data.unpenalized:
        _require_determined(data, found.spectrum)
    return found


def _require_determined(data: Dataset, spectrum: Spectrum) -> None:
    design = data.design
    train = spectrum.train
    names = [name for term in design.terms if not term.penalized for name in term.features]
    remedy = f"List fewer in {setting('ridge.unpenalized')}."
    if len(names) + spectrum.intercept >= train.rows:
        raise InputError(
            f"{train.rows:,} training rows are too few for {len(names):,} unpenalised features "
            f"({listed(names, 4)}). {remedy}"
        )
    if spectrum.free_rank < len(names):
        kept = [*data.unpenalized, -1]
        own = replace(
            train, r=train.r[:, kept], origin=train.origin[kept], offset=train.offset[kept]
        )
        cause = diagnose_columns(own, spectrum.intercept, names).summary
        raise InputError(f"Unpenalised columns must not be collinear. {cause} {remedy}")

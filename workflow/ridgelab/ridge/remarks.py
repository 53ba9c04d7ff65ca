"""What a statistician would say on seeing the fit."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from ridgelab.data.dataset import Dataset
from ridgelab.families.registry import every_family
from ridgelab.notes import Note, note, warning
from ridgelab.numerics.rows import TEST
from ridgelab.ridge.assessment import Assessment, Assessments
from ridgelab.ridge.solvers.solver import Fits
from ridgelab.ridge.trials import Trials

OVERDISPERSED = 2
FEW_ROWS = 10
MOST_DOMINANT_ROWS = 3


def remarks(
    data: Dataset,
    fits: Fits,
    found: Assessments,
    trials: Trials,
    ids: dict[int, str],
    suggest_family: bool,
) -> Iterator[Note]:
    """Yield the notes and warnings on a fit. `ids` names rows by their numbers."""
    design = data.design
    yield from _on_the_model(data, found)

    by_target = dict(zip(design.targets, found, strict=True))
    if constant := [name for name, each in by_target.items() if not np.ptp(each.actual)]:
        yield warning("constant_target", targets=constant)
    if found[0].count < FEW_ROWS:
        yield warning("few_rows", rows=found[0].count)
    dominant = (row for name, each in by_target.items() for row in _dominant_row(name, each, ids))
    yield from islice(dominant, MOST_DOMINANT_ROWS)

    yield from fits[0].notes
    if not data.family.is_quadratic:
        yield from _folds_lacking_a_kind(data, found[0])
        if (dispersion := found[0].dispersion()) > OVERDISPERSED:
            yield warning("overdispersed", dispersion=dispersion)
    elif design.sources and not design.outcome.log:
        if suggest_family and len(found) == 1:
            yield from _another_family(design.targets[0], found[0])
        yield from trials.of_logarithms(found)


def _on_the_model(data: Dataset, found: Assessments) -> Iterator[Note]:
    """Say how the model and its scores are to be read."""
    design = data.design
    if design.outcome.log:
        yield note("log_target", smearing=[float(each.smearing[0]) for each in found])
    if free := [name for term in design.terms if not term.penalized for name in term.features]:
        yield note("unpenalised", features=free)
    sampled = int(found[0].sampled.sum())
    if sampled < (data.parts >= TEST).sum():
        yield note("sampled", rows=sampled)
    if any(each.lam for each in found):
        yield note("ridge_is_biased")


def _another_family(target: str, found: Assessment) -> Iterator[Note]:
    for family in every_family():
        if family.suits(found.actual):
            yield note("try_family", target=target, family=family.name)


def _folds_lacking_a_kind(data: Dataset, found: Assessment) -> Iterator[Note]:
    """Warn if some folds have no row of a class, or no count above 0."""
    classes = data.design.outcome.classes
    kinds: dict[str | None, np.ndarray] = {
        name: found.actual == value for value, name in enumerate(classes)
    }
    training = found.parts != TEST
    folds = len(np.unique(found.parts[training]))
    for name, rows in (kinds or {None: found.actual > 0}).items():
        holding = len(np.unique(found.parts[training & rows]))
        if holding < folds < found.count:
            count = int((training & rows).sum())
            yield warning("folds_lack_kind", kind=name, folds=folds, holding=holding, rows=count)


def _dominant_row(target: str, found: Assessment, ids: dict[int, str]) -> Iterator[Note]:
    """Warn if one row makes much more of the error than the worst of so many should."""
    if found.total <= 1e-16 * (np.square(found.actual) @ found.weights):
        return
    losses = np.nan_to_num(found.losses()) * (found.parts != TEST)
    worst = losses.argmax()
    share = float(losses[worst] / found.total)

    # The largest of n normal errors has about 2·log(n) / n of their sum of squares.
    usual = 2 * np.log(found.count) / found.count
    if not found.family.is_quadratic:  # deviances have a longer tail
        usual *= 3
    if share > max(0.05, 2.5 * usual):
        row = int(found.rows[worst])
        yield warning(
            "dominant_row",
            target=target,
            row=row,
            id=ids.get(row),
            share=share,
            loss=found.family.words.loss,
            log=found.log,
            actual=float(found.observed[worst]),
            predicted=float(found.in_own_units(found.predicted)[0, worst]),
        )

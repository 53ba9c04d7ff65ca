"""What a saved model keeps of its training: the scores to expect, and the columns' values."""

import numpy as np

from ridgelab.numerics.marginal import Marginal
from ridgelab.numerics.rows import Array
from ridgelab.numerics.serial import Likeness
from ridgelab.reading.column import Column
from ridgelab.regression.assessment import Assessments, scored_together
from ridgelab.regression.dependence import Dependence
from ridgelab.regression.fit import Model
from ridgelab.regression.measures import Predicted
from ridgelab.regression.saved import Expected, Training
from ridgelab.regression.widths import within_groups

MOST_ROWS = 10_000
MOST_COLUMNS = 400
MOST_TARGETS = 12

MOST_VALUES = 20_000_000
"""A plain line of more rows times columns keeps no distributions, which would cost it a pass."""


def training(model: Model, assessments: Assessments) -> Training:
    """Summarise a fit's rows and its predictions of them."""
    data = model.data
    design = model.design
    scored = scored_together(assessments)[:MOST_TARGETS]
    columns = data.own_columns
    is_cheap = design.is_chosen or len(data.parts) * len(columns) <= MOST_VALUES
    drawn = data.drawn(MOST_ROWS)
    marginals: list[Marginal | None] = []
    likenesses: dict[str, Likeness] = {}
    if columns and is_cheap and len(columns) <= MOST_COLUMNS:
        values = design.values(data.stored_where(drawn), tested=np.ones(drawn.sum(), bool))
        is_whole = bool(drawn.sum() == (data.parts >= 0).sum())
        marginals = [_marginal(*each, is_whole) for each in zip(columns, values, strict=True)]
        likenesses = _likenesses(columns, values)
    within: Assessments = ()
    if design.has_group_effects and not data.family.is_joint:
        within = tuple(
            within_groups(model, *each) for each in enumerate(assessments[:MOST_TARGETS])
        )
    observed = dict(design.observed)
    if (assessments[0].weights == 1).all():
        observed.pop("weights", None)
    return Training(
        family=Predicted.in_training(assessments[scored[0]]).family.name,
        expected=[_expected(assessments[own], data.clocks) for own in scored],
        in_known_groups=[_expected((each,), data.clocks) for each in within],
        group=data.units.group,
        marginals=marginals,
        rows=int(drawn.sum()),
        likenesses=likenesses,
        drivers=Dependence.of(model, assessments).drivers() if marginals else [],
        observed=observed,
    )


def _marginal(column: Column, values: Array, is_whole: bool) -> Marginal | None:
    if column.is_text or column.is_digested:
        return None
    return Marginal.of_levels(values, is_whole) if column.levels else Marginal.of_numbers(values)


def _likenesses(columns: list[Column], values: list[Array]) -> dict[str, Likeness]:
    """Return how alike in time each column's ranks are, if they clearly are."""
    pairs = list(zip(columns, values, strict=True))
    clocks = {column.name: own for column, own in pairs if column.is_time}
    found = {
        column.name: Likeness.of(np.unique(own, return_inverse=True)[1], clocks)
        for column, own in pairs
        if clocks and not (column.part or column.is_time or column.is_text)
    }
    return {name: likeness for name, likeness in found.items() if likeness}


def _expected(every: Assessments, clocks: dict[str, Array]) -> Expected:
    found = every[0]
    predicted = Predicted.in_training(every)
    if not len(predicted.weights):
        return Expected()
    clocks = {name: clock[found.places[found.unseen]] for name, clock in clocks.items()}
    return Expected(
        measures=predicted.averages() | predicted.others(),
        relative_error=predicted.relative_error(),
        units=len(predicted.weights) if found.ordered else predicted.unit_count,
        likenesses=predicted.likenesses(clocks) if clocks else {},
        thresholds=predicted.at_thresholds().dropna().to_dict("list"),
    )

"""What a saved model keeps of its training: the scores to expect, and the columns' values."""

import numpy as np

from ridgelab.design.dataset import Dataset
from ridgelab.numerics.marginal import Marginal
from ridgelab.numerics.rows import Array, columns_where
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
    if columns and is_cheap and len(columns) <= MOST_COLUMNS:
        values = design.values(data.stored_where(drawn), tested=np.ones(drawn.sum(), bool))
        is_whole = bool(drawn.sum() == (data.parts >= 0).sum())
        marginals = [_marginal(*each, is_whole) for each in zip(columns, values, strict=True)]
    within: Assessments = ()
    if design.has_group_effects and not data.family.is_joint:
        within = tuple(
            within_groups(model, *each) for each in enumerate(assessments[:MOST_TARGETS])
        )
    clocks = _clocks(data, assessments[0].places)
    observed = dict(design.observed)
    if (assessments[0].weights == 1).all():
        observed.pop("weights", None)
    return Training(
        family=Predicted.in_training(assessments[scored[0]]).family.name,
        expected=[_expected(assessments[own], clocks) for own in scored],
        in_known_groups=[_expected((each,), clocks) for each in within],
        group=data.units.group,
        marginals=marginals,
        rows=int(drawn.sum()),
        drivers=Dependence.of(model, assessments).drivers() if marginals else [],
        observed=observed,
    )


def _marginal(column: Column, values: Array, is_whole: bool) -> Marginal | None:
    if column.is_text or column.is_digested:
        return None
    return Marginal.of_levels(values, is_whole) if column.levels else Marginal.of_numbers(values)


def _clocks(data: Dataset, places: Array) -> list[Array]:
    """Return the values of each column of times, at some rising places among the stored rows."""
    timed = [place for place, column in enumerate(data.own_columns) if column.is_time]
    if not timed:
        return []
    is_wanted = np.zeros(len(data.parts), bool)
    is_wanted[places] = True
    blocks = []
    for block, _, own in data.stored(data.design.stored_width):
        stored = columns_where(block, is_wanted[own])
        values = data.design.values(stored, tested=np.ones(stored.shape[1], bool))
        blocks.append(np.array([values[place] for place in timed]))
    return list(np.hstack(blocks))


def _expected(every: Assessments, clocks: list[Array]) -> Expected:
    found = every[0]
    predicted = Predicted.in_training(every)
    if not len(predicted.weights):
        return Expected()
    if found.kept_together != "groups":
        predicted = predicted.in_stretches([clock[found.unseen] for clock in clocks])
    return Expected(
        measures=predicted.averages() | predicted.others(),
        relative_error=predicted.relative_error(),
        error_of_bias=predicted.error_of_bias(),
        units=len(predicted.weights) if found.ordered else predicted.size,
        times=predicted.times,
        thresholds=predicted.at_thresholds().dropna().to_dict("list"),
    )
